// Points and lines over two axes.

import { bottomAxis, numberTicks, padded, scale, timeLabel, timeText, timeTicks } from "./axes.js";
import { clipped, clippedWithin, html, refill, savable, showTip, svg, textWidth } from "./dom.js";
import { clamp, extent, numberText } from "./numbers.js";
import { COLOURS, DASHES, responsive } from "./theme.js";

/** With more points than this, intervals are a band and dots are small. */
const FEW_POINTS = 60;

/**
 * A short piece of a line, for a legend.
 * @param {number} position of its colour
 */
export function lineSample(position, dashes = DASHES[position % COLOURS]) {
  const line = svg("line", { x1: 0, x2: 24, y1: 5, y2: 5, "stroke-dasharray": dashes.join(" ") });
  return svg("svg", { class: `sample c${position % COLOURS}`, width: 24, height: 10, "aria-hidden": "true" }, line);
}

/**
 * A path through the points, with a gap where one is missing.
 * @param {(Pair | null)[]} points
 */
function pathThrough(points) {
  const part = (/** @type {Pair | null} */ point, /** @type {number} */ at) =>
    point ? `${points[at - 1] ? "L" : "M"}${point[0].toFixed(1)} ${point[1].toFixed(1)}` : "";
  return points.map(part).join("");
}

/**
 * The position of a series' colour and shape, and its classes. What is not shown to meet the requirements has the colour
 * of its verdict, unless that would not tell it from another.
 * @param {Series[]} all
 * @param {Series} series
 */
function seriesLook(all, series) {
  const isToned = (/** @type {Series} */ it) => it.tone && all.every((other) => other === it || other.tone !== it.tone);
  const rank = Math.max(all.filter((it) => !isToned(it)).indexOf(series), 0);
  // The second colour is too like that of a broken requirement.
  const position = series.colour ?? (rank > 0 && all.some(isToned) ? rank + 1 : rank);
  const paint = isToned(series) ? "toned" : `c${position % COLOURS}`;
  return { position, classes: `series ${paint} ${series.tone ?? ""}` };
}

/**
 * @param {Series} series
 * @param {ReturnType<typeof seriesLook>} look
 * @param {(value: number) => number} x
 * @param {(value: number) => number} y
 */
function seriesView(series, { position, classes }, x, y) {
  /** @type {(values: (number | null)[]) => (Pair | null)[]} */
  const placed = (values) => values.map((value, at) => (value === null ? null : [x(series.x[at]), y(value)]));
  const [points, lows, highs] = [series.y, series.low, series.high].map(placed);
  const isFew = points.length <= FEW_POINTS;
  const intervals =
    (isFew && !series.isBand) || !series.line
      ? svg("path", { class: "interval", d: lows.map((low, at) => pathThrough([low, highs[at]])).join("") })
      : svg("path", { class: "band", d: pathThrough([...lows, ...highs.reverse()].filter(Boolean)) });
  const sideways = (series.across ?? []).map((ends, at) => {
    const point = points[at];
    return ends && point ? pathThrough(ends.map((end) => [x(end), point[1]])) : "";
  });
  const dashes = series.dots || !isFew ? [] : DASHES[position % COLOURS];
  const dots = series.dots
    ? points.flatMap((it) => (it ? [dotPath(it, position, isFew ? 4 : 2.4, series.tone)] : []))
    : [];
  return svg("g", { class: classes }, [
    intervals,
    sideways.length > 0 && svg("path", { class: "interval across", d: sideways.join("") }),
    series.line && svg("path", { class: "line", d: pathThrough(points), "stroke-dasharray": dashes.join(" ") }),
    svg("path", { class: "dots", d: dots.join("") }),
  ]);
}

/**
 * A circle, a square, a triangle or a diamond, by the position of the series. What breaks a requirement is a cross.
 * @param {Pair} centre
 * @param {number} position
 * @param {number} r
 * @param {Tone} [tone]
 */
