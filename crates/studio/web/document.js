// Keeps the editor's text and the server's the same, so that no edit is lost.
//
// Each edit goes to the server at once, which keeps it on the disk. Until it has said so, the browser's storage has it.

/**
 * Two texts between which the user must choose. `theirs` is the one that is not in the editor.
 * @typedef {{theirs: string, stamp: number, isOnDisk: boolean}} Clash
 */

export class Document {
  /**
   * @param {import("./link.js").Link} link
   * @param {string} folder
   * @param {string} path
   * @param {{text: string, show: (text: string) => void}} editor
   * @param {() => void} onChange of anything here but the text
   */
  constructor(link, folder, path, editor, onChange) {
    this.link = link;
    this.path = path;
    this.editor = editor;
    this.onChange = onChange;
    this.key = `situa-studio-1 ${folder}/${path}`;
    /** @type {TextView | null} the server's text that the editor's comes from */
    this.known = null;
    /** @type {TextView | null} edits from another tab, which met those of this one */
    this.rival = null;
    /** @type {string | null} */
    this.error = null;
    /** @type {string | null} what this tab has put into the browser's storage */
    this.stored = null;
    /** @type {number | null} the stamp of a text on the disk that the user has chosen to give up */
    this.inSpiteOf = null;
    this.isSending = false;
    this.wantsSaving = false;
    link.onNews.push((news) => this.hear(news));
    link.onOpen.push(() => this.open());
    link.onLost.push(() => (this.isSending = false));
    addEventListener("beforeunload", (event) => this.isAhead && !this.isSending && event.preventDefault());
    this.open();
  }

  /** Whether the editor has edits that the server lacks. */
  get isAhead() {
    return this.known !== null && this.editor.text !== this.known.text;
  }

  get isSaved() {
    return !this.isAhead && Boolean(this.known?.is_saved);
  }

  /** @returns {Clash | null} */
  get clash() {
    if (this.rival) return { theirs: this.rival.text, stamp: this.rival.stamp, isOnDisk: false };
    const onDisk = this.known?.on_disk;
    return onDisk ? { theirs: onDisk.text, stamp: onDisk.stamp, isOnDisk: true } : null;
  }

  open() {
    this.link.send({ do: "open", path: this.path });
  }

  save() {
    this.wantsSaving = true;
    this.send();
  }

  /** @param {boolean} keepsMine */
  settle(keepsMine) {
    const { clash, rival } = this;
    if (!clash) return;
    if (rival) this.known = rival;
    else this.inSpiteOf = clash.stamp;
    this.rival = null;
    if (!keepsMine) this.editor.show(clash.theirs);
    this.send();
  }

  /**
   * Is to be called after each edit.
   * @param {boolean} [isDue] even if the server seems to have the text
   */
  send(isDue = this.isAhead || this.wantsSaving || this.inSpiteOf !== null) {
    if (!this.known) return;
    this.store();
    if (isDue && !this.isSending && !this.rival) {
      const edit = { text: this.editor.text, over: this.known.stamp, in_spite_of: this.inSpiteOf };
      this.isSending = this.link.send({ do: "edit", path: this.path, save: this.wantsSaving, ...edit });
      this.wantsSaving = false;
      this.inSpiteOf = null;
    }
    this.onChange();
  }

  /** @param {News} news */
  hear(news) {
    if (news.type === "refused") this.error = news.message;
    else if (news.type === "document" && !this.isSending) this.follow(news.view);
    else if (news.type === "edited") {
      this.isSending = false;
      this.error = news.error;
      if (!news.error && news.view) {
        if (news.is_taken) this.known = news.view;
        else this.rival = news.view;
        this.send();
      }
    } else return;
    this.onChange();
  }

  /**
   * The text has changed elsewhere, or the connection is new.
   * @param {TextView} view
   */
  follow(view) {
    this.error = null;
    if (!this.known) return this.begin(view);
    const isGone = !view.exists && view.text === "" && this.editor.text !== "";
    if (view.text === this.editor.text || !(this.isAhead || isGone || this.rival)) {
      this.known = view;
      this.rival = null;
      this.editor.show(view.text);
    } else if (this.rival) this.rival = view;
    this.send(this.isAhead || isGone);
  }

  /** @param {TextView} view */
  begin(view) {
    this.stored = this.storage((storage) => storage.getItem(this.key)) ?? null;
    const unsent = this.stored && JSON.parse(this.stored);
    const isNews = unsent && unsent.text !== view.text;
    // The text that unsent edits come from is known only by its stamp.
    this.known = isNews ? { ...view, stamp: unsent.over } : view;
    this.editor.show(isNews ? unsent.text : view.text);
    this.send();
  }

  store() {
    const earlier = this.stored;
    this.stored = this.isAhead ? JSON.stringify({ text: this.editor.text, over: this.known?.stamp }) : null;
    this.storage((storage) => {
      if (this.stored) storage.setItem(this.key, this.stored);
      else if (storage.getItem(this.key) === earlier) storage.removeItem(this.key);
    });
  }

  /**
   * The storage may be forbidden or full. The server's copy is then the only one.
   * @template T
   * @param {(storage: Storage) => T} use
   */
  storage(use) {
    try {
      return use(localStorage);
    } catch {
      return undefined;
    }
  }
}
