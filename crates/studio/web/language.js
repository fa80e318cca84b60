// All that the language server knows, in the editor. A worker answers, with the crate `ide`.

import { button, html, refill } from "../../page/web/dom.js";
import * as cm from "../vendor/codemirror.js";
import { decorations } from "./editor.js";
import { Lane, addressOf } from "./link.js";
import { byteAt, positionsIn } from "./offsets.js";
import { field, prose, showDialog } from "./widgets.js";

/** A worker that has taken so long over an old text is ended. */
const PATIENCE_MS = 2000;

const colours = decorations();

/** @type {cm.StateEffectType<cm.Tooltip | null>} */
const setHint = cm.StateEffect.define();

/** A tooltip at the cursor. It lasts while the user types, and is then renewed. */
const hint = cm.StateField.define({
  create: () => /** @type {cm.Tooltip | null} */ (null),
  update(tooltip, transaction) {
    const effect = transaction.effects.find((it) => it.is(setHint));
    if (effect) return effect.value;
    if (!tooltip || transaction.isUserEvent("select")) return null;
    return transaction.docChanged ? { ...tooltip, pos: transaction.changes.mapPos(tooltip.pos) } : tooltip;
  },
  provide: (it) => cm.showTooltip.from(it),
});

/** @param {string} markdown */
function documentation(markdown) {
  const plain = (/** @type {string | Node} */ it) =>
    typeof it === "string" ? it.replace(/\\(\p{P}|\p{S})/gu, "$1") : it;
  return markdown.split("\n\n").map((paragraph) => paragraph && html("p", {}, prose(paragraph).map(plain)));
}

/** @param {NonNullable<IdeReplies["hover"]>} hover */
function hoverView({ code, facts, documentation: text }) {
  return html(
    "div",
    { class: "about" },
    code && html("pre", {}, code),
    facts && html("p", { class: "unit" }, prose(facts)),
    documentation(text),
  );
}

/** @param {NonNullable<IdeReplies["signature"]>} signature */
function signatureView({ label, parameters, active, documentation: text }) {
  const { from, to } = positionsIn(label)(parameters[active ?? -1] ?? { start: 0, end: 0 });
  const code = html("pre", {}, label.slice(0, from), html("strong", {}, label.slice(from, to)), label.slice(to));
  return html("div", { class: "about" }, code, documentation(text));
}

export class Language {
  /**
   * @param {import("./link.js").Link} link
   * @param {string} path
   * @param {import("./others.js").Others} others
   * @param {(problems: IdeProblem[]) => void} onProblems
   */
  constructor(link, path, others, onProblems) {
    this.lane = new Lane(link, "editor");
    this.path = path;
    this.others = others;
    this.onProblems = onProblems;
    /** @type {import("./editor.js").Editor} */
    this.editor = /** @type {never} */ (null);
    this.isAnalysing = false;
    /** @type {{label: string, position: number}[]} */
    this.symbols = [];
    this.outline = button("Go to…", () => this.showOutline(), { class: "quiet small", title: "Ctrl+Shift+O" });
    const command = (/** @type {string} */ key, /** @type {() => unknown} */ action) => ({
      key,
      run: () => {
        action();
        return true;
      },
    });
    this.extension = [
      colours.field,
      hint,
      cm.autocompletion({ override: [(context) => this.complete(context)], icons: false }),
      cm.hoverTooltip((_, position) => this.about(position)),
      cm.keymap.of([
        { key: "Tab", run: cm.acceptCompletion },
        { key: "Escape", run: () => (this.showHint(null), false) },
        command("F1", async () => this.showHint(await this.about(this.cursor))),
        command("F12", () => this.goToDefinition(this.cursor)),
        command("Shift-F12", () => this.listUses()),
        command("F2", () => this.rename()),
        command("Shift-Alt-f", () => this.format()),
        command("Mod-Shift-o", () => this.showOutline()),
        ...cm.lintKeymap,
      ]),
      cm.EditorView.clickAddsSelectionRange.of((event) => event.altKey),
      cm.EditorView.domEventHandlers({
        click: (event) => void ((event.ctrlKey || event.metaKey) && this.goToDefinition(this.cursor)),
        blur: () => void setTimeout(() => this.showHint(null)),
      }),
      cm.EditorView.updateListener.of(({ transactions }) => {
        if (transactions.some((it) => it.isUserEvent("input") || it.isUserEvent("delete"))) this.showSignature();
      }),
    ];
  }

