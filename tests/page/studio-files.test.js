// A model of several files.

import assert from "node:assert/strict";
import { readdirSync } from "node:fs";
import { test } from "node:test";
import { eventually, studioOf } from "./studio-harness.js";

const MODEL = 'use "lib.situa"\nmeasure y = k()\n';
const others = (tab) => tab.page.locator(".others");

async function tabOf(site, path) {
  const tab = await site.open();
  await tab.page.goto(`${site.address.href}&model=${path}`);
  await tab.editor.waitFor();
  return tab;
}

async function rename(tab, after, name) {
  await tab.find(after);
  await tab.page.keyboard.press("F2");
  await tab.page.getByLabel("New name").fill(name);
  await tab.page.keyboard.press("Enter");
}

test("the unsaved edits of a file that is used count, and are saved with the model's", async (t) => {
  const { site, tab, page } = await studioOf(t, MODEL, { "lib.situa": "fn k() = 1\n" });
  await tab.hasValue("y", "1");
  const library = await tabOf(site, "lib.situa");
  await library.replace("= 1", "= 2\nfn more() = 10");
  await tab.hasValue("y", "2");
  await tab.shows(others(tab), /^Unsaved edits in lib.situa/);
  await tab.replace("k()", "k() + more()");
  await tab.hasValue("y", "12");
  await tab.shows(tab.region("Problems"), "");

  await page.getByRole("tab", { name: "Studies" }).click();
  await page.getByRole("radio", { name: "run" }).check();
  await tab.button("Start").click();
  await page.frameLocator("iframe").getByText("12", { exact: true }).first().waitFor();
  await page.getByText("once the text is saved").waitFor();
  await page.getByRole("tab", { name: "Model" }).click();
  await tab.button("Save all").click();
  await others(tab).waitFor({ state: "hidden" });
  await eventually(() => assert.deepEqual(readdirSync(site.folder), ["lib.situa", "m.situa"]));
  assert.equal(JSON.parse(site.shell("situa run m.situa --json").stdout).measures.y.mean, 12);
  await page.getByRole("tab", { name: "Studies" }).click();
  await page.getByText("once the text is saved").waitFor({ state: "hidden" });
  assert.ok(await page.getByText("the model has changed since").isHidden());
});

test("saving all overwrites no change on disk", async (t) => {
  const { site, tab } = await studioOf(t, MODEL, { "lib.situa": "fn k() = 1\n" });
  await (await tabOf(site, "lib.situa")).replace("= 1", "= 2");
  await tab.hasValue("y", "2");
  site.write("lib.situa", "fn k() = 3\n");
  await tab.button("Save all").click();
  await tab.shows(others(tab), /Cannot write lib.situa: it has changed on disk/);
  assert.equal(site.read("lib.situa"), "fn k() = 3\n");
});

test("a study and a pin are marked as old when a data file changes", async (t) => {
  const model = 'table size[i: 1..1] = read("d.csv", column = "size")\nmeasure y = size[1]\n';
  const { site, tab, page } = await studioOf(t, model, { "d.csv": "i,size\n1,5\n" });
  await (await tab.settled()).button("Pin").click();
  await page.getByRole("tab", { name: "Studies" }).click();
  await page.getByRole("radio", { name: "run" }).check();
  await tab.button("Start").click();
  await tab.button("Save report").waitFor();
  assert.ok(await page.getByText("the model has changed since").isHidden());
  site.write("d.csv", "i,size\n1,66\n");
  await tab.hasValue("y", "66");
  await page.getByText("the model has changed since").waitFor();
  await tab.shows(page.locator(".pin-line"), "Pinned: earlier files");
});

test("a rename reaches the other files, with their unsaved edits, marks and line ends", async (t) => {
  const library = (name) => `\ufeff# Größe 𝑥\r\nfn ${name}() = 1\r\nfn twice() = ${name}() + ${name}()\r\n`;
  const user = (name, more) => `use "../lib.situa"\nmeasure z = ${name}()${more}\n`;
  const { site, tab } = await studioOf(t, MODEL, { "lib.situa": library("k"), "sub/user.situa": user("k", "") });
  const second = await tabOf(site, "sub/user.situa");
  await second.replace("k()", "k() + k()");
  await eventually(() => assert.match(site.read("sub/.user.unsaved.situa"), /\+/));

  await rename(tab, "y = k", "factor");
  await tab.hasText(MODEL.replace("k()", "factor()"));
  await second.hasText(user("factor", " + factor()"));
  await (await second.settled()).hasValue("z", "2");
  await tab.shows(others(tab), /^Unsaved edits in lib.situa sub\/user.situa/);
  assert.equal(site.read("lib.situa"), library("k"));
  await tab.button("Save all").click();
  await eventually(() =>
    assert.deepEqual(
      ["m.situa", "lib.situa", "sub/user.situa"].map((path) => site.read(path)),
      [MODEL.replace("k()", "factor()"), library("factor"), user("factor", " + factor()")],
    ),
  );
});
