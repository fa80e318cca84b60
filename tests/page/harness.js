// Runs the command, and opens its reports in one browser.

import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { mkdtempSync, readFileSync, rmSync } from "node:fs";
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
  return { path, text, data, json: JSON.parse(ended.stdout) };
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
