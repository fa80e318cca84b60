// Elements. Text reaches the page only as text nodes, so nothing that a user wrote can become markup.

/** @typedef {Node | string | null | undefined | false} Child */
/** @typedef {Record<string, string | number | boolean | null | undefined>} Attributes */

/**
 * @template {Element} T
 * @param {T} element
 * @param {Attributes} attributes
 * @param {(Child | Child[])[]} children
 */
function filled(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (value !== null && value !== undefined && value !== false) {
      element.setAttribute(name, value === true ? "" : String(value));
    }
  }
  return refill(element, ...children);
}

/**
 * @template {Element} T
 * @param {T} element
 * @param {...(Child | Child[])} children
 */
export function refill(element, ...children) {
  element.replaceChildren();
  for (const child of children.flat()) {
    if (child) element.append(child);
  }
  return element;
}

/**
 * @template {keyof HTMLElementTagNameMap} K
 * @param {K} tag
 * @param {Attributes} attributes
 * @param {...(Child | Child[])} children
 */
export function html(tag, attributes = {}, ...children) {
  return filled(document.createElement(tag), attributes, children);
}

/**
 * @template {keyof SVGElementTagNameMap} K
 * @param {K} tag
 * @param {Attributes} attributes
 * @param {...(Child | Child[])} children
 */
export function svg(tag, attributes = {}, ...children) {
  return filled(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

/**
 * @param {string} text
 * @param {() => void} action
 * @param {Attributes} attributes
 */
export function button(text, action, attributes = {}) {
  const element = html("button", { type: "button", title: attributes["aria-label"], ...attributes }, text);
  element.addEventListener("click", action);
  return element;
}

/**
 * @param {Child | Child[]} label
 * @param {boolean} checked
 * @param {(checked: boolean) => void} action
 */
export function checkbox(label, checked, action) {
  const input = html("input", { type: "checkbox", checked });
  input.addEventListener("change", () => action(input.checked));
  return html("label", {}, input, label);
}

/**
 * @param {string} label
 * @param {string[]} options
 * @param {(position: number) => void} action
 */
export function menu(label, options, action) {
  const items = options.map((option) => html("option", {}, option));
  const element = html("select", { "aria-label": label }, items);
  element.addEventListener("change", () => action(element.selectedIndex));
  return element;
}

const tip = html("div", { class: "tip", role: "tooltip", hidden: true });

/**
 * Shows lines of text beside the pointer, or nothing if there are none.
 * @param {MouseEvent} event
 * @param {string[]} lines
 */
export function showTip(event, lines) {
  tip.hidden = lines.length === 0;
  tip.textContent = lines.join("\n");
  document.body.append(tip);
  tip.style.left = `${Math.max(4, Math.min(event.clientX + 14, innerWidth - tip.offsetWidth - 20))}px`;
  tip.style.top = `${Math.min(event.clientY + 16, innerHeight - tip.offsetHeight - 4)}px`;
}

export const FONT = 'system-ui, -apple-system, "Segoe UI", Roboto, "Helvetica Neue", Arial, sans-serif';

/** @param {HTMLCanvasElement} canvas */
export function penOf(canvas) {
  return /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
}

const ruler = penOf(html("canvas"));

/** @param {string} text */
export function textWidth(text, font = "12px") {
  ruler.font = `${font} ${FONT}`;
  return ruler.measureText(text).width;
}

/**
 * @param {string} text
 * @param {number} width
 */
export function clipped(text, width, font = "12px") {
  const whole = textWidth(text, font);
  if (whole <= width + 0.5) return text;
  const letters = [...text];
  return `${letters.slice(0, Math.max(1, Math.floor((letters.length * width) / whole) - 1)).join("")}…`;
}

/**
 * Cut in the middle, since names that begin alike mostly differ at their ends.
 * @param {string} text
 * @param {number} width
 */
export function clippedWithin(text, width, font = "12px") {
  const letters = [...text];
  let short = text;
  for (let kept = Math.min(letters.length - 1, 200); kept > 1 && textWidth(short, font) > width + 0.5; kept--) {
    const start = Math.floor(kept / 3);
    short = `${letters.slice(0, start).join("")}…${letters.slice(start - kept).join("")}`;
  }
  return short;
}

/**
 * The whole text, in lines that break at spaces where they can.
 * @param {string} text
 * @param {number} width
 */
export function wrappedLines(text, width, font = "12px") {
  const fits = (/** @type {string} */ line) => textWidth(line.trimEnd(), font) <= width + 0.5;
  const pieces = (text.match(/\S+\s*/g) ?? []).flatMap((word) => (fits(word) ? [word] : [...word]));
  const lines = [""];
  for (const piece of pieces) {
    if (fits(lines[lines.length - 1] + piece)) lines[lines.length - 1] += piece;
    else lines.push(piece);
  }
  return lines.map((line) => line.trimEnd());
}

/**
 * Goes to a place in the page, so that the browser's Back returns. The address stays, since a notebook's frame has none.
 * @param {HTMLElement} element
 * @param {ScrollLogicalPosition} block
 */
export function visit(element, block = "start") {
  history.pushState(null, "");
  element.scrollIntoView({ block });
  element.focus({ preventScroll: true });
}

/** @typedef {() => (string | number | null)[][]} Tabulation what a drawing shows, as rows under a row of heads */

/** @type {((element: HTMLElement, name: string, rows: Tabulation | null) => void)[]} */
export const onSavable = [];

/**
 * Tells those who offer to save things that this is one.
 * @template {HTMLElement} T
 * @param {T} element
 * @param {string} name
 * @param {Tabulation | null} rows
 */
export function savable(element, name, rows) {
  onSavable.forEach((listener) => listener(element, name, rows));
  return element;
}