  /** @param {import("./editor.js").Editor} editor */
  attach(editor) {
    this.editor = editor;
  }

  get cursor() {
    return this.editor.view.state.selection.main.head;
  }

  /**
   * Gives nothing if the text has changed before the answer came.
   * @template {keyof IdeReplies} K
   * @param {K} about
   * @param {{position?: number, name?: string}} more
   */
  async ask(about, { position = 0, name = "" } = {}) {
    const { text } = this.editor;
    /** @type {unknown} */
    let answer;
    const query = { about, path: this.path, text, offset: byteAt(text, position), name };
    await this.lane.ask({ do: "editor", query }, ({ reply }) => void (answer = reply));
    return text === this.editor.text ? /** @type {IdeReplies[K] | undefined} */ (answer) : undefined;
  }

  /** Colours, problems and the outline. */
  async analyse() {
    if (!this.lane.running || this.lane.age > PATIENCE_MS) this.lane.clear();
    if (this.isAnalysing) return;
    const [{ text }, { revision }] = [this.editor, this.others];
    this.isAnalysing = true;
    const analysis = await this.ask("analysis");
    this.isAnalysing = false;
    if (text !== this.editor.text || revision !== this.others.revision) return void this.analyse();
    if (!analysis) return;
    const place = positionsIn(text);
    const marks = analysis.tokens.flatMap(({ range, kind, is_declaration }) => {
      const { from, to } = place(range);
      return from < to
        ? [cm.Decoration.mark({ class: `is-${kind}${is_declaration ? " declared" : ""}` }).range(from, to)]
        : [];
    });
    this.editor.view.dispatch({ effects: colours.set.of(cm.Decoration.set(marks, true)) });
    /** @type {(symbols: IdeSymbol[], prefix: string) => Language["symbols"]} */
    const listed = (symbols, prefix) =>
      symbols.flatMap(({ name, name_range, children }) => [
        { label: prefix + name, position: place(name_range).from },
        ...listed(children, `${prefix}${name}.`),
      ]);
    this.symbols = listed(analysis.outline, "");
    this.onProblems(analysis.problems);
  }

