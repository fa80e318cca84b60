// Saving a table or a chart, as CSV and as a picture.

import { button, html, svg } from "./dom.js";

/** Browsers refuse a much larger canvas. */
const MOST_PIXELS_ACROSS = 16_000;

/**
 * A spreadsheet would run a text that starts like a formula, so that gets an apostrophe.
 * @param {string | number | null} value
 */
function csvField(value) {
  if (typeof value !== "string") return Number.isFinite(value) ? String(Number(value?.toPrecision(12))) : "";
  const text = /^\s*[=+\-@＝＋－＠]|^[\t\r\n]/.test(value) ? `'${value}` : value;
  return /[",;\t\r\n]/.test(text) ? `"${text.replaceAll('"', '""')}"` : text;
}

/**
 * @param {Blob} contents
 * @param {string} name
 * @param {string} ending
 */
function download(contents, name, ending) {
  const stem = name.replace(/[^\p{L}\p{N}_]+/gu, " ").trim();
  const link = html("a", {
    href: URL.createObjectURL(contents),
    download: `${stem.slice(0, 80) || "report"}.${ending}`,
  });
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
}

/**
 * A copy with all its rows and without its controls, in which each canvas is an image.
 * @param {Element} original
 */
function stillCopy(original) {
  const copy = /** @type {Element} */ (original.cloneNode(true));
  /** @type {<K extends keyof HTMLElementTagNameMap>(tag: K, change: (from: HTMLElementTagNameMap[K], to: Element) => void) => void} */
  const each = (tag, change) => {
    const copies = copy.querySelectorAll(tag);
    original.querySelectorAll(tag).forEach((from, at) => change(from, copies[at]));
  };
  each("canvas", (from, to) => {
    const style = `display: block; width: ${from.clientWidth}px; height: ${from.clientHeight}px`;
    to.replaceWith(html("img", { src: from.toDataURL(), style }));
  });
  each("select", (from, to) => to.replaceWith(html("span", {}, from.selectedOptions[0]?.text)));
  each("input", (from, to) => (from.type === "checkbox" && !from.checked ? to.parentElement : to)?.remove());
  return copy;
}

/**
 * The browser draws the element itself, from a copy inside an SVG image.
 * @param {HTMLElement} element
 * @returns {Promise<Blob | null>}
 */
async function pictureOf(element) {
  const legend = (element.matches(".chart") ? element.closest(".charts") : null)?.querySelector(":scope > .legend");
  const overflows = [...element.querySelectorAll(".frame, .sankey, .scroller")].map(
    (it) => it.scrollWidth - it.clientWidth,
  );
  const width = Math.ceil(element.offsetWidth + Math.max(0, ...overflows)) + 16;
  const { fontFamily, fontSize, fontVariantNumeric, color } = getComputedStyle(document.body);
  const sheet = html(
    "div",
    { class: "still", style: `width: ${width}px` },
    stillCopy(element),
    legend && stillCopy(legend),
  );
  Object.assign(sheet.style, { fontFamily, fontSize, fontVariantNumeric, color });
  document.body.append(sheet);
  const height = sheet.offsetHeight;
  sheet.remove();
  sheet.style.minHeight = `${height}px`;
  const styles = [...document.querySelectorAll("style")].map((it) => svg("style", {}, it.textContent));
  const drawing = svg("svg", { width, height, "data-theme": document.documentElement.dataset.theme }, [
    ...styles,
    svg("foreignObject", { width, height }, sheet),
  ]);
  // A name may hold characters that XML cannot.
  const text = new XMLSerializer()
    .serializeToString(drawing)
    .replace(/[^\t\n\r\x20-\ud7ff\ue000-\ufffd\u{10000}-\u{10ffff}]/gu, " ");
  const image = html("img", { src: `data:image/svg+xml,${encodeURIComponent(text)}` });
  await image.decode();
  const density = Math.min(2, MOST_PIXELS_ACROSS / Math.max(width, height));
  const canvas = html("canvas", { width: Math.round(width * density), height: Math.round(height * density) });
  canvas.getContext("2d")?.drawImage(image, 0, 0, canvas.width, canvas.height);
  return new Promise((done) => canvas.toBlob(done));
}

/**
 * Puts the buttons that save it into an element.
 * @param {HTMLElement} element
 * @param {string} name
 * @param {import("./dom.js").Tabulation | null} rows
 */
export function offerSaving(element, name, rows) {
  const asCsv = () => {
    const lines = (rows?.() ?? []).map((row) => `${row.map(csvField).join(",")}\r\n`);
    // Without the mark, Excel does not take the file for UTF-8.
    download(new Blob(["\ufeff", ...lines], { type: "text/csv" }), name, "csv");
  };
  const asPicture = () => void pictureOf(element).then((picture) => picture && download(picture, name, "png"));
  const buttons = html("span", { class: "saving" }, [
    rows && button("CSV", asCsv, { "aria-label": "Save as CSV" }),
    button("PNG", asPicture, { "aria-label": "Save as a picture" }),
  ]);
  element.classList.add("savable");
  element.append(buttons);
}
