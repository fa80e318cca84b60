// Plays one replication forward and back.

import { timeText } from "../../page/web/axes.js";
import { html, menu, refill } from "../../page/web/dom.js";
import { clamp } from "../../page/web/numbers.js";
import { Lane } from "./link.js";
import { counted, field, form, icon, iconButton, prose, region } from "./widgets.js";

const SPEEDS = [0.25, 1, 4, 16, 64, 256, 1024];
/** At the speed 1 there are about so many events in a second, and a run takes at least so many seconds. */
const EVENTS_IN_A_SECOND = 2;
const LEAST_SECONDS = 40;
const FRAME_MS = 33;
const TOKEN_MS = 550;
/** A worker that has not stopped by then is ended. */
const PATIENCE_MS = 1500;

/** @typedef {"next" | "previous" | {time: number} | {condition: string}} Aim */

export class Player {
  /**
   * @param {import("./link.js").Link} link
   * @param {object} listeners
   * @param {(frame: Frame, tokenTime: number) => void} listeners.onFrame
   * @param {(errors: Remark[]) => void} listeners.onErrors those that lie in the model
   * @param {() => void} listeners.onRest the run stands still
   */
  constructor(link, listeners) {
    this.lane = new Lane(link, "play");
    this.listeners = listeners;
    /** @type {{subject: Subject, sketch: Sketch} | null} */
    this.model = null;
    this.time = 0;
    this.isDone = false;
    this.pace = 1;
    this.speed = 1;
    /** @type {object | null} stands for the present stretch of playing */
    this.playing = null;
    this.isSeeking = false;
    /** @type {number | null} where the slider was left while the worker was busy */
    this.wanted = null;
    /** Whether the worker has the run of `model`. */
    this.isReady = false;

    this.toggler = html("button", { type: "button", class: "primary toggler", title: "Ctrl+Enter" });
    this.toggler.addEventListener("click", () => this.toggle());
    this.slider = html("input", { type: "range", min: 0, max: 1, step: "any", value: 0, "aria-label": "Time" });
    this.slider.addEventListener("input", () => this.seek(this.slider.valueAsNumber));
    this.readout = html("output", { class: "clock", "aria-label": "Now", "aria-live": "off" });
    this.message = html("span", { class: "message", role: "status" });
    const speeds = menu(
      "Speed",
      SPEEDS.map((it) => `${it}×`),
      (at) => (this.speed = SPEEDS[at]),
    );
    speeds.selectedIndex = SPEEDS.indexOf(1);
    const condition = field("Run until", { placeholder: "Run until a condition…" });
    const replication = field("Replication", {
      type: "number",
      min: 1,
      value: 1,
      title: "The replication that is played",
    });
    replication.addEventListener("change", () => {
      replication.valueAsNumber = this.replication = Math.max(Math.round(replication.valueAsNumber) || 1, 1);
      this.start();
    });
    this.replication = 1;
    this.element = region("Player", "transport", [
      html("div", {}, [
        this.toggler,
        iconButton("start", "To the start", () => this.restart()),
        iconButton("back", "Step back", () => this.go("previous"), "Alt+,"),
        iconButton("next", "Step", () => this.go("next"), "Alt+."),
        this.slider,
        this.readout,
      ]),
      html("div", {}, [
        speeds,
        html("label", {}, "run", replication),
        form("until", () => condition.value.trim() && this.go({ condition: condition.value }), condition),
        this.message,
      ]),
    ]);
    this.update();
  }

  update() {
    const label = this.isSeeking ? "Stop" : this.playing ? "Pause" : "Play";
    if (this.toggler.textContent !== label) {
      refill(this.toggler, icon(this.isSeeking ? "stop" : this.playing ? "pause" : "play"), label);
    }
    this.element.inert = !this.model;
    document.body.classList.toggle("is-playing", Boolean(this.playing));
  }

  /**
   * Another text, or other knobs. The new run is shown at the same moment.
   * @param {Subject} subject
   * @param {Sketch} sketch
   */
  load(subject, sketch) {
    this.model = { subject, sketch };
    if (sketch.until !== null) this.slider.max = String(sketch.until);
    this.isReady = false;
    this.lane.clear();
    this.say("");
    this.update();
  }

  /** With none of the user's changes. */
  restart() {
    this.pause();
    this.time = 0;
    this.start();
  }

  async start() {
    const { model } = this;
    if (!model) return;
    const start = { subject: { ...model.subject, replication: this.replication }, at: this.time };
    this.isReady = true;
    this.lane.clear();
    this.listeners.onErrors([]);
    await this.perform({ start }, 0, ({ gap }) => {
      if (gap === undefined) return;
      const paces = [gap && gap * EVENTS_IN_A_SECOND, model.sketch.until && model.sketch.until / LEAST_SECONDS];
      this.pace = Math.min(...paces.map((pace) => pace || Infinity));
      if (this.pace === Infinity) this.pace = 1;
    });
  }

