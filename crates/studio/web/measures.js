// The measures, as their replications come in, and beside them those that are pinned.

import { padded, scale } from "../../page/web/axes.js";
import { button, html, refill, svg } from "../../page/web/dom.js";
import { extent } from "../../page/web/numbers.js";
import { counted, iconButton, prose, region } from "./widgets.js";

const TONES = { met: "good", undecided: "open", broken: "bad" };

/** @typedef {{figures: Figures, values: Map<string, (number | null)[]>, subject: Subject}} Result */

/**
 * Estimates on one scale: the spread of the runs as a bar, the interval as a line, and the mean as a dot.
 * @param {Figure} figure
 * @param {Figure | undefined} pinned
 */
function strip(figure, pinned) {
  const rows = pinned ? [figure, pinned] : [figure];
  if (!pinned && !figure.interval) return null;
  const ends = rows.flatMap((it) => [it.mean, ...(it.interval ?? []), ...(it.spread ?? [])]);
  const x = scale(padded(extent(ends), 0.03), [0, 100]);
  const drawn = rows.map(({ mean, interval, spread }, at) => {
    const y = 6 + 12 * at;
    const across = (/** @type {Pair} */ [low, high]) => ({ x1: `${x(low)}%`, x2: `${x(high)}%`, y1: y, y2: y });
    return svg("g", { class: `estimate c${at}` }, [
      spread && svg("line", { class: "spread", ...across(spread) }),
      interval && svg("line", { class: "interval", ...across(interval) }),
      mean !== null && svg("circle", { cx: `${x(mean)}%`, cy: y, r: 3 }),
    ]);
  });
  const title = svg("title", {}, "The line is the 95% interval of the mean, and the bar spans 5% to 95% of the runs");
  return svg("svg", { class: "strip", height: 12 * rows.length, "aria-hidden": "true" }, title, drawn);
}

/**
 * @param {Figure} figure
 * @param {Figure | undefined} pinned
 * @param {boolean} isAllPaired whether both rest on the same replications
 */
function figureView(figure, pinned, isAllPaired) {
  const { name, value, unit, confidence, difference, flatness, missing } = figure;
  const line = (/** @type {string} */ label, /** @type {import("./widgets.js").Child[]} */ ...texts) =>
    html("div", { class: "detail" }, html("span", {}, label), html("span", {}, texts));
  const badges = figure.requirements.map(([text, verdict]) =>
    html(
      "span",
      { class: `badge ${verdict ? TONES[verdict] : "plain"}`, title: text },
      `${text.replace(name, "").trim()}${verdict ? `: ${verdict}` : ""}`,
    ),
  );
  const doubt = difference && !difference.is_clear && html("span", { class: "badge open" }, "unclear");
  return html("div", { class: "measure", role: "group", "aria-label": name }, [
    html("div", { class: "top" }, [
      html("span", { class: "name", title: [...figure.goals, name].join(" ") }, name),
      html(
        "span",
        { class: "amount" },
        html("strong", {}, value),
        " ",
        html("span", { class: "unit" }, figure.is_probability ? "probability" : unit),
      ),
    ]),
    strip(figure, pinned),
    confidence && line("95% interval", confidence),
    flatness && line("it was", flatness),
    missing > 0 && line("missing in", counted(missing, "run")),
    pinned && line("pinned", html("span", { class: "pinned" }, pinned.text)),
    difference &&
      line(
        isAllPaired ? "difference" : `difference of ${counted(difference.pairs, "pair")}`,
        doubt,
        " ",
        html("strong", { title: `Paired, over ${counted(difference.pairs, "replication")}` }, difference.text),
      ),
    badges.length > 0 && html("div", { class: "badges" }, badges),
  ]);
}

