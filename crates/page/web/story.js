// What the charts, the replay and the timeline share: the moment that is shown, zooming, and values at a time.

import { button, html } from "./dom.js";
import { clamp, extent, grouped, leading, numberText } from "./numbers.js";

/** The moment of the replay, and the one under the pointer. */
export class Cursor {
  /** @param {Story} story */
  constructor(story) {
    this.story = story;
    this.time = story.start;
    /** @type {number | null} */
    this.pointer = null;
    /** @type {(() => void)[]} */
    this.onMove = [];
    /** @type {(() => void)[]} */
    this.onPoint = [];
  }

  /** @param {number} time */
  moveTo(time) {
    this.time = clamp(time, this.story.start, this.story.end);
    [...this.onMove, ...this.onPoint].forEach((listener) => listener());
  }

  /** @param {number | null} time */
  pointAt(time) {
    this.pointer = time;
    this.onPoint.forEach((listener) => listener());
  }

  get shown() {
    return this.pointer ?? this.time;
  }
}

/** The stretch of time that is in view. It follows the cursor's moment. */
export class Zoom {
  /**
   * @param {Cursor} cursor
   * @param {() => void} onChange
   * @param {Pair} range
   */
  constructor(cursor, onChange, range = [cursor.story.start, cursor.story.end]) {
    this.cursor = cursor;
    this.onChange = onChange;
    this.range = range;
    cursor.onMove.push(() => {
      if (!this.holds(cursor.time)) this.show(cursor.time - this.length / 10, this.length);
    });
  }

  get length() {
    return this.range[1] - this.range[0];
  }

  /** @param {number} time */
  holds(time) {
    return this.range[0] <= time && time <= this.range[1];
  }

  /**
   * @param {number} from
   * @param {number} length
   */
  show(from, length) {
    const { start, end } = this.cursor.story;
    const kept = clamp(length, (end - start) * 1e-7, end - start);
    const first = clamp(from, start, end - kept);
    this.range = /** @type {Pair} */ ([first, first + kept]);
    this.onChange();
  }

  /** @param {number} factor */
  by(factor, centre = this.holds(this.cursor.time) ? this.cursor.time : this.range[0] + this.length / 2) {
    this.show(centre - (centre - this.range[0]) * factor, this.length * factor);
  }

  /** @param {number} share of its length */
  pan(share) {
    this.show(this.range[0] + share * this.length, this.length);
  }

  whole() {
    this.show(-Infinity, Infinity);
  }

  buttons() {
    return [
      button("+", () => this.by(0.5), { "aria-label": "Zoom in" }),
      button("−", () => this.by(2), { "aria-label": "Zoom out" }),
      button("←", () => this.pan(-0.5), { "aria-label": "Earlier" }),
      button("→", () => this.pan(0.5), { "aria-label": "Later" }),
      button("Whole run", () => this.whole()),
    ];
  }

  /**
   * A sheet to lay over a drawing of this range. It shows the cursor, and takes the pointer and the keys.
   * @param {string} label
   */
  overlay(label) {
    const [head, pointer, selection] = ["head", "pointer", "selection"].map((name) => html("i", { class: name }));
    const said = `${label}. The arrow keys move the cursor, plus and minus zoom, and 0 shows the whole run.`;
    const sheet = html("div", { class: "overlay", tabindex: 0, role: "application", "aria-label": said }, [
      head,
      pointer,
      selection,
    ]);
    const share = (/** @type {number} */ time) => `${(100 * (time - this.range[0])) / this.length}%`;
    const timeOf = (/** @type {MouseEvent} */ event) => {
      const { left, width } = sheet.getBoundingClientRect();
      return this.range[0] + this.length * clamp((event.clientX - left) / width, 0, 1);
    };
    /** @type {number | null} */
    let pressedAt = null;
    const place = () => {
      const { time, shown } = this.cursor;
      head.style.cssText = this.holds(time) ? `left: ${share(time)}` : "display: none";
      pointer.style.cssText = shown !== time && this.holds(shown) ? `left: ${share(shown)}` : "display: none";
      const [from, to] = [Math.min, Math.max].map((end) => share(end(pressedAt ?? shown, shown)));
      selection.style.cssText = pressedAt === null ? "" : `left: ${from}; right: calc(100% - ${to})`;
    };
    sheet.addEventListener("pointerdown", (event) => {
      if (event.button !== 0) return;
      pressedAt = timeOf(event);
      sheet.setPointerCapture(event.pointerId);
    });
    sheet.addEventListener("pointermove", (event) => this.cursor.pointAt(timeOf(event)));
    sheet.addEventListener("pointerup", (event) => {
      const [from, to] = [pressedAt, timeOf(event)];
      pressedAt = null;
      if (from === null) return;
      if (Math.abs(to - from) / this.length > 4 / sheet.clientWidth) this.show(Math.min(from, to), Math.abs(to - from));
      else this.cursor.moveTo(to);
    });
    sheet.addEventListener("pointerleave", () => {
      pressedAt = null;
      this.cursor.pointAt(null);
    });
    sheet.addEventListener("dblclick", () => this.whole());
    sheet.addEventListener("wheel", (event) => {
      if (!event.ctrlKey) return;
      event.preventDefault();
      this.by(1.005 ** event.deltaY, timeOf(event));
    });
    sheet.addEventListener("keydown", (event) => this.press(event));
    this.cursor.onPoint.push(place);
    return { sheet, place };
  }

