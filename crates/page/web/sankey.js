// The totals of a network of flows, as ribbons whose widths are in proportion.
//
// What enters or leaves the model is a stub beside its box. dagre places each box together with its stubs.

import { clipped, html, savable, svg, textWidth } from "./dom.js";
import { clamp, extent, numberText } from "./numbers.js";
import { responsive } from "./theme.js";

/** @typedef {{x: number, y: number}} Spot */
/** @typedef {Sankey["ribbons"][number] & {thickness: number, points: Spot[], colour: string, label: string}} Band */
/**
 * A store or a junction. Side 0 is the left, and 1 the right.
 * @typedef {object} Hub
 * @property {number} at
 * @property {string[]} texts
 * @property {Band[][]} stubs on each side
 * @property {number[]} margins on each side, for the stubs and their labels
 * @property {number} width
 * @property {number} height
 * @property {number} x of its centre
 * @property {number} y
 */

/** The height of the box through which most passes. */
const TALLEST_HUB = 100;
const STUB_LENGTH = 22;
/** Between the stubs and the links of one side. */
const STUB_GAP = 6;
const STUB_COLOURS = { store: "c0", junction: "c0", outside: "c2", spill: "c1", change: "c7" };
const BACKWARD_COLOUR = "c6";
const LABEL_FONT = "11px";

/** @param {number[]} values */
function sumOf(values) {
  return values.reduce((sum, value) => sum + value, 0);
}

/** @param {Band} stub */
function stubRoom(stub) {
  return Math.max(stub.thickness + 2, 14);
}

/**
 * The outline of a band that is level at each of its points.
 * @param {Band} band
 */
function bandPath({ points, thickness }) {
  const edge = (/** @type {Spot[]} */ spots, /** @type {number} */ shift) =>
    spots.map(({ x, y }, at) => {
      if (at === 0) return `${x} ${y + shift}`;
      const middle = (spots[at - 1].x + x) / 2;
      return `C${middle} ${spots[at - 1].y + shift} ${middle} ${y + shift} ${x} ${y + shift}`;
    });
  return `M${edge(points, -thickness / 2).join("")}L${edge([...points].reverse(), thickness / 2).join("")}z`;
}

/**
 * @param {Sankey} sankey
 * @returns {{hubs: Hub[], bands: Band[], links: Band[]}} links are the bands that join two hubs
 */
