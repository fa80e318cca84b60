// The furniture of the workbench: its splitters, its help, and what an empty model offers.

import { button, html } from "../../page/web/dom.js";
import { clamp } from "../../page/web/numbers.js";
import { prose, showDialog } from "./widgets.js";

const KEYS = [
  ["Ctrl+S", "save"],
  ["Ctrl+Enter", "play or pause"],
  ["Alt+. and Alt+,", "step, and step back"],
  ["F6", "go to the next panel; with Shift, to the one before"],
  ["Ctrl and the wheel, or a double click", "zoom the diagram"],
  ["Ctrl+Shift+O", "go to a declaration"],
  ["Ctrl+Space", "complete; Tab or Enter takes the proposal"],
  ["F1", "tell about the name at the cursor"],
  ["F12, or Ctrl and a click", "go to the definition"],
  ["Shift+F12", "list the uses"],
  ["F2", "rename"],
  ["F8", "go to the next problem"],
  ["Shift+Alt+F", "format"],
  ["Ctrl+F", "find and replace"],
  ["Ctrl+/", "comment lines out, or in"],
];

/** Small models to start from. */
const STARTERS = {
  "A queue": `time in min

param gap = 5 min

entity Customer {}
place line: Customer
place clerks = 2

every exponential(gap) { put Customer into line }

transition serve {
  take customer from line
  hold 1 of clerks
  observe wait = now - customer.born
  delay triangular(4 min, 8 min, 14 min)
}

measure mean_wait = mean(wait)

experiment { until 2 day }
`,
  "A tank": `time in h

param demand = 5 m^3/h

place tank = 60 m^3 capacity 100 m^3
state pumping = false

flow pump { into tank; at if pumping then 12 m^3/h else 0 m^3/h }
flow town { from tank; at demand }

when tank <= 20 m^3 { pumping = true }
when tank >= 90 m^3 { pumping = false }

measure pumped in h = integral(if pumping then 1 else 0)

experiment { until 5 day }
`,
};

export function helpButton() {
  const rows = KEYS.map(([keys, effect]) =>
    html("tr", {}, html("td", {}, html("kbd", {}, keys)), html("td", {}, effect)),
  );
  const note = html("p", { class: "empty" }, "On a Mac, ⌘ stands for Ctrl.");
  return button(
    "Keys",
    () =>
      showDialog(
        "Keys",
        html(
          "table",
          {},
          html(
            "tbody",
            {},
            rows.map((row) => row.cloneNode(true)),
          ),
        ),
        note.cloneNode(true),
      ),
    { class: "quiet" },
  );
}

/** @param {(text: string) => void} start */
export function invitation(start) {
  const starters = Object.entries(STARTERS).map(([name, text]) => button(name, () => start(text)));
  const words = html("p", {}, prose("Write a `place`, a `transition`, a `flow` or a `state`, and it appears here."));
  return html(
    "div",
    { class: "invitation", hidden: true },
    words,
    html("div", { class: "starters" }, "Or start from", starters),
  );
}

/**
 * A bar that is dragged, or moved by the arrow keys, to size the panel on one side of it.
 * @param {HTMLElement} panel
 * @param {"width" | "height"} size a panel is to the left of its bar, or below it
 * @param {string} label
 */
export function splitter(panel, size, label) {
  const isUpright = size === "width";
  const orientation = isUpright ? "vertical" : "horizontal";
  const bar = html("div", {
    class: `splitter ${orientation}`,
    role: "separator",
    tabindex: 0,
    "aria-label": label,
    "aria-orientation": orientation,
  });
  const grow = (/** @type {number} */ by) => {
    const most = (isUpright ? innerWidth : innerHeight) * 0.65;
    const pixels = clamp(panel.getBoundingClientRect()[size] + by, isUpright ? 0 : 36, most);
    panel.style[size] = `${pixels}px`;
    bar.setAttribute("aria-valuenow", String(Math.round((100 * pixels) / most)));
  };
  bar.addEventListener("pointerdown", (event) => bar.setPointerCapture(event.pointerId));
  bar.addEventListener("pointermove", ({ pointerId, clientX, clientY }) => {
    const { right, top } = panel.getBoundingClientRect();
    if (bar.hasPointerCapture(pointerId)) grow(isUpright ? clientX - right : top - clientY);
  });
  bar.addEventListener("keydown", ({ key }) =>
    grow({ ArrowLeft: -40, ArrowRight: 40, ArrowUp: 40, ArrowDown: -40 }[key] ?? 0),
  );
  return bar;
}

/**
 * Moves the focus into the next of these panels that is in sight.
 * @param {HTMLElement[]} panels
 * @param {number} direction
 */
export function focusNext(panels, direction) {
  const firstOf = (/** @type {HTMLElement} */ panel) => {
    const all = panel.querySelectorAll(
      "[contenteditable=true], [tabindex='0'], input, select, button:not([tabindex='-1'])",
    );
    return /** @type {HTMLElement[]} */ ([...all]).find(
      (it) => it.getClientRects().length > 0 && !it.matches(":disabled, [inert] *"),
    );
  };
  const shown = panels.filter(firstOf);
  const at = shown.findIndex((panel) => panel.contains(document.activeElement));
  firstOf(shown[(at + direction + shown.length) % shown.length])?.focus();
}
