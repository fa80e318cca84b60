// A diagram whose objects open and close, and whose parts show values and their text.

import { button, checkbox, clipped, html, refill, svg, textWidth } from "./dom.js";
import { Folding, PAGE, laidOut } from "./layout.js";
import { clamp, extent } from "./numbers.js";
import { Router, roundedPath, snapped } from "./route.js";
import { sourceLink, sourceQuote } from "./source.js";
import { responsive } from "./theme.js";

/**
 * What a part shows at one moment. A row is a text, or a height from 0 to 1 for each of many instances.
 * `level` is how full a place is, and `rate` how strong a flow, each from 0 to 1.
 * @typedef {{rows: (string | number[])[], level?: number, rate?: number, look?: string}} Reading
 */
/**
 * @typedef {object} Readings
 * @property {(part: Part) => string[]} widest each row at its widest
 * @property {(part: Part) => Reading} now
 * @property {(part: Part) => string[][]} [details] names and values, for the part that is chosen
 */

/**
 * For a page that shows only the picture, and has controls of its own.
 * @typedef {object} Host
 * @property {import("./layout.js").Room} room
 * @property {(natural: {width: number, height: number}) => number} scale at which the picture fits
 * @property {(part: Part) => void} onChoose
 */

/** @typedef {import("./layout.js").Box} Box */

const NAME_FONT = "600 12px";
const MOST_NAME = 200;
const LINK_NAMES = {
  flow: "takes, puts or moves",
  hold: "holds",
  signal: "signal",
  control: "controls",
  influence: "influences",
};
let diagramCount = 0;

/** @param {Part} part */
function captionOf(part) {
  return clipped(part.name, MOST_NAME, NAME_FONT) + (part.copies > 1 ? ` ×${part.copies.toLocaleString("en-US")}` : "");
}

/**
 * Where the name of an open object lies on its edge.
 * @param {Part} part
 * @param {Box} box
 */
function tabOf(part, box) {
  const width = textWidth(`− ${captionOf(part)}`, NAME_FONT) + 12;
  return { x: box.x - box.width / 2 + 8 + width / 2, y: box.y - box.height / 2, width, height: 18 };
}

/**
 * The outline of a kind of part, around the origin.
 * @param {string} kind
 * @param {number} width
 * @param {number} height
 */
function shapeOf(kind, width, height) {
  const [x, y, cut] = [width / 2, height / 2, Math.min(8, height / 2)];
  /** @type {Record<string, string>} */
  const polygons = {
    choice: `${-x},0 ${cut - x},${-y} ${x - cut},${-y} ${x},0 ${x - cut},${y} ${cut - x},${y}`,
    signal: `${-x},${-y} ${x - cut},${-y} ${x},0 ${x - cut},${y} ${-x},${y} ${cut - x},0`,
    flow: `${-x},${-y} ${x - cut},${-y} ${x},0 ${x - cut},${y} ${-x},${y}`,
    series: `${cut - x},${-y} ${x},${-y} ${x - cut},${y} ${-x},${y}`,
    process: `${-x},${-y} ${x - cut},${-y} ${x},${cut - y} ${x},${y} ${-x},${y}`,
  };
  const points = polygons[kind === "rules" ? "process" : kind];
  const rx = { place: y, transition: 1, move: 1 }[kind] ?? 7;
  return points
    ? svg("polygon", { class: "shape", points })
    : svg("rect", { class: "shape", x: -x, y: -y, width, height, rx });
}

/**
 * @param {string | number[]} row
 * @param {number} y
 * @param {number} width
 */
function rowView(row, y, width) {
  if (typeof row === "string") return svg("text", { class: "reading", y }, row);
  const step = Math.min(7, width / row.length);
  const bars = row.map((share, at) => `M${(at + 0.5 - row.length / 2) * step} ${y + 1}v${-1 - 10 * share}`);
  return svg("path", { class: "instances", d: bars.join(""), "stroke-width": step * 0.7 });
}