export class Measures {
  /** @param {() => void} onPin */
  constructor(onPin) {
    this.onPin = onPin;
    /** @type {Result | null} */
    this.result = null;
    /** @type {Result | null} */
    this.pinned = null;
    this.share = 0;
    this.status = html("span", { class: "status" });
    this.pinner = button("Pin", () => this.pin(this.result), {
      class: "small",
      title: "Keep this result, to see the next beside it",
    });
    this.pinWords = html("span");
    this.pinLine = html("div", { class: "pin-line", hidden: true });
    this.list = html("div", { class: "scrolls fades", tabindex: 0 });
    this.bar = html("div", { class: "progress" });
    const head = html("div", { class: "head" }, html("h2", {}, "Measures"), this.status, this.pinner);
    this.element = region("Measures", "measures column", head, this.bar, this.pinLine, this.list);
    this.draw();
  }

  /** For the worker, which pairs the replications. */
  get pinnedValues() {
    const { figures, values } = this.pinned ?? {};
    return Object.fromEntries(
      figures?.measures.map(({ name, unit }) => [name, { unit, values: values?.get(name) }]) ?? [],
    );
  }

  /** @param {Result | null} result */
  pin(result) {
    this.pinned = result && structuredClone(result);
    this.result?.figures.measures.forEach((figure) => (figure.difference = null));
    const unpin = () => {
      this.pin(null);
      this.pinner.focus();
    };
    this.pinLine.hidden = !result;
    refill(this.pinLine, this.pinWords, iconButton("close", "Unpin", unpin));
    this.draw();
    this.onPin();
  }

  /**
   * Gives a function that shows the figures of one run of replications.
   * @param {Subject} subject
   */
  follower(subject) {
    /** @type {Result["values"]} */
    const values = new Map();
    const { pinned } = this;
    return (/** @type {Figures} */ figures) => {
      for (const figure of figures.measures) {
        values.set(figure.name, (values.get(figure.name) ?? []).concat(figure.new_values));
        if (this.pinned !== pinned) figure.difference = null;
      }
      this.result = { figures, values, subject };
      this.draw();
    };
  }

  /**
   * @param {"working" | "done" | "old"} state
   * @param {number} share of the work that is done
   */
  mark(state, share = this.share) {
    this.share = share;
    this.element.dataset.state = state;
    this.bar.style.setProperty("--share", String(share));
    const hasFigures = Boolean(this.result?.figures.measures.length);
    this.pinner.disabled = !hasFigures || state === "old";
    const { count = 0, is_random = false } = this.result?.figures ?? {};
    this.status.textContent = state === "old" ? (hasFigures ? "old" : "") : is_random ? counted(count, "run") : "";
  }

  /** What the pinned result is of, as seen from the present one. */
  describePin() {
    const [then, now] = [this.pinned?.subject, this.result?.subject];
    if (!then || !now) return;
    const turns = then.turned.map((turn) => `${turn.name} = ${turn.value}`);
    const age = then.text !== now.text ? ["an earlier text"] : then.revision !== now.revision ? ["earlier files"] : [];
    this.pinWords.textContent = this.pinWords.title = `Pinned: ${[...age, ...turns].join(", ") || "as written"}`;
  }

  draw() {
    this.describePin();
    const { measures = [], more = 0, certainty } = this.result?.figures ?? {};
    // A result is not shown beside itself.
    const isSame = (/** @type {Figure} */ a, /** @type {Figure} */ b) => a.text === b.text && !b.difference;
    const pinnedOf = (/** @type {Figure} */ figure) =>
      this.pinned?.figures.measures.find(
        (it) => it.name === figure.name && it.unit === figure.unit && !isSame(it, figure),
      );
    refill(
      this.list,
      measures.map((figure) =>
        figureView(figure, pinnedOf(figure), this.pinned?.figures.count === this.result?.figures.count),
      ),
      measures.length === 0 && html("p", { class: "empty" }, prose("Each `measure` shows here, with its interval.")),
      more > 0 && html("p", { class: "empty" }, `${counted(more, "more measure")}: run the study “run” for all.`),
      measures.length > 0 && certainty && html("p", { class: "empty" }, certainty),
    );
  }
}
