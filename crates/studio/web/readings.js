// What the parts of the diagram show of a frame of the player.

import { extent, grouped, numberText } from "../../page/web/numbers.js";

const MOST_ROWS = 3;
/** So many entities are drawn as dots. */
const MOST_DOTS = 6;

/** @typedef {Gauge & {position: number}} Placed */

/**
 * @param {Gauge} gauge
 * @param {number | null} value
 */
function valueText({ names, unit, holds_entities }, value) {
  if (value === null) return "missing";
  if (holds_entities && value > 0) return value <= MOST_DOTS ? "●".repeat(value) : `● ${numberText(value)}`;
  return names[value] ?? numberText(value) + (unit ? ` ${unit}` : "");
}

export class Readings {
  constructor() {
    /** @type {Map<number, Placed[]>} */
    this.byPart = new Map();
    /** @type {Frame | null} */
    this.frame = null;
    /** @type {Map<string, number>} the greatest size seen so far: of each gauge, and of all flows of one unit */
    this.peaks = new Map();
  }

  /** @param {Gauge[]} gauges */
  measure(gauges) {
    const placed = gauges.map((gauge, position) => ({ ...gauge, position }));
    this.byPart = grouped(placed, (gauge) => gauge.part);
    this.frame = null;
  }

  /** @param {Part} part */
  rowsOf(part) {
    const isShown = (/** @type {Gauge} */ gauge) => !(part.kind === "step" && gauge.is_own && gauge.count === 1);
    return (this.byPart.get(part.id) ?? []).filter(isShown).slice(0, MOST_ROWS);
  }

  /**
   * @param {Part} part
   * @param {Gauge} gauge
   * @param {string} text
   */
  labelled(part, gauge, text) {
    return gauge.is_own ? text + (part.kind === "transition" ? " running" : "") : `${gauge.name} ${text}`;
  }

  /**
   * It does not depend on any value, so that the parts stay where they are.
   * @param {Part} part
   */
  widest(part) {
    return this.rowsOf(part).map((gauge) => {
      if (gauge.count > 1) return "0".repeat(8 + gauge.count / 2);
      const longest = [...gauge.names].sort((a, b) => b.length - a.length)[0];
      const number = part.kind === "transition" ? "0" : gauge.unit ? `00,000 ${gauge.unit}` : "000,000";
      return this.labelled(part, gauge, longest ?? number);
    });
  }

  /**
   * @param {string} key
   * @param {(number | null)[]} values
   */
  peak(key, values) {
    const peak = Math.max(this.peaks.get(key) ?? 0, ...extent(values).map(Math.abs));
    this.peaks.set(key, peak);
    return peak || 1;
  }

  /**
   * A place with no capacity is never shown as full.
   * @param {Placed} gauge
   * @param {Frame} frame
   */
  shares(gauge, { values, capacities }) {
    const most = Math.max(1.25 * this.peak(gauge.path, values[gauge.position]), gauge.holds_entities ? 10 : 0);
    return values[gauge.position].map((value, at) =>
      Math.min(Math.abs(value ?? 0) / (capacities[gauge.position][at] || most), 1),
    );
  }

  /**
   * @param {Part} part
   * @returns {import("../../page/web/diagram.js").Reading}
   */
  now(part) {
    const { frame } = this;
    if (!frame) return { rows: [] };
    const rows = this.rowsOf(part).map((gauge) =>
      gauge.count > 1
        ? this.shares(gauge, frame)
        : this.labelled(part, gauge, valueText(gauge, frame.values[gauge.position][0])),
    );
    const own = this.byPart.get(part.id)?.find((gauge) => gauge.is_own);
    if (!own) return { rows };
    const values = frame.values[own.position];
    if (part.kind === "place") return { rows, level: own.count === 1 ? this.shares(own, frame)[0] : 0 };
    if (part.kind === "flow") return { rows, rate: extent(values)[1] / this.peak(`flow ${own.unit}`, values) };
    const canLight = ["step", "transition"].includes(part.kind) || own.names[1] === "true";
    return { rows, look: canLight && values.some(Boolean) ? "on" : "" };
  }
}
