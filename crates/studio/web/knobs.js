// A slider or a field for each param, and a switch for each choice.

import { button, html, refill } from "../../page/web/dom.js";
import { positionsIn } from "./offsets.js";
import { field, iconButton, prose, region } from "./widgets.js";

/** A choice with more options, or longer ones, is a list. */
const MOST_LETTERS_IN_A_ROW = 30;
const LITERAL = /^-?\d[\d._]*(?:e-?\d+)?(\s*[\p{L}%°][\p{L}\d%°^/*]*)?$/u;

/** @param {Knob} knob */
function writtenUnitOf({ written, unit }) {
  return unit && (LITERAL.exec(written)?.[1]?.trim() ?? unit);
}

/**
 * A time is told in the model's unit, but its knob keeps the one that it is written in.
 * @param {Knob} knob
 * @returns {Knob}
 */
function inWrittenUnit(knob) {
  const { written, value, range } = knob;
  const unit = writtenUnitOf(knob);
  const number = parseFloat(written.replaceAll("_", ""));
  if (unit === knob.unit || !number || !value || knob.is_whole) return knob;
  const converted = (/** @type {number} */ end) => Number(((end * number) / value).toPrecision(12));
  return { ...knob, unit, value: number, range: range && [converted(range[0]), converted(range[1])] };
}

/**
 * The ends and the step of a slider. With no range, it goes from near 0 to twice the value.
 * @param {Knob} knob
 */
function scaleOf({ value, range, is_whole, written, unit }) {
  if (value === null || (!range && !LITERAL.test(written))) return null;
  const isCount = is_whole || (!range && !unit && Number.isInteger(value) && !written.includes("."));
  const reach = isCount ? Math.max(2 * Math.abs(value), Math.abs(value) + 4) : 2 * Math.abs(value) || 1;
  const [low, high] =
    range ?? (value < 0 ? [-reach, 0] : [0, unit === "%" && value <= 100 ? Math.min(reach, 100) : reach]);
  const power = 10 ** Math.floor(Math.log10((high - low) / 50 || 1));
  const fine = power * ([5, 2, 1].find((factor) => factor * power <= (high - low) / 50) ?? 1);
  const step = is_whole ? 1 : isCount ? Math.max(fine, 1) : fine;
  const keepsOffZero = !range && value >= step;
  return { min: keepsOffZero ? step : low, max: high, step };
}

/**
 * @param {Knob} knob
 * @param {number} value in its unit
 */
function textOf({ unit }, value) {
  return `${Number(value.toPrecision(12))}${unit ? (unit === "%" ? "%" : ` ${unit}`) : ""}`;
}

/**
 * A declaration with the comments that belong to it, if it has its lines to itself.
 * @param {string} text
 * @param {{from: number, to: number}} range
 */
function withComments(text, { from, to }) {
  const before = /(?:^|\n)((?:[ \t]*#.*\n)*[ \t]*)$/.exec(text.slice(Math.max(0, from - 4000), from));
  const after = /^[ \t]*(?:#.*)?(?=\n)/.exec(text.slice(to));
  return before && after ? { from: from - before[1].length, to: to + after[0].length } : null;
}

/**
 * The option that is on is the first, so it changes places with that.
 * @param {string} text
 * @param {{from: number, to: number}[]} options the first and the chosen
 */
function swap(text, options) {
  const whole = options.map((range) => withComments(text, range) ?? []).flat();
  const [first, chosen] = whole.length === 2 ? whole : options;
  return [
    { ...first, insert: text.slice(chosen.from, chosen.to) },
    { ...chosen, insert: text.slice(first.from, first.to) },
  ];
}

export class Knobs {
  /**
   * @param {import("./editor.js").Editor} editor
   * @param {() => void} onTurn
   */
  constructor(editor, onTurn) {
    this.editor = editor;
    this.onTurn = onTurn;
    /** @type {Knob[]} */
    this.all = [];
    /** The text that their places are in. */
    this.text = "";
    this.shape = "";
    /** @type {Map<string, Turn>} */
    this.turns = new Map();
    /** @type {(() => void)[]} each brings one control up to date */
    this.updates = [];
    this.list = html("div", { class: "scrolls" });
    this.writer = button("Write into text", () => this.write(), { class: "small primary" });
    this.resetter = iconButton("undo", "Reset all knobs", () => this.reset([...this.turns.keys()]));
    const head = html("div", { class: "head" }, html("h2", {}, "Knobs"), this.writer, this.resetter);
    this.element = region("Knobs", "knobs column", head, this.list);
    this.show([], "");
  }

  get turned() {
    return [...this.turns.values()];
  }

  /**
   * A knob whose text has been edited is let go.
   * @param {Knob[]} knobs
   * @param {string} text
   */
  show(knobs, text) {
    this.all = knobs.map(inWrittenUnit);
    this.text = text;
    for (const { name, written, value, is_choice } of this.turned) {
      const knob = knobs.find((it) => it.name === name);
      if (knob?.written !== written || (is_choice && !knob.options.includes(value))) this.turns.delete(name);
    }
    const shape = JSON.stringify(knobs.map((knob) => ({ ...knob, places: knob.places.length })));
    if (shape !== this.shape) {
      this.shape = shape;
      this.updates = [];
      const hint = html("p", { class: "empty" }, prose("Each `param` and each `choice` gets a knob here."));
      refill(this.list, knobs.length > 0 ? this.all.map((knob) => this.row(knob)) : hint);
    }
    this.update();
  }

  update() {
    this.updates.forEach((update) => update());
    this.resetter.hidden = this.turns.size === 0;
    this.writer.hidden = !this.all.some((knob) => this.turns.has(knob.name) && knob.places.length > 0);
    this.writer.disabled = this.text !== this.editor.text;
  }

  /**
   * @param {Knob} knob
   * @param {string} value
   */
  turn(knob, value) {
    const { name, written, is_choice } = knob;
    const isAsWritten = [written, "", knob.value !== null && textOf(knob, knob.value)].includes(value);
    if (isAsWritten) this.turns.delete(name);
    else this.turns.set(name, { name, value, written, is_choice });
    this.update();
    this.onTurn();
  }

  /** @param {string[]} names */
  reset(names) {
    names.forEach((name) => this.turns.delete(name));
    this.update();
    this.onTurn();
  }

  /** One choice may lie in an option of another that moves, so the changes are made from the inside out. */
  write() {
    const place = positionsIn(this.text);
    const turned = this.all.filter((knob) => this.turns.has(knob.name) && knob.places.length > 0);
    const ranges = new Map(turned.map((knob) => [knob, knob.places.map(place)]));
    let { text } = this;
    for (const knob of turned.reverse()) {
      const { value } = /** @type {Turn} */ (this.turns.get(knob.name));
      const own = ranges.get(knob) ?? [];
      const changes = knob.is_choice
        ? swap(text, [own[0], own[knob.options.indexOf(value)]])
        : [{ ...own[0], insert: value }];
      for (const { from, to, insert } of changes.reverse()) {
        text = text.slice(0, from) + insert + text.slice(to);
        const moved = (/** @type {number} */ at) => (at >= to ? at + insert.length - (to - from) : at);
        [...ranges.values()].flat().forEach((it) => Object.assign(it, { from: moved(it.from), to: moved(it.to) }));
      }
      this.turns.delete(knob.name);
    }
    this.editor.show(text);
  }

  /** @param {Knob} knob */
  row(knob) {
    const { name, places } = knob;
    const note =
      places.length > 0 ? name : `${name} is written in a component or another file, and stays as it is there`;
    const resetter = iconButton("undo", `Reset ${name}`, () => {
      this.reset([name]);
      /** @type {HTMLElement | null} */ (row.querySelector("input, select"))?.focus();
    });
    const label = html("span", { class: "name", title: note }, name);
    const row = html(
      "div",
      { class: "knob" },
      label,
      resetter,
      knob.options.length > 0 ? this.switch(knob) : this.dial(knob),
    );
    this.updates.push(() => {
      row.classList.toggle("turned", this.turns.has(name));
      resetter.hidden = !this.turns.has(name);
    });
    return row;
  }

  /** @param {Knob} knob */
  valueOf(knob) {
    return this.turns.get(knob.name)?.value ?? knob.written;
  }

  /** @param {Knob} knob */
  switch(knob) {
    const { name, options, written } = knob;
    const all = options.includes(written) ? options : [written, ...options];
    if (all.join("   ").length > MOST_LETTERS_IN_A_ROW) {
      const list = html(
        "select",
        { "aria-label": name, class: "wide" },
        all.map((it) => html("option", {}, it)),
      );
      list.addEventListener("change", () => this.turn(knob, all[list.selectedIndex]));
      this.updates.push(() => (list.selectedIndex = all.indexOf(this.valueOf(knob))));
      return list;
    }
    const items = all.map((option) => {
      const input = html("input", { type: "radio", name: `knob ${name}` });
      input.addEventListener("change", () => this.turn(knob, option));
      this.updates.push(() => (input.checked = this.valueOf(knob) === option));
      return html("label", {}, input, option);
    });
    return html("div", { class: "segments wide", role: "radiogroup", "aria-label": name }, items);
  }

  /** @param {Knob} knob */
  dial(knob) {
    const scale = scaleOf(knob);
    const input = field(`Value of ${knob.name}`, { class: scale ? null : "wide" });
    input.addEventListener("change", () => {
      const typed = input.value.trim();
      const isBare = knob.value !== null && typed !== "" && Number.isFinite(Number(typed));
      this.turn(knob, isBare ? textOf({ ...knob, unit: writtenUnitOf(knob) }, Number(typed)) : typed);
    });
    let shown = "";
    this.updates.push(() => {
      if (shown !== this.valueOf(knob) || document.activeElement !== input) input.value = this.valueOf(knob);
      shown = input.title = this.valueOf(knob);
    });
    if (!scale) return [input];
    const slider = html("input", { type: "range", class: "wide", "aria-label": knob.name, ...scale });
    slider.addEventListener("input", () => this.turn(knob, textOf(knob, slider.valueAsNumber)));
    this.updates.push(() => {
      const text = this.valueOf(knob);
      const number = this.turns.has(knob.name) ? parseFloat(text) : (knob.value ?? 0);
      // A value in another unit has no place on the slider.
      const isOn = !this.turns.has(knob.name) || textOf(knob, number) === text;
      if (isOn) slider.valueAsNumber = number;
      slider.classList.toggle("off", !isOn || number < scale.min || number > scale.max);
      slider.setAttribute("aria-valuetext", text);
    });
    return [input, slider];
  }
}
