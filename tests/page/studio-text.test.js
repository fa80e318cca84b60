// No text is lost.

import assert from "node:assert/strict";
import { chmodSync, readFileSync, readdirSync, rmSync, statSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { inRepository } from "./harness.js";
import { Site, eventually, studioOf } from "./studio-harness.js";

const MODEL = "param x = 1\nmeasure y = x\n";
const DRAFT = ".m.unsaved.situa";

const notice = (tab) => tab.page.locator(".notice");
const state = (tab) => tab.page.locator(".top-bar .status");
const isKept = (site, text) => eventually(() => assert.ok(site.read(DRAFT).endsWith(`\n${text}`)));

test("saving replaces the file at once, and keeps its line ends, its mark and its permissions", async (t) => {
  const { site, tab, page } = await studioOf(t, "\ufeff# Größe 𝑥\r\nparam x = 1\r\nmeasure y = x\r\n");
  const path = join(site.folder, "m.situa");
  chmodSync(path, 0o640);
  const before = statSync(path);
  await tab.hasValue("y", "1");
  await tab.enter("Value of x", "5");
  await tab.button("Write into text").click();
  await tab.shows(state(tab), "not saved");
  assert.match(site.read("m.situa"), /x = 1/);
  await page.keyboard.press("Control+s");
  await tab.shows(state(tab), "saved");
  assert.equal(site.read("m.situa"), "\ufeff# Größe 𝑥\r\nparam x = 5\r\nmeasure y = x\r\n");
  assert.notEqual(statSync(path).ino, before.ino);
  assert.equal(statSync(path).mode, before.mode);
  assert.deepEqual(readdirSync(site.folder), ["m.situa"]);

  chmodSync(path, 0o440);
  await tab.append("# more\n");
  await tab.button("Save").click();
  await tab.shows(notice(tab), /Cannot write m.situa: the file is read-only/);
  assert.match(site.read(DRAFT), /# more\n$/);
});

test("a change on disk shows at once, and against unsaved edits the user chooses", async (t) => {
  const { site, tab, page } = await studioOf(t, 'use "lib.situa"\nmeasure y = k()\n', { "lib.situa": "fn k() = 1\n" });
  await tab.hasValue("y", "1");
  site.write("lib.situa", "fn k() = 22\n");
  await tab.hasValue("y", "22");
  site.write("m.situa", MODEL);
  await tab.hasText(MODEL);

  await tab.append("# mine\n");
  await isKept(site, `${MODEL}# mine\n`);
  site.write("m.situa", `${MODEL}# theirs\n`);
  await tab.shows(notice(tab), /has changed on disk/);
  await page.keyboard.press("Control+s");
  await tab.button("Compare").click();
  assert.deepEqual(await page.locator("dialog mark").allTextContents(), ["# mine\n", "# theirs\n"]);
  await page.keyboard.press("Escape");
  assert.equal(site.read("m.situa"), `${MODEL}# theirs\n`);
  await tab.button("Take the one on disk").click();
  await tab.shows(state(tab), "saved");
  await tab.editor.press("Control+z");
  await isKept(site, `${MODEL}# mine\n`);

  site.write("m.situa", `${MODEL}# again\n`);
  await tab.button("Keep mine").click();
  await notice(tab).waitFor({ state: "hidden" });
  await tab.button("Save").click();
  await eventually(() => assert.equal(site.read("m.situa"), `${MODEL}# mine\n`));

  await tab.shows(state(tab), "saved");
  rmSync(join(site.folder, "m.situa"));
  await isKept(site, `${MODEL}# mine\n`);
  await tab.hasText(`${MODEL}# mine\n`);
});

test("unsaved edits survive a reload, a second tab and the server's end", async (t) => {
  const { site, tab, page } = await studioOf(t, MODEL);
  await tab.append("# one\n");
  await page.reload();
  await tab.hasText(`${MODEL}# one\n`);
  const second = await site.open();
  await second.hasText(`${MODEL}# one\n`);
  await second.append("# two\n");
  const both = `${MODEL}# one\n# two\n`;
  await tab.hasText(both);

  const workers = site.workers();
  assert.ok(workers.length > 0);
  await site.stop();
  await tab.shows(notice(tab), /connection to the studio is lost.*Your text is safe/);
  await eventually(() => assert.doesNotMatch(site.shell(`ps -o stat= -p ${workers.join()}`).stdout, /^[^Z\n]/m));
  assert.equal(site.read("m.situa"), MODEL);

  site.write("m.situa", `# changed meanwhile\n${MODEL}`);
  const later = await (await site.start("m.situa")).open();
  await later.hasText(both);
  await later.shows(notice(later), /has changed on disk/);
});

test("edits that are made while the connection is lost reach the server afterwards", async (t) => {
  const { site, tab, page } = await studioOf(t, MODEL);
  await tab.hasValue("y", "1");
  await site.cut();
  await tab.replace("x = 1", "x = 3");
  await tab.shows(notice(tab), /only in this browser/);
  await tab.shows(tab.region("Measures").locator(".status"), "old");
  const [file] = await Promise.all([page.waitForEvent("download"), tab.button("Download the text").click()]);
  assert.equal(readFileSync(await file.path(), "utf8"), MODEL.replace("1", "3"));
  site.mend();
  await isKept(site, MODEL.replace("1", "3"));
  await tab.hasValue("y", "3");
  await notice(tab).waitFor({ state: "hidden" });

  await site.stop();
  await tab.replace("x = 3", "x = 4");
  await tab.shows(notice(tab), /only in this browser/);
  await page.close();
  const later = await (await site.start("m.situa")).open();
  await later.hasValue("y", "4");
  await isKept(site, MODEL.replace("1", "4"));
});

test("edits of two tabs that meet are both kept until the user chooses", async (t) => {
  const { site, tab } = await studioOf(t, MODEL);
  await tab.append("# both\n");
  await isKept(site, `${MODEL}# both\n`);
  await site.cut();
  await tab.append("# here\n");
  site.write(DRAFT, `${site.read(DRAFT)}# there\n`);
  site.mend();
  await tab.shows(notice(tab), /has changed in another tab/);
  await isKept(site, `${MODEL}# both\n# there\n`);
  await tab.button("Keep mine").click();
  await isKept(site, `${MODEL}# both\n# here\n`);
});

test("unsaved edits of format 1 open", async (t) => {
  const { tab } = await studioOf(t, MODEL, {
    [DRAFT]: readFileSync(inRepository("tests/page/models/unsaved-format-1.situa")),
  });
  await tab.hasValue("y", "7");
  await tab.shows(state(tab), "not saved");
  assert.ok(await notice(tab).isHidden());
});

test("a file in UTF-16 stays so", async (t) => {
  const encoded = (text) => Buffer.from(`\ufeff# 𝑥\r\n${text}\r\n`, "utf16le");
  const { site, tab } = await studioOf(t, encoded("measure y = 1"));
  await tab.hasValue("y", "1");
  await tab.replace("= 1", "= 2");
  await tab.button("Save").click();
  await eventually(() => assert.deepEqual(readFileSync(join(site.folder, "m.situa")), encoded("measure y = 2")));
});

test("a file that is not UTF-8 is refused, and left as it is", async (t) => {
  const site = new Site(t, { "m.situa": Buffer.from("# Gr\xf6\xdfe\n", "latin1") });
  assert.match(site.shell("situa studio --no-open m.situa").stderr, /not UTF-8/);
  const tab = await (await site.start()).open();
  await tab.page.getByRole("link", { name: "m.situa" }).click();
  await tab.shows(notice(tab), /Cannot open m.situa: it is not UTF-8/);
  assert.ok(await tab.button("Save").isDisabled());
});

test("with no model named, it offers the examples and a new file", async (t) => {
  const site = await new Site(t, {}).start();
  const tab = await site.open();
  await tab.page.locator(".example").first().waitFor();
  assert.equal(
    await tab.page.locator(".example").count(),
    site.shell("situa example").stdout.trim().split("\n").length,
  );
  await tab.enter("Name of the new model", "fresh");
  await tab.button("A tank").click();
  // In 120 h the town draws 600 m^3. The pump runs 10 h in each cycle of 24 h, from hour 8 on.
  await tab.hasValue("pumped", "50");
  await tab.page.getByRole("link", { name: "Situa" }).click();
  await tab.page.getByRole("link", { name: "fresh.situa" }).click();
  await tab.button("Save").click();
  await eventually(() => assert.deepEqual(readdirSync(site.folder), ["fresh.situa"]));

  await tab.page.getByRole("link", { name: "Situa" }).click();
  await tab.page.getByRole("button", { name: /^reservoir/ }).click();
  await tab.region("Measures").getByRole("group").first().waitFor();
  assert.deepEqual(readdirSync(join(site.folder, "reservoir")), readdirSync(inRepository("examples/reservoir")));
});
