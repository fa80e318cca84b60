// Values over time: one replication, and medians and bands over many. uPlot draws them.

import { numberTicks, padded, timeLabel, timeText, timeTicks } from "./axes.js";
import { FONT, button, checkbox, html, menu, refill, savable, textWidth } from "./dom.js";
import { extent, leading, numberText } from "./numbers.js";
import { lineSample, plotView } from "./plot.js";
import { Zoom, replicationName, trackRange, trackText, valueAt } from "./story.js";
import { COLOURS, DASHES, colour, redrawWithin, responsive } from "./theme.js";

/** The last colour is grey, and is that of the one replication. */
const GREY = COLOURS - 1;
/** A range that covers more than this share of its chart fills it. */
const FILLED = 0.15;
const WEEKDAYS = "Mon Tue Wed Thu Fri Sat Sun".split(" ");
const CYCLES = /** @type {const} */ ([
  ["hours", "hour of the day"],
  ["weekdays", "weekday"],
]);

/**
 * What all the charts of a group show.
 * @typedef {object} Shown
 * @property {boolean} replication
 * @property {boolean[]} medians for each point
 * @property {number} band the position of the point that has one
 * @property {boolean} isTurned whether the controls of a sweep choose one point
 */
/**
 * A line, or the two edges of a range, the lower first.
 * @typedef {{name: string, lines: Line[], series: uPlot.Series, fill?: string}} Stroke
 */

/**
 * uPlot needs times that differ, so the point before a jump moves a hair back. A step lasts to the end.
 * @param {Line} line
 * @param {Story} story
 * @returns {[number[], (number | null)[]]}
 */
function columnsOf(line, { start, end }) {
  const [times, values] = [[...line.times], [...line.values]];
  if (line.stepped) {
    times.push(end);
    values.push(values[values.length - 1]);
  }
  for (let at = times.length - 2; at >= 0; at--) {
    times[at] = Math.min(times[at], times[at + 1] - (end - start) * 1e-11);
  }
  return [times, values];
}

/**
 * The least and greatest values that lines have within a range of time.
 * @param {Line[]} lines
 * @param {Pair} range
 */
function heightOf(lines, range) {
  const within = (/** @type {Line} */ line) => {
    const [first, last] = range.map((end) => leading(line.times, (time) => time <= end));
    return extent(
      [...line.values.slice(first, last), ...range.map((time) => valueAt(line, time))].filter((it) => it !== null),
    );
  };
  return extent(lines.filter((line) => line.values.some((it) => it !== null)).flatMap(within));
}

/**
 * Such as `5% to 95%`.
 * @param {Story} story
 */
function bandText({ band }) {
  return band.map((share) => `${numberText(100 * share)}%`).join(" to ");
}

/**
 * What its numbers count. Those of a resource could be taken for how much of it there is.
 * @param {Track} track
 */
function trackQuantity({ unit, kind, is_resource: isResource }) {
  return kind === "transition" ? "running" : [unit, isResource && "free"].filter(Boolean).join(" ");
}

/** @param {number} count */
function replicationsText(count) {
  return `${count} replication${count === 1 ? "" : "s"}`;
}

class Chart {
  /**
   * @param {ChartPlan} plan
   * @param {Zoom} zoom
   * @param {Shown} shown
   */
  constructor({ track, readings, cycle }, zoom, shown) {
    this.story = zoom.cursor.story;
    this.position = track;
    this.track = this.story.tracks[track];
    this.readings = readings;
    this.cycle = CYCLES.find(([key]) => key === cycle);
    this.zoom = zoom;
    this.shown = shown;
    const column = this.story.charts.indexOf(track);
    /** For each point, its percentiles over time and its cycles. */
    this.points = this.story.bands.map(({ name, replications, times, charts }) => {
      const lines = (/** @type {Values[] | null | undefined} */ edges) =>
        edges
          ?.filter((values, at) => at === 0 || values.some((value, row) => value !== edges[0][row]))
          .map((values) => ({ times, values, stepped: false }));
      const own = charts[column];
      return { name, replications, cycles: own, median: lines(own?.median), outer: lines(own?.outer) };
    });
    /** @type {uPlot | null} */
    this.plot = null;
    this.overlay = zoom.overlay(`Chart of ${this.track.path}`);
    this.readout = html("span", { class: "readout" });
    this.axis = html("div", { class: "axis-name" });
    this.key = html("p", { class: "key" });
    this.holder = responsive(html("div", { class: "plot" }), () => this.draw());
    const caption = html("figcaption", {}, html("span", {}, this.track.path));
    this.element = html("figure", { class: "panel chart" }, caption, this.readout, this.holder, this.axis, this.key);
    savable(this.element, this.track.path, () => this.rows());
    zoom.cursor.onPoint.push(() => this.read());
  }