function dotPath([x, y], position, r, tone) {
  const arm = 1.5 * r;
  if (tone === "bad")
    return `M${(x - arm).toFixed(1)} ${(y - arm).toFixed(1)}l${2 * arm} ${2 * arm}m0 ${-2 * arm}l${-2 * arm} ${2 * arm}`;
  if (tone === "open") [position, r] = [3, arm];
  const shapes = [
    `m${-r} 0a${r} ${r} 0 1 0 ${2 * r} 0a${r} ${r} 0 1 0 ${-2 * r} 0`,
    `m${-r} ${-r}h${2 * r}v${2 * r}h${-2 * r}`,
    `m0 ${-1.2 * r}l${1.2 * r} ${2.2 * r}h${-2.4 * r}`,
    `m0 ${-1.3 * r}l${1.3 * r} ${1.3 * r}l${-1.3 * r} ${1.3 * r}l${-1.3 * r} ${-1.3 * r}`,
  ];
  return `M${x.toFixed(1)} ${y.toFixed(1)}${shapes[position % shapes.length]}z`;
}

/**
 * @param {Series} series
 * @param {ReturnType<typeof seriesLook>} look
 */
function legendItem(series, { position, classes }) {
  const dot = svg("path", { class: "dots", d: dotPath([6, 6], position, series.tone ? 3 : 4, series.tone) });
  const dashes = series.x.length > FEW_POINTS ? [] : undefined;
  const sample = svg("svg", { class: classes, width: 12, height: 12, "aria-hidden": "true" }, dot);
  return html("span", {}, series.dots ? sample : lineSample(position, dashes), series.name);
}

/**
 * @param {Axis} axis
 * @param {number} x
 */
function placeOnAxis({ clock, names }, x) {
  return clock ? timeText(clock, x) : (names[x] ?? x);
}

/**
 * @param {Plot} plot
 * @param {Series} series
 * @param {number} at
 */
function pointLines(plot, { name, x, y, low, high, across, labels }, at) {
  const where = placeOnAxis(plot.x, x[at]);
  const interval = typeof low[at] === "number" ? ` (${numberText(low[at])} to ${numberText(high[at])})` : "";
  const sideways = across?.[at] ? ` (${across[at].map((end) => numberText(end)).join(" to ")})` : "";
  return [
    ...new Set([labels?.[at], plot.series.length > 1 && name].filter((it) => typeof it === "string")),
    `${plot.x.label}: ${typeof where === "string" ? where : numberText(where, 6)}${sideways}`,
    `${plot.y.label}: ${numberText(y[at])}${interval}`,
  ];
}

/**
 * Lets a plot's points be read with a pointer, a finger and the arrow keys.
 * @param {Plot} plot
 * @param {SVGSVGElement} picture
 * @param {(value: number) => number} x
 * @param {(value: number) => number} y
 * @param {HTMLElement} readout
 */
function makeReadable(plot, picture, x, y, readout) {
  const points = plot.series.flatMap((series) =>
    series.y.flatMap((value, at) => (value === null ? [] : [{ series, at, x: x(series.x[at]), y: y(value) }])),
  );
  const point = (/** @type {MouseEvent} */ event) => {
    const corner = picture.getBoundingClientRect();
    let [least, lines] = [30, /** @type {string[]} */ ([])];
    for (const it of points) {
      const distance = Math.hypot(it.x + corner.left - event.clientX, it.y + corner.top - event.clientY);
      if (distance <= least) [least, lines] = [distance, pointLines(plot, it.series, it.at)];
    }
    showTip(event, lines);
  };
  picture.addEventListener("mousemove", point);
  picture.addEventListener("mouseleave", (event) => showTip(event, []));
  const ring = svg("circle", { class: "ring", r: 7 });
  let chosen = -1;
  picture.addEventListener("keydown", (event) => {
    const step = { ArrowLeft: -1, ArrowRight: 1, Home: -Infinity, End: Infinity }[event.key];
    if (!step || points.length === 0 || event.altKey) return;
    event.preventDefault();
    chosen = clamp(chosen + step * (event.shiftKey ? 10 : 1), 0, points.length - 1);
    const it = points[chosen];
    ring.setAttribute("transform", `translate(${it.x} ${it.y})`);
    picture.append(ring);
    readout.textContent = pointLines(plot, it.series, it.at).join(" · ");
  });
  picture.addEventListener("blur", () => {
    ring.remove();
    readout.textContent = "";
  });
}