  /** @param {cm.CompletionContext} context */
  async complete(context) {
    if (!context.explicit && !context.matchBefore(/(?:[\p{L}_][\p{L}\d_]*|[\p{L}_\]]\.)$/u)) return null;
    const found = await this.ask("completions", { position: context.pos });
    if (!found) return null;
    const options = found.items.map(({ label, detail, documentation: text, insert, is_snippet }, at) => ({
      label,
      detail,
      boost: 50 - Math.min(at, 100),
      info: text ? () => html("div", { class: "about" }, documentation(text)) : undefined,
      apply: is_snippet ? cm.snippet(insert.replaceAll("$0", "${0}")) : insert,
    }));
    const { from } = positionsIn(this.editor.text)(found.range);
    // A word that is whole needs no list, which would take the Enter that ends its line.
    const isWhole = options.some(({ label }) => label === this.editor.text.slice(from, context.pos));
    return isWhole && !context.explicit ? null : { from, options };
  }

  /** @param {number} position */
  async about(position) {
    const hover = await this.ask("hover", { position });
    if (!hover) return null;
    const { from, to } = positionsIn(this.editor.text)(hover.range);
    return { pos: from, end: to, above: true, create: () => ({ dom: hoverView(hover) }) };
  }

  /** @param {cm.Tooltip | null} tooltip */
  showHint(tooltip) {
    const { view } = this.editor;
    if (tooltip || view.state.field(hint, false)) view.dispatch({ effects: setHint.of(tooltip) });
  }

  /** @param {string} text */
  tell(text) {
    const dom = html("div", { class: "about", role: "status" }, html("p", {}, prose(text)));
    this.editor.view.focus();
    this.showHint({ pos: this.cursor, above: true, create: () => ({ dom }) });
  }

  async showSignature() {
    const pos = this.cursor;
    const mayBeInCall = this.editor.text.slice(this.editor.view.state.doc.lineAt(pos).from, pos).includes("(");
    const signature = await (mayBeInCall ? this.ask("signature", { position: pos }) : null);
    if (signature !== undefined)
      this.showHint(signature && { pos, above: true, create: () => ({ dom: signatureView(signature) }) });
  }

  /** @param {IdeTarget} target */
  visit({ path, range, is_std, line, quote }) {
    if (path === this.path) this.editor.goTo(positionsIn(this.editor.text)(range).from);
    else if (is_std) showDialog(`${path}, from line ${line}`, html("pre", {}, quote));
    else if (path.endsWith(".situa")) location.assign(addressOf(path, line));
    else this.tell(`The studio opens only models, and this is \`${path}\`.`);
  }

  /** @param {number} position */
  async goToDefinition(position) {
    const target = await this.ask("definition", { position });
    if (target) this.visit(target);
  }

  /**
   * A list that is narrowed by typing.
   * @param {string} title
   * @param {{label: string, go: () => void}[]} items
   */
  pick(title, items) {
    const [filter, list] = [
      field("Filter", { placeholder: "Filter", autofocus: true }),
      html("div", { class: "picks" }),
    ];
    const narrow = () => {
      const found = items.filter(({ label }) => label.toLowerCase().includes(filter.value.toLowerCase()));
      const choose = (/** @type {() => void} */ go) => () => {
        list.closest("dialog")?.close();
        go();
      };
      refill(
        list,
        found.slice(0, 300).map(({ label, go }) => button(label, choose(go), { class: "quiet" })),
      );
    };
    filter.addEventListener("input", narrow);
    filter.addEventListener("keydown", (event) => {
      if (event.key !== "Enter") return;
      event.preventDefault();
      list.querySelector("button")?.click();
    });
    narrow();
    showDialog(title, filter, list);
  }

  showOutline() {
    this.pick(
      "Go to",
      this.symbols.map(({ label, position }) => ({ label, go: () => this.editor.goTo(position) })),
    );
  }

  async listUses() {
    const uses = (await this.ask("references", { position: this.cursor })) ?? [];
    const labelOf = (/** @type {IdeTarget} */ { path, line, quote }) =>
      `${path === this.path ? "" : `${path}:`}${line}  ${quote.split("\n")[0].trim()}`;
    if (uses.length > 0)
      this.pick(
        "Uses",
        uses.map((use) => ({ label: labelOf(use), go: () => this.visit(use) })),
      );
  }

  async rename() {
    const position = this.cursor;
    const found = await this.ask("renamable", { position });
    if (!found || "Err" in found) return void (found && this.tell(found.Err));
    const { text, view } = this.editor;
    const place = positionsIn(text);
    const { from, to } = place(found.Ok);
    const asking = cm.showDialog(view, {
      label: "New name",
      input: { type: "text", value: text.slice(from, to) },
      focus: true,
      submitLabel: "Rename",
    });
    const name = (await asking.result)?.querySelector("input")?.value.trim();
    view.dispatch({ effects: asking.close });
    const done = name && text === this.editor.text && (await this.ask("rename", { position, name }));
    if (!done || "Err" in done) return void (done && this.tell(done.Err));
    const { edits, others, warning } = done.Ok;
    const error = others.length > 0 && (await this.others.rewrite(others));
    if (error) return this.tell(error);
    if (text !== this.editor.text) return this.tell("This text has changed meanwhile, and keeps the old name.");
    this.editor.change(edits.map((edit) => ({ ...place(edit.range), insert: edit.text })));
    const paths = others.map(({ path }) => `\`${path}\``).join(", ");
    const words = [paths && `It is renamed in ${paths} too, where Undo does not reach.`, warning].filter(Boolean);
    if (words.length > 0) this.tell(words.join(" "));
  }

  async format() {
    const found = await this.ask("format");
    if (!found || "Err" in found)
      return void (found && this.tell(`The text cannot be formatted: ${found.Err[0]?.message}`));
    const { line } = this.editor;
    this.editor.show(found.Ok);
    this.editor.goTo(this.editor.lineAt(line).to);
  }
}