  get hasMedians() {
    return this.points.some((point) => point.median);
  }

  get hasReplication() {
    return this.shown.replication || !this.hasMedians;
  }

  /** The positions of the points whose medians are drawn. Ranges that fill a chart would hide each other, so one stays. */
  get drawn() {
    const { medians, band } = this.shown;
    const wanted = [...this.points.keys()].filter((at) => medians[at] && this.points[at].median);
    const fills = (/** @type {number} */ at) => {
      const [low, high = low] = this.points[at].median ?? [];
      const [least, most] = extent([...low.values, ...high.values]);
      const area = low.values.reduce(
        (/** @type {number} */ sum, it, row) => sum + (high.values[row] ?? 0) - (it ?? 0),
        0,
      );
      return area > FILLED * (most - least) * low.values.length;
    };
    return wanted.filter(fills).length > 1 ? [wanted.includes(band) ? band : wanted[0]] : wanted;
  }

  /** @param {number} point */
  paintOf(point) {
    return this.shown.isTurned ? 0 : point;
  }

  /** @returns {Stroke[]} the later are drawn on top */
  strokes() {
    const { track, shown, story, readings, drawn } = this;
    const named = (/** @type {string} */ what, /** @type {string} */ name) => (name ? `${what}, ${name}` : what);
    const { outer, name: banded = "" } = this.points[shown.band] ?? {};
    const fill = `${colour(`c${this.paintOf(shown.band)}`)}2b`;
    const band = outer && { name: named(bandText(story), banded), lines: outer, series: { width: 0 }, fill };
    const medians = this.points.flatMap(({ name, median, replications }, at) => {
      if (!median || !drawn.includes(at)) return [];
      const [stroke, isRange] = [colour(`c${this.paintOf(at)}`), median.length > 1];
      const series = { stroke, width: isRange ? 1.2 : 1.8, dash: drawn.length > 1 ? DASHES[this.paintOf(at)] : [] };
      const isCrowded = drawn.length > 1;
      const what = replications > 1 ? "median" : "value";
      return [{ name: named(what, name), lines: median, series, fill: stroke + (isCrowded ? "40" : "90") }];
    });
    const stroke = this.hasMedians ? `${colour(`c${GREY}`)}99` : colour("c0");
    const lines = trackRange(track, story.origin);
    const paths = track.stepped ? uPlot.paths.stepped?.({ align: 1 }) : uPlot.paths.linear?.();
    const series = { stroke, width: this.hasMedians || lines.length > 1 ? 1 : 1.5, paths };
    const own = {
      name: replicationName(story),
      lines,
      series,
      fill: stroke.slice(0, 7) + (this.hasMedians ? "30" : "70"),
    };
    const ink = colour("text");
    const points = { show: true, size: readings && readings.times.length > 300 ? 2.5 : 5, stroke: ink, fill: ink };
    const dots = readings && {
      name: readings.name,
      lines: [{ ...readings, stepped: false }],
      series: { paths: () => null, points },
    };
    return [band, this.hasReplication && own, ...medians, dots].flatMap((it) => (it ? [it] : []));
  }

  /**
   * What the chart shows, in words of its own, since it may be seen or saved alone.
   * @param {Stroke[]} strokes
   */
  keyText(strokes) {
    const medians = this.drawn.map((at) => this.points[at]);
    const wanted = this.points.filter((point, at) => point.median && this.shown.medians[at]);
    const { clock, start, end, bands } = this.story;
    const stretch = `${numberText((end - start) / ((bands[0]?.times.length ?? 2) - 1), 2)} ${clock.unit ?? ""}`.trim();
    const [count, banded] = [medians[0]?.replications ?? 0, this.points[this.shown.band]];
    const alone = medians.length === 1 && medians[0].name;
    const swings = strokes.some((it) => it.lines.length > 1);
    const whose = banded?.name && banded.name !== alone ? `, for ${banded.name}` : "";
    return [
      count > 1 &&
        `${medians.length > 1 ? "Medians" : "Median"} of ${replicationsText(count)}${alone ? ` of ${alone}` : ""}.`,
      count === 1 && (alone ? `At ${alone}.` : "One replication of each."),
      banded?.outer &&
        `Band: ${bandText(this.story)} of ${count > 1 ? "them" : replicationsText(banded.replications)}${whose}.`,
      medians.length < wanted.length && "The others would hide it: choose above which is shown.",
      this.hasReplication && `${this.hasMedians ? "Grey: " : "This is "}${replicationName(this.story)}.`,
      this.readings && `Dots: ${this.readings.name}.`,
      this.hasMedians
        ? `What swings within ${stretch} is drawn as its range.`
        : swings && "What swings too fast to draw is drawn as its range.",
    ]
      .filter(Boolean)
      .join(" ");
  }