/** @param {Plot} plot */
function plotRows({ x, y, series }) {
  const points = series.flatMap((it) =>
    it.x.map((at, row) => [
      it.name,
      it.labels?.[row] ?? null,
      placeOnAxis(x, at),
      it.y[row],
      it.low[row] ?? null,
      it.high[row] ?? null,
      ...(it.across?.[row] ?? [null, null]),
    ]),
  );
  const heads = ["series", "point", x.label, y.label, "from", "to", `${x.label} from`, `${x.label} to`];
  const isUsed = heads.map((_, column) => points.some((row) => row[column] !== null));
  return [heads, ...points].map((row) => row.filter((_, column) => isUsed[column]));
}

/** @param {Plot} plot */
export function plotView(plot) {
  const {
    caption,
    series,
    marks,
    ring,
    x: { names, clock },
  } = plot;
  const readout = html("p", { class: "key", role: "status" });
  const holder = html("div");
  const xs = series.flatMap((it) => [...it.x, ...(it.across ?? []).flatMap((ends) => ends ?? [])]);
  const xRange =
    names.length > 0 ? padded([0, names.length - 1], 0.5 / Math.max(names.length - 1, 1)) : padded(extent(xs), 0.03);
  const yRange = padded(
    extent([...series.flatMap((it) => [it.y, it.low, it.high].flat()), ...marks.map((it) => it.at)]),
  );
  responsive(holder, (width) => {
    const yTicks = numberTicks(yRange, 6);
    const left = 28 + extent(yTicks.map((tick) => textWidth(tick.label, "11px")))[1];
    const box = { left, right: width - 14, top: 8, bottom: 230 };
    const [x, y] = [scale(xRange, [box.left, box.right]), scale(yRange, [box.bottom, box.top])];
    const count = (box.right - left) / 70;
    const stride = Math.ceil(names.length / count);
    const room = ((box.right - left) * stride) / names.length - 4;
    const named = names.flatMap((name, at) => (at % stride ? [] : [{ at, label: clippedWithin(name, room, "11px") }]));
    const numbers = clock
      ? timeTicks(clock, xRange, count)
      : numberTicks(xRange, count, xs.every(Number.isInteger) ? 1 : 0);
    const across = (/** @type {number} */ at) => ({ x1: box.left, x2: box.right, y1: y(at), y2: y(at) });
    const picture = svg(
      "svg",
      { width, height: box.bottom + 38, role: "img", "aria-label": caption, tabindex: 0 },
      bottomAxis(names.length > 0 ? named : numbers, x, box, clock ? timeLabel(clock, extent(xs)) : plot.x.label),
      svg("g", { class: "axis" }, [
        ...yTicks.flatMap((tick) => [
          svg("line", { class: "grid", ...across(tick.at) }),
          svg("text", { x: left - 6, y: y(tick.at) + 4, "text-anchor": "end" }, tick.label),
        ]),
        svg(
          "text",
          { transform: "translate(11 119) rotate(-90)", "text-anchor": "middle" },
          clipped(plot.y.label, 230, "11px"),
        ),
      ]),
      marks.map((mark) =>
        svg("g", { class: "mark" }, [
          svg("line", across(mark.at)),
          svg("text", { x: box.right, y: y(mark.at) - 4, "text-anchor": "end" }, mark.label),
        ]),
      ),
      series.map((it) => seriesView(it, seriesLook(series, it), x, y)),
      ring?.every(Number.isFinite) && svg("circle", { class: "ring", cx: x(ring[0]), cy: y(ring[1]), r: 9 }),
    );
    makeReadable(plot, picture, x, y, readout);
    refill(holder, picture);
  });
  const items = series.map((it) => legendItem(it, seriesLook(series, it)));
  const legend = (series.length > 1 || series[0]?.tone) && html("div", { class: "legend" }, items);
  const key = plot.key && html("p", { class: "key" }, plot.key);
  const figure = html("figure", { class: "panel" }, html("figcaption", {}, caption), legend, holder, key, readout);
  return savable(figure, caption, () => plotRows(plot));
}
