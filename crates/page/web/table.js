// Tables, which fit a phone and a sheet of paper.

import { button, html, savable } from "./dom.js";
import { badge } from "./figures.js";
import { clamp } from "./numbers.js";
import { isOnPaper, responsive } from "./theme.js";

/** A longer table shows its other rows on request. */
const FIRST_ROWS = 15;
/** On a narrower screen, a table that does not fit has each row as a list. */
const PHONE_WIDTH = 560;
const FIGURE = String.raw`[-+]?\d[\d,]*(?:\.\d+)?(?:e-?\d+)?`;
/** The ways in which figures are written, and what the columns of their numbers are called in a file. */
const FIGURE_FORMS = [
  { pattern: new RegExp(`^(${FIGURE})$`), endings: [""] },
  { pattern: new RegExp(`^(${FIGURE})(?: ± (${FIGURE}))?$`), endings: ["", " ±"] },
  { pattern: new RegExp(`^(${FIGURE}) to (${FIGURE})$`), endings: [" from", " to"] },
  { pattern: new RegExp(`^(${FIGURE})(?: \\((${FIGURE}) to (${FIGURE})\\))?$`), endings: ["", " from", " to"] },
];

/** @param {Cell} cell */
function cellContent(cell) {
  if (cell.tone) return badge(cell);
  if (cell.share === undefined) return cell.text;
  return [
    cell.text,
    html("span", { class: "meter" }, html("i", { style: `width: ${100 * clamp(cell.share, 0, 1)}%` })),
  ];
}

/**
 * In a column of figures, each number gets a cell of its own. Words stay as they are.
 * @param {Table} table
 */
function tableRows({ heads, rows }) {
  const columns = heads.flatMap((head, column) => {
    const texts = rows.map((cells) => cells[column]?.text ?? "");
    if (head.startsWith("<")) return [[head.slice(1), ...texts]];
    const fitting = (/** @type {RegExp} */ pattern) => texts.filter((text) => pattern.test(text)).length;
    const { pattern, endings } = FIGURE_FORMS.reduce((best, it) =>
      fitting(it.pattern) > fitting(best.pattern) ? it : best,
    );
    return endings.map((ending, part) => [
      head + ending,
      ...texts.map((text) => {
        const figure = pattern.exec(text)?.[part + 1];
        if (figure) return Number(figure.replaceAll(",", ""));
        return part === 0 && text !== "-" ? text : null;
      }),
    ]);
  });
  return Array.from({ length: rows.length + 1 }, (_, row) => columns.map((column) => column[row]));
}

/** @param {Table} table */
export function tableView(table) {
  const contents = table.rows.map((cells) => cells.map(cellContent));
  return foldedTable(table.caption, table.heads, contents, () => tableRows(table));
}

/**
 * @param {string} caption
 * @param {string[]} heads that of a column of words starts with `<`
 * @param {(import("./dom.js").Child | import("./dom.js").Child[])[][]} contents
 * @param {import("./dom.js").Tabulation} rows
 */
export function foldedTable(caption, heads, contents, rows) {
  const names = heads.map((head) => head.replace(/^</, ""));
  const side = (/** @type {number} */ column) => (heads[column].startsWith("<") ? null : "number");
  const head = names.map((name, column) => html("th", { scope: "col", class: side(column) }, name));
  const folds = contents.length > FIRST_ROWS + 5;
  const body = contents.map((cells, row) =>
    html(
      "tr",
      { class: folds && row >= FIRST_ROWS && "folded" },
      cells.map((cell, column) => html("td", { class: side(column), "data-head": names[column] }, cell)),
    ),
  );
  const unfold = () => {
    body.forEach((row) => row.classList.remove("folded"));
    more.remove();
    body[FIRST_ROWS].tabIndex = -1;
    body[FIRST_ROWS].focus({ preventScroll: true });
  };
  const more = button(`${body.length - FIRST_ROWS} more rows`, unfold, { class: "more" });
  const table = html(
    "table",
    { "aria-label": caption },
    html("thead", {}, html("tr", {}, head)),
    html("tbody", {}, body),
  );
  const scroller = responsive(html("div", { class: "scroller" }, table), (width) => {
    table.classList.remove("listed");
    table.style.zoom = "";
    const excess = table.offsetWidth / width;
    if (excess > 1.003 && isOnPaper()) table.style.zoom = String(0.99 / excess);
    else if (excess > 1.003 && width < PHONE_WIDTH) table.classList.add("listed");
    if (scroller.scrollWidth > width + 1) scroller.tabIndex = 0;
    else scroller.removeAttribute("tabindex");
  });
  const figure = html("figure", { class: "panel table" }, html("figcaption", {}, caption), scroller, folds && more);
  return savable(figure, caption, rows);
}