  rows() {
    const { clock } = this.story;
    const unit = this.track.unit ? ` (${this.track.unit})` : "";
    const rows = this.strokes().flatMap(({ name, lines: [low, high = low] }) =>
      low.times.map((time, at) => {
        const values = [low, high].map(({ values: all }) => this.track.names[all[at] ?? -1] ?? all[at]);
        return [name, time, ...(clock.date ? [timeText(clock, time)] : []), ...values];
      }),
    );
    const times = [clock.unit ? `time (${clock.unit})` : "time", ...(clock.date ? ["date"] : [])];
    return [["series", ...times, `${this.track.path} from${unit}`, `to${unit}`], ...rows];
  }

  /**
   * The same value by the hour or by the day, if that is known.
   * @param {(typeof CYCLES)[number]} cycle
   */
  byCycle([cycle, label]) {
    const { track, story, shown } = this;
    const known = this.points.flatMap((point, at) => {
      const profile = point.cycles?.[cycle];
      return profile && shown.medians[at] ? [{ ...point, profile, at }] : [];
    });
    if (known.length === 0) return null;
    const banded = known.find((it) => it.at === shown.band) ?? known[0];
    const series = known.map(({ name, profile: [y, low, high], at }) => ({
      name: name || "mean",
      line: true,
      dots: true,
      isBand: true,
      colour: this.paintOf(at),
      x: [...y.keys()],
      y,
      ...(at === banded.at ? { low, high } : { low: [], high: [] }),
    }));
    const hasDates = Boolean(story.clock.date);
    const days = hasDates ? WEEKDAYS : WEEKDAYS.map((_, day) => `day ${day + 1}`);
    const start = hasDates ? "" : ` Time 0 is ${cycle === "hours" ? "midnight" : "the start of day 1"}.`;
    const when = story.warmup > story.start ? " after the warm-up" : "";
    return plotView({
      caption: `${track.path} by ${label}`,
      x: { label, names: cycle === "weekdays" ? days : [], clock: null },
      y: {
        label: trackQuantity(track) ? `${track.path} (${trackQuantity(track)})` : track.path,
        names: [],
        clock: null,
      },
      series,
      // The means are of samples, and an axis that fitted them alone would make a pattern of their noise.
      marks: [{ at: 0, label: "" }],
      key: `Means of samples from ${replicationsText(banded.replications)}${when}. Band: ${bandText(story)} of the time${banded.name && `, for ${banded.name}`}.${start}`,
    });
  }

