import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import test from "node:test";
import { assertCards, assertShows, folder, inRepository, open, report, rowsOf, section, situa } from "./harness.js";

const SHOP = inRepository("tests/page/models/shop.situa");
const shop = report(["run", SHOP, "--record", "waiting,heat"]);

/** The rows of a recording, as numbers: replication, time, and the values. */
function recorded(...flags) {
  assert.equal(situa("run", SHOP, "--record", "waiting,heat", "--csv", "values.csv", ...flags).status, 0);
  const lines = readFileSync(join(folder, "values.csv"), "utf8").trim().split("\n");
  return lines.slice(1).map((line) => line.split(",").map(Number));
}

test("the figures are those of the JSON", async (t) => {
  const page = await open(t, shop);
  await assertCards(page, shop.json.measures);
  for (const [name, mean, peak] of await rowsOf(page, "Places")) {
    assertShows(`${mean} ${peak}`, shop.json.places[name].mean, shop.json.places[name].peak);
  }
  const [[name, done]] = await rowsOf(page, "Transitions");
  assertShows(done, shop.json.transitions[name].done);
  const bars = await page.locator(".card").first().locator(".bar").allTextContents();
  assert.equal(
    bars.reduce((sum, bar) => sum + Number(/(\d+) replications/.exec(bar)[1]), 0),
    40,
  );
});

test("a report changes no result, and does not depend on the threads", () => {
  assert.deepEqual(JSON.parse(situa("run", SHOP, "--json").stdout), shop.json);
  assert.ok(report(["run", SHOP, "--record", "waiting,heat", "--threads", "1"]).text === shop.text);
});

test("the band has the percentiles of what --csv records, and their range where they swing", () => {
  const rows = recorded("--every", "1250").filter((row) => row[1] === 2500);
  const [{ times, charts, replications }] = shop.data.story.bands;
  assert.equal(replications, 40);
  charts.forEach(({ median, outer }, column) => {
    const sorted = rows.map((row) => row[2 + column]).sort((a, b) => a - b);
    const [lower, middle, upper] = [0.05, 0.5, 0.95].map((share) => {
      const [rank, below] = [share * 39, Math.floor(share * 39)];
      return sorted[below] + (rank - below) * (sorted[below + 1] - sorted[below]);
    });
    const [least, low, high, most] = [outer[0], ...median, outer[1]].map((line) => line[times.indexOf(2500)]);
    const gaps = [lower - least, middle - low, high - middle, most - upper];
    // The heat moves by less than 1 degC within a stretch, and the queue by a few orders.
    assert.ok(
      gaps.every((gap) => gap > -1e-3 && gap < [4, 1][column]),
      `${gaps}`,
    );
  });
});

test("the replay shows what --csv records, and plays and pauses", async (t) => {
  const page = await open(t, shop);
  const [slider, waiting] = [page.getByRole("slider"), page.getByLabel("place waiting").locator(".reading")];
  for (const [, time, count] of recorded("--every", "333", "-n", "1")) {
    await slider.fill(String(time));
    assert.equal(await waiting.textContent(), String(count));
  }
  await slider.fill("700");
  assert.equal(await page.locator(".player .readout").textContent(), "2027-03-01 11:40:00");
  assert.deepEqual(await page.locator(".part.step.on .name").allTextContents(), ["evening"]);

  await page.getByRole("button", { name: "Play" }).click();
  await page.waitForFunction(() => document.querySelector(".player input").valueAsNumber > 705);
  await page.getByRole("button", { name: "Pause" }).click();
  const paused = await slider.inputValue();
  await page.evaluate(() => new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done))));
  assert.equal(await slider.inputValue(), paused);
  await page.getByRole("button", { name: "Step on" }).click();
  assert.ok(Number(await slider.inputValue()) > Number(paused));
});

test("dragging zooms all the charts, and they share the cursor", async (t) => {
  const page = await open(t, shop);
  assert.deepEqual(await page.locator(".chart figcaption > :first-child").allTextContents(), ["waiting", "heat"]);
  const ranges = () => page.locator(".chart .axis-name").allTextContents();
  const pixels = () =>
    page
      .locator(".chart canvas")
      .last()
      .evaluate((canvas) => canvas.toDataURL());
  const [whole, before, sheet] = [await ranges(), await pixels(), page.locator(".chart .overlay").first()];
  assert.deepEqual(whole, Array(2).fill("date: 2027-03-01 to 2027-03-04"));
  const { width } = await sheet.boundingBox();
  const at = (share) => ({ x: share * width, y: 40 });
  await sheet.dragTo(sheet, { sourcePosition: at(0.35), targetPosition: at(0.5) });
  assert.deepEqual(await ranges(), Array(2).fill("date: 2027-03-02"));
  assert.ok((await pixels()) !== before);

  const readout = page.locator(".chart .readout").last();
  const first = await readout.textContent();
  await sheet.hover({ position: at(0.9) });
  assert.notEqual(await readout.textContent(), first);
  assert.ok(await page.locator(".chart .pointer").last().isVisible());
  await sheet.dblclick();
  assert.deepEqual(await ranges(), whole);
  await page.getByLabel("The value of a new chart").selectOption("office.calls");
  await page.getByRole("button", { name: "Add a chart" }).click();
  assert.equal(await page.locator(".chart canvas").count(), 3);
});