  /** @param {KeyboardEvent} event */
  press(event) {
    const step = this.length * (event.shiftKey ? 0.1 : 0.01);
    /** @type {Record<string, (() => void) | undefined>} */
    const keys = {
      ArrowLeft: () => this.cursor.moveTo(this.cursor.time - step),
      ArrowRight: () => this.cursor.moveTo(this.cursor.time + step),
      "+": () => this.by(0.5),
      "=": () => this.by(0.5),
      "-": () => this.by(2),
      0: () => this.whole(),
    };
    const action = keys[event.key];
    if (!action || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    action();
  }
}

/**
 * @param {Line} line
 * @param {number} time
 */
export function valueAt({ times, values, stepped }, time) {
  const next = leading(times, (it) => it <= time);
  const [before, after] = [values[next - 1] ?? null, values[next] ?? null];
  if (stepped || before === null || after === null) return before;
  return before + ((after - before) * (time - times[next - 1])) / (times[next] - times[next - 1]);
}

/**
 * The least and the greatest of a track. They differ where it is thinned and swings within a stretch: a line through
 * the few points that are kept would show a cycle as long as the stretch.
 * @param {Track} track
 * @param {number} origin
 * @returns {Line[]} only the track itself, if they nowhere do
 */
export function trackRange(track, origin) {
  const { times, values, stepped, exact_until: exactUntil, stretch } = track;
  if (exactUntil === null || !stretch) return [track];
  const [least, most] = extent(values);
  const [low, high] = [[...values], [...values]];
  const thinned = [...times.keys()].filter((at) => times[at] > exactUntil && values[at] !== null);
  let swings = false;
  for (const own of grouped(thinned, (at) => Math.floor((times[at] - origin) / stretch)).values()) {
    const kept = own.map((at) => values[at] ?? 0);
    const travelled = kept.reduce((sum, value, at) => sum + Math.abs(value - (kept[at - 1] ?? value)), 0);
    if (travelled - Math.abs(kept[kept.length - 1] - kept[0]) <= 0.02 * (most - least)) continue;
    swings = true;
    // A step holds until the next point, which may be far off, so the last one keeps its own value unless that is near.
    const last = own[own.length - 1];
    const lasts = stepped && (times[last + 1] ?? Infinity) - times[last] > stretch;
    for (const at of lasts ? own.slice(0, -1) : own) [low[at], high[at]] = extent(kept);
  }
  return swings ? [low, high].map((it) => ({ times, values: it, stepped })) : [track];
}

/**
 * @param {Track} track
 * @param {number | null} value
 */
export function valueText({ names, unit }, value) {
  return (value !== null && names[value]) || numberText(value) + (unit && value !== null ? ` ${unit}` : "");
}

/**
 * @param {Track} track
 * @param {number} time
 */
export function trackText(track, time) {
  const isExact = track.exact_until === null || time <= track.exact_until;
  return (isExact ? "" : "≈ ") + valueText(track, valueAt(track, time));
}

/** @param {Story} story */
export function replicationName({ replication, subject }) {
  return `replication ${replication}${subject && ` of ${subject}`}`;
}
