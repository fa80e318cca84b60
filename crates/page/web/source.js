// The model's text, and links into it.

import { html, refill, visit } from "./dom.js";

/** A longer declaration is cut short where it is quoted. */
const QUOTED_LINES = 18;

/** @type {({name: string, lines: string[], reveal: () => Element} | null)[]} */
let sourceFiles = [];

/**
 * @param {string[]} lines
 * @param {number} first the number of the first
 */
function numberedLines(lines, first) {
  return lines.map((line, position) => {
    const comment = /^(?:[^"#]|"[^"]*")*/.exec(line)?.[0].length ?? 0;
    const remark = line[comment] === "#" && html("i", {}, line.slice(comment));
    return html("span", { "data-line": first + position }, remark ? [line.slice(0, comment), remark] : line, "\n");
  });
}

/**
 * Must come before any link is made.
 * @param {(SourceFile | null)[]} files
 */
export function keepSources(files) {
  sourceFiles = files.map((file) => {
    if (!file) return null;
    const lines = file.text.replace(/\r?\n$/, "").split(/\r?\n/);
    const text = html("pre", { class: "source" });
    // The lines of a large file are made when they are first looked at.
    const reveal = () => (text.hasChildNodes() ? text : refill(text, numberedLines(lines, 1)));
    return { name: file.name, lines, reveal };
  });
}

/** @type {Map<number, HTMLDetailsElement>} */
const sourceViews = new Map();

export function sourcesView() {
  const views = sourceFiles.map((file, position) => {
    if (!file) return null;
    const open = position === 0 && file.lines.length <= 400;
    const view = html("details", { class: "panel", open }, html("summary", {}, file.name), open && file.reveal());
    view.addEventListener("toggle", () => view.lastChild === file.reveal() || view.append(file.reveal()));
    sourceViews.set(position, view);
    return view;
  });
  return html("div", { class: "stack" }, views);
}

/** @param {Lines} lines */
function goToSource([position, first, last]) {
  const [file, view] = [sourceFiles[position], sourceViews.get(position)];
  if (!file || !view) return;
  view.open = true;
  view.append(file.reveal());
  document.querySelectorAll(".source .chosen").forEach((line) => line.classList.remove("chosen"));
  const chosen = [...file.reveal().children].slice(first - 1, last);
  chosen.forEach((line) => line.classList.add("chosen"));
  if (chosen[0] instanceof HTMLElement) {
    chosen[0].tabIndex = -1;
    visit(chosen[0], "center");
  }
}

/** @param {Lines | null} lines */
export function sourceLink(lines) {
  const file = lines && sourceFiles[lines[0]];
  if (!lines || !file) return null;
  const link = html("a", { href: "#", class: "where" }, `${file.name.replace(/.*[/\\]/, "")}:${lines[1]}`);
  link.addEventListener("click", (event) => {
    event.preventDefault();
    goToSource(lines);
  });
  return link;
}

/** @param {Lines | null} lines */
export function sourceQuote(lines) {
  const quoted = lines && sourceFiles[lines[0]]?.lines.slice(lines[1] - 1, lines[2]);
  if (!lines || !quoted) return null;
  const rest = quoted.length > QUOTED_LINES && "…";
  return html("pre", { class: "source" }, numberedLines(quoted.slice(0, QUOTED_LINES), lines[1]), rest);
}
