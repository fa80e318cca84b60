// The diagram: drawn again as the text changes, and moving as the run is played.

import { DiagramView } from "../../page/web/diagram.js";
import { button, checkbox, html, refill, svg } from "../../page/web/dom.js";
import { clamp } from "../../page/web/numbers.js";
import { Readings } from "./readings.js";
import { iconButton, region, showDialog } from "./widgets.js";

const GLIDE = { duration: 260, easing: "ease-out" };
const SLOW_MS = 100;
/** Each object that is closed to make room costs a layout. */
const MOST_FOLDED = 6;
const MOST_TOKENS = 90;
/** Links that only influence are shown at first if there are no more links than this. */
const FEW_LINKS = 90;
/** Below this scale the names are too small to read. */
const LEGIBLE = 0.55;
const stillness = matchMedia("(prefers-reduced-motion: reduce)");

/**
 * All that decides the picture, as one text.
 * @param {Sketch} sketch
 */
function shapeOf({ diagram, gauges }) {
  return JSON.stringify([
    diagram.parts.map(({ id, parent, kind, name, copies }) => [id, parent, kind, name, copies]),
    diagram.links,
    gauges,
  ]);
}

export class Stage {
  /**
   * @param {(part: Part | null) => void} onChoose
   * @param {HTMLElement} invitation is shown while the model has no parts
   */
  constructor(onChoose, invitation) {
    this.readings = new Readings();
    this.shape = "";
    this.isSlow = false;
    this.invitation = invitation;
    /** @type {import("../../page/web/layout.js").Room} */
    this.room = { width: 640, height: 420, earlier: new Map() };
    const scale = (/** @type {{width: number, height: number}} */ { width, height }) =>
      clamp(Math.min(this.room.width / width, this.room.height / height), 0.3, 1.35);
    this.view = new DiagramView({ parts: [], links: [], bottleneck: null }, this.readings, {
      room: this.room,
      scale,
      onChoose,
    });
    /** @type {boolean | null} */
    this.wantsInfluences = null;
    this.influences = checkbox("influences", true, (checked) => {
      this.wantsInfluences = this.view.showsInfluences = checked;
      this.gliding(() => this.view.draw());
    });
    this.note = html("span", { class: "stage-note", role: "status" });
    const tools = html("div", { class: "stage-tools" }, [
      this.influences,
      button("Key", () => showDialog("Key to the diagram", this.view.legend()), { class: "quiet small" }),
      iconButton("minus", "Shrink the diagram", () => this.zoom(0.8)),
      iconButton("plus", "Enlarge the diagram", () => this.zoom(1.25)),
      iconButton("fit", "Fit the diagram, and lay it out afresh", () => this.tidy()),
    ]);
    this.element = region("Diagram", "stage", this.view.frame, invitation, this.note, tools);
    this.view.frame.classList.add("fades");
    new ResizeObserver(() => this.measure()).observe(this.element);
    this.followPointer(() => onChoose(null));
  }

  /** @param {() => void} onBlank hears a click on no part */
  followPointer(onBlank) {
    const { frame } = this.view;
    let dragged = 0;
    const isBlank = (/** @type {Event} */ { target }) =>
      target instanceof Element && target.isConnected && !target.closest("[data-part]");
    frame.addEventListener("pointerdown", () => (dragged = 0));
    frame.addEventListener("pointermove", ({ buttons, movementX, movementY }) => {
      if (buttons !== 1) return;
      dragged += Math.abs(movementX) + Math.abs(movementY);
      frame.scrollBy(-movementX, -movementY);
    });
    frame.addEventListener("click", (event) => dragged < 4 && isBlank(event) && onBlank());
    frame.addEventListener("keydown", ({ key }) => key === "Escape" && onBlank());
    frame.addEventListener("wheel", (event) => {
      if (!event.ctrlKey) return;
      event.preventDefault();
      this.zoom(1.004 ** -event.deltaY, event);
    });
    frame.addEventListener("dblclick", (event) => {
      const { zoom, natural, picture } = this.view;
      const toFullSize = Math.max(natural.width / picture.clientWidth, 1.5);
      if (isBlank(event)) this.zoom(zoom === 1 ? toFullSize : 1 / zoom, event);
    });
  }

