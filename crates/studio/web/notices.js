// What the user must know about the text: a lost connection, a failure to write, or a change elsewhere.

import { button, html, refill } from "../../page/web/dom.js";
import { download, showDialog } from "./widgets.js";

/**
 * The two texts side by side, with the lines marked that the other lacks.
 * @param {[title: string, text: string][]} texts
 */
function sideBySide(texts) {
  const sides = texts.map(([title, text], at) => {
    const others = new Set(texts[1 - at][1].split("\n"));
    const lines = text.split("\n").map((line) => html(others.has(line) ? "span" : "mark", {}, `${line}\n`));
    return html("div", {}, html("h3", {}, title), html("pre", {}, lines));
  });
  return html("div", { class: "two-texts" }, sides);
}

export class Notices {
  constructor() {
    this.element = html("div", { class: "notice", role: "alert", hidden: true });
    this.shown = "";
  }

  /** @param {import("./document.js").Document} doc */
  show(doc) {
    const { clash, error, link, path, editor } = doc;
    const rescuer = () => button("Download the text", () => download(path.replace(/.*\//, ""), editor.text));
    if (!link.isOpen) {
      const kept = doc.isAhead
        ? "Your latest edits are only in this browser, where the next studio on this port finds them."
        : "Your text is safe.";
      this.say(`The connection to the studio is lost, and is being tried again. ${kept}`, () => [rescuer()]);
    } else if (error) this.say(error, () => (doc.known ? [rescuer()] : []));
    else if (clash) {
      const where = clash.isOnDisk ? "on disk" : "in another tab";
      const compare = () => {
        showDialog(
          "The two texts",
          sideBySide([
            ["Yours", editor.text],
            [`As it is ${where}`, doc.clash?.theirs ?? ""],
          ]),
        );
        document.querySelector("dialog mark")?.scrollIntoView({ block: "center" });
      };
      this.say(`${path} has changed ${where}, and you have edits that are not saved.`, () => [
        button("Compare", compare),
        button("Keep mine", () => doc.settle(true)),
        button(`Take the one ${where}`, () => doc.settle(false), { title: "Undo brings yours back" }),
      ]);
    } else this.say("", () => []);
  }

  /**
   * @param {string} text
   * @param {() => HTMLElement[]} buttons
   */
  say(text, buttons) {
    if (text === this.shown) return;
    this.shown = text;
    refill(this.element, html("span", {}, text), buttons()).hidden = !text;
  }
}
