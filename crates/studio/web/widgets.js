// Small things that several panels use.

import { html, refill, svg } from "../../page/web/dom.js";

/** @typedef {import("../../page/web/dom.js").Child} Child */

/** Each is a path in a square of 16. */
const ICONS = {
  play: "M4.5 2.5v11l9-5.5z",
  pause: "M4 3h2.4v10H4zM9.6 3H12v10H9.6z",
  stop: "M4 4h8v8H4z",
  start: "M3 3v10M8.5 4L4 8l4.5 4zM13.5 4L9 8l4.5 4z",
  back: "M4 3v10M12 3.5L6 8l6 4.5z",
  next: "M12 3v10M4 3.5L10 8l-6 4.5z",
  plus: "M3.5 8h9M8 3.5v9",
  minus: "M3.5 8h9",
  fit: "M2.5 6V2.5H6M10 2.5h3.5V6M13.5 10v3.5H10M6 13.5H2.5V10",
  undo: "M3 3v4h4M3.4 7A5 5 0 1 1 4 11.2",
  close: "M4 4l8 8M12 4l-8 8",
  pen: "M3 13l.7-3L11 2.7 13.3 5 6 12.3z",
  chart: "M2.5 2.5v11h11M4.500 10l3-4 2 2 3.500-4",
  side: "M2 3h12v10H2zM6.500 3v10",
};
const SOLID = ["play", "pause", "stop", "start", "back", "next"];

/** @param {keyof typeof ICONS} name */
export function icon(name) {
  const attributes = {
    class: SOLID.includes(name) ? "icon solid" : "icon",
    viewBox: "0 0 16 16",
    "aria-hidden": "true",
  };
  return svg("svg", attributes, svg("path", { d: ICONS[name] }));
}

/**
 * @param {keyof typeof ICONS} name
 * @param {string} label
 * @param {() => void} action
 * @param {string} [keys] its shortcut
 */
export function iconButton(name, label, action, keys) {
  const title = keys ? `${label} (${keys})` : label;
  const element = html("button", { type: "button", class: "quiet square", "aria-label": label, title }, icon(name));
  element.addEventListener("click", action);
  return element;
}

/**
 * @param {string} label
 * @param {string} className
 * @param {...(Child | Child[])} children
 */
export function region(label, className, ...children) {
  return html("div", { class: className, role: "region", "aria-label": label }, ...children);
}

/**
 * A form that Enter sends.
 * @param {string} className
 * @param {() => void} action
 * @param {...(Child | Child[])} children
 */
export function form(className, action, ...children) {
  const element = html("form", { class: className }, ...children);
  element.addEventListener("submit", (event) => {
    event.preventDefault();
    action();
  });
  return element;
}

/**
 * @param {string} label
 * @param {import("../../page/web/dom.js").Attributes} attributes
 */
export function field(label, attributes = {}) {
  return html("input", { type: "text", "aria-label": label, spellcheck: "false", autocomplete: "off", ...attributes });
}

/**
 * A row of tabs, of which one panel is shown.
 * @param {string} label
 * @param {Record<string, HTMLElement>} panels
 * @param {(name: string) => void} [onShow]
 */
export function tabs(label, panels, onShow) {
  const names = Object.keys(panels);
  const show = (/** @type {string} */ chosen) => {
    names.forEach((name, at) => {
      panels[name].hidden = name !== chosen;
      buttons[at].setAttribute("aria-selected", String(name === chosen));
      buttons[at].tabIndex = name === chosen ? 0 : -1;
    });
  };
  const buttons = names.map((name, at) => {
    const tab = html("button", { type: "button", role: "tab" }, name);
    tab.addEventListener("click", () => {
      show(name);
      onShow?.(name);
    });
    tab.addEventListener("keydown", ({ key }) => {
      const step = { ArrowLeft: names.length - 1, ArrowRight: 1 }[key];
      const next = step && buttons[(at + step) % names.length];
      if (!next) return;
      next.focus();
      next.click();
    });
    return tab;
  });
  show(names[0]);
  return { element: html("div", { class: "tabs", role: "tablist", "aria-label": label }, buttons), show };
}

/**
 * What stands between backticks becomes code.
 * @param {string} text
 */
export function prose(text) {
  return text.split(/`([^`]+)`/).map((piece, at) => (at % 2 ? html("code", {}, piece) : piece));
}

/** @param {{message: string, notes: string[], hints: string[]}} remark */
export function remarkView({ message, notes, hints }) {
  const lines = [...notes, ...hints].map((line) => html("span", { class: "aside" }, prose(line)));
  return html("span", { class: "remark" }, html("span", {}, prose(message)), lines);
}

/**
 * Fills an element anew. If the focus was in it, it goes to what has the same label.
 * @param {HTMLElement} element
 * @param {...(Child | Child[])} children
 */
export function refillInFocus(element, ...children) {
  const label = element.contains(document.activeElement) && document.activeElement?.getAttribute("aria-label");
  refill(element, ...children);
  const same = label && element.querySelector(`[aria-label="${CSS.escape(label)}"]`);
  if (same instanceof HTMLElement) same.focus({ preventScroll: true });
}

/**
 * @param {string} name
 * @param {BlobPart} contents
 */
export function download(name, contents) {
  const href = URL.createObjectURL(new Blob([contents], { type: "application/octet-stream" }));
  html("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

/**
 * @param {string} title
 * @param {...(Child | Child[])} children
 */
export function showDialog(title, ...children) {
  const head = html(
    "div",
    { class: "head" },
    html("h2", {}, title),
    iconButton("close", "Close", () => dialog.close()),
  );
  const dialog = html("dialog", { "aria-label": title }, head, html("div", { class: "scrolls" }, ...children));
  dialog.addEventListener("close", () => dialog.remove());
  document.body.append(dialog);
  dialog.showModal();
}

export function logo() {
  const mark = svg("svg", { viewBox: "0 0 16 16", "aria-hidden": "true" }, [
    svg("circle", { cx: 8, cy: 8, r: 6.5 }),
    svg("circle", { cx: 8, cy: 8, r: 2.6 }),
  ]);
  return html("span", { class: "logo" }, mark, "Situa");
}

/**
 * @param {number} count
 * @param {string} noun
 */
export function counted(count, noun) {
  return `${count.toLocaleString("en-US")} ${noun}${count === 1 ? "" : "s"}`;
}