  measure() {
    const { clientWidth, clientHeight } = this.element;
    if (clientWidth > 0) Object.assign(this.room, { width: clientWidth - 4, height: clientHeight - 34 });
    this.view.fit();
  }

  /**
   * @param {number} factor
   * @param {{x: number, y: number}} [spot] of the screen, which stays where it is; else the middle of the frame does
   */
  zoom(factor, spot) {
    const { view } = this;
    const frame = view.frame.getBoundingClientRect();
    const before = view.picture.getBoundingClientRect();
    const { x, y } = spot ?? { x: frame.x + frame.width / 2, y: frame.y + frame.height / 2 };
    view.zoom = clamp(view.zoom * factor, 0.25, 8);
    view.fit();
    const after = view.picture.getBoundingClientRect();
    const growth = after.width / before.width;
    view.frame.scrollBy(after.x + (x - before.x) * growth - x, after.y + (y - before.y) * growth - y);
  }

  tidy() {
    this.gliding(() => {
      this.view.zoom = 1;
      this.room.earlier.clear();
      this.view.draw();
    });
  }

  /** @param {Sketch} sketch */
  show(sketch) {
    const { diagram, gauges, left_out } = sketch;
    const { view } = this;
    this.invitation.hidden = diagram.parts.length > 0;
    this.element.dataset.state = "done";
    this.note.textContent = left_out.join(" ");
    this.influences.hidden = !diagram.links.some((link) => link.kind === "influence");
    const shape = shapeOf(sketch);
    if (shape === this.shape) {
      view.diagram.parts.forEach((part, at) => Object.assign(part, diagram.parts[at]));
      return;
    }
    const isFirst = view.diagram.parts.length === 0;
    this.shape = shape;
    this.readings.measure(gauges);
    view.showsInfluences = this.wantsInfluences ?? diagram.links.length <= FEW_LINKS;
    /** @type {HTMLInputElement} */ (this.influences.firstChild).checked = view.showsInfluences;
    this.measure();
    const began = performance.now();
    this.gliding(() => view.show(diagram));
    this.isSlow = performance.now() - began > SLOW_MS;
    if (isFirst) this.foldToFit();
  }

  /** Closes the objects with the most parts until the picture can be read. */
  foldToFit() {
    const { view } = this;
    const { open, children } = view.folding;
    const isLegible = () => (view.host?.scale(view.natural) ?? 1) >= LEGIBLE;
    const sizeOf = (/** @type {number} */ id) => children.get(id)?.length ?? 0;
    for (const id of [...open].sort((a, b) => sizeOf(b) - sizeOf(a)).slice(0, MOST_FOLDED)) {
      if (isLegible()) return;
      open.delete(id);
      this.room.earlier.clear();
      view.draw();
    }
  }

  /**
   * Whether to show it would hold up the user's typing.
   * @param {Sketch} sketch
   */
  isCostly(sketch) {
    return this.isSlow && shapeOf(sketch) !== this.shape;
  }

  /** @param {string} why */
  markOld(why) {
    this.element.dataset.state = "old";
    refill(this.note, this.view.diagram.parts.length > 0 && `Old picture: ${why}`);
  }

  /** Each part that is drawn, by its key, with its centre on the screen. */
  spots() {
    const views = /** @type {NodeListOf<SVGGElement>} */ (this.view.picture.querySelectorAll("[data-part]"));
    const spotOf = (/** @type {SVGGElement} */ element) => {
      const { e: x = 0, f: y = 0, a: size = 1 } = element.getScreenCTM() ?? {};
      return /** @type {const} */ ([this.view.folding.keys.get(Number(element.dataset.part)), { element, x, y, size }]);
    };
    return new Map([...views].map(spotOf));
  }

