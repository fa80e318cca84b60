import assert from "node:assert/strict";
import { existsSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import test from "node:test";
import {
  assertCards,
  assertShows,
  folder,
  inRepository,
  model,
  open,
  report,
  rowsOf,
  section,
  situa,
  written,
} from "./harness.js";

const FLAGSHIP = inRepository("examples/mine-and-lake/mine-and-lake.situa");

test("the reports of the flagship are under 5 MB", async (t) => {
  const [run, compare] = ["run", "compare"].map((verb) => report([verb, FLAGSHIP, "-n", "10"]));
  await assertCards(await open(t, run), run.json.measures);
  assert.equal((await rowsOf(await open(t, compare), "Ranking")).length, compare.json.situations.length);
  for (const { path } of [run, compare]) assert.ok(statSync(path).size < 5e6);
});

test("10,000 indexed members make a small page that says what it left out", async (t) => {
  const wide = report(["run", model("wide")]);
  const page = await open(t, wide);
  assert.ok(wide.text.length < 2e6 && (await page.locator("*").count()) < 20_000);
  assert.match(await section(page, "Bottleneck").textContent(), /The bottleneck is station\[7000\]\.work/);
  assert.match(await section(page, "Model").textContent(), /station ×10,000/);
  assert.match(await section(page, "Left out").textContent(), /Of 10,000 indices[^]*values[^]*Of 10,000 places/);
  const [index, figure] = (await rowsOf(page, "Measures by index"))[41];
  assertShows(figure.split("±")[0], wide.json.measures[`worn[${index}]`].mean);
  await page.getByRole("slider").fill("1");
  await page.getByLabel("transition station.work").click();
  assert.match(await page.locator(".inspector dl").textContent(), /station\[10000\]\.work1/);
});

test("thinning keeps a brief peak, and a formula that fails is a gap", async (t) => {
  const spike = report(["run", model("spike"), "--record", "level,ratio"]);
  const [level, ratio] = spike.data.story.tracks;
  assert.ok(level.times.length < 60_000);
  assert.deepEqual(
    [1000, -500].map((value) => level.times[level.values.indexOf(value)]),
    [70001.25, 70001.5],
  );
  assert.ok(ratio.values.includes(null) && ratio.times.at(-1) === 100_000);
  assert.match(await section(await open(t, spike), "Left out").textContent(), /thinned/);
});

test("names, notes and comments stay text", async (t) => {
  const markup = "</script><!--<img src=x onerror=alert(1)>";
  const name = `\`${markup}\``;
  const text = `# ${markup}
    object ${name} { place ${name} = 1; transition use { take 1 of ${name}; delay uniform(1, 2); note "${markup}" } }
    choice way { option ${name} {}; option __proto__ {} }
    measure \`<b>$&\` = average(${name}.${name})
    experiment { until 3; replications 3; minimize \`<b>$&\` }\n`;
  for (const verb of ["run", "compare", "verify"]) {
    const page = await open(t, report([verb, written("a&lt;b.situa", text)]));
    assert.equal(await page.locator("h1").textContent(), "a&lt;b");
    assert.equal(await page.locator("details .source").textContent(), text);
    assert.equal(await page.locator("img, b").count(), 0);
    if (verb === "verify") continue;
    assert.equal((await rowsOf(page, "The director's acts and the model's notes"))[0][1], markup);
    assert.ok((await page.locator("section").first().textContent()).includes("<b>$&"));
  }
});

test("failed replications are told first, and the one that failed can be followed", async (t) => {
  const text = "state n = 0\nevery 1 { n += uniform(0, 1) }\ninvariant n < 5\nmeasure last = n\n";
  const some = report(["run", written("fails.situa", text), "--until", "10"], 3);
  const page = await open(t, some);
  assertShows(await page.locator(".conclusion").textContent(), some.json.replications, 30);
  assert.match(await section(page, "Warnings").textContent(), /invariant/);
  const all = report(["run", "fails.situa", "--until", "100", "-n", "2"], 3);
  assert.equal(await (await open(t, all)).locator(".chart").count(), 1);
});

test("a wrong path or name is refused before the work", () => {
  const refused = (pattern, ...words) => {
    const { status, stdout, stderr } = situa(...words);
    assert.deepEqual([status, stdout], [2, ""]);
    assert.match(stderr, pattern);
  };
  const text = readFileSync(model("shop"), "utf8");
  for (const verb of ["run", "compare", "verify"]) {
    refused(/one of the inputs/, verb, written("shop.situa", text), "--report", "shop.situa");
    refused(/cannot write/, verb, "shop.situa", "--report", "nowhere/shop.html");
  }
  for (const verb of ["run", "compare"]) {
    refused(/no value `haet`[^]*heat/, verb, "shop.situa", "--record", "haet", "--report", "shop.html");
    refused(/--report/, verb, "shop.situa", "--record", "heat");
    refused(/--shard/, verb, "shop.situa", "--shard", "1/2", "--out", "part", "--report", "shop.html");
  }
  assert.equal(readFileSync(join(folder, "shop.situa"), "utf8"), text);
  assert.ok(!existsSync(join(folder, "shop.html")));
});

test("the report of merged shards has the figures and charts of the whole run", () => {
  for (const shard of "12")
    assert.equal(situa("run", model("shop"), "--shard", `${shard}/2`, "--out", shard).status, 0);
  const [merged, whole] = [report(["merge", "1", "2"]).data, report(["run", model("shop")]).data];
  assert.deepEqual([merged.sections[0], merged.story], [whole.sections[0], whole.story]);
});

test("the vendored libraries are those of the lock file", () => {
  const read = (path) => readFileSync(inRepository(path), "utf8").replace(/^\/\/# sourceMappingURL.*\n?/m, "");
  for (const path of ["uplot/dist/uPlot.iife.min.js", "uplot/dist/uPlot.min.css", "@dagrejs/dagre/dist/dagre.min.js"]) {
    assert.ok(read(`crates/page/vendor/${path.split("/").at(-1)}`) === read(`tests/page/node_modules/${path}`), path);
  }
});
