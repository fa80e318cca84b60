// One model: its text, and all that follows from it.
//
// An edit or a turn of a knob starts the figures anew. Their worker first tells the sketch, which is when the text is
// known to be good: the diagram is then drawn, and the charts and the player follow.

import { timeText } from "../../page/web/axes.js";
import { button, html, refill } from "../../page/web/dom.js";
import { themeButton } from "../../page/web/theme.js";
import { Document } from "./document.js";
import { Editor } from "./editor.js";
import { Inspector } from "./inspector.js";
import { Knobs } from "./knobs.js";
import { Language } from "./language.js";
import { Lane, addressOf } from "./link.js";
import { Measures } from "./measures.js";
import { Notices } from "./notices.js";
import { Others } from "./others.js";
import { Player } from "./player.js";
import { Problems } from "./problems.js";
import { focusNext, helpButton, invitation, splitter } from "./room.js";
import { Stage } from "./stage.js";
import { Studies } from "./studies.js";
import { TrendCharts } from "./trends.js";
import { iconButton, logo, region, tabs } from "./widgets.js";

/** Work waits this long for the next keystroke. */
const TYPING_MS = 40;
/** So long a diagram waits that is slow to lay out. */
const DRAWING_MS = 400;
/** The player waits this long for the first figures, which come first. */
const PLAYER_MS = 400;

export class Workbench {
  /**
   * @param {import("./link.js").Link} link
   * @param {string} folder
   * @param {string} path
   */
  constructor(link, folder, path) {
    this.link = link;
    this.path = path;
    this.figuresLane = new Lane(link, "figures");
    this.trendsLane = new Lane(link, "trends");
    /** Whether the knobs are of another text than the editor's. */
    this.isEdited = true;
    this.typing = 0;
    this.playerWait = 0;
    this.sketchWait = 0;

    this.others = new Others(link, {
      onNews: (hasChanged) => (hasChanged ? this.refresh() : this.studies.follow()),
      save: () => this.doc.save(),
    });
    this.language = new Language(link, path, this.others, (problems) => this.problems.ofChecker(problems));
    this.editor = new Editor(this.language.extension, {
      onEdit: () => this.edited(),
      onLine: (line) => this.choose(this.stage.partAt(line), false),
    });
    this.language.attach(this.editor);
    this.problems = new Problems(this.editor, path);
    this.knobs = new Knobs(this.editor, () => this.run());
    this.measures = new Measures(() => this.charts.pin(this.measures.pinned !== null));
    this.charts = new TrendCharts(
      () => this.chart(),
      (time) => this.player.seek(time),
    );
    this.stage = new Stage(
      (part) => this.choose(part, true),
      invitation((text) => this.editor.show(this.editor.text.trim() ? `${this.editor.text}\n${text}` : text)),
    );
    this.player = new Player(link, {
      onFrame: (frame, tokenTime) => this.showFrame(frame, tokenTime),
      onErrors: (errors) =>
        this.player.model?.subject.text === this.editor.text && this.problems.ofRun("player", errors),
      onRest: () => this.inspector.rest(),
    });
    this.inspector = new Inspector(this.player, this.charts, {
      onChart: () => this.lowerTabs.show("Charts"),
      onLine: (line) => this.editor.goTo(this.editor.lineAt(line).from),
    });
    this.log = region("Log", "log scrolls");
    this.loggedText = "";
    this.studies = new Studies(link, {
      subject: () => this.subject,
      knobs: () => this.knobs.all,
      isSaved: () => this.doc.isSaved && this.others.unsaved.length === 0,
    });
    this.notices = new Notices();
    this.state = html("span", { class: "status", role: "status" });
    this.saver = button("Save", () => this.doc.save(), { title: "Ctrl+S" });
    const lower = { Charts: this.charts.element, Inside: this.inspector.element, Log: this.log };
    this.lowerTabs = tabs("Views of the run", lower, () => this.inspector.rest());
    this.element = this.arrange(Object.values(lower));
    this.doc = new Document(link, folder, path, this.editor, () => this.showState());

    link.onLost.push(() => this.showState());
    link.onOpen.push(() => this.editor.isLoaded && this.refresh());
    addEventListener("keydown", (event) => this.press(event), { capture: true });
  }