export class DiagramView {
  /**
   * @param {Diagram} diagram
   * @param {Readings} readings
   * @param {Host} [host]
   */
  constructor(diagram, readings, host) {
    this.host = host;
    this.diagram = diagram;
    this.readings = readings;
    this.folding = new Folding(diagram);
    this.arrow = `arrow${diagramCount++}`;
    this.showsInfluences = this.folding.visibleLinks().length <= 90;
    this.zoom = 1;
    this.natural = { width: 1, height: 1 };
    /** @type {Part | null} */
    this.chosen = null;
    /** @type {(() => void)[]} each brings one part up to date */
    this.updates = [];
    /** @type {{route: Link, path: SVGPathElement}[]} the links in sight */
    this.paths = [];
    this.picture = svg("svg", { role: "group", "aria-label": "Diagram" });
    this.frame = responsive(html("div", { class: "frame" }, this.picture), () => this.fit());
    this.values = html("dl");
    this.inspector = html(
      "div",
      { class: "inspector" },
      html("p", { class: "hint" }, "Choose a part to see more of it."),
    );
    this.element = html("div", { class: "diagram" }, this.toolbar(), this.frame, this.legend(), this.inspector);
    this.draw();
  }

  /**
   * The same model after an edit.
   * @param {Diagram} diagram
   */
  show(diagram) {
    const chosen = this.folding.keys.get(this.chosen?.id ?? null);
    this.diagram = diagram;
    this.folding = new Folding(diagram, this.folding);
    this.chosen = diagram.parts.find((part) => this.folding.keys.get(part.id) === chosen) ?? null;
    this.draw();
  }

  toolbar() {
    const groups = this.diagram.parts.filter((part) => this.folding.children.has(part.id)).map((part) => part.id);
    const zoomBy = (/** @type {number} */ factor) => () => {
      this.zoom = clamp(this.zoom * factor, 0.2, 20);
      this.fit();
    };
    const openOnly = (/** @type {number[]} */ ids) => () => {
      this.folding.open = new Set(ids);
      this.draw();
    };
    const influences = checkbox("influences", this.showsInfluences, (checked) => {
      this.showsInfluences = checked;
      this.draw();
    });
    return html("div", { class: "toolbar" }, [
      button("+", zoomBy(1.25), { "aria-label": "Enlarge the diagram" }),
      button("−", zoomBy(0.8), { "aria-label": "Shrink the diagram" }),
      groups.length > 0 && button("Open all", openOnly(groups)),
      groups.length > 0 && button("Close all", openOnly([])),
      this.diagram.links.some((link) => link.kind === "influence") && influences,
    ]);
  }

  legend() {
    const { parts, links } = this.diagram;
    const kinds = new Set(parts.filter((part) => !this.folding.children.has(part.id)).map((part) => part.kind));
    const sample = (/** @type {SVGElement} */ inner) =>
      svg("svg", { width: 26, height: 16, viewBox: "-13 -8 26 16", "aria-hidden": "true" }, inner);
    const shapes = [...kinds].map((kind) => {
      const shape = shapeOf(kind, kind === "move" ? 8 : 24, kind === "move" ? 8 : 13);
      return html("span", {}, sample(svg("g", { class: `part ${kind}` }, shape)), kind);
    });
    const lines = [...new Set(links.map((link) => link.kind))].map((kind) =>
      html("span", {}, sample(svg("path", { class: `link ${kind}`, d: "M-12 0H12" })), LINK_NAMES[kind]),
    );
    return html("div", { class: "legend" }, shapes, lines);
  }

  /** @param {Part} part */
  sizeOf(part) {
    if (this.folding.open.has(part.id)) return { width: textWidth(captionOf(part), NAME_FONT) + 44, height: 0 };
    if (part.kind === "move") return { width: 11, height: 11 };
    const rows = this.folding.children.has(part.id) ? ["000 parts"] : this.readings.widest(part);
    const widths = [textWidth(`${captionOf(part)} `, NAME_FONT), ...rows.map((row) => textWidth(row, "11px"))];
    return { width: Math.max(extent(widths)[1] + 24, 48), height: 24 + 14 * rows.length };
  }

