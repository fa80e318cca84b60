// Light, dark and print, and drawing again when those or the width change.

import { button } from "./dom.js";

const root = document.documentElement;
const prefersDark = matchMedia("(prefers-color-scheme: dark)");
/** @type {WeakMap<Element, (width: number) => void>} */
const drawings = new WeakMap();
let isFlipped = false;
let isPrinting = false;

export const COLOURS = 8;
/** Lines differ in their dashes too, for readers who cannot tell the colours apart. */
export const DASHES = [[], [7, 3], [2, 3], [9, 3, 2, 3], [4, 4], [12, 4], [1, 5], [6, 2, 1, 2]];

/**
 * A colour of the style sheet, for a canvas.
 * @param {string} name
 */
export function colour(name) {
  return getComputedStyle(root).getPropertyValue(`--${name}`).trim();
}

/**
 * Calls `draw` once the element is in the page, and again whenever its width or the theme may have changed.
 * @template {HTMLElement} T
 * @param {T} element
 * @param {(width: number) => void} draw
 */
export function responsive(element, draw) {
  drawings.set(element, draw);
  element.toggleAttribute("data-drawn", true);
  return element;
}

/**
 * Draws what has been put into an element of the page.
 * @param {Element} holder
 */
export function redrawWithin(holder) {
  if (!holder.isConnected) return;
  holder.querySelectorAll("[data-drawn]").forEach((it) => drawings.get(it)?.(Math.max(it.clientWidth, 120)));
}

export function isOnPaper() {
  return isPrinting;
}

function redrawAll() {
  root.dataset.theme = prefersDark.matches !== isFlipped && !isPrinting ? "dark" : "light";
  root.classList.toggle("printing", isPrinting);
  redrawWithin(root);
}

export function themeButton() {
  const flip = () => {
    isFlipped = !isFlipped;
    redrawAll();
  };
  return button("Light / dark", flip, { class: "theme" });
}

export function followWindow() {
  let width = 0;
  const printing = (/** @type {boolean} */ now) => () => {
    isPrinting = now;
    redrawAll();
  };
  const resize = () => {
    if (width === root.clientWidth || isPrinting) return;
    redrawAll();
    width = root.clientWidth;
  };
  addEventListener("beforeprint", printing(true));
  addEventListener("afterprint", printing(false));
  addEventListener("resize", resize);
  prefersDark.addEventListener("change", redrawAll);
  resize();
}
