// The controls of a sweep, and the figures and charts that follow them. Only points that were run can be chosen.

import { html, menu, refill } from "./dom.js";
import { badge, cardView, intervalsView } from "./figures.js";
import { grouped } from "./numbers.js";
import { plotView } from "./plot.js";
import { COLOURS, redrawWithin } from "./theme.js";

const MOST_SIDE_BY_SIDE = 16;

/** The point that the reader has chosen. */
export class Dial {
  /** @param {Sweep} sweep */
  constructor(sweep) {
    this.sweep = sweep;
    this.point = sweep.points[sweep.first];
    const { controls } = sweep;
    this.sliders = [...controls.keys()].filter((at) => controls[at].numbers.length > 0);
    this.lists = [...controls.keys()].filter((at) => controls[at].numbers.length === 0);
    /** The slider that curves run along, if there is any: at first that with the most values. */
    this.along = [...this.sliders].sort((a, b) => controls[b].values.length - controls[a].values.length).at(0);
    /** @type {(() => void)[]} */
    this.onTurn = [];
  }

  /**
   * Goes to the point with that value for which the fewest other controls must move.
   * @param {number} control
   * @param {number} value
   */
  turn(control, value) {
    const moves = (/** @type {SweepPoint} */ point) => point.at.filter((at, it) => at !== this.point.at[it]).length;
    const candidates = this.sweep.points.filter((point) => point.at[control] === value);
    this.point = candidates.reduce((best, point) => (moves(point) < moves(best) ? point : best));
    this.onTurn.forEach((listener) => listener());
  }

  /**
   * The points that differ from the present one only in some controls.
   * @param {number[]} free
   */
  around(free) {
    return this.sweep.points.filter(({ at }) =>
      at.every((value, it) => free.includes(it) || value === this.point.at[it]),
    );
  }

  /**
   * Such as `fleet=8, crew=pair`.
   * @param {SweepPoint} point
   * @param {number[]} controls
   */
  settings(point, controls) {
    const setting = (/** @type {number} */ it) =>
      `${this.sweep.controls[it].name}=${this.sweep.controls[it].values[point.at[it]]}`;
    return controls.map(setting).join(", ");
  }

  /**
   * The end of a caption, with the controls that stand still.
   * @param {number[]} free
   */
  fixed(free) {
    const others = [...this.sweep.controls.keys()].filter((it) => !free.includes(it));
    return others.length > 0 ? `, at ${this.settings(this.point, others)}` : "";
  }
}

/** @param {Dial} dial */
export function controlsView(dial) {
  const { controls, points } = dial.sweep;
  const views = controls.map(({ name, values, numbers }, control) => {
    const turn = (/** @type {number} */ value) => dial.turn(control, value);
    const slider = html("input", { type: "range", min: 0, max: values.length - 1, "aria-label": name });
    slider.addEventListener("input", () => turn(slider.valueAsNumber));
    const [list, output] = [
      numbers.length === 0 && menu(name, values, turn),
      html("output", { "aria-hidden": "true" }),
    ];
    const show = () => {
      const value = dial.point.at[control];
      if (list) list.selectedIndex = value;
      slider.valueAsNumber = value;
      slider.setAttribute("aria-valuetext", values[value]);
      output.textContent = values[value];
    };
    dial.onTurn.push(show);
    show();
    return html("div", { class: list ? "control list" : "control" }, html("span", {}, name), output, list || slider);
  });
  const names = dial.sliders.map((it) => controls[it].name);
  const along = menu("Curves along", names, (chosen) => {
    dial.along = dial.sliders[chosen];
    dial.onTurn.forEach((listener) => listener());
  });
  along.selectedIndex = dial.sliders.indexOf(dial.along ?? -1);
  const verdict = html("span", { role: "status" });
  const judge = () => refill(verdict, dial.point.verdict && badge(dial.point.verdict));
  dial.onTurn.push(judge);
  judge();
  const said = `Only points that were run are shown: ${points.length.toLocaleString("en-US")} of them. Nothing is known between them.`;
  const curves = names.length > 1 && html("label", { class: "along" }, "curves along", along);
  const foot = html("div", { class: "legend" }, verdict, html("span", {}, said), curves);
  return html(
    "div",
    { class: controls.length > 2 ? "panel controls many" : "panel controls" },
    html("div", {}, views),
    foot,
  );
}

/**
 * @param {string} name
 * @param {SweepPoint[]} points
 * @param {(point: SweepPoint) => number} x
 * @param {number} measure
 * @returns {Series}
 */
function sweptSeries(name, points, x, measure) {
  const figures = points.map((point) => point.figures[measure]);
  const [low, high] = [0, 1].map((end) => figures.map((it) => it?.interval?.[end] ?? null));
  const y = figures.map((it) => it?.mean ?? null);
  return { name, line: false, dots: true, x: points.map(x), y, low, high, labels: points.map((it) => it.name) };
}

/**
 * A sign on each point that is not shown to meet the requirements.
 * @param {SweepPoint[]} points
 * @param {(point: SweepPoint) => number} x
 * @param {number} measure
 * @returns {Series[]}
 */
