// Small charts of values over time, with the player's moment and the pinned result.

import { bottomAxis, numberTicks, padded, scale, timeLabel, timeText, timeTicks } from "../../page/web/axes.js";
import { html, refill, showTip, svg, textWidth } from "../../page/web/dom.js";
import { clamp, extent, numberText } from "../../page/web/numbers.js";
import { counted, iconButton, region } from "./widgets.js";

const LEAST_WIDTH = 250;
const LONGER_UNITS = [
  { name: "day", seconds: 86_400 },
  { name: "h", seconds: 3600 },
];

/**
 * @param {Trend} trend
 * @param {number} end
 * @param {number} colour
 * @param {(time: number) => number} x
 * @param {(value: number) => number} y
 */
function bandView({ low, middle, high }, end, colour, x, y) {
  const spots = (/** @type {(number | null)[]} */ values) =>
    values.map((it, at) =>
      it === null ? null : `${x(((at + 0.5) / values.length) * end).toFixed(1)} ${y(it).toFixed(1)}`,
    );
  const path = (/** @type {(string | null)[]} */ all) =>
    all.map((it, at) => (it ? (all[at - 1] ? "L" : "M") + it : "")).join("");
  return svg("g", { class: `series c${colour}` }, [
    svg("path", { class: "band", d: path([...spots(low), ...spots(high).reverse()].filter(Boolean)) }),
    svg("path", { class: "line", d: path(spots(middle)) }),
  ]);
}

/**
 * The ticks and the name of a time axis. Sixty days are not told in minutes.
 * @param {Clock} clock
 * @param {number} end
 * @param {number} count
 */
function timeAxis(clock, end, count) {
  const isPlain = clock.unit !== null && !clock.date && end > 1000;
  const longer = LONGER_UNITS.find(
    ({ seconds }) => isPlain && seconds > clock.seconds && end * clock.seconds >= 3 * seconds,
  );
  if (!longer) return { ticks: timeTicks(clock, [0, end], 0.75 * count), label: timeLabel(clock, [0, end]) };
  const ratio = longer.seconds / clock.seconds;
  const ticks = numberTicks([0, end / ratio], count).map(({ at, label }) => ({ at: at * ratio, label }));
  return { ticks, label: `time (${longer.name})` };
}

export class TrendCharts {
  /**
   * @param {() => void} onAsk
   * @param {(time: number) => void} onSeek
   */
  constructor(onAsk, onSeek) {
    this.onAsk = onAsk;
    this.onSeek = onSeek;
    /** @type {string[]} the values that the user wants charts of */
    this.asked = [];
    /** @type {{trends: Trends, clock: Clock} | null} */
    this.shown = null;
    /** @type {Trends | null} */
    this.pinned = null;
    this.time = 0;
    /** @type {(() => void)[]} each moves the line of the player's moment */
    this.heads = [];
    this.caption = html("span", { class: "status" });
    this.element = region("Charts", "trends fades");
    new ResizeObserver(() => this.draw()).observe(this.element);
  }

  /** @param {string} name */
  toggle(name) {
    this.asked = this.asked.includes(name) ? this.asked.filter((it) => it !== name) : [name, ...this.asked];
    this.onAsk();
  }

  /**
   * @param {Trends} trends
   * @param {Clock} clock
   */
  show(trends, clock) {
    this.shown = { trends, clock };
    this.draw();
  }

  /** @param {boolean} isPinned */
  pin(isPinned) {
    // Charts that lag are of another result than the pinned measures.
    const isPresent = !this.element.classList.contains("behind");
    this.pinned = (isPinned && isPresent && this.shown?.trends) || null;
    this.draw();
  }

  /** @param {number} time */
  moveTo(time) {
    this.time = time;
    this.heads.forEach((move) => move());
  }

