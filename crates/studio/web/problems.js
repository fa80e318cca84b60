// Errors and warnings: underlined in the text, and listed below it.

import { html, refill } from "../../page/web/dom.js";
import * as cm from "../vendor/codemirror.js";
import { addressOf } from "./link.js";
import { positionsIn } from "./offsets.js";
import { prose, region, remarkView } from "./widgets.js";

const MOST_LISTED = 30;
/** A line that is half typed has errors, of which nobody wants to hear. */
const PAUSE_MS = 700;

/**
 * @typedef {object} Problem
 * @property {"error" | "warning"} severity
 * @property {string} message
 * @property {string[]} notes
 * @property {string[]} hints
 * @property {{from: number, to: number} | null} range in the editor's text
 * @property {{file: string, line: number | null} | null} elsewhere
 * @property {{title: string, changes: import("./editor.js").Change[]}[]} fixes
 */

/**
 * Every new model comes to lack an `until`.
 * @param {string} text
 * @returns {Problem["fixes"]}
 */
function endingOf(text) {
  const unit = /^time in (\S+)/m.exec(text)?.[1];
  const line = `experiment { until 1000${unit ? ` ${unit}` : ""} }`;
  const change = { from: text.length, to: text.length, insert: `${text.endsWith("\n") ? "" : "\n"}\n${line}\n` };
  return /^experiment\b/m.test(text) ? [] : [{ title: `Add \`${line}\``, changes: [change] }];
}

export class Problems {
  /**
   * @param {import("./editor.js").Editor} editor
   * @param {string} path
   */
  constructor(editor, path) {
    this.editor = editor;
    this.path = path;
    /** @type {Map<string, {text: string, problems: Problem[]}>} by who found them, with the text that they are of */
    this.found = new Map([["checker", { text: "", problems: [] }]]);
    this.wait = 0;
    this.element = region("Problems", "problems scrolls");
    this.element.setAttribute("aria-live", "polite");
  }

  /** @param {IdeProblem[]} problems of the present text */
  ofChecker(problems) {
    const { text } = this.editor;
    const place = positionsIn(text);
    const isHere = (/** @type {{path: string}} */ it) => it.path === this.path;
    this.set(
      "checker",
      problems.map(({ severity, message, labels, notes, hints, fixes, place: where }) => ({
        severity,
        message,
        notes: [...labels.map((label) => label.text), ...notes].filter(Boolean),
        hints,
        range: isHere(where) ? place(where.range) : null,
        elsewhere: isHere(where) ? null : { file: where.path, line: null },
        fixes: fixes
          .filter((fix) => fix.edits.every(isHere))
          .map(({ title, edits }) => ({
            title,
            changes: edits.map((it) => ({ ...place(it.range), insert: it.text })),
          })),
      })),
    );
  }

  /**
   * @param {string} finder
   * @param {Remark[]} remarks of the present text
   */
  ofRun(finder, remarks) {
    const rangeOf = (/** @type {Remark} */ { line, column }) => {
      const { from, to, text } = this.editor.lineAt(line ?? 1);
      return {
        from:
          from +
          Array.from(text)
            .slice(0, (column ?? 1) - 1)
            .join("").length,
        to,
      };
    };
    this.set(
      finder,
      remarks.map((it) => ({
        ...it,
        range: it.file === this.path ? rangeOf(it) : null,
        elsewhere: it.file && it.file !== this.path ? { file: it.file, line: it.line } : null,
        fixes: it.message.includes("has no `until`") ? endingOf(this.editor.text) : [],
      })),
    );
  }

  /**
   * @param {string} finder
   * @param {Problem[]} problems
   */
  set(finder, problems) {
    this.found.set(finder, { text: this.editor.text, problems });
    this.show();
  }

  show() {
    const { editor } = this;
    const present = [...this.found.values()].filter((it) => it.text === editor.text).flatMap((it) => it.problems);
    const rest = editor.typedAt + PAUSE_MS - performance.now();
    clearTimeout(this.wait);
    if (rest > 0 && present.length > 0) return void (this.wait = setTimeout(() => this.show(), rest));
    const keyOf = (/** @type {Problem} */ it) => `${it.range?.from || 0} ${it.message}`;
    const all = present.filter((it, at) => present.findIndex((other) => keyOf(other) === keyOf(it)) === at);
    all.sort((a, b) => a.severity.localeCompare(b.severity));
    const marks = all.flatMap((problem) => {
      const actions = this.fixesOf(problem).map(({ title, apply }) => ({ name: title, apply }));
      const { range, severity, message } = problem;
      return range ? [{ ...range, severity, message, actions, renderMessage: () => remarkView(problem) }] : [];
    });
    editor.view.dispatch(cm.setDiagnostics(editor.view.state, marks));
    refill(
      this.element,
      all.slice(0, MOST_LISTED).map((problem) => this.row(problem)),
    );
  }

  /**
   * A fix is for the text that it was found in.
   * @param {Problem} problem
   */
  fixesOf({ fixes }) {
    const { text } = this.editor;
    return fixes.map(({ title, changes }) => ({
      title,
      apply: () => this.editor.text === text && this.editor.change(changes),
    }));
  }

  /** @param {Problem} problem */
  row(problem) {
    const { range, elsewhere, severity } = problem;
    const href = elsewhere?.file.endsWith(".situa") && addressOf(elsewhere.file, elsewhere.line ?? undefined);
    const place = range
      ? html(
          "button",
          { type: "button", class: "plainly" },
          `line ${this.editor.view.state.doc.lineAt(range.from).number}`,
        )
      : elsewhere && html("a", { href }, elsewhere.file + (elsewhere.line ? `:${elsewhere.line}` : ""));
    if (range) place?.addEventListener("click", () => this.editor.goTo(range.from));
    const fixes = this.fixesOf(problem).map(({ title, apply }) => {
      const element = html("button", { type: "button", class: "small" }, html("span", {}, prose(title)));
      element.addEventListener("click", apply);
      return element;
    });
    return html("div", { class: `problem ${severity}` }, place, html("div", {}, remarkView(problem), fixes));
  }
}
