// The studies: each with its few settings, its progress, the command that repeats it, and its report.

import { button, html, refill } from "../../page/web/dom.js";
import { Lane } from "./link.js";
import { counted, download, field, form, region, remarkView } from "./widgets.js";

/** A study that has not stopped by then is ended, and gives nothing. */
const PATIENCE_MS = 3000;
const SAMPLES = 1024;

/** @typedef {{name: string, label: string, example?: string, isCount?: boolean, isNeeded?: boolean}} Setting */

/** @type {Setting} */
const REPLICATIONS = { name: "replications", label: "Replications", example: "automatic", isCount: true };

/**
 * `frees` tells the knobs that a study turns itself, and that are not handed to it.
 * @type {Record<string, {purpose: string, settings: Setting[], frees: (knob: Knob) => boolean}>}
 */
const STUDIES = {
  run: { purpose: "All measures and statistics, as a report.", settings: [REPLICATIONS], frees: () => false },
  compare: {
    purpose: "Runs every combination of the choices, and ranks them.",
    settings: [REPLICATIONS],
    frees: (knob) => knob.is_choice,
  },
  sweep: {
    purpose: "Runs a grid of params and choices. With nothing named, each param goes over its range.",
    settings: [{ name: "vary", label: "Vary", example: "gap=19 min,22 min; fleet=4..12" }, REPLICATIONS],
    frees: () => false,
  },
  optimize: {
    purpose: "Searches the ranges of the params, and the choices, for the best point that meets the requirements.",
    settings: [{ name: "budget", label: "Most points", example: "automatic", isCount: true }, REPLICATIONS],
    frees: (knob) => knob.is_choice || knob.range !== null,
  },
  sensitivity: {
    purpose: "Shows how much of each measure's variance is due to each param that has a range.",
    settings: [{ name: "samples", label: "Samples", example: String(SAMPLES), isCount: true }, REPLICATIONS],
    frees: (knob) => knob.range !== null,
  },
  risk: {
    purpose: "Estimates the probability of an event, even one in a billion.",
    settings: [
      { name: "event", label: "Event", example: "count(queue) >= 40", isNeeded: true },
      { name: "toward", label: "Toward", example: "automatic" },
      { name: "precision", label: "Precision", example: "10%" },
    ],
    frees: () => false,
  },
  verify: {
    purpose: "Proves properties of the scenarios and the net, or shows a run that breaks one.",
    settings: [{ name: "markings", label: "Most markings", example: "automatic", isCount: true }],
    frees: () => false,
  },
};

/**
 * Such as `gap=19 min,22 min; fleet=4..12`.
 * @param {string} text
 */
function axesOf(text) {
  const pairs = text.split(";").filter((axis) => axis.trim());
  return pairs.map((axis) => {
    const [name, ...values] = axis.split("=");
    const items = values.join("=").split(/,(?![^([]*[)\]])/);
    return { name: name.trim(), values: items.map((item) => item.trim()).filter(Boolean) };
  });
}

export class Studies {
  /**
   * @param {import("./link.js").Link} link
   * @param {object} bench
   * @param {() => Subject} bench.subject
   * @param {() => Knob[]} bench.knobs
   * @param {() => boolean} bench.isSaved
   */
  constructor(link, bench) {
    this.lane = new Lane(link, "study");
    this.bench = bench;
    this.kind = "compare";
    /** @type {Record<string, string>} what has been typed, by the name of the setting */
    this.typed = {};
    /** @type {Subject | null} what the result is of */
    this.subject = null;
    this.isStopped = false;
    this.purpose = html("p", { class: "purpose" });
    this.fields = html("div", { class: "fields" });
    this.starter = html("button", { class: "primary" }, "Start");
    this.stopper = button("Stop", () => this.stop(), { hidden: true });
    this.status = html("span", { class: "status", role: "status" });
    this.bar = html("div", { class: "progress" });
    this.command = html("div", { class: "command", hidden: true });
    this.age = html("span", { class: "badge open", hidden: true }, "the model has changed since");
    this.condition = html("span", { class: "unit" }, "once the text is saved");
    this.savers = html("span", { class: "savers" });
    this.remarks = html("div", { class: "problems scrolls", role: "alert" });
    this.result = html("div", { class: "result" });
    const kinds = Object.keys(STUDIES).map((kind) => {
      const input = html("input", { type: "radio", name: "study", checked: kind === this.kind });
      input.addEventListener("change", () => this.offer(kind));
      return html("label", {}, input, kind);
    });
    const controls = form("study-form", () => this.start(), [
      html("div", { class: "segments", role: "radiogroup", "aria-label": "Kind of study" }, kinds),
      this.purpose,
      this.fields,
      html("div", { class: "actions" }, this.starter, this.stopper, this.status, this.age, this.savers),
      this.command,
    ]);
    this.element = region("Studies", "studies column", controls, this.bar, this.remarks, this.result);
    this.offer(this.kind);
  }

  /** @param {string} kind */
  offer(kind) {
    this.kind = kind;
    this.purpose.textContent = STUDIES[kind].purpose;
    const fields = STUDIES[kind].settings.map(({ name, label, example, isCount, isNeeded }) => {
      const count = isCount ? { type: "number", min: 1, max: 1e15 } : {};
      const input = field(label, { placeholder: example, value: this.typed[name], required: isNeeded, ...count });
      input.addEventListener("input", () => (this.typed[name] = input.value));
      return html("label", { class: isCount ? null : "grows" }, label, input);
    });
    refill(this.fields, fields);
  }