  /**
   * The parts glide from where they were, and the links appear once they are there.
   * @param {() => void} draw
   */
  gliding(draw) {
    const before = this.spots();
    draw();
    if (stillness.matches || before.size === 0) return;
    let hasMoved = false;
    for (const [key, { element, x, y, size }] of this.spots()) {
      const was = before.get(key);
      if (!was) element.animate({ opacity: [0, 1] }, GLIDE);
      else if (Math.hypot(was.x - x, was.y - y) > 1) {
        element.animate({ translate: [`${(was.x - x) / size}px ${(was.y - y) / size}px`, "0 0"] }, GLIDE);
        hasMoved = true;
      }
    }
    const rest = hasMoved ? this.view.picture.querySelectorAll(".link, .outline") : [];
    rest.forEach((element) => element.animate({ opacity: [0, 0, 1] }, { duration: 1.3 * GLIDE.duration }));
  }

  /**
   * The part that is drawn for the innermost declaration around a line of the model's own file.
   * @param {number} line
   */
  partAt(line) {
    const length = (/** @type {Part} */ { lines }) => (lines ? lines[2] - lines[1] : 0);
    const around = this.view.diagram.parts.filter(
      ({ lines }) => lines?.[0] === 0 && lines[1] <= line && line <= lines[2],
    );
    const [part] = around.reverse().sort((a, b) => length(a) - length(b));
    return (part && this.view.folding.parts.get(this.view.folding.shownAs(part.id))) ?? null;
  }

  /** @param {Part | null} part */
  choose(part) {
    this.view.chosen = part;
    this.view.update();
    this.view.picture.querySelector(".chosen")?.scrollIntoView({ block: "nearest", inline: "nearest" });
  }

  /**
   * @param {Frame} frame
   * @param {number} duration of a token's way along one link, or 0 for none
   */
  play(frame, duration) {
    this.readings.frame = frame;
    this.view.update();
    if (duration === 0 || stillness.matches) return;
    /** @type {Map<number | null, number>} an entity goes along its links one after another */
    const delays = new Map();
    const sent = new Set();
    for (const { kind, entity, ...move } of frame.moves) {
      const [from, to] = [move.from, move.to].map((id) => this.view.folding.shownAs(id));
      const delay = (entity !== null && delays.get(entity)) || 0;
      if (sent.has(`${from} ${to} ${delay}`)) continue;
      sent.add(`${from} ${to} ${delay}`);
      if (kind === "act") this.act(from, duration);
      else if (this.launch(from, to, kind, { duration, delay })) delays.set(entity, delay + duration);
    }
  }

  /**
   * A part flashes, and a scenario's move passes its marks on.
   * @param {number} id
   * @param {number} duration
   */
  act(id, duration) {
    for (const { route } of this.view.folding.parts.get(id)?.kind === "move" ? this.view.paths : []) {
      const timing = { duration: duration / 2, delay: route.from === id ? duration / 2 : 0 };
      if (route.kind === "flow" && [route.from, route.to].includes(id))
        this.launch(route.from, route.to, "act", timing);
    }
    const shape = this.view.picture.querySelector(`.part[data-part="${id}"] .shape`);
    if (shape?.getAnimations().length === 0)
      shape.animate([{ strokeWidth: 5, offset: 0 }], { duration: 350, easing: "ease-out" });
  }

  /**
   * Sends a token along the link between two parts, and gives whether there is one.
   * @param {number} from
   * @param {number} to
   * @param {Move["kind"]} kind
   * @param {{duration: number, delay: number}} timing
   */
  launch(from, to, kind, timing) {
    const { paths, picture } = this.view;
    const between = (/** @type {number} */ a, /** @type {number} */ b) =>
      paths.find(({ route }) => route.from === a && route.to === b);
    const forward = between(from, to);
    const path = (forward ?? between(to, from))?.path;
    if (!path || picture.querySelectorAll(".token").length >= MOST_TOKENS) return false;
    const token = svg("circle", { class: `token ${kind}`, r: kind === "hold" ? 3.5 : 5 });
    token.style.offsetPath = `path("${path.getAttribute("d")}")`;
    picture.insertBefore(token, picture.querySelector("[data-part]"));
    const way = { offsetDistance: forward ? ["0%", "100%"] : ["100%", "0%"], opacity: [1, 1] };
    token.animate(way, { ...timing, easing: "ease-in-out" }).addEventListener("finish", () => token.remove());
    return true;
  }
}
