// What the model's `report` chooses and hides, the controls of a sweep, and saving.

import assert from "node:assert/strict";
import { copyFileSync, readFileSync } from "node:fs";
import { join } from "node:path";
import test from "node:test";
import * as harness from "./harness.js";

const { assertShows, blocksOf, figure, folder, model, open, report, rowsOf, saved, section, situa, written } = harness;

const TEXT = readFileSync(model("client"), "utf8");
for (const name of ["client-parts.situa", "client-gauge.csv"])
  copyFileSync(join(model("client"), "..", name), join(folder, name));
const run = report(["run", model("client")]);

test("a report has its title, its text, and its measures and charts in its order", async (t) => {
  const page = await open(t, run);
  assert.equal(await page.locator("h1").textContent(), "The walk-in clinic: how many doctors?");
  assert.deepEqual(await section(page, "Summary").locator(".prose, h3, figcaption").allTextContents(), [
    "Two doctors should be enough. The figures are of fifteen days.",
    "cost",
    "mean_wait",
    "How often mean_wait is above a value",
    "cost against mean_wait: a dot for each of 20 replications",
    "The tank follows its gauge.",
    "queue",
    "queue by hour of the day",
    "tank",
  ]);
  assert.equal((await rowsOf(page, "Requirements")).length, 2);
  assert.doesNotMatch(run.text, /own_margin/);
  const readings = String(await saved(figure(page, "tank"))).match(/^gauge,.*(?=\r)/gm);
  assert.deepEqual([readings.length, readings[1]], [5, "gauge,24,2027-05-04 00:00,11.3,11.3"]);
});

test("its percentiles are those of the replications", async (t) => {
  const page = await open(t, run);
  const dots = blocksOf(run, "plot").find((it) => it.caption.includes("against")).series[0];
  const sorted = [...dots.x].sort((a, b) => a - b);
  assert.ok(Math.abs(sorted.reduce((sum, it) => sum + it) / 20 - run.json.measures.mean_wait.mean) < 1e-3);
  const percentile = (share, below = Math.floor(share * 19)) =>
    sorted[below] + (share * 19 - below) * (sorted[below + 1] - sorted[below]);
  const card = page.locator(".card", { hasText: "mean_wait" });
  assertShows(
    (await card.locator("dd").allTextContents()).slice(1).join(" "),
    ...[0.1, 0.5, 0.9].map((it) => percentile(it)),
  );
  assert.match(await page.locator(".chart .key").first().textContent(), /10% to 90%/);
  const few = await open(t, report(["run", model("client"), "-n", "5"]));
  assert.equal(await few.locator(".card").first().locator("dd").nth(1).textContent(), "too few runs");
});

test("a report changes no result", () => {
  const plain = situa("run", written("plain.situa", TEXT.replace(/^report [^]*/m, "")), "--json");
  const { measures, places, transitions } = JSON.parse(plain.stdout);
  assert.deepEqual([measures, places, transitions], [run.json.measures, run.json.places, run.json.transitions]);
});