function doubtfulSeries(points, x, measure) {
  const doubtful = points.filter((point) => point.figures[measure] && point.verdict && point.verdict.tone !== "good");
  return [...grouped(doubtful, (point) => point.verdict?.text ?? "")].map(([name, own]) => ({
    ...sweptSeries(name, own, x, measure),
    low: [],
    high: [],
    tone: own[0].verdict?.tone,
  }));
}

/**
 * With nothing to slide, the points stand side by side.
 * @param {Dial} dial
 * @param {number} measure
 */
function sweptRows(dial, measure) {
  const { name, label, marks } = dial.sweep.measures[measure];
  const free = dial.sweep.points.length <= MOST_SIDE_BY_SIDE ? dial.lists : dial.lists.slice(0, 1);
  const all = dial.around(free);
  const first = Math.floor(all.indexOf(dial.point) / MOST_SIDE_BY_SIDE) * MOST_SIDE_BY_SIDE;
  const shown = all.slice(first, first + MOST_SIDE_BY_SIDE);
  const rows = shown.map((point) => {
    const { text = "-", mean = null, interval = null } = point.figures[measure] ?? {};
    const verdict = point.verdict?.tone === "good" ? null : point.verdict;
    return {
      label: point.name,
      text,
      mean,
      interval,
      spread: null,
      colour: point === dial.point ? 0 : COLOURS - 1,
      verdict,
    };
  });
  const which = shown.length < all.length ? `: points ${first + 1} to ${first + shown.length} of ${all.length}` : "";
  const key = rows.some((row) => row.interval) ? "Means, with 95% intervals." : null;
  return intervalsView({ caption: name + dial.fixed(free) + which, axis: label, rows, marks, key });
}

/**
 * @param {Dial} dial
 * @param {number} measure
 */
function sweptCurve(dial, measure) {
  const { along, sweep } = dial;
  if (along === undefined) return sweptRows(dial, measure);
  const [{ name, label, marks }, control] = [sweep.measures[measure], sweep.controls[along]];
  const linesOver = (/** @type {number[]} */ lists) =>
    grouped(dial.around([along, ...lists]), (point) => dial.settings(point, lists));
  const lists = linesOver(dial.lists).size < COLOURS ? dial.lists : [];
  const x = (/** @type {SweepPoint} */ point) => control.numbers[point.at[along]];
  const lines = [...linesOver(lists)].map(([setting, points]) => ({
    ...sweptSeries(
      setting || name,
      [...points].sort((a, b) => x(a) - x(b)),
      x,
      measure,
    ),
    line: true,
  }));
  const hasIntervals = lines.some((line) => line.low.some((it) => it !== null));
  return plotView({
    caption: `${name} over ${control.name}${dial.fixed([along, ...lists])}`,
    x: { label: control.label, names: [], clock: null },
    y: { label, names: [], clock: null },
    series: [...lines, ...doubtfulSeries(dial.around([along, ...lists]), x, measure)],
    marks,
    ring: [x(dial.point), dial.point.figures[measure]?.mean ?? NaN],
    key: `The ring is the chosen point.${hasIntervals ? " Means, with 95% intervals." : ""}`,
  });
}

/**
 * @param {Dial} dial
 * @param {{y: number, x: number}} pair
 */
function sweptPair(dial, pair) {
  const [across, up] = [pair.x, pair.y].map((it) => dial.sweep.measures[it]);
  const x = (/** @type {SweepPoint} */ point) => point.figures[pair.x]?.mean ?? NaN;
  const points = dial.sweep.points.filter((point) => Number.isFinite(x(point)));
  const sound = points.filter((point) => !point.verdict || point.verdict.tone === "good");
  const series = [
    { ...sweptSeries(sound[0]?.verdict?.text ?? "points", sound, x, pair.y), low: [], high: [] },
    ...doubtfulSeries(points, x, pair.y),
  ];
  return plotView({
    caption: `${up.name} against ${across.name}`,
    x: { label: across.label, names: [], clock: null },
    y: { label: up.label, names: [], clock: null },
    series: series.filter((it) => it.x.length > 0),
    marks: up.marks,
    ring: [x(dial.point), dial.point.figures[pair.y]?.mean ?? NaN],
    key: "The means of each point, without their intervals. The ring is the chosen one.",
  });
}

/**
 * @param {Dial} dial
 * @param {number[]} measures
 */
function sweptCards({ sweep, point }, measures) {
  const cards = measures.map((measure) => {
    const [{ name, unit }, figure] = [sweep.measures[measure], point.figures[measure]];
    const [, value, rest] = /^(\S+) (± .*|\(.*)$/.exec(figure?.text ?? "") ?? [null, figure?.text ?? "-", ""];
    const beside = [rest, figure && unit].filter(Boolean).join(" ");
    return cardView({ name, value, unit: beside, lines: figure?.lines ?? [], badges: [], histogram: null });
  });
  return html("div", { class: "cards" }, cards);
}

/**
 * @param {Dial} dial
 * @param {Swept} swept
 */
export function sweptView(dial, swept) {
  const holder = html("div", { class: "swept" });
  const draw = () => {
    if (swept.view === "figures") refill(holder, sweptCards(dial, swept.measures));
    else refill(holder, swept.view === "curve" ? sweptCurve(dial, swept.measure) : sweptPair(dial, swept));
    redrawWithin(holder);
  };
  dial.onTurn.push(draw);
  draw();
  return holder;
}