  /**
   * Gives whether the job did what was asked, or null if it was cancelled.
   * @param {object} play
   * @param {number} tokenTime
   * @param {(said: Said) => void} [hear]
   */
  async perform(play, tokenTime, hear) {
    if (!this.isReady) this.start();
    let hasArrived = false;
    const slow = setTimeout(() => this.markSeeking(!this.playing), 250);
    const errors = await this.lane.ask({ do: "play", play }, (said) => {
      if (said.frame) this.show(said.frame, tokenTime);
      hasArrived ||= Boolean(said.has_arrived);
      hear?.(said);
    });
    clearTimeout(slow);
    this.markSeeking(false);
    if (!errors) return null;
    this.say(errors[0] ? [errors[0].message, ...errors[0].hints].join("; ") : "", true);
    const inModel = errors.filter((error) => this.model?.sketch.files.includes(error.file ?? ""));
    if (inModel.length > 0) this.listeners.onErrors(inModel);
    if (errors.length > 0) this.pause();
    if (!this.playing && !this.lane.running) this.listeners.onRest();
    return errors.length === 0 ? hasArrived : null;
  }

  /**
   * For a question that changes nothing.
   * @param {object} play
   * @param {(said: Said) => void} hear
   */
  ask(play, hear) {
    return this.isReady ? this.lane.ask({ do: "play", play }, hear) : Promise.resolve(null);
  }

  /** @param {boolean} isSeeking */
  markSeeking(isSeeking) {
    this.isSeeking = isSeeking;
    this.update();
  }

  /**
   * @param {string} text
   * @param {boolean} isError
   */
  say(text, isError = false) {
    this.message.classList.toggle("error", isError);
    this.message.title = text;
    refill(this.message, prose(text));
  }

  /**
   * @param {Frame} frame
   * @param {number} tokenTime
   */
  show(frame, tokenTime) {
    if (!this.model) return;
    const { clock, until } = this.model.sketch;
    this.time = frame.time;
    this.isDone = frame.is_done;
    const text = timeText(clock, frame.time);
    this.slider.max = String(until ?? Math.max(Number(this.slider.max), frame.time, this.pace * LEAST_SECONDS));
    if (this.wanted === null) this.slider.valueAsNumber = frame.time;
    this.slider.setAttribute("aria-valuetext", text);
    this.readout.textContent = text;
    this.readout.title = frame.changes > 0 ? `You have made ${counted(frame.changes, "change")} to this run` : "";
    this.readout.classList.toggle("changed", frame.changes > 0);
    this.listeners.onFrame(frame, tokenTime);
  }

  toggle() {
    if (this.isSeeking) this.stop();
    else if (this.playing) this.pause();
    else this.play();
  }

  stop() {
    const { id } = this.lane;
    this.lane.stop();
    setTimeout(() => {
      if (!this.lane.running || this.lane.id !== id) return;
      this.isReady = false;
      this.lane.cancel();
      this.say("The run did not come to a stop, and was ended.", true);
    }, PATIENCE_MS);
  }

  pause() {
    this.playing = null;
    this.update();
  }

  async play() {
    if (!this.model) return;
    const playing = (this.playing = {});
    this.update();
    if (this.isDone) await this.perform({ go: { aim: { time: 0 }, brief: false } }, 0);
    let before = performance.now() - FRAME_MS;
    while (this.playing === playing) {
      const now = performance.now();
      const time = this.time + (this.pace * this.speed * Math.min(now - before, 200)) / 1000;
      before = now;
      const frame = new Promise((resolve) => setTimeout(() => requestAnimationFrame(resolve), FRAME_MS / 2));
      await this.perform({ go: { aim: { time }, brief: true } }, clamp(TOKEN_MS / Math.sqrt(this.speed), 220, 1000));
      await frame;
      if (this.isDone || !this.lane.link.isOpen) this.pause();
    }
    this.listeners.onRest();
  }

  /** @param {Aim} aim */
  async go(aim) {
    if (!this.model) return;
    this.pause();
    const began = this.time;
    const hasArrived = await this.perform({ go: { aim, brief: false } }, aim === "next" ? TOKEN_MS : 0);
    if (hasArrived === false) {
      this.say(
        this.isDone ? "The run has ended." : aim === "next" ? "Nothing more happens." : "It has not come to that.",
      );
    } else if (hasArrived && typeof aim === "object" && "condition" in aim) {
      this.say(this.time === began ? "It holds already." : "It holds now.");
    }
  }

  /**
   * While the slider is dragged, only its latest position is gone to.
   * @param {number} time
   */
  async seek(time) {
    const isUnderWay = this.wanted !== null;
    this.wanted = time;
    if (isUnderWay) return this.lane.stop();
    for (let aim = NaN; aim !== this.wanted;) await this.go({ time: (aim = this.wanted) });
    this.wanted = null;
    this.slider.valueAsNumber = this.time;
  }
}