test("with `hide source` the file holds none of the model's text, whatever the question", () => {
  const secrets =
    /SECRET|secret_|31337|20\.125|30\.375|12\.625|3\.875|6\.125|1234\.5 |17\.75 \*|1\.0625(?!\d)|777 of|exponential\(|count\(queue|now - p|take 1|hold 1|client|\.situa|-gauge|situa-page-|\(line \d|nothing uses/;
  const ranged = TEXT.replace("in 1..4", "in 2..4");
  const failing = `${TEXT}\ninvariant count(queue) < 3.875 # SECRET\n`;
  const stuck = TEXT.replace("take 777 of never", "delay 1 h; take 777 of never")
    .replace(/^every exp.*/m, "")
    .replace(/^ {2}until.*|^rate.*/gm, "");
  const fitted = TEXT.replace("  replications 20", "  replications 2\n  fit tank * 1.0625 to gauge");
  const twice = TEXT.replace("  replications 20", "  replications 3\n  maximize 12.625 * own_margin");
  for (const [text, ...words] of [
    [TEXT, "run", "--out", "client-results/kept"],
    [TEXT, "compare", "-n", "3"],
    [ranged, "sweep", "-n", "3"],
    [ranged, "optimize", "-n", "3"],
    [ranged, "sensitivity", "--samples", "16", "-n", "1"],
    [`${TEXT}let crowd = count(queue) * 1.0625\n`, "risk", "crowd >= 9", "--precision", "50%", "--until", "1 day"],
    [TEXT, "verify"],
    [failing, "run", "-n", "3"],
    [stuck, "run", "-n", "2"],
    [stuck, "verify"],
    [fitted, "calibrate"],
    [twice, "compare"],
  ]) {
    const [verb, ...flags] = words;
    const made = (source) => {
      const ended = situa(verb, join(folder, written("client.situa", source)), ...flags, "--report", "made.html");
      assert.notEqual(ended.status, 2, ended.stderr);
      return /<script id="data".*?<\/script>/s.exec(readFileSync(join(folder, "made.html"), "utf8"))[0];
    };
    // The numbers of the data are results, and may look like any constant.
    const texts = made(text)
      .match(/"(?:[^"\\]|\\.)*"/g)
      .join("\n");
    assert.equal(
      texts.split("\n").find((it) => secrets.test(it)),
      undefined,
      words.join(" "),
    );
    assert.match(texts, /walk-in clinic/);
    if (text === failing) assert.match(texts, /invariant[^]*replication/);
    if (text === stuck && verb === "run") assert.match(texts, /left waiting for \[hidden/);
    if (verb === "verify") assert.match(made(text.replace("hide source", "")), secrets);
  }
  const rest = (text) => text.replace(/<script id="data".*?<\/script>/s, "");
  assert.ok(rest(run.text) === rest(report(["run", model("press")]).text));
});

test("the diagram, the timeline and the statistics can be hidden too, with their data", async (t) => {
  const bare = report([
    "run",
    written("bare.situa", TEXT.replace("hide source", "hide source, diagram, timeline, statistics")),
  ]);
  const titles = await (await open(t, bare)).locator("h2").allTextContents();
  assert.deepEqual(
    titles.filter((it) => it !== "Left out"),
    ["Summary", "Results", "Settings"],
  );
  assert.doesNotMatch(JSON.stringify(bare.data), /staff|treat|desk/);
});

test("the figures and charts of a sweep follow its controls, through the points that were run", async (t) => {
  const made = report(["sweep", model("client"), "--vary", "doctors=4,1,2", "-n", "10"]);
  const page = await open(t, made);
  const [slider, list] = [page.getByRole("slider", { name: "doctors" }), page.getByLabel("pace", { exact: true })];
  assert.match(await page.locator(".controls").textContent(), /Only points that were run are shown: 6 /);
  assert.equal(await slider.getAttribute("aria-valuetext"), "2");
  const pictures = new Set();
  for (const pace of ["usual", "quick"]) {
    await list.selectOption(pace);
    await slider.press("Home");
    for (const doctors of [1, 2, 4]) {
      const point = made.json.points.find((it) => it.params.doctors === doctors && it.choices.pace === pace);
      assert.equal(await slider.getAttribute("aria-valuetext"), `${doctors}`);
      assertShows(
        (await page.locator(".card .value").allTextContents()).join(" "),
        point.measures.cost.mean,
        point.measures.mean_wait.mean,
      );
      assert.match(await page.locator(".controls .badge").textContent(), doctors === 1 ? /breaks/ : /meets|may/);
      assert.match(
        await page.locator(".chart .key").first().textContent(),
        new RegExp(`10 replications of doctors=${doctors}, pace=${pace}`),
      );
      pictures.add(
        await page
          .locator(".chart canvas")
          .first()
          .evaluate((canvas) => canvas.toDataURL()),
      );
      await slider.press("ArrowRight");
    }
  }
  assert.equal(pictures.size, 6);
});

test("a listed sweep has one list, and a large one is thinned and says so", async (t) => {
  const listed = await open(
    t,
    report(["sweep", model("grid"), "--points", written("points.csv", "a,b\n1,10\n2,30\n")]),
  );
  await listed.getByLabel("point", { exact: true }).selectOption({ index: 1 });
  assert.equal(await listed.locator(".card .value").textContent(), "32");
  const large = await open(t, report(["sweep", model("grid"), "--vary", "a=1..300", "--vary", "b=1..70"]));
  assert.match(await section(large, "Left out").textContent(), /Of 42,000 points, 21,000 can be chosen/);
  await large.getByRole("slider", { name: "a", exact: true }).press("End");
  assert.equal(await large.locator(".card .value").textContent(), "300");
});

test("every table and chart can be saved, as CSV and as a picture", async (t) => {
  for (const made of [run, report(["compare", model("shop"), "-n", "3"]), report(["run", model("weirs")])]) {
    const page = await open(t, made);
    const drawings = page.locator("main :is(table, canvas, svg[role])");
    assert.ok(await drawings.evaluateAll((all) => all.every((it) => it.closest(".savable"))));
    for (const element of await page.locator(".savable").all()) {
      if ((await element.locator(".frame").count()) === 0)
        assert.match(String(await saved(element)), /^\ufeff.+\r\n.+\r\n/);
    }
    if (made !== run) continue;
    for (const element of [".card", ".chart", ".table", ".shares", ".replay", ".timeline", "figure:has(.series)"]) {
      const own = page.locator(element).first();
      const picture = await saved(own, "Save as a picture");
      assert.ok(picture.readUInt32BE(16) >= 2 * (await own.boundingBox()).width, element);
      const colours = await page.evaluate(
        async (bytes) => {
          const image = await createImageBitmap(new Blob([new Uint8Array(bytes)]));
          const pen = new OffscreenCanvas(image.width, image.height).getContext("2d");
          pen.drawImage(image, 0, 0);
          return new Set(new Uint32Array(pen.getImageData(0, 0, image.width, image.height).data.buffer)).size;
        },
        [...picture],
      );
      assert.ok(colours > 50, element);
    }
  }
});

test("a saved table has numbers for its figures, and users' text stays text", async (t) => {
  const markup = "</script><img src=x onerror=alert(1)>";
  const text = `state x = 0\nevery 1 { x += uniform(0, 1e5); note "=HYPERLINK(\\"a\\",1)" }
    choice \`@way\` { option a {}; option b {} }
    measure \`=1+1\` = -x\nexperiment { until 2; replications 4; minimize \`=1+1\` }
    report "${markup}" { text "${markup} \`a + b\`"; show \`=1+1\` }\n`;
  const made = report(["compare", written("odd.situa", text)]);
  const page = await open(t, made);
  assert.deepEqual(await page.locator("h1, .prose").allTextContents(), [markup, `${markup} \`a + b\``]);
  assert.equal(await page.locator("img").count(), 0);
  const [heads, first] = String(await saved(figure(page, "Ranking")))
    .slice(1)
    .split("\r\n")
    .map((row) => row.split(","));
  const { mean, low, high } = made.json.situations[0].measures["=1+1"];
  assert.deepEqual([heads[2], heads[3], first[1]], ["'=1+1", "'=1+1 ±", "'@way=a"]);
  assertShows(`${first[2]} ${first[3]}`, mean, Math.max(high - mean, mean - low));
  assert.match(String(await saved(figure(page, "the model's notes"))), /,"'=HYPERLINK\(""a"",1\)",/);
  assert.ok((await saved(figure(page, "Ranking"), "Save as a picture")).length > 1000);
});