  /** @param {HTMLElement[]} lowerPanels */
  arrange(lowerPanels) {
    const tools = html(
      "div",
      { class: "head" },
      this.language.outline,
      button("Format", () => this.language.format(), { class: "quiet small", title: "Shift+Alt+F" }),
    );
    const text = region(
      "Text",
      "writing column",
      tools,
      this.editor.view.dom,
      this.problems.element,
      this.others.element,
    );
    const lower = html(
      "div",
      { class: "lower column" },
      html("div", { class: "head" }, this.lowerTabs.element, this.charts.caption),
      lowerPanels,
    );
    const model = html(
      "div",
      { class: "column" },
      this.stage.element,
      this.player.element,
      splitter(lower, "height", "Height of the charts"),
      lower,
    );
    const views = tabs("Views", { Model: model, Studies: this.studies.element }, (name) => {
      // A report needs the room.
      text.hidden = name === "Studies";
    });
    const top = html("div", { class: "top-bar", role: "banner" }, [
      html("a", { href: addressOf(""), title: "Your models, and the examples" }, logo()),
      iconButton("side", "Hide or show the text", () => (text.hidden = !text.hidden)),
      html("h1", {}, this.path),
      this.state,
      this.saver,
      views.element,
      helpButton(),
      themeButton(),
    ]);
    const side = html("div", { class: "side column" }, this.knobs.element, this.measures.element);
    const middle = html("div", { class: "middle column" }, model, this.studies.element);
    const panes = html(
      "div",
      { class: "panes", role: "main" },
      text,
      splitter(text, "width", "Width of the text"),
      middle,
      side,
    );
    return html("div", { class: "workbench column" }, top, this.notices.element, panes);
  }

  /** @param {KeyboardEvent} event */
  press(event) {
    const { key, code, altKey, shiftKey } = event;
    const isCommand = (event.ctrlKey || event.metaKey) && !altKey;
    const isStep = altKey && !event.ctrlKey && ["Period", "Comma"].includes(code);
    if (isCommand && key.toLowerCase() === "s") this.doc.save();
    else if (isCommand && key === "Enter") this.player.toggle();
    else if (isStep) this.player.go(code === "Period" ? "next" : "previous");
    else if (key === "F6") {
      const panels = [this.stage, this.player, this.lowerTabs, this.studies, this.knobs, this.measures].map(
        (it) => it.element,
      );
      focusNext([this.editor.view.dom, this.problems.element, ...panels], shiftKey ? -1 : 1);
    } else return;
    event.preventDefault();
    event.stopPropagation();
  }

  /** @returns {Subject} */
  get subject() {
    return { path: this.path, text: this.editor.text, turned: this.knobs.turned, revision: this.others.revision };
  }

  showState() {
    const { isSaved, known } = this.doc;
    this.state.textContent = !known ? "" : isSaved ? "saved" : known.exists ? "not saved" : "new";
    this.saver.disabled = isSaved || !known;
    document.title = `${isSaved ? "" : "• "}${this.path}: Situa studio`;
    this.notices.show(this.doc);
    this.studies.follow();
  }

  edited() {
    if (this.typing === 0) {
      this.editor.view.focus();
      if (location.hash) this.editor.goTo(this.editor.lineAt(Number(location.hash.slice(1)) || 1).from);
    }
    this.doc.send();
    this.knobs.update();
    this.measures.element.classList.add("behind");
    this.isEdited = true;
    clearTimeout(this.typing);
    this.typing = setTimeout(() => this.refresh(), TYPING_MS);
  }

  refresh() {
    this.isEdited = true;
    this.language.analyse();
    this.run();
  }