  draw() {
    const { track, story, zoom } = this;
    const strokes = this.strokes();
    const lines = strokes.flatMap((it) => it.lines);
    const isWhole = lines.every((line) => line.values.every((value) => value === null || Number.isInteger(value)));
    this.key.textContent = this.keyText(strokes);
    const yRange = () => padded(track.names.length > 0 ? [0, track.names.length - 1] : heightOf(lines, zoom.range));
    const named = track.names.map((label, at) => ({ at, label }));
    const yTicks = () => (named.length > 0 ? named : numberTicks(yRange(), 5, isWhole ? 1 : 0));
    const xTicks = () => timeTicks(story.clock, zoom.range, this.holder.clientWidth / 75);
    const axis = (/** @type {() => import("./axes.js").Tick[]} */ ticks) => ({
      stroke: colour("muted"),
      font: `11px ${FONT}`,
      grid: { stroke: colour("grid"), width: 1 },
      ticks: { show: false },
      splits: () => ticks().map((tick) => tick.at),
      values: () => ticks().map((tick) => tick.label),
    });
    const yWidth = () => Math.max(50, 12 + extent(yTicks().map((tick) => textWidth(tick.label, "11px")))[1]);
    const name = trackQuantity(track);
    /** @type {uPlot.Options} */
    const options = {
      width: this.holder.clientWidth,
      height: 190,
      padding: [8, 18, 0, 0],
      legend: { show: false },
      cursor: { show: false },
      scales: { x: { time: false, range: () => zoom.range }, y: { range: yRange } },
      axes: [
        { ...axis(xTicks), size: 22 },
        { ...axis(yTicks), size: yWidth, label: name, labelFont: `11px ${FONT}`, labelSize: 14 },
      ],
      series: [{}, ...strokes.flatMap((it) => it.lines.map(() => ({ points: { show: false }, ...it.series })))],
      bands: strokes.flatMap(({ lines: [low, high], fill }) =>
        high ? [{ series: /** @type {Pair} */ ([lines.indexOf(high) + 1, lines.indexOf(low) + 1]), fill }] : [],
      ),
      hooks: { drawClear: [(plot) => this.shadeWarmup(plot)] },
    };
    this.plot?.destroy();
    const tables =
      lines.length > 0 ? lines.map((line) => columnsOf(line, story)) : [/** @type {[Pair]} */ ([zoom.range])];
    this.plot = new uPlot(options, uPlot.join(tables), this.holder);
    this.plot.over.append(this.overlay.sheet);
    this.rescale();
  }

  /** @param {uPlot} plot */
  shadeWarmup(plot) {
    const { left, top, width, height } = plot.bbox;
    const shaded = Math.min(plot.valToPos(this.story.warmup, "x", true) - left, width);
    if (shaded <= 0) return;
    plot.ctx.save();
    plot.ctx.fillStyle = colour("sunken");
    plot.ctx.fillRect(left, top, shaded, height);
    plot.ctx.restore();
  }

  rescale() {
    const [min, max] = this.zoom.range;
    // A batch is drawn at once, and Firefox prints without waiting.
    this.plot?.batch(() => this.plot?.setScale("x", { min, max }));
    this.axis.textContent = timeLabel(this.story.clock, this.zoom.range);
    this.overlay.place();
    this.read();
  }

  read() {
    const time = this.zoom.cursor.shown;
    const between = (/** @type {Line[]} */ lines) =>
      [
        ...new Set(
          lines.map((line) => valueAt(line, time)).map((it) => this.track.names[it ?? -1] ?? numberText(it, 3)),
        ),
      ].join(" to ");
    const { median, outer, replications } = this.points[this.shown.band] ?? {};
    const [unit, isOneOfMany] = [this.track.unit ? ` ${this.track.unit}` : "", this.hasMedians];
    refill(this.readout, [
      median && html("span", {}, `${replications > 1 ? "median " : ""}${between(median)}${unit}`),
      outer && html("span", {}, `band ${between(outer)}`),
      this.hasReplication &&
        html("span", {}, isOneOfMany && `replication ${this.story.replication}: `, trackText(this.track, time)),
    ]);
  }
}

/**
 * @param {Story} story
 * @param {Shown} shown
 * @param {() => void} redraw
 */
function chartLegend(story, shown, redraw) {
  const { bands } = story;
  const warmup = story.warmup > story.start && html("span", {}, html("i", { class: "swatch warmup" }), "warm-up");
  if (!bands.some((point) => point.charts.some((it) => it?.median)))
    return html("div", { class: "legend" }, html("span", {}, lineSample(0), replicationName(story)), warmup);
  /** @type {<T>(change: (value: T) => void) => (value: T) => void} */
  const changing = (change) => (value) => {
    change(value);
    redraw();
  };
  const isRandom = bands[0].replications > 1;
  const medians = bands.map(({ name }, at) =>
    checkbox(
      [lineSample(at), name || "median"],
      true,
      changing((checked) => (shown.medians[at] = checked)),
    ),
  );
  const own = checkbox(
    [lineSample(GREY, []), replicationName(story)],
    shown.replication,
    changing((checked) => (shown.replication = checked)),
  );
  const choice = menu(
    "The situation that has a band",
    bands.map((it) => it.name),
    changing((at) => (shown.band = at)),
  );
  const spread = `${bandText(story)} of ${replicationsText(bands[0].replications)}`;
  const band =
    bands.length > 1 && !shown.isTurned
      ? html("span", {}, isRandom ? `band: ${spread} of` : "in front:", choice)
      : html("span", {}, html("i", { class: "swatch" }), spread);
  const turned = html("span", {}, lineSample(0), isRandom ? "median at the chosen point" : "the chosen point");
  return html(
    "div",
    { class: "legend" },
    shown.isTurned ? turned : medians,
    own,
    (isRandom || (bands.length > 1 && !shown.isTurned)) && band,
    warmup,
  );
}