  /** A file or a knob has changed, or a file has been saved. */
  follow() {
    this.age.hidden = !this.subject || JSON.stringify(this.subject) === JSON.stringify(this.bench.subject());
    this.condition.hidden = this.bench.isSaved();
  }

  job() {
    const { settings, frees } = STUDIES[this.kind];
    const given = settings.filter(({ name }) => this.typed[name]?.trim());
    const values = given.map(({ name, isCount }) => [
      name,
      isCount ? Number(this.typed[name]) : this.typed[name].trim(),
    ]);
    const { replications = null, vary = "", ...rest } = Object.fromEntries(values);
    const axes = axesOf(vary);
    const isSwept = (/** @type {Knob} */ knob) =>
      this.kind === "sweep" && (axes.length > 0 ? axes.some((axis) => axis.name === knob.name) : knob.range !== null);
    const free = this.bench.knobs().filter((knob) => frees(knob) || isSwept(knob));
    const subject = this.bench.subject();
    const turned = subject.turned.filter((turn) => free.every((knob) => knob.name !== turn.name));
    return {
      do: "study",
      subject: { ...subject, turned, replications },
      question: { command: this.kind, vary: axes, samples: SAMPLES, ...rest },
    };
  }

  async start() {
    const name = `${this.bench.subject().path.replace(/.*\/|\.situa$/g, "")}-${this.kind}`;
    this.subject = this.bench.subject();
    this.isStopped = false;
    this.follow();
    this.command.hidden = true;
    [this.result, this.savers, this.remarks].forEach((element) => refill(element));
    this.lane.cancel();
    let hasAnswer = false;
    const isOver = await this.work(this.job(), "Starting…", ({ command, answer }) => {
      if (command) this.showCommand(command);
      if (!answer) return;
      hasAnswer = true;
      this.tell(answer.warnings);
      refill(this.result, html("pre", { class: "scrolls", tabindex: 0 }, answer.text));
      refill(this.savers, answer.has_workbook && button("Save workbook", () => this.saveWorkbook(`${name}.xlsx`)));
    });
    if (!isOver || !hasAnswer) return;
    await this.work({ do: "report" }, "Drawing the report…", ({ report }) => {
      if (!report) return;
      this.savers.prepend(button("Save report", () => download(`${name}.html`, report)));
      const frame = html("iframe", { title: "Report", src: new URL("frame.html", import.meta.url).href });
      frame.addEventListener("load", () => frame.contentWindow?.postMessage(report, "*"), { once: true });
      refill(this.result, frame);
    });
  }

  /**
   * Gives whether it came to its end.
   * @param {object} job
   * @param {string} words
   * @param {(said: Said) => void} hear
   */
  async work(job, words, hear) {
    this.mark(words, 0);
    const errors = await this.lane.ask(job, (said) => {
      const { done = 0, total = 0 } = said.progress ?? {};
      if (total > 0 && !this.isStopped)
        this.mark(`${Math.floor(done).toLocaleString("en-US")} of ${counted(total, "replication")}`, done / total);
      if (said.searched) this.mark(said.searched, 0);
      hear(said);
    });
    if (!this.lane.running)
      this.mark(null, 0, !errors || this.isStopped ? "Stopped." : errors.length > 0 ? "" : "Done.");
    this.tell(errors ?? []);
    return errors !== null;
  }

  /**
   * @param {string | null} doing
   * @param {number} share
   */
  mark(doing, share, outcome = "") {
    const hadFocus = document.activeElement === this.stopper;
    this.element.dataset.state = doing ? "working" : "done";
    this.stopper.hidden = !doing;
    this.status.textContent = doing ?? outcome;
    this.bar.style.setProperty("--share", String(share));
    if (hadFocus && !doing) this.starter.focus();
  }

  stop() {
    const { id } = this.lane;
    this.isStopped = true;
    this.status.textContent = "Stopping…";
    this.lane.stop();
    setTimeout(() => this.lane.running && this.lane.id === id && this.lane.cancel(), PATIENCE_MS);
  }

  /** @param {string} command */
  showCommand(command) {
    const copy = button("Copy", () => navigator.clipboard.writeText(command), {
      class: "small",
      "aria-label": "Copy the command",
    });
    refill(this.command, html("code", {}, command), this.condition, copy).hidden = false;
  }

  /** @param {Remark[]} remarks */
  tell(remarks) {
    for (const remark of remarks) {
      const place = remark.line !== null && html("span", {}, `${remark.file}:${remark.line}`);
      this.remarks.append(html("div", { class: `problem ${remark.severity}` }, place, remarkView(remark)));
    }
  }

  /** @param {string} name */
  saveWorkbook(name) {
    this.work({ do: "workbook" }, "Making the workbook…", ({ workbook }) => {
      if (!workbook) return;
      this.tell(workbook.warnings);
      download(
        name,
        Uint8Array.from(atob(workbook.base64), (letter) => letter.charCodeAt(0)),
      );
    });
  }
}