test("the timeline has entities, steps, process states and the director's reasons", async (t) => {
  const page = await open(t, shop);
  const { lanes, labels } = shop.data.story;
  const spans = (name, label) => lanes.find((it) => it.name === name).spans.filter((it) => labels[it[2]][0] === label);
  assert.deepEqual(
    spans("turn", "disabled").map((span) => span.slice(0, 2)),
    [[300, 330]],
  );
  assert.deepEqual(
    spans("meter", "blocked").map((span) => span.slice(0, 2)),
    [[300, 360]],
  );
  assert.deepEqual(
    await rowsOf(page, "The director's acts and the model's notes").then((rows) => rows.map((row) => row.slice(0, 3))),
    [
      ["2027-03-01 05:00:00", "disable turn", "at 300 min"],
      ["2027-03-01 05:30:00", "enable turn", "at 330 min"],
      ["2027-03-01 05:30:00", "back at work", "a note"],
    ],
  );
  const sheet = page.locator(".gantt .overlay");
  const [{ height }, tips] = [await sheet.boundingBox(), []];
  for (let y = 30; y < height; y += 14) {
    await sheet.hover({ position: { x: 300, y } });
    tips.push(await page.locator(".tip").textContent());
  }
  assert.match(tips.join("\n"), /office.day_plan.morning: marked[^]*meter: [^]*entity #\d+: (turn|waiting)/);
});

test("the diagram marks the bottleneck, and works from the keyboard", async (t) => {
  const page = await open(t, shop);
  assert.deepEqual(await page.locator(".part.bottleneck .name").allTextContents(), ["lathes"]);
  const share = Number(/lathes: it works ([\d.]+)%/.exec(await section(page, "Bottleneck").textContent())[1]);
  assert.ok(Math.abs(share - 80) < 3);

  await page.getByLabel("object office").press("Enter");
  assert.equal(await page.getByLabel("state office.calls").count(), 0);
  await page.keyboard.press("Space");
  assert.equal(await page.getByLabel("state office.calls").count(), 1);
  await page.getByLabel("transition turn").press("Enter");
  assert.match(await page.locator(".inspector pre").textContent(), /^transition turn \{\n {2}take order/);
  await page.locator(".inspector a").press("Enter");
  assert.equal(await page.evaluate(() => document.activeElement.textContent), "transition turn {\n");

  await page.locator(".chart .overlay").first().press("Shift+ArrowRight");
  assert.equal(await page.getByRole("slider").inputValue(), "500");
  for (const key of "+++") await page.keyboard.press(key);
  assert.equal(await page.locator(".chart .axis-name").first().textContent(), "date: 2027-03-01");
});

test("it follows the reader's theme, and prints light", async (t) => {
  const page = await open(t, shop, { colorScheme: "dark" });
  const theme = () => page.locator("html").getAttribute("data-theme");
  assert.equal(await theme(), "dark");
  await page.evaluate(() => dispatchEvent(new Event("beforeprint")));
  assert.equal(await theme(), "light");
  const rights = await page
    .locator("main canvas, main svg")
    .evaluateAll((all) => all.map((it) => it.getBoundingClientRect().right));
  const { x, width } = await page.locator("main").boundingBox();
  assert.ok(Math.max(...rights) <= x + width);
  await page.evaluate(() => dispatchEvent(new Event("afterprint")));
  assert.equal(await theme(), "dark");
  await page.getByRole("button", { name: "Light / dark" }).click();
  assert.equal(await theme(), "light");
});

test("it holds the model's text, and a command that gives the same figures", async (t) => {
  const odd = report([
    "run",
    SHOP,
    "--choose",
    "pace=quick",
    "--until",
    "900",
    "--seed",
    "7",
    "--precision",
    "hottest=5%",
  ]);
  const repeat = section(await open(t, odd), "Repeat it");
  assert.equal(await repeat.locator(".source").textContent(), readFileSync(SHOP, "utf8"));
  assert.ok((await repeat.textContent()).includes(situa("--version").stdout.trim().replace("situa", "Situa")));
  const [, ...words] = (await repeat.locator("pre").first().textContent()).replaceAll("'", "").split(" ");
  assert.deepEqual(JSON.parse(situa(...words, "--json").stdout), odd.json);
});