/**
 * @param {import("./story.js").Cursor} cursor
 * @param {{charts: ChartPlan[], is_open: boolean}} plan
 * @param {{point: {name: string}, onTurn: (() => void)[]} | null} dial the controls of a sweep
 */
export function chartsView(
  cursor,
  plan = { charts: cursor.story.charts.map((track) => ({ track, readings: null })), is_open: true },
  dial = null,
) {
  const { story } = cursor;
  const { bands } = story;
  /** @type {Shown} */
  const shown = { replication: false, medians: bands.map(() => true), band: 0, isTurned: dial !== null };
  const zoom = new Zoom(cursor, () => charts.forEach((chart) => chart.rescale()));
  /** @type {Chart[]} */
  let charts = [];
  /** @type {(typeof CYCLES)[number] | null | undefined} what the reader has chosen for all the charts; null is time */
  let cycle;
  const grid = html("div", { class: "side-by-side" });
  const redraw = () => {
    const isMissing = dial !== null && shown.band < 0 && dial.point.name !== story.subject;
    const lack = html("p", { class: "text" }, "This point has no charts over time.");
    refill(grid, isMissing ? lack : charts.map(viewOf));
    overTime.hidden = !charts.some((chart) => chart.element.parentNode);
    redrawWithin(grid);
    const others = [...story.tracks.keys()].filter((at) => charts.every((chart) => chart.position !== at));
    refill(
      chooser,
      others.map((value) => html("option", { value }, story.tracks[value].path)),
    );
    adder.hidden = others.length === 0;
  };
  const viewOf = (/** @type {Chart} */ chart) => {
    const own = cycle === undefined ? chart.cycle : cycle;
    const view = (own && chart.byCycle(own)) ?? chart.element;
    const remove = () => {
      charts = charts.filter((it) => it !== chart);
      redraw();
      chooser.focus();
    };
    const remover = button("×", remove, { class: "remove", "aria-label": `Remove the chart of ${chart.track.path}` });
    if (plan.is_open && !view.querySelector(".remove")) (view.querySelector(".saving") ?? view).append(remover);
    return view;
  };
  const add = (/** @type {ChartPlan} */ own) => void charts.push(new Chart(own, zoom, shown));
  // A list tells of a change at each arrow key, so it takes a button to act on it.
  const chooser = html("select", { "aria-label": "The value of a new chart" });
  const addChosen = () => {
    add({ track: Number(chooser.value), readings: null });
    redraw();
  };
  const adder = html("span", { class: "group" }, chooser, button("Add a chart", addChosen));
  const cycles = CYCLES.filter(([key]) => bands.some((point) => point.charts.some((it) => it?.[key])));
  const isMixed = plan.charts.some((it) => it.cycle);
  const axes = [...(isMixed ? ["As each suits"] : []), "Over time", ...cycles.map(([, label]) => `By ${label}`)];
  const views = menu("The axis of time", axes, (chosen) => {
    cycle = isMixed && chosen === 0 ? undefined : (cycles[chosen - (isMixed ? 2 : 1)] ?? null);
    redraw();
  });
  const moment = html("span", { class: "readout" }, timeText(story.clock, cursor.time));
  cursor.onPoint.push(() => (moment.textContent = timeText(story.clock, cursor.shown)));
  const hint = html("span", { class: "hint" }, "Drag to zoom.");
  const overTime = html("span", { class: "group" }, zoom.buttons(), hint, moment);
  const follow = () => {
    shown.band = dial ? bands.findIndex((it) => it.name === dial.point.name) : 0;
    shown.medians = bands.map((_, at) => !dial || at === shown.band);
    redraw();
  };
  dial?.onTurn.push(follow);
  plan.charts.forEach(add);
  follow();
  const toolbar = html("div", { class: "toolbar" }, cycles.length > 0 && views, plan.is_open && adder, overTime);
  return html("div", { class: "stack charts" }, toolbar, chartLegend(story, shown, redraw), grid);
}
