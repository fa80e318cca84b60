// Starts a studio in a folder of its own for one test, and opens its page.

import assert from "node:assert/strict";
import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, mkdtempSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { browser, folder as scratch, inRepository } from "./harness.js";

const PATIENCE_MS = Number(process.env.PATIENCE_MS ?? 60_000);

/** The last model of the tutorial, with fewer replications. */
export const DOCK = [
  ...readFileSync(inRepository("docs/tutorial.md"), "utf8").matchAll(/```situa title=dock.situa\n(.*?)```/gs),
]
  .at(-1)[1]
  .replace("until 60 day", "until 10 day; replications 40");

/** Tries the assertions again and again, until they hold. */
export async function eventually(assertions) {
  for (const end = Date.now() + PATIENCE_MS; ; await sleep(40)) {
    try {
      return await assertions();
    } catch (error) {
      if (Date.now() > end) throw error;
    }
  }
}

export class Site {
  /** The files go by their paths from the studio's folder, which has a parent of its own too. */
  constructor(test, files) {
    this.test = test;
    this.folder = join(mkdtempSync(join(scratch, "studio-")), "models");
    mkdirSync(this.folder);
    Object.entries(files).forEach(([path, contents]) => this.write(path, contents));
    this.faults = [];
    test.after(async () => {
      await this.context?.close();
      await this.stop();
      assert.deepEqual(this.faults, []);
    });
  }

  write(path, contents) {
    mkdirSync(dirname(join(this.folder, path)), { recursive: true });
    writeFileSync(join(this.folder, path), contents);
  }

  read(path) {
    return readFileSync(join(this.folder, path), "utf8");
  }

  /** What a command line prints in the folder, as a shell takes it. */
  shell(line) {
    const command = line.replace(/^situa/, '"$SITUA"');
    return spawnSync("sh", ["-c", command], { cwd: this.folder, encoding: "utf8", timeout: PATIENCE_MS });
  }

  async start(...words) {
    this.server = spawn(process.env.SITUA, ["studio", "--no-open", ...words], { cwd: this.folder });
    this.server.stderr.on("data", (data) => /panic/.test(data) && this.faults.push(String(data)));
    const [printed] = await Promise.race([once(this.server.stdout, "data"), once(this.server, "exit")]);
    this.address = new URL(String(printed).trim());
    this.token = this.address.searchParams.get("token");
    return this;
  }

  async stop() {
    if (this.server?.kill("SIGKILL")) await once(this.server, "exit");
    this.server = null;
  }

  /** The ids of the server's workers. */
  workers() {
    const listed = spawnSync("ps", ["-A", "-o", "pid=,ppid=,stat="], { encoding: "utf8" }).stdout.trim().split("\n");
    const rows = listed.map((line) => line.trim().split(/\s+/));
    return rows.filter(([, parent, state]) => +parent === this.server.pid && state[0] !== "Z").map(([id]) => +id);
  }

  /** A tab. The test fails if it logs anything but a lost connection, or asks anything of another server. */
  async open(options = {}) {
    this.context ??= await browser.newContext({ viewport: { width: 1366, height: 768 }, ...options });
    const page = await this.context.newPage();
    page.setDefaultTimeout(PATIENCE_MS);
    page.on(
      "console",
      (message) => message.text().startsWith("WebSocket connection") || this.faults.push(message.text()),
    );
    page.on("pageerror", (error) => this.faults.push(error.stack));
    page.on(
      "request",
      (request) => /^(blob:)?http:\/\/127\.0\.0\.1:/.test(request.url()) || this.faults.push(request.url()),
    );
    page.on("dialog", (dialog) => dialog.accept());
    // Between the page and the server, so that the connection can be cut.
    await page.routeWebSocket(/socket$/, (socket) => {
      if (this.isCut) return socket.close();
      socket.connectToServer();
      (this.sockets ??= []).push(socket);
    });
    await page.goto(this.address.href);
    return new Tab(page);
  }

  async cut() {
    this.isCut = true;
    await Promise.all(this.sockets.splice(0).map((socket) => socket.close()));
  }

  mend() {
    this.isCut = false;
  }
}

export class Tab {
  constructor(page) {
    this.page = page;
    this.editor = page.getByRole("textbox", { name: "The model's text" });
  }

  button(name) {
    return this.page.getByRole("button", { name, exact: true });
  }

  region(name) {
    return this.page.getByRole("region", { name, exact: true });
  }

  field(name) {
    return this.page.getByLabel(name, { exact: true });
  }

  /** The whole text, also the lines that are out of sight. */
  text() {
    return this.editor.evaluate(async (element) => {
      const bundle = new URL("../vendor/codemirror.js", document.querySelector("script[type=module]").src);
      return (await import(bundle)).EditorView.findFromDOM(element).state.doc.toString();
    });
  }

  hasText(text) {
    return eventually(async () => assert.equal(await this.text(), text));
  }

  /** Puts the cursor after the first occurrence of some text, or selects that. */
  async find(part, selects = false) {
    const from = (await this.text()).indexOf(part);
    assert.ok(from >= 0, part);
    await this.editor.evaluate(
      async (element, selection) => {
        const bundle = new URL("../vendor/codemirror.js", document.querySelector("script[type=module]").src);
        const view = (await import(bundle)).EditorView.findFromDOM(element);
        view.dispatch({ selection, scrollIntoView: true, userEvent: "select" });
        view.focus();
      },
      { anchor: selects ? from : from + part.length, head: from + part.length },
    );
  }

  async replace(part, by) {
    await this.find(part, true);
    await this.page.keyboard.insertText(by);
  }

  async append(text) {
    await this.editor.press("Control+End");
    await this.page.keyboard.insertText(text);
  }

  async enter(label, text) {
    await this.field(label).fill(text);
    await this.field(label).press("Enter");
  }

  /** Waits until the replications are done. */
  async settled() {
    await this.page.locator(".measures[data-state=done]:not(.behind)").waitFor();
    return this;
  }

  measure(name) {
    return this.region("Measures").getByRole("group", { name, exact: true });
  }

  /** Waits until an element's text matches, or is just that. */
  shows(locator, expected) {
    const compare = expected instanceof RegExp ? assert.match : assert.equal;
    return eventually(async () => compare(await locator.textContent(), expected));
  }

  hasValue(name, expected) {
    return this.shows(this.measure(name).locator(".amount strong"), expected);
  }
}

/** A studio of one model, `m.situa`, in a tab. */
export async function studioOf(test, text, files = {}, ...words) {
  const site = await new Site(test, { "m.situa": text, ...files }).start("m.situa", ...words);
  const tab = await site.open();
  await tab.editor.waitFor();
  return { site, tab, page: tab.page };
}
