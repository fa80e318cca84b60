// The model's text, in CodeMirror.

import { clamp } from "../../page/web/numbers.js";
import * as cm from "../vendor/codemirror.js";

/** @typedef {{from: number, to: number, insert: string}} Change */

/**
 * Decorations that move with the text until they are set anew.
 * @returns {{field: cm.Extension, set: cm.StateEffectType<cm.DecorationSet>}}
 */
export function decorations() {
  /** @type {cm.StateEffectType<cm.DecorationSet>} */
  const set = cm.StateEffect.define();
  const field = cm.StateField.define({
    create: () => cm.Decoration.none,
    update: (value, { effects, changes }) => effects.find((it) => it.is(set))?.value ?? value.map(changes),
    provide: (it) => cm.EditorView.decorations.from(it),
  });
  return { field, set };
}

const chosenLines = decorations();

/** A line is indented as the one before, further after an opening bracket, and less if it closes one. */
const indentation = cm.indentService.of((context, position) => {
  const own = context.lineAt(position, 1);
  let before = context.lineAt(position, -1);
  while (before.from > 0 && (before.from === own.from || !before.text.trim()))
    before = context.lineAt(before.from - 1, -1);
  if (before.from === own.from) return 0;
  const opens = /[{[(]\s*(#.*)?$/.test(before.text);
  const closes = /^\s*[}\])]/.test(context.textAfterPos(position));
  return Math.max(0, context.lineIndent(before.from, -1) + context.unit * (Number(opens) - Number(closes)));
});

/** A `{` brings its `}`. To type that on an empty line just above it is to go there. */
const closingBrace = cm.EditorView.inputHandler.of((view, from, to, typed) => {
  const { doc } = view.state;
  const line = doc.lineAt(from);
  if (typed !== "}" || from !== to || line.text.trim() || line.number === doc.lines) return false;
  const next = doc.line(line.number + 1);
  const code = doc.toString().replace(/"[^"\n]*"|#.*/g, "");
  if (next.text.trim() !== "}" || code.split("{").length > code.split("}").length) return false;
  const changes = { from: line.from, to: next.from };
  view.dispatch({ changes, selection: { anchor: line.from + next.length }, userEvent: "input.type" });
  return true;
});

const LANGUAGE = {
  commentTokens: { line: "#" },
  closeBrackets: { brackets: ["(", "[", "{", '"'] },
  indentOnInput: /^\s*[}\])]$/,
};

/**
 * The one change that makes a text into another.
 * @param {string} before
 * @param {string} after
 * @returns {Change}
 */
function changeBetween(before, after) {
  const shorter = Math.min(before.length, after.length);
  let [head, tail] = [0, 0];
  while (head < shorter && before[head] === after[head]) head++;
  while (tail < shorter - head && before.at(-1 - tail) === after.at(-1 - tail)) tail++;
  return { from: head, to: before.length - tail, insert: after.slice(head, after.length - tail) };
}

export class Editor {
  /**
   * @param {cm.Extension} language
   * @param {{onEdit: () => void, onLine: (line: number) => void}} listeners `onLine` hears where the user puts the cursor
   */
  constructor(language, { onEdit, onLine }) {
    this.text = "";
    this.isLoaded = false;
    this.typedAt = -Infinity;
    this.onEdit = onEdit;
    this.extensions = [
      chosenLines.field,
      indentation,
      closingBrace,
      cm.lineNumbers(),
      cm.EditorView.lineWrapping,
      cm.highlightActiveLine(),
      cm.highlightActiveLineGutter(),
      cm.highlightSpecialChars(),
      cm.highlightSelectionMatches(),
      cm.history(),
      cm.drawSelection(),
      cm.indentUnit.of("  "),
      cm.indentOnInput(),
      cm.bracketMatching(),
      cm.closeBrackets(),
      cm.placeholder("Write here. Ctrl+Space shows what can come."),
      // The list of problems comes up from below.
      cm.EditorView.scrollMargins.of(() => ({ bottom: 100 })),
      cm.EditorState.allowMultipleSelections.of(true),
      cm.EditorState.languageData.of(() => [LANGUAGE]),
      cm.EditorView.contentAttributes.of({ "aria-label": "The model's text" }),
      cm.EditorView.updateListener.of(({ docChanged, state, transactions }) => {
        if (docChanged) {
          this.text = state.doc.toString();
          this.typedAt = transactions.some((it) => it.isUserEvent("input.type")) ? performance.now() : -Infinity;
          onEdit();
        }
        if (transactions.some((it) => it.isUserEvent("select") || it.isUserEvent("input"))) onLine(this.line);
      }),
      language,
      cm.keymap.of([...cm.closeBracketsKeymap, ...cm.defaultKeymap, ...cm.searchKeymap, ...cm.historyKeymap]),
    ];
    this.view = new cm.EditorView({ extensions: [cm.EditorView.editable.of(false)] });
  }

  get line() {
    return this.view.state.doc.lineAt(this.view.state.selection.main.head).number;
  }

  /**
   * A text from elsewhere. But for the first, it can be undone.
   * @param {string} text
   */
  show(text) {
    if (this.isLoaded) return void (text !== this.text && this.change([changeBetween(this.text, text)]));
    this.isLoaded = true;
    this.text = text;
    this.view.setState(cm.EditorState.create({ doc: text, extensions: this.extensions }));
    this.onEdit();
  }

  /**
   * As one step of the history.
   * @param {Change[]} changes
   */
  change(changes) {
    this.view.dispatch({ changes, annotations: cm.isolateHistory.of("full") });
  }

  /** @param {number} number */
  lineAt(number) {
    return this.view.state.doc.line(clamp(number, 1, this.view.state.doc.lines));
  }

  /** @param {number} position */
  goTo(position) {
    const anchor = Math.min(position, this.text.length);
    const effects = cm.EditorView.scrollIntoView(anchor, { y: "center" });
    this.view.dispatch({ selection: { anchor }, effects, userEvent: "select" });
    this.view.focus();
  }

  /**
   * Marks the text of a part, or none.
   * @param {Pair | null} lines the first and the last
   * @param {boolean} reveals whether to scroll there, and take the cursor along
   */
  mark(lines, reveals) {
    const [first, last] = (lines ?? [1, 0]).map((line) => Math.min(line, this.view.state.doc.lines));
    const look = cm.Decoration.line({ class: "of-part" });
    const marks = Array.from({ length: last - first + 1 }, (_, at) => look.range(this.lineAt(first + at).from));
    const effects = chosenLines.set.of(cm.Decoration.set(marks));
    if (!lines || !reveals) return this.view.dispatch({ effects });
    const range = cm.EditorSelection.range(this.lineAt(last).from, this.lineAt(first).from);
    const scroll = cm.EditorView.scrollIntoView(range, { y: "nearest", yMargin: 80 });
    this.view.dispatch({ effects: [effects, scroll], selection: { anchor: range.head } });
  }
}