  draw() {
    const parts = this.folding.visibleParts();
    const links = this.folding.visibleLinks().filter((link) => this.showsInfluences || link.kind !== "influence");
    const room = this.host?.room ?? { ...PAGE, earlier: new Map() };
    const layout = laidOut(this.folding, links, (part) => this.sizeOf(part), room);
    const { width, height } = layout;
    const [open, closed] = [true, false].map((is) => parts.filter((part) => this.folding.open.has(part.id) === is));
    const boxOf = (/** @type {Part} */ part) => snapped(/** @type {Box} */ (layout.boxes.get(part.id)));
    const router = new Router(
      layout,
      new Map(parts.map((it) => [it.id, open.includes(it) ? tabOf(it, boxOf(it)) : boxOf(it)])),
    );
    open.forEach((part) => router.shun(boxOf(part)));
    const routes = links.map((link) => ({ ...link, points: router.route(link) }));
    const head = { id: this.arrow, viewBox: "0 0 8 8", refX: 7, refY: 4, markerWidth: 8, markerHeight: 8 };
    const paths = routes.map((route) => ({
      route,
      path: svg("path", {
        class: `link ${route.kind}`,
        d: roundedPath(route.points),
        "marker-end": `url(#${this.arrow})`,
      }),
    }));
    const weights = routes
      .filter((route) => route.weight > 1)
      .map(({ points, weight }) => {
        const { x, y } = points[points.length - 1];
        return svg("text", { class: "weight", x: x - 4, y: y - 6, "text-anchor": "end" }, String(weight));
      });
    const around = (/** @type {Part} */ part) =>
      paths.filter(({ route }) => route.from === part.id || route.to === part.id).map((it) => it.path);
    this.updates = [];
    this.paths = paths;
    this.natural = { width, height };
    this.picture.setAttribute("viewBox", `0 0 ${width} ${height}`);
    refill(
      this.picture,
      svg("marker", { ...head, orient: "auto", markerUnits: "userSpaceOnUse" }, svg("path", { d: "M0 1L8 4L0 7z" })),
      open.map((part) => this.outline(part, boxOf(part))),
      paths.map((it) => it.path),
      weights,
      open.map((part) => this.tab(part, tabOf(part, boxOf(part)))),
      closed.map((part) => this.partView(part, boxOf(part), around(part))),
    );
    this.fit();
    this.update();
  }

  /** As wide as the frame, unless that is too small to read on a screen. */
  fit() {
    const { width, height } = this.natural;
    const size = this.zoom * (this.host?.scale(this.natural) ?? clamp((this.frame.clientWidth - 2) / width, 0.6, 1.1));
    this.picture.setAttribute("width", String(width * size));
    this.picture.setAttribute("height", String(height * size));
  }

  /**
   * @param {Part} part
   * @param {Box} box
   */
  outline(part, { x, y, width, height }) {
    return svg("rect", { class: `outline ${part.kind}`, x: x - width / 2, y: y - height / 2, width, height, rx: 10 });
  }

  /**
   * The name on the edge of an open object.
   * @param {Part} part
   * @param {Box} box
   */
  tab(part, { x, y, width, height }) {
    return this.pressable(part, { class: "tab", transform: `translate(${x - width / 2} ${y})` }, [
      svg("rect", { class: "shape", y: -height / 2, width, height, rx: 5 }),
      svg("text", { x: 6, y: 4 }, `− ${captionOf(part)}`),
    ]);
  }

