// Where the parts of a diagram go. dagre places those of each open object, the inner objects first.

import { extent, grouped } from "./numbers.js";

/** @typedef {{x: number, y: number, width: number, height: number}} Box x and y are of its centre */
/** @typedef {{width: number, height: number, boxes: Map<number, Box>}} Layout */
/**
 * The room that a diagram should fit, and how each object was last laid out in it, by the keys of the parts.
 * @typedef {{width: number, height: number, earlier: Map<string | undefined, Arrangement>}} Room
 * @typedef {{direction: "LR" | "TB", rows: number, boxes: Map<string | undefined, Box>}} Arrangement
 */

/** Objects start open, the outer ones first, while no more parts than this are in sight. */
const FIRST_PARTS = 60;
/** Only so many are laid out both ways. */
const QUICK_PARTS = 80;
/** Around the parts of an open object. */
const MARGIN = 22;
/** The room of a diagram in a report. */
export const PAGE = { width: 1120, height: 1100 };
/** A long diagram may be broken into so many rows. */
const ROW_COUNTS = [1, 2, 3, 4, 6, 9, 14];
/** That makes its links longer, which is not worth any size beyond this. */
const GOOD_ENOUGH = 0.72;
/** Between two rows, and the most that stays empty within one. */
const ROW_GAP = 44;
/** What flows is kept straighter and shorter than what only influences. */
const PULL = { flow: 6, hold: 4, signal: 4, control: 1, influence: 1 };

/** Which objects of a diagram are open. */
export class Folding {
  /**
   * @param {Diagram} diagram
   * @param {Folding} [earlier] of the model before an edit, whose objects stay as they are
   */
  constructor(diagram, earlier) {
    this.links = diagram.links;
    this.parts = new Map(diagram.parts.map((part) => [part.id, part]));
    /** @type {Map<number | null, Part[]>} */
    this.children = grouped(diagram.parts, (part) => part.parent);
    /** @type {Set<number>} */
    this.open = new Set();
    const seen = [...(this.children.get(null) ?? [])];
    for (const { id } of seen) {
      const inner = this.children.get(id);
      if (!inner || seen.length + inner.length > FIRST_PARTS) continue;
      this.open.add(id);
      seen.push(...inner);
    }
    /** @type {Map<number | null, string>} names that outlast an edit, as ids and line numbers do not */
    this.keys = new Map();
    this.nameChildren(null);
    const ids = new Map([...this.keys].map(([id, key]) => [key, id]));
    if (!earlier) return;
    for (const before of earlier.children.keys()) {
      const id = ids.get(earlier.keys.get(before) ?? "");
      if (typeof id !== "number" || !this.children.has(id)) continue;
      if (before !== null && earlier.open.has(before)) this.open.add(id);
      else this.open.delete(id);
    }
  }

  /**
   * A part with no name of its own goes by its position among those of its kind.
   * @param {number | null} parent
   */
  nameChildren(parent) {
    const nameOf = (/** @type {Part} */ part) => (/\(line \d+\)$/.test(part.path) ? part.kind : part.name);
    grouped(this.children.get(parent) ?? [], nameOf).forEach((alike, name) =>
      alike.forEach((part, position) => {
        this.keys.set(part.id, `${this.keys.get(parent) ?? ""}/${name} ${position}`);
        this.nameChildren(part.id);
      }),
    );
  }

  /**
   * The part itself, or the outermost closed object around it.
   * @param {number} id
   * @returns {number}
   */
  shownAs(id) {
    const parent = this.parts.get(id)?.parent ?? null;
    if (parent === null) return id;
    const outer = this.shownAs(parent);
    return outer === parent && this.open.has(parent) ? id : outer;
  }

  visibleParts() {
    return [...this.parts.values()].filter((part) => this.shownAs(part.id) === part.id);
  }

