// A look into the chosen part: its values, its entities and its firings. Here a value is explained or changed.

import { timeText } from "../../page/web/axes.js";
import { button, html, refill } from "../../page/web/dom.js";
import { numberText } from "../../page/web/numbers.js";
import { counted, field, form, iconButton, refillInFocus, region } from "./widgets.js";

/** While the run is played, the look is renewed this often. */
const RENEWAL_MS = 300;

/** @typedef {import("./widgets.js").Child} Child */

/**
 * @param {string} label
 * @param {(string | false)[]} heads
 * @param {(Child | false)[][]} rows
 * @param {number} count of all that there are
 */
function table(label, heads, rows, count) {
  const row = (/** @type {"th" | "td"} */ tag, /** @type {Child[]} */ cells) =>
    html(
      "tr",
      {},
      cells.filter((cell) => cell !== false).map((cell) => html(tag, {}, cell)),
    );
  const body = html(
    "tbody",
    {},
    rows.map((cells) => row("td", cells)),
  );
  return [
    rows.length > 0 && html("table", { "aria-label": label }, html("thead", {}, row("th", heads)), body),
    count > rows.length && html("p", { class: "empty" }, `and ${counted(count - rows.length, "other")}`),
  ];
}

export class Inspector {
  /**
   * @param {import("./player.js").Player} player
   * @param {import("./trends.js").TrendCharts} charts
   * @param {{onChart: () => void, onLine: (line: number) => void}} listeners
   */
  constructor(player, charts, listeners) {
    this.player = player;
    this.charts = charts;
    this.listeners = listeners;
    /** @type {Part | null} */
    this.part = null;
    this.askedAt = 0;
    /** @type {string | null} the value that is being explained */
    this.subject = null;
    this.contents = html("div", { class: "scrolls" });
    this.explanation = html("div", {
      class: "explanation scrolls",
      role: "region",
      "aria-label": "Explanation",
      hidden: true,
    });
    this.element = region("Inside", "inside", this.contents, this.explanation);
  }

  /** @param {Part | null} part */
  choose(part) {
    if (part?.path !== this.part?.path) this.explain(null);
    this.part = part;
    this.renew();
  }

  /** For each frame while the run is played. */
  follow() {
    if (performance.now() - this.askedAt > RENEWAL_MS && !this.element.matches(":has(input:focus)")) this.renew();
  }

  /** The run has come to rest, perhaps at another moment. */
  rest() {
    this.renew();
    if (this.subject && !this.element.hidden) this.explain(this.subject);
  }

  renew() {
    if (this.element.hidden) return;
    const { part } = this;
    this.askedAt = performance.now();
    this.player.ask({ look: { part: part?.id ?? null } }, ({ look }) => look && part === this.part && this.show(look));
  }

  /** @param {Look} look */
  show({ values, signal, entities, firings }) {
    const { part } = this;
    const clock = /** @type {Clock} */ (this.player.model?.sketch.clock);
    const time = (/** @type {unknown} */ it) => timeText(clock, Number(it));
    const isMany = (/** @type {string[]} */ paths) => paths.some((path) => path.includes("["));
    const hasPlaces = isMany(entities?.rows.map((row) => row.place) ?? []);
    const hasTransitions = isMany(firings?.rows.map((row) => row.transition) ?? []);
    const cell = (/** @type {number | string | null} */ it, /** @type {number} */ at) =>
      at === 0 ? `#${it}` : at < 3 ? time(it) : typeof it === "string" ? it : numberText(it, 6);
    const where = (/** @type {Firing} */ { file, line, text }) =>
      file === 0
        ? button(text, () => this.listeners.onLine(line), { class: "plainly code", title: `line ${line}` })
        : text;
    const title = part ? [html("span", { class: "unit" }, part.kind), " ", part.name] : ["The whole model"];
    refillInFocus(
      this.contents,
      html("h3", {}, title, !part && html("span", { class: "unit" }, " · choose a part to look into it")),
      html(
        "div",
        { class: "values" },
        values.map((value) => this.valueRow(value)),
      ),
      signal && this.sender(signal),
      entities &&
        table(
          "Entities",
          [hasPlaces && "place", ...entities.heads],
          entities.rows.map((row) => [hasPlaces && row.place, ...row.cells.map(cell)]),
          entities.count,
        ),
      firings &&
        table(
          "Firings",
          [hasTransitions && "transition", "firing", "started", "has", "waits at", "since"],
          firings.rows.map((it) => [
            hasTransitions && it.transition,
            String(it.number),
            time(it.started),
            it.entities.map((id) => `#${id}`).join(" "),
            where(it),
            time(it.since),
          ]),
          firings.count,
        ),
    );
  }

  /** @param {Look["values"][number]} value */
  valueRow({ name, text, most, is_settable, options }) {
    const shown = button(text, () => this.explain(name), { class: "plainly", "aria-label": `Explain ${name}` });
    const holder = html("span", {}, shown, most && html("span", { class: "unit" }, ` of ${most}`));
    const chart = () => {
      if (!this.charts.asked.includes(name)) this.charts.toggle(name);
      this.listeners.onChart();
    };
    const changer = iconButton("pen", `Change ${name}`, () => {
      this.player.pause();
      const input = field(`New value of ${name}`, { value: text.replaceAll(",", ""), list: "options" });
      const list = html(
        "datalist",
        { id: "options" },
        options.map((option) => html("option", {}, option)),
      );
      const change = (/** @type {string} */ value) => {
        changer.focus();
        const isNumber = options.length === 0 && Number.isFinite(Number(value));
        // A bare number is in the unit that is shown.
        const unit = isNumber ? text.replace(/^\S+/, "") : "";
        this.player.perform({ change: { name, value: value + unit } }, 400);
      };
      if (options[1] === "true") return change(String(text !== "true"));
      refill(
        holder,
        form("", () => input.value.trim() && change(input.value.trim()), input, list),
      );
      input.addEventListener("keydown", ({ key }) => key === "Escape" && (changer.focus(), this.renew()));
      input.select();
      input.focus();
    });
    return html(
      "div",
      {},
      html("span", { class: "name", title: name }, name),
      holder,
      is_settable ? changer : html("i"),
      iconButton("chart", `Chart ${name}`, chart),
    );
  }

  /** @param {NonNullable<Look["signal"]>} signal */
  sender({ name, arguments: names }) {
    const inputs = names.map((argument) => field(argument, { placeholder: argument, required: true }));
    const send = () => this.player.perform({ send: { name, arguments: inputs.map((input) => input.value) } }, 400);
    return form("sender", send, inputs, html("button", { "aria-label": `Send ${name}` }, "Send"));
  }

  /** @param {string | null} name */
  async explain(name) {
    this.subject = name;
    this.explanation.hidden = name === null;
    if (name === null) return;
    this.player.pause();
    const show = (/** @type {string} */ text) =>
      this.subject === name &&
      refillInFocus(
        this.explanation,
        iconButton("close", "Close the explanation", () => this.explain(null)),
        html("pre", {}, text),
      );
    show("…");
    const errors = await this.player.ask(
      { explain: { name } },
      ({ explanation }) => void (explanation && show(explanation)),
    );
    if (errors?.length) show(errors[0].message);
  }
}