  async run() {
    const { subject, measures } = this;
    const isPresent = () => subject.text === this.editor.text;
    const showFigures = measures.follower(subject);
    let hasSketch = false;
    measures.mark("working", 0);
    measures.element.classList.add("behind");
    this.charts.element.classList.add("behind");
    this.studies.follow();
    const job = { do: "figures", subject, is_edited: this.isEdited, pinned: measures.pinnedValues };
    const ended = this.figuresLane.replace(job, ({ inputs, knobs, sketch, progress, figures }) => {
      if (!isPresent()) return true;
      const isLatest = this.figuresLane.waiting.length === 0;
      if (inputs) this.others.watch(inputs);
      if (knobs) {
        this.knobs.show(knobs, subject.text);
        this.isEdited = false;
        subject.turned = subject.turned.filter((turn) => this.knobs.turns.get(turn.name)?.written === turn.written);
      }
      if (sketch) {
        this.problems.ofRun("figures", []);
        this.showSketch(subject, sketch);
      }
      if (progress) measures.mark("working", progress.done / progress.total);
      hasSketch ||= Boolean(sketch);
      if (!figures) return false;
      showFigures(figures);
      measures.element.classList.toggle("behind", !isLatest);
      measures.mark(figures.is_final && isLatest ? "done" : "working");
      if (figures.warnings) this.problems.ofRun("figures", figures.warnings);
      if (!this.player.isReady && isLatest) this.startPlayer(this.player.time === 0 ? 30 : 150);
      return true;
    });
    const errors = await ended;
    if (!this.link.isOpen) {
      measures.mark("old");
      this.stage.markOld("the connection is lost");
    }
    if (!errors?.length || !isPresent()) return;
    this.problems.ofRun("figures", errors);
    measures.mark("old");
    if (hasSketch) return this.startPlayer(0);
    this.stage.markOld(this.isEdited ? "the text has an error" : "a knob has a wrong value");
  }

  /**
   * @param {Subject} subject
   * @param {Sketch} sketch
   */
  showSketch(subject, sketch) {
    const rest = this.editor.typedAt + DRAWING_MS - performance.now();
    clearTimeout(this.sketchWait);
    if (rest > 0 && this.stage.isCostly(sketch)) {
      this.sketchWait = setTimeout(() => subject.text === this.editor.text && this.showSketch(subject, sketch), rest);
      return;
    }
    this.player.load(subject, sketch);
    this.startPlayer(PLAYER_MS);
    this.chart();
    this.stage.show(sketch);
    this.stage.readings.peaks.clear();
    this.choose(this.editor.view.hasFocus ? this.stage.partAt(this.editor.line) : this.stage.view.chosen, false);
  }

  /** @param {number} wait */
  startPlayer(wait) {
    clearTimeout(this.playerWait);
    this.playerWait = setTimeout(() => this.player.isReady || this.player.start(), wait);
  }

  /** Of the last text that was good. */
  async chart() {
    if (!this.player.model) return;
    const { subject, sketch } = this.player.model;
    const errors = await this.trendsLane.replace({ do: "trends", subject, charts: this.charts.asked }, ({ trends }) => {
      if (!trends) return false;
      this.charts.show(trends, sketch.clock);
      this.charts.element.classList.toggle("behind", JSON.stringify(subject) !== JSON.stringify(this.subject));
      return true;
    });
    if (errors?.length) this.charts.element.classList.add("behind");
  }

  /**
   * @param {Part | null} part
   * @param {boolean} isFromDiagram
   */
  choose(part, isFromDiagram) {
    const isNews = part !== this.inspector.part;
    // A part that is written in another file is shown by the object that brings it here.
    let written = part;
    while (written && written.lines?.[0] !== 0)
      written = this.stage.view.folding.parts.get(written.parent ?? -1) ?? null;
    this.stage.choose(part);
    queueMicrotask(() => this.editor.mark(written?.lines ? [written.lines[1], written.lines[2]] : null, isFromDiagram));
    if (isFromDiagram) this.lowerTabs.show(part ? "Inside" : "Charts");
    if (isNews || isFromDiagram) this.inspector.choose(part);
  }

  /**
   * @param {Frame} frame
   * @param {number} tokenTime
   */
  showFrame(frame, tokenTime) {
    this.stage.play(frame, tokenTime);
    this.charts.moveTo(frame.time);
    if (this.player.playing) this.inspector.follow();
    if (this.loggedText === JSON.stringify(frame.log)) return;
    this.loggedText = JSON.stringify(frame.log);
    const clock = /** @type {Clock} */ (this.player.model?.sketch.clock);
    const rows = frame.log.map(([time, text]) =>
      html(
        "div",
        {},
        button(timeText(clock, time), () => this.player.seek(time), { class: "plainly" }),
        html("span", {}, text),
      ),
    );
    const hint = html("p", { class: "empty" }, "Notes, the director's acts and your own changes are listed here.");
    refill(this.log, rows.length > 0 ? rows.reverse() : hint);
  }
}
