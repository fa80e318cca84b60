// How soon the studio answers a slider, and whether an hour of edits leaves its memory flat.
//
// Usage: node bench/studio.mjs PATH/TO/situa [EDITS], on Linux, with a release build, once tests/page/run has installed
// its packages. CHROMIUM names the browser. It fails if a figure misses its aim.
//
// The time is from the slider's event to the frame that shows the new figures; the median of the moves counts. An hour
// is 3,600 edits and turns, each of which is waited for. Memory is what the server and its workers have resident, and
// the page's heap after a collection.

import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { cpSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";

const { chromium } = createRequire(new URL("../tests/page/", import.meta.url))("playwright-core");

const MOVES = 21;
/** By how much of its first value the memory may have grown at the end. */
const MOST_GROWTH = 0.2;
const SLIDERS = [
  { model: "dock.situa", slider: "gap", values: [21, 22, 23], aim: 150 },
  { model: "mine-and-lake.situa", slider: "trucks", values: [4, 5, 6], aim: 500 },
];

const [situa, edits = 3600] = process.argv.slice(2);
const folder = mkdtempSync(join(tmpdir(), "situa-studio-"));
const tutorial = readFileSync(new URL("../docs/tutorial.md", import.meta.url), "utf8");
writeFileSync(join(folder, "dock.situa"), [...tutorial.matchAll(/```situa title=dock.situa\n(.*?)```/gs)].at(-1)[1]);
cpSync(new URL("../examples/mine-and-lake", import.meta.url), folder, { recursive: true });

const server = spawn(resolve(situa), ["studio", "--no-open"], { cwd: folder });
const address = String(await once(server.stdout, "data")).trim();
const executablePath = process.env.CHROMIUM ?? execFileSync("which", ["chromium"], { encoding: "utf8" }).trim();
const browser = await chromium.launch({ executablePath });
const page = await browser.newPage({ viewport: { width: 1366, height: 768 } });
const debuggerLine = await page.context().newCDPSession(page);

async function open(model) {
  await page.goto(`${address}&model=${model}`);
  await page.locator(".measures[data-state=done]").waitFor({ timeout: 300_000 });
}

/** In the page: the milliseconds until the measures are those of the slider's new value. */
async function move([slider, value]) {
  const [input, measures] = [`[type=range][aria-label=${slider}]`, ".measures"].map((it) => document.querySelector(it));
  const began = performance.now();
  input.value = value;
  input.dispatchEvent(new Event("input"));
  do await new Promise(requestAnimationFrame);
  while (measures.classList.contains("behind"));
  return performance.now() - began;
}

/** In megabytes, once all work is over. */
async function memory() {
  await page.locator(".measures[data-state=done]:not(.behind)").waitFor();
  await page.waitForTimeout(2000);
  await debuggerLine.send("HeapProfiler.collectGarbage");
  const sizes = execFileSync("ps", ["-o", "rss=", "-p", server.pid, "--ppid", server.pid], { encoding: "utf8" });
  const resident = sizes.match(/\d+/g).reduce((sum, kibibytes) => sum + kibibytes * 1024, 0);
  return { processes: resident / 1e6, page: (await debuggerLine.send("Runtime.getHeapUsage")).usedSize / 1e6 };
}

/** Adds a part, breaks the text, mends it and turns a knob, again and again. */
async function edit(count) {
  for (let done = 0; done < count; done += 4) {
    await page.locator(".cm-content").press("Control+End");
    await page.keyboard.insertText(`state s${done} = 1`);
    await page.getByRole("button", { name: `state s${done}`, exact: true }).waitFor();
    await page.keyboard.insertText(" +");
    await page.locator(".stage[data-state=old]").waitFor();
    await page.keyboard.press("Shift+Home");
    await page.keyboard.press("Delete");
    await page.locator(".stage[data-state=done]").waitFor();
    await page.evaluate(move, ["gap", 21 + (done % 7)]);
  }
}

function report(what, figure, isMet) {
  console.log(`${what.padEnd(52)}${figure}${isMet ? "" : "   MISSED"}`);
  if (!isMet) process.exitCode = 1;
}

try {
  for (const { model, slider, values, aim } of SLIDERS) {
    await open(model);
    const times = [];
    for (let turn = 0; turn < MOVES; turn++) {
      times.push(await page.evaluate(move, [slider, values[turn % values.length]]));
      await page.waitForTimeout(300);
    }
    times.sort((a, b) => a - b);
    const [least, median, most] = [0, MOVES >> 1, MOVES - 1].map((at) => Math.round(times[at]));
    report(`first figures of ${model}`, `${median} ms (${least} to ${most}), aim ${aim} ms`, median <= aim);
  }
  await open("dock.situa");
  await edit(edits / 10);
  const before = await memory();
  await edit(edits);
  const after = await memory();
  for (const [whose, first] of Object.entries(before)) {
    const figure = `${first.toFixed(1)} MB, then ${after[whose].toFixed(1)} MB`;
    report(`memory of the ${whose} over ${edits} edits`, figure, after[whose] <= first * (1 + MOST_GROWTH));
  }
} finally {
  await browser.close();
  server.kill();
  rmSync(folder, { recursive: true });
}