function hubsAndBands({ nodes, ribbons }) {
  const totals = nodes.map((_, at) => {
    const [entering, leaving] = [ribbons.filter((it) => it.to === at), ribbons.filter((it) => it.from === at)];
    const total = Math.max(...[entering, leaving].map((own) => sumOf(own.map((it) => it.value))));
    return { total, isStub: nodes[at].kind !== "store" && entering.length + leaving.length === 1 };
  });
  const scale = TALLEST_HUB / extent(totals.map((it) => it.total))[1];
  const bands = ribbons.map((ribbon) => {
    const [stub, hub] = totals[ribbon.from].isStub ? [ribbon.from, ribbon.to] : [ribbon.to, ribbon.from];
    const band = { ...ribbon, thickness: ribbon.value * scale, points: [], colour: "c0", label: ribbon.name };
    if (!totals[stub].isStub) return band;
    // Beside `pond[north]`, `rain[north]` needs no index.
    const [name, index] = [nodes[stub].name, /\[[^[]*\]$/.exec(nodes[hub].name)?.[0]];
    const short = index && name.endsWith(index) ? name.slice(0, -index.length) : name;
    const label = `${clipped(short, 130, LABEL_FONT)} ${numberText(ribbon.value, 3)}`;
    return { ...band, colour: STUB_COLOURS[nodes[stub].kind], label };
  });
  const hubs = totals.flatMap(({ total, isStub }, at) => {
    if (isStub || total === 0) return [];
    const texts = [clipped(nodes[at].name, 170), numberText(total)];
    const stubs = [
      bands.filter((it) => it.to === at && totals[it.from].isStub),
      bands.filter((it) => it.from === at && totals[it.to].isStub),
    ];
    const margins = stubs.map((own) => extent(own.map((it) => textWidth(it.label, LABEL_FONT) + STUB_LENGTH + 4))[1]);
    const width = extent(texts.map((text) => textWidth(text, "600 12px")))[1] + 12;
    return [{ at, texts, stubs, margins, width, height: Math.max(total * scale, 34), x: 0, y: 0 }];
  });
  return { hubs, bands, links: bands.filter((it) => !totals[it.from].isStub && !totals[it.to].isStub) };
}

/**
 * Gives the hubs their places, and the links the points between their hubs.
 * @param {Hub[]} hubs
 * @param {Band[]} links
 */
function placeHubs(hubs, links) {
  const graph = new dagre.graphlib.Graph({ multigraph: true });
  graph.setGraph({ rankdir: "LR", nodesep: 14, edgesep: 10, ranksep: 44, marginx: 4, marginy: 8, acyclicer: "greedy" });
  // The stubs that enter fan out above a hub, and those that leave below it.
  const fans = (/** @type {Hub} */ hub) => hub.stubs.map((own) => sumOf(own.map((it) => stubRoom(it) - it.thickness)));
  for (const hub of hubs) {
    // A link that runs backward shares a side with those that run forward, and makes the hub taller.
    const height = hub.height + Math.max(0, ...links.filter((it) => it.from === hub.at).map((it) => it.thickness / 2));
    graph.setNode(`${hub.at}`, {
      width: hub.width + sumOf(hub.margins),
      height: height + sumOf(fans(hub)) + 2 * STUB_GAP,
    });
  }
  links.forEach(({ from, to, thickness }, at) => {
    const room = { width: 1, height: thickness + 12, labelpos: "c", weight: 1 + Math.round(thickness) };
    graph.setEdge(`${from}`, `${to}`, room, `${at}`);
  });
  dagre.layout(graph);
  for (const hub of hubs) {
    const [{ x, y }, [above, below]] = [graph.node(`${hub.at}`), fans(hub)];
    Object.assign(hub, { x: x + (hub.margins[0] - hub.margins[1]) / 2, y: y + (above - below) / 2 });
  }
  links.forEach((link, at) => {
    const { points } = graph.edge(`${link.from}`, `${link.to}`, `${at}`);
    // The points of the ranks that it passes, but not those between ranks.
    link.points = points.filter((/** @type {Spot} */ _, /** @type {number} */ step) => step % 2 === 0).slice(1, -1);
  });
  return graph.graph();
}

/**
 * Lays the bands on one side of a hub edge to edge, in the order in which they go off.
 * @param {Hub} hub
 * @param {number} side
 * @param {{link: Band, next: Spot}[]} ends the links there, each with where it goes
 */
function attachBands(hub, side, ends) {
  const [stubs, outward] = [hub.stubs[side], side === 0 ? -1 : 1];
  const links = [...ends].sort((a, b) => a.next.y - b.next.y).map((it) => it.link);
  const bands = side === 0 ? [...stubs, ...links] : [...links, ...stubs];
  const x = hub.x + (outward * hub.width) / 2;
  const tall = sumOf(bands.map((it) => it.thickness));
  const gap = links.length > 0 ? STUB_GAP : 0;
  let y = hub.y - tall / 2;
  let fanned = y + (side === 0 ? -sumOf(stubs.map((it) => stubRoom(it) - it.thickness)) : 0);
  for (const band of bands) {
    const [port, isStub] = [{ x, y: y + band.thickness / 2 }, stubs.includes(band)];
    const room = isStub ? stubRoom(band) : band.thickness;
    const away = {
      x: x + outward * (isStub ? STUB_LENGTH : hub.margins[side]),
      y: fanned + room / 2 + (isStub ? outward * gap : 0),
    };
    band.points = isStub || band.from === hub.at ? [port, away, ...band.points] : [...band.points, away, port];
    y += band.thickness;
    fanned += room;
  }
  hub.height = Math.max(hub.height, tall);
}

/** @param {Sankey} sankey */
export function sankeyView(sankey) {
  const { caption, unit, nodes } = sankey;
  const { hubs, bands, links } = hubsAndBands(sankey);
  const { width, height } = placeHubs(hubs, links);
  const hubAt = (/** @type {number} */ at) => /** @type {Hub} */ (hubs.find((hub) => hub.at === at));
  const backward = links.filter((link) => hubAt(link.to).x < hubAt(link.from).x);
  const ends = links.flatMap((link) => [
    { link, hub: hubAt(link.from), next: link.points[0] ?? hubAt(link.to) },
    { link, hub: hubAt(link.to), next: link.points.at(-1) ?? hubAt(link.from) },
  ]);
  for (const hub of hubs) {
    const own = ends.filter((it) => it.hub === hub);
    [0, 1].forEach((side) =>
      attachBands(
        hub,
        side,
        own.filter((it) => Number(it.next.x > hub.x) === side),
      ),
    );
  }

  const told = (/** @type {Band} */ { from, to, name, value }) =>
    `${name && `${name}: `}${numberText(value)}${unit ? ` ${unit}` : ""} from ${nodes[from].name} to ${nodes[to].name}`;
  const paths = bands.map((band) => {
    const colour = backward.includes(band) ? BACKWARD_COLOUR : band.colour;
    return svg("path", { class: `ribbon ${colour}`, d: bandPath(band) }, svg("title", {}, told(band)));
  });
  const labels = bands.map((band) => {
    const [port, away] = band.points;
    const [outward, isLink] = [away.x < port.x || backward.includes(band) ? -1 : 1, links.includes(band)];
    const { x, y } = isLink ? port : away;
    const text = isLink ? (backward.includes(band) ? "◂ " : "") + clipped(band.label, 130, LABEL_FONT) : band.label;
    const place = { x: x + 4 * outward, y: y + 4, "text-anchor": outward < 0 ? "end" : "start" };
    return text && svg("text", { class: "ribbon-name", ...place }, text);
  });
  const boxes = hubs.map(({ at, texts, x, y, width: wide, height: tall }) =>
    svg("g", { class: `hub ${nodes[at].kind}` }, [
      svg("title", {}, nodes[at].name),
      svg("rect", { x: x - wide / 2, y: y - tall / 2, width: wide, height: tall, rx: 3 }),
      ...texts.map((text, row) => svg("text", { x, y: y - 3 + 14 * row }, text)),
    ]),
  );

  const frame = { viewBox: `0 0 ${width} ${height}`, role: "img" };
  const picture = svg(
    "svg",
    { ...frame, "aria-label": `${caption}. ${bands.map(told).join("; ")}` },
    paths,
    boxes,
    labels,
  );
  const holder = responsive(html("div", { class: "sankey" }, picture), (room) => {
    const size = clamp(room / width, 0.6, 1.1);
    picture.setAttribute("width", String(width * size));
    picture.setAttribute("height", String(height * size));
  });
  const hint = backward.length > 0 && html("p", { class: "hint" }, "◂ runs from right to left.");
  return savable(html("figure", { class: "panel" }, html("figcaption", {}, caption), holder, hint), caption, () => [
    ["flow", "from", "to", unit ?? "amount"],
    ...sankey.ribbons.map(({ name, from, to, value }) => [name, nodes[from].name, nodes[to].name, value]),
  ]);
}