  draw() {
    const { clientWidth, clientHeight } = this.element;
    const { trends, clock } = this.shown ?? {};
    this.heads = [];
    this.caption.textContent = "";
    if (!trends?.charts.length || !clock || !(trends.end > 0)) {
      refill(this.element, html("p", { class: "empty" }, "Values that change are charted here."));
      return;
    }
    if (clientWidth === 0) return;
    this.caption.textContent = trends.is_random ? `mean, and 5% to 95%, of ${counted(trends.replications, "run")}` : "";
    const columns = clamp(Math.floor(clientWidth / LEAST_WIDTH), 1, trends.charts.length);
    // A part of the next chart shows that there are more.
    const size = {
      width: clientWidth / (columns + (columns < trends.charts.length ? 0.25 : 0)) - 1,
      height: clientHeight - 28,
    };
    refill(
      this.element,
      trends.charts.map((trend) => this.chart(trend, trends.end, clock, size)),
    );
    this.moveTo(this.time);
  }

  /**
   * @param {Trend} trend
   * @param {number} end
   * @param {Clock} clock
   * @param {{width: number, height: number}} size
   */
  chart(trend, end, clock, { width, height }) {
    const { name, unit, names } = trend;
    const other = this.pinned === this.shown?.trends ? null : this.pinned;
    const pinned = other?.charts.find((it) => it.name === name && it.unit === unit);
    const range = padded(extent([trend, pinned].flatMap((it) => (it ? [...it.low, ...it.high] : []))));
    const ticks = names.length > 0 ? names.map((label, at) => ({ at, label })) : numberTicks(range, height / 34);
    const yTicks = ticks.filter((tick) => range[0] <= tick.at && tick.at <= range[1]);
    const left = 18 + extent(yTicks.map((tick) => textWidth(tick.label, "11px")))[1];
    const box = { left, right: width - 16, top: 4, bottom: height - 37 };
    const whole = /** @type {Pair} */ ([0, Math.max(end, (pinned && other?.end) || 0)]);
    const [x, y] = [scale(whole, [box.left, box.right]), scale(range, [box.bottom, box.top])];
    const axis = timeAxis(clock, whole[1], (box.right - left) / 42);
    const head = svg("line", { class: "moment", y1: box.top, y2: box.bottom });
    this.heads.push(() => head.setAttribute("transform", `translate(${x(Math.min(this.time, whole[1]))})`));
    const picture = svg(
      "svg",
      { width, height, role: "img", "aria-label": `Chart of ${name}` },
      bottomAxis(axis.ticks, x, box, axis.label),
      svg(
        "g",
        { class: "axis" },
        yTicks.flatMap(({ at, label }) => [
          svg("line", { class: "grid", x1: left, x2: box.right, y1: y(at), y2: y(at) }),
          svg("text", { x: left - 6, y: y(at) + 4, "text-anchor": "end" }, label),
        ]),
      ),
      pinned && other && bandView(pinned, other.end, 1, x, y),
      bandView(trend, end, 0, x, y),
      head,
    );
    const timeOf = (/** @type {MouseEvent} */ event) =>
      clamp(scale([box.left, box.right], whole)(event.clientX - picture.getBoundingClientRect().left), 0, end);
    picture.addEventListener("click", (event) => this.onSeek(timeOf(event)));
    picture.addEventListener("mouseleave", (event) => showTip(event, []));
    picture.addEventListener("mousemove", (event) => {
      const at = Math.min(Math.floor((timeOf(event) / end) * trend.middle.length), trend.middle.length - 1);
      const [low, middle, high] = [trend.low, trend.middle, trend.high].map((line) => numberText(line[at]));
      showTip(event, [
        `about ${timeText(clock, timeOf(event))}`,
        low === high ? middle : `${middle} (${low} to ${high})`,
      ]);
    });
    const remover =
      this.asked.includes(name) && iconButton("close", `Remove the chart of ${name}`, () => this.toggle(name));
    return html(
      "figure",
      {},
      html("figcaption", {}, name, unit && html("span", { class: "unit" }, unit), remover),
      picture,
    );
  }
}
