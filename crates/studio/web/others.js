// The other files of a model: those that it reads, and those that a rename has reached. Their unsaved edits count.

import { button, html, refill } from "../../page/web/dom.js";
import { addressOf } from "./link.js";

export class Others {
  /**
   * @param {import("./link.js").Link} link
   * @param {object} bench
   * @param {(hasChanged: boolean) => void} bench.onNews with no change, only which are saved is new
   * @param {() => void} bench.save saves the open model
   */
  constructor(link, { onNews, save }) {
    this.link = link;
    this.saveOwn = save;
    /** @type {string[]} */
    this.inputs = [];
    /** @type {Set<string>} */
    this.rewritten = new Set();
    /** @type {string[]} */
    this.unsaved = [];
    /** Counts their changes, and the times that some may have been missed. */
    this.revision = 0;
    /** @type {((error: string | null) => void)[]} each waits for the server to have written */
    this.writers = [];
    /** @type {string | null} */
    this.error = null;
    this.element = html("div", { class: "others", role: "status", hidden: true });
    link.onNews.push((news) => {
      if (news.type === "written") this.writers.shift()?.(news.error);
      if (news.type !== "inputs") return;
      this.unsaved = news.unsaved;
      this.error = null;
      if (news.has_changed) this.revision++;
      this.show();
      onNews(news.has_changed);
    });
    link.onLost.push(() => {
      this.writers.splice(0).forEach((writer) => writer("The connection is lost."));
      this.unsaved = [];
      this.show();
    });
    link.onOpen.push(() => this.revision++);
  }

  /** @param {string[]} inputs */
  watch(inputs) {
    this.inputs = inputs;
    this.link.send({ do: "watch", paths: [...inputs, ...this.rewritten] });
  }

  /**
   * Gives what went wrong, if anything.
   * @param {object} order
   * @returns {Promise<string | null>}
   */
  write(order) {
    return new Promise((done) => (this.link.send(order) ? this.writers.push(done) : done("The connection is lost.")));
  }

  /** @param {Rewrite[]} texts */
  async rewrite(texts) {
    const error = await this.write({ do: "rewrite", texts });
    texts.forEach(({ path }) => this.rewritten.add(path));
    this.watch(this.inputs);
    return error;
  }

  async saveAll() {
    this.saveOwn();
    this.error = await this.write({ do: "save", paths: this.unsaved });
    this.show();
  }

  show() {
    const links = this.unsaved.map((path) => [" ", html("a", { href: addressOf(path) }, path)]);
    const words = html("span", {}, this.error && `${this.error} `, "Unsaved edits in", ...links);
    const saver = button("Save all", () => this.saveAll(), { class: "small" });
    refill(this.element, words, saver).hidden = links.length === 0;
  }
}
