// Cards with histograms, rows of intervals, and bars of shares.

import { bottomAxis, numberTicks, padded, scale } from "./axes.js";
import { clipped, html, refill, savable, svg, textWidth, wrappedLines } from "./dom.js";
import { extent, numberText } from "./numbers.js";
import { COLOURS, responsive } from "./theme.js";

/** @type {Record<string, string | undefined>} */
const TONE_SIGNS = { open: "? ", bad: "✕ " };
/** For working, waiting, blocked, broken down, awaiting a condition, not told apart, held off, closed and idle. */
const SHARE_PAINTS = ["working", "waiting", "blocked", "stopped", "watching", "untold", "held-off", "closed", "idle"];

/** @param {Cell} cell */
export function badge(cell) {
  return html("span", { class: `badge ${cell.tone}` }, cell.text);
}

/** @param {Card} card */
export function cardView(card) {
  const lines = card.lines.flatMap(([label, text]) => [html("dt", {}, label), html("dd", {}, text)]);
  const value = html("span", { class: card.value.length > 16 ? "value long" : "value" }, card.value);
  const view = html(
    "article",
    { class: "card" },
    html("h3", {}, card.name),
    html("p", { class: "headline" }, value, " ", html("span", { class: "unit" }, card.unit)),
    lines.length > 0 && html("dl", {}, lines),
    card.badges.length > 0 && html("p", { class: "badges" }, card.badges.map(badge)),
    card.histogram && histogramView(card, card.histogram),
  );
  const { histogram } = card;
  if (!histogram) return view;
  const { from, width, counts, names } = histogram;
  return savable(view, card.name, () => [
    names.length > 0 ? [card.name, "replications"] : [`${card.name} from`, "to", "replications"],
    ...counts.map((count, at) =>
      names[at] ? [names[at], count] : [from + at * width, from + (at + 1) * width, count],
    ),
  ]);
}

/**
 * @param {Card} card
 * @param {Histogram} histogram
 */
function histogramView(card, { from, width: step, counts, names, mean, interval, limits }) {
  const holder = html("div", { class: "histogram" });
  const to = from + step * counts.length;
  const isNamed = names.length > 0;
  const near = isNamed ? [] : limits.filter((limit) => Math.abs(limit - mean) < 3 * (to - from));
  const range = padded(
    extent([from, to, ...near, ...(isNamed ? [] : (interval ?? []))]),
    counts.length === 1 ? 4 : 0.04,
  );
  const most = extent(counts)[1];
  return responsive(holder, (width) => {
    const tallest = `${most} run${most === 1 ? "" : "s"}`;
    const box = { left: 6 + textWidth(tallest, "11px"), right: width - 8, top: 14, bottom: 84 };
    const [x, y] = [scale(range, [box.left, box.right]), scale([0, most], [box.bottom, box.top + 6])];
    const bars = counts.map((count, position) => {
      const [low, high] = [from + position * step, from + (position + 1) * step];
      const name = names[position] ?? `${numberText(low)} to ${numberText(high)}`;
      const gap = isNamed ? (x(high) - x(low)) / 4 : 0.5;
      const shape = { x: x(low) + gap, width: x(high) - x(low) - 2 * gap, y: y(count), height: box.bottom - y(count) };
      return svg("rect", { class: "bar", ...shape }, svg("title", {}, `${name}: ${count} replications`));
    });
    const numbers = numberTicks(range, width / 70, Number.isInteger(step) && Number.isInteger(from + 0.5) ? 1 : 0);
    const ticks = isNamed ? names.map((label, at) => ({ at, label: clipped(label, width / names.length) })) : numbers;
    const marks = !isNamed && [
      interval && svg("line", { class: "whisker", x1: x(interval[0]), x2: x(interval[1]), y1: 12, y2: 12 }),
      svg("circle", { class: "mean", cx: x(mean), cy: 12, r: 3 }),
      ...near.map((at) => markLine({ at, label: "limit" }, x, box)),
    ];
    const picture = svg(
      "svg",
      { width, height: 120, role: "img", "aria-label": `Histogram of ${card.name} over the replications` },
      bottomAxis(ticks, x, { ...box, top: box.bottom }, card.unit && !isNamed ? card.unit : ""),
      svg("g", { class: "axis" }, [
        svg("text", { x: 0, y: y(most) + 4 }, tallest),
        svg("line", { class: "grid", x1: box.left, x2: box.right, y1: y(most), y2: y(most) }),
      ]),
      bars,
      marks,
    );
    refill(holder, picture);
  });
}

/**
 * @param {Mark} mark
 * @param {(value: number) => number} x
 * @param {{top: number, bottom: number}} box
 */
function markLine({ at, label }, x, { top, bottom }) {
  return svg("g", { class: "mark" }, [
    svg("line", { x1: x(at), x2: x(at), y1: top, y2: bottom }),
    svg("text", { x: x(at), y: top - 4, "text-anchor": "middle" }, label),
  ]);
}