  /** One for each pair of visible parts; the links come in their order of precedence. */
  visibleLinks() {
    const links = this.links.map((link) => ({ ...link, from: this.shownAs(link.from), to: this.shownAs(link.to) }));
    const pairs = grouped(
      links.filter((link) => link.from !== link.to),
      (link) => `${link.from} ${link.to}`,
    );
    return [...pairs.values()].map((same) => same[0]);
  }
}

/**
 * The pairs of parts that should follow one another. A link that would close a loop is passed over: links that flow
 * have the first say, and then those that go with the text.
 * @param {Link[]} links
 */
function precedences(links) {
  const rank = (/** @type {Link} */ link) => (PULL[link.kind] > 1 ? 0 : link.from < link.to ? 1 : 2);
  /** @type {Map<number, Map<number, number>>} */
  const next = new Map();
  for (const { from, to, kind } of [...links].sort((a, b) => rank(a) - rank(b))) {
    const reached = new Set([to]);
    reached.forEach((id) => next.get(id)?.forEach((_, later) => reached.add(later)));
    const own = next.get(from) ?? new Map();
    if (!reached.has(from)) next.set(from, own.set(to, Math.max(own.get(to) ?? 0, PULL[kind])));
  }
  return [...next].flatMap(([from, own]) => [...own].map(([to, weight]) => ({ from, to, weight })));
}

/**
 * @param {Map<number, {width: number, height: number}>} sizes
 * @param {ReturnType<typeof precedences>} pairs
 * @param {"LR" | "TB"} rankdir
 * @param {(id: number) => Box | undefined} earlierBox parts that stood side by side keep their order
 * @returns {Layout}
 */
function placed(sizes, pairs, rankdir, earlierBox) {
  if (sizes.size === 0) return { width: 2 * MARGIN, height: 2 * MARGIN, boxes: new Map() };
  const graph = new dagre.graphlib.Graph();
  graph.setGraph({ rankdir, nodesep: 30, edgesep: 6, ranksep: 38, marginx: MARGIN, marginy: MARGIN });
  sizes.forEach(({ width, height }, id) => graph.setNode(`p${id}`, { width, height }));
  pairs.forEach(({ from, to, weight }) => graph.setEdge(`p${from}`, `p${to}`, { weight }));
  const [along, across] = /** @type {("x" | "y")[]} */ (rankdir === "LR" ? ["x", "y"] : ["y", "x"]);
  const known = [...sizes.keys()].filter(earlierBox).map((id) => ({ id, box: /** @type {Box} */ (earlierBox(id)) }));
  known.sort((a, b) => a.box[across] - b.box[across]);
  const constraints = [...grouped(known, ({ box }) => box[along]).values()].flatMap((rank) =>
    rank.slice(1).map(({ id }, at) => ({ left: `p${rank[at].id}`, right: `p${id}` })),
  );
  dagre.layout(graph, { constraints });
  const { width, height } = /** @type {Box} */ (graph.graph());
  return { width, height, boxes: new Map([...sizes.keys()].map((id) => [id, graph.node(`p${id}`)])) };
}

/**
 * The boxes of one row, with no more empty height between them than links need.
 * @param {[number, Box][]} row
 * @param {number} top
 * @returns {[number, Box][]}
 */
function packed(row, top) {
  const [left] = extent(row.map(([, box]) => box.x - box.width / 2));
  const sorted = [...row].sort(([, a], [, b]) => a.y - a.height / 2 - (b.y - b.height / 2));
  let reached = sorted[0][1].y - sorted[0][1].height / 2;
  let lift = reached - top;
  return sorted.map(([id, box]) => {
    lift += Math.max(box.y - box.height / 2 - reached - ROW_GAP, 0);
    reached = Math.max(reached, box.y + box.height / 2);
    return [id, { ...box, x: box.x - left + MARGIN, y: box.y - lift }];
  });
}

/**
 * A layout from left to right, broken between its ranks as a text is into lines.
 * @param {Layout} layout
 * @param {number} count
 * @returns {Layout}
 */
