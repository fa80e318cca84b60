// Runs the command, and opens its reports in one browser.

import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { after } from "node:test";
import { fileURLToPath, pathToFileURL } from "node:url";
import { chromium } from "playwright-core";

export const folder = mkdtempSync(join(tmpdir(), "situa-page-"));
export const browser = await chromium.launch({ executablePath: process.env.CHROMIUM, args: ["--disable-gpu"] });
let reports = 0;

after(async () => {
  await browser.close();
  rmSync(folder, { recursive: true });
});

/** A path from the root of the repository. */
export function inRepository(path) {
  return fileURLToPath(new URL(`../../${path}`, import.meta.url));
}

export const model = (name) => inRepository(`tests/page/models/${name}.situa`);
export const PHONE = { viewport: { width: 390, height: 844 }, hasTouch: true };

/** Writes a file where the command runs, and gives its name. */
export function written(name, text) {
  writeFileSync(join(folder, name), text);
  return name;
}

export function situa(...words) {
  return spawnSync(process.env.SITUA, words, { cwd: folder, encoding: "utf8", maxBuffer: Infinity });
}

/** The report of a command, the JSON that the same command printed, and the page's own data. */
export function report(words, status = 0) {
  const path = join(folder, `${++reports}.html`);
  const ended = situa(...words, "--json", "--report", path);
  assert.equal(ended.status, status, ended.stderr);
  const text = readFileSync(path, "utf8");
  const data = JSON.parse(/<script id="data"[^>]*>(.*?)<\/script>/s.exec(text)[1]);
  return { path, text, data, json: JSON.parse(ended.stdout), stderr: ended.stderr };
}

/** Opens a report for one test, which fails if the page logs anything, opens a dialog or asks for any other file. */
export async function open(test, { path }, options = {}) {
  const page = await browser.newPage({ viewport: { width: 1280, height: 900 }, offline: true, ...options });
  const [address, faults] = [pathToFileURL(path).href, []];
  page.setDefaultTimeout(120_000);
  page.on("console", (message) => faults.push(message.text()));
  page.on("pageerror", (error) => faults.push(error.stack));
  page.on("dialog", (dialog) => faults.push(dialog.message()));
  page.on("request", (request) => request.url() === address || faults.push(request.url()));
  test.after(async () => {
    await page.close();
    assert.deepEqual(faults, []);
  });
  await page.goto(address);
  assert.deepEqual(faults, []);
  return page;
}

export function section(page, title) {
  return page.getByRole("region", { name: title, exact: true });
}

/** The texts of a table's cells, row by row. */
export function rowsOf(page, caption) {
  const rows = page.locator(`table[aria-label="${caption}"] tbody tr`);
  return rows.evaluateAll((all) => all.map((row) => [...row.cells].map((cell) => cell.textContent)));
}

/** The numbers in a text are these values, rounded to the digits that it shows. */
export function assertShows(text, ...values) {
  const shown = [...text.replaceAll(",", "").matchAll(/(?<![\w^])-?\d+(?:\.(\d+))?(?:e(-?\d+))?/g)];
  assert.equal(shown.length, values.length, `the numbers in "${text}"`);
  shown.forEach(([number, decimals = "", power = 0], at) => {
    const half = 0.500001 * 10 ** (power - decimals.length);
    assert.ok(Math.abs(number - values[at]) <= half, `"${text}" should show ${values[at]}`);
  });
}

/** Every measure of the JSON has a card with its figures. */
export async function assertCards(page, measures) {
  assert.notDeepEqual(measures, {});
  for (const [name, { mean, low, high, p5, p95 }] of Object.entries(measures)) {
    const card = page.locator(".card", { has: page.getByRole("heading", { name, exact: true }) });
    assertShows(await card.locator(".value").textContent(), mean);
    const labels = await card.locator("dt").allTextContents();
    const texts = await card.locator("dd").allTextContents();
    const [interval, spread] = ["95% interval", "5% to 95% of runs"].map((label) => texts[labels.indexOf(label)]);
    if (low < high) assertShows(interval, low, high);
    if (spread) assertShows(spread, p5, p95);
  }
}

/** The blocks of a kind in a report's data, also those that stand side by side. */
export function blocksOf({ data }, type) {
  const all = data.sections.flatMap((it) => it.blocks).flatMap((it) => it.blocks ?? it);
  return all.filter((it) => it.type === type);
}

export function figure(page, caption) {
  return page.locator("figure", { has: page.locator("figcaption", { hasText: caption }) });
}

/** The file that a button within an element saves. */
export async function saved(element, name = "Save as CSV") {
  // Chromium drops what comes after ten downloads in a second.
  await element.page().waitForTimeout(120);
  const [download] = await Promise.all([
    element.page().waitForEvent("download"),
    element.getByRole("button", { name }).press("Enter"),
  ]);
  return readFileSync(await download.path());
}

/** Lays the page out as it is printed on A4. */
export async function onPaper(page) {
  await page.setViewportSize({ width: 703, height: 1016 });
  await page.emulateMedia({ media: "print" });
  await page.evaluate(() => dispatchEvent(new Event("beforeprint")));
}

/** The texts of what sticks out of the side of its panel or of the window. Diagrams scroll within theirs. */
export function overflowing(page) {
  return page.locator("main :is(td, th, text, line, select, button, canvas, .badge, .panel)").evaluateAll((all) => {
    const sticksOut = (element) => {
      const [own, panel] = [element, element.closest(".panel, .card, main")].map((it) => it.getBoundingClientRect());
      return own.width > 0 && (own.left < panel.left - 1 || own.right > Math.min(panel.right, innerWidth) + 1);
    };
    const fixed = all.filter((it) => !it.closest(".frame, .sankey"));
    return fixed.filter(sticksOut).map((it) => `${it.tagName} ${it.textContent.slice(0, 60)}`);
  });
}