/** @param {Intervals} intervals */
export function intervalsView({ caption, axis, rows, marks, key }) {
  const holder = html("div");
  const ends = rows.flatMap((row) => [row.mean, ...(row.interval ?? []), ...(row.spread ?? [])]);
  const range = padded(extent([...ends, ...marks.map((mark) => mark.at)]));
  const signed = rows.map((row) => (TONE_SIGNS[row.verdict?.tone ?? ""] ?? "") + row.label);
  const widest = (/** @type {string[]} */ texts) => extent(texts.map((text) => textWidth(text)))[1];
  responsive(holder, (width) => {
    const [labelRoom, textRoom] = [widest(signed) + 12, widest(rows.map((row) => row.text)) + 16];
    // Where they leave too little for the axis, the label and the figure stand above their row. Neither is ever cut.
    const isBeside = width - labelRoom - textRoom > Math.max(130, 0.3 * width);
    const [left, right] = isBeside ? [labelRoom, width - textRoom] : [12, width - 16];
    const [x, top] = [scale(range, [left, right]), marks.length > 0 ? 16 : 2];
    let bottom = top;
    const drawn = rows.map((row, position) => {
      const room = width - textWidth(row.text) - 12;
      const lines = isBeside ? [signed[position]] : wrappedLines(signed[position], room < width / 2 ? width : room);
      const first = bottom + 18;
      const last = first + 14 * (lines.length - (isBeside || room >= width / 2 ? 1 : 0));
      const y = isBeside ? first - 4 : last + 12;
      bottom = y + (isBeside ? 11 : 6);
      const across = (/** @type {Pair} */ [low, high]) => ({ x1: x(low), x2: x(high), y1: y, y2: y });
      return svg("g", { class: `estimate c${row.colour % COLOURS} ${row.verdict?.tone ?? ""}` }, [
        svg("title", {}, `${row.label}: ${row.text}${row.verdict ? `, ${row.verdict.text}` : ""}`),
        ...lines.map((line, at) => svg("text", { class: "label", x: 0, y: first + 14 * at }, line)),
        row.spread && svg("line", { class: "spread", ...across(row.spread) }),
        row.interval && svg("line", { class: "interval", ...across(row.interval) }),
        row.mean !== null && svg("circle", { cx: x(row.mean), cy: y, r: 4 }),
        svg("text", { class: "figure", x: width, y: last, "text-anchor": "end" }, row.text),
      ]);
    });
    const box = { left, right, top, bottom: bottom + 4 };
    const said = `${caption}. ${rows.map((row) => `${row.label}: ${row.text}`).join("; ")}`;
    const picture = svg(
      "svg",
      { width, height: box.bottom + 38, role: "img", "aria-label": said },
      bottomAxis(numberTicks(range, (right - left) / 60), x, box, clipped(axis, right - left, "11px")),
      marks.map((mark) => markLine(mark, x, box)),
      drawn,
    );
    refill(holder, picture);
  });
  const verdicts = new Map(rows.flatMap(({ verdict }) => (verdict ? [[verdict.text, verdict]] : [])));
  const legend = verdicts.size > 0 && html("p", { class: "badges" }, [...verdicts.values()].map(badge));
  const parts = [html("figcaption", {}, caption), holder, legend, key && html("p", { class: "key" }, key)];
  return savable(html("figure", { class: "panel" }, ...parts), caption, () => [
    ["", axis, "interval from", "interval to", "bar from", "bar to", "requirements"],
    ...rows.map(({ label, mean, interval, spread, verdict }) => [
      label,
      mean,
      ...(interval ?? [null, null]),
      ...(spread ?? [null, null]),
      verdict?.text ?? null,
    ]),
  ]);
}

/** @param {Shares} shares */
export function sharesView({ caption, parts, rows, key }) {
  const percent = (/** @type {number} */ share) => `${Number((100 * share).toFixed(1))}%`;
  const swatch = (/** @type {number} */ part) => html("i", { class: `swatch share ${SHARE_PAINTS[part]}` });
  const isShown = (/** @type {number} */ share) => share >= 0.0005;
  const used = [...parts.keys()].filter((part) => rows.some((row) => isShown(row.shares[part])));
  const bars = rows.map(({ label, shares }) => {
    const own = used.filter((part) => isShown(shares[part]));
    const pieces = own.map((part) =>
      html("i", { class: `share ${SHARE_PAINTS[part]}`, style: `flex-grow: ${1000 * shares[part]}` }),
    );
    const words = own.map((part) => `${parts[part]} ${percent(shares[part])}`).join(" · ");
    return html("div", {}, html("dt", {}, label), html("dd", {}, html("span", { class: "pieces" }, pieces), words));
  });
  const figure = html("figure", { class: "panel shares" }, [
    html("figcaption", {}, caption),
    html(
      "div",
      { class: "legend" },
      used.map((part) => html("span", {}, swatch(part), parts[part])),
    ),
    html("dl", {}, bars),
    html("p", { class: "key" }, key),
  ]);
  return savable(figure, caption, () => [["", ...parts], ...rows.map((row) => [row.label, ...row.shares])]);
}