function inRows({ width, height, boxes }, count) {
  const rows = grouped([...boxes], ([, box]) => Math.floor((count * box.x) / width));
  /** @type {Layout} */
  const broken = { width: 1, height: 2 * MARGIN - ROW_GAP, boxes: new Map() };
  if (rows.size < 2) return { width, height, boxes };
  for (const [, row] of [...rows].sort(([a], [b]) => a - b)) {
    for (const [id, box] of packed(row, broken.height - MARGIN + ROW_GAP)) {
      broken.boxes.set(id, box);
      broken.width = Math.max(broken.width, box.x + box.width / 2 + MARGIN);
      broken.height = Math.max(broken.height, box.y + box.height / 2 + MARGIN);
    }
  }
  return broken;
}

/**
 * The visible parts within an object, or within the whole model. They go from left to right, unless they fit a screen
 * better in several rows or from the top down. The way that they had before is kept, unless another is far better.
 * @param {Folding} folding
 * @param {Link[]} links the visible ones
 * @param {(part: Part) => {width: number, height: number}} sizeOf for an open object, the least
 * @param {Room} room
 * @param {number | null} object
 * @returns {Layout}
 */
export function laidOut(folding, links, sizeOf, room, object = null) {
  const parts = folding.children.get(object) ?? [];
  const open = parts.filter((part) => folding.open.has(part.id));
  const inner = new Map(open.map((part) => [part.id, laidOut(folding, links, sizeOf, room, part.id)]));
  const sizes = new Map(
    parts.map((part) => {
      const [own, within] = [sizeOf(part), inner.get(part.id)];
      return [part.id, within ? { width: Math.max(own.width, within.width), height: within.height } : own];
    }),
  );
  /** @type {(id: number | null | undefined) => number} */
  const lifted = (id) => (typeof id !== "number" ? -1 : sizes.has(id) ? id : lifted(folding.parts.get(id)?.parent));
  const own = links.map((link) => ({ ...link, from: lifted(link.from), to: lifted(link.to) }));
  const pairs = precedences(own.filter((link) => link.from >= 0 && link.to >= 0));

  const earlier = room.earlier.get(folding.keys.get(object));
  // The inner objects of a diagram that is shrunk have more room than the screen has.
  const [wide, high] = object === null ? [room.width, room.height] : [PAGE.width, PAGE.height];
  const toward = (/** @type {"LR" | "TB"} */ direction) => {
    const boxes = earlier?.direction === direction ? earlier.boxes : undefined;
    const whole = placed(sizes, pairs, direction, (id) => boxes?.get(folding.keys.get(id)));
    return (direction === "LR" && object === null ? ROW_COUNTS : [1]).map((rows) => {
      const layout = rows > 1 ? inRows(whole, rows) : whole;
      const fit = Math.min(rows > 1 ? GOOD_ENOUGH : 1, wide / layout.width, high / layout.height);
      const isAsBefore = direction === (earlier?.direction ?? "LR") && rows === (earlier?.rows ?? 1);
      return {
        direction,
        rows,
        whole,
        layout,
        fit,
        merit: fit * (isAsBefore ? (earlier ? 1.35 : 1.15) : 0.97 ** rows),
      };
    });
  };
  const usual = toward(earlier?.direction ?? "LR");
  const isCramped = usual[0].fit < 0.9 && parts.length <= QUICK_PARTS;
  const others = isCramped ? toward(usual[0].direction === "LR" ? "TB" : "LR") : [];
  const [{ direction, rows, whole, layout }] = [...usual, ...others].sort((a, b) => b.merit - a.merit);
  const placings = [...whole.boxes].map(([id, box]) => /** @type {const} */ ([folding.keys.get(id), box]));
  room.earlier.set(folding.keys.get(object), { direction, rows, boxes: new Map(placings) });
  for (const [id, { width, height, boxes }] of inner) {
    const { x, y } = /** @type {Box} */ (layout.boxes.get(id));
    boxes.forEach((box, part) =>
      layout.boxes.set(part, { ...box, x: box.x + x - width / 2, y: box.y + y - height / 2 }),
    );
  }
  return layout;
}