  /**
   * @param {Part} part
   * @param {Box} box
   * @param {SVGElement[]} links those that touch it
   */
  partView(part, { x, y, width, height }, links) {
    const inner = this.folding.children.get(part.id);
    const { bottleneck } = this.diagram;
    const isBottleneck = bottleneck !== null && this.folding.shownAs(bottleneck) === part.id;
    const [rows, top] = [svg("g"), 16 - height / 2];
    const level = part.kind === "place" && shapeOf(part.kind, width, height);
    if (level) level.setAttribute("class", "level");
    let shown = "";
    const kind = `part ${part.kind}${isBottleneck ? " bottleneck" : ""}`;
    const view = this.pressable(part, { transform: `translate(${x} ${y})` }, [
      shapeOf(part.kind, width, height),
      level,
      part.kind !== "move" && svg("text", { class: "name", y: top }, (inner ? "+ " : "") + captionOf(part)),
      rows,
      isBottleneck && svg("text", { class: "flag", y: -height / 2 - 5 }, "▼ bottleneck"),
    ]);
    this.updates.push(() => {
      /** @type {Reading} */
      const reading = inner
        ? { rows: [`${inner.length} part${inner.length > 1 ? "s" : ""}`] }
        : this.readings.now(part);
      const isChosen = this.chosen === part;
      const now = JSON.stringify([reading, isChosen]);
      if (now === shown) return;
      shown = now;
      view.setAttribute("class", `${kind} ${reading.look ?? ""}${isChosen ? " chosen" : ""}`);
      if (level) level.style.clipPath = `inset(${100 - 100 * clamp(reading.level ?? 0, 0, 1)}% 0 0) fill-box`;
      refill(
        rows,
        reading.rows.map((row, at) => rowView(row, top + 14 * (at + 1), width - 24)),
      );
      if (part.kind === "transition" || part.kind === "move") {
        links.forEach((link) => link.classList.toggle("busy", reading.look === "on"));
      }
      if (reading.rate === undefined) return;
      for (const link of links.filter((it) => it.classList.contains("flow"))) {
        link.classList.toggle("running", reading.rate > 0);
        link.style.setProperty("--rate", String(reading.rate));
      }
    });
    view.addEventListener("pointerenter", () => links.forEach((link) => link.classList.add("near")));
    view.addEventListener("pointerleave", () => links.forEach((link) => link.classList.remove("near")));
    return view;
  }

  /**
   * @param {Part} part
   * @param {import("./dom.js").Attributes} attributes
   * @param {import("./dom.js").Child[]} children
   */
  pressable(part, attributes, children) {
    const isGroup = this.folding.children.has(part.id);
    const label = `${part.kind} ${part.kind === "move" ? part.name : part.path}`;
    const state = { "aria-label": label, "aria-expanded": isGroup && String(this.folding.open.has(part.id)) };
    const view = svg("g", { ...attributes, ...state, role: "button", tabindex: 0, "data-part": part.id }, children);
    view.prepend(svg("title", {}, label));
    const press = () => {
      this.choose(part);
      this.host?.onChoose(part);
      if (!isGroup) return;
      if (!this.folding.open.delete(part.id)) this.folding.open.add(part.id);
      this.draw();
      /** @type {SVGElement} */ (this.picture.querySelector(`[data-part="${part.id}"]`)).focus();
    };
    view.addEventListener("click", press);
    view.addEventListener("keydown", (event) => {
      if (event.key !== "Enter" && event.key !== " ") return;
      event.preventDefault();
      press();
    });
    return view;
  }

  /** @param {Part} part */
  choose(part) {
    this.chosen = part;
    const title = html("p", {}, `${part.kind} `, html("strong", {}, part.path), " ", sourceLink(part.lines));
    const close = () => {
      this.chosen = null;
      refill(this.inspector);
      this.update();
      /** @type {SVGElement | null} */ (this.picture.querySelector(`[data-part="${part.id}"]`))?.focus();
    };
    title.append(button("×", close, { class: "close", "aria-label": "Close the part" }));
    refill(this.inspector, title, this.values, sourceQuote(part.lines));
    this.update();
  }

  update() {
    this.updates.forEach((update) => update());
    const details = (this.chosen && this.readings.details?.(this.chosen)) ?? [];
    refill(
      this.values,
      details.map(([name, value]) => html("div", {}, html("dt", {}, name), html("dd", {}, value))),
    );
  }
}
