import assert from "node:assert/strict";
import test from "node:test";
import { assertCards, assertShows, figure, inRepository, open, report, rowsOf, saved, section } from "./harness.js";

const SHOP = inRepository("tests/page/models/shop.situa");
const known = (name) => inRepository(`tests/cases/${name}.situa`);

test("compare shows the ranking, the differences, the verdicts and the classes of the JSON", async (t) => {
  const made = report(["compare", SHOP]);
  const page = await open(t, made);
  const rows = await rowsOf(page, "Ranking");
  const required = await rowsOf(page, "Requirements");
  assert.equal(await page.locator(".conclusion").textContent(), "Best: pace=quick.");
  assert.equal(rows.length, 3);
  made.json.situations.forEach(({ choices, measures, difference, requirements, ...situation }, at) => {
    const [rank, name, stay, less, verdict, kind] = rows[at];
    const [, crowded] = required[at];
    assert.deepEqual(
      [rank, name, verdict, kind],
      [`${situation.rank}`, `pace=${choices.pace}`, requirements[0].verdict, situation.class],
    );
    assertShows(stay, measures.mean_stay.mean, measures.mean_stay.high - measures.mean_stay.mean);
    assertShows(less, ...(difference ? [difference.mean, difference.high - difference.mean] : []));
    assertShows(crowded, measures.crowded.mean, measures.crowded.low, measures.crowded.high);
  });
  assert.equal(await section(page, "Ranking").locator(".estimate").count(), 2);
  const readout = page.locator(".chart .readout").first();
  await page.getByRole("slider").fill("2500");
  const before = await readout.textContent();
  await page.getByLabel("The situation that has a band").selectOption("pace=slow");
  assert.notEqual(await readout.textContent(), before);
});

test("verify goes step by step through the run that breaks a property", async (t) => {
  const made = report(["verify", known("scenario/two_tools_deadlock")], 1);
  const page = await open(t, made);
  const [net] = made.json.nets;
  const { steps, places } = net.findings.find((finding) => finding.fails);
  const marked = () =>
    page
      .locator(".part:has(.reading)")
      .evaluateAll((all) => all.map((it) => it.ariaLabel.replace("place ", "")).sort());
  assert.equal(await page.locator(".conclusion").first().textContent(), "A fault was found.");
  assert.equal(await page.locator(".part.faulty").count(), places.length);
  await page.getByRole("slider").press("Home");
  assert.deepEqual(await marked(), Object.keys(net.initial).sort());
  for (const { name, marking } of steps) {
    await page.getByRole("button", { name: "Step on" }).click();
    assert.deepEqual(await marked(), Object.keys(marking).sort());
    assert.ok((await page.locator('.steps [aria-current="true"]').textContent()).startsWith(name));
  }
});

test("verify of a sound scenario finds no fault", async (t) => {
  const page = await open(t, report(["verify", known("scenario/blast_round")]));
  assert.match(await page.locator(".conclusion").first().textContent(), /^No fault was found/);
  assert.ok((await page.locator(".part.step").count()) > 2);
});

test("sweep has a line for each situation, through the points of the JSON", async (t) => {
  const made = report([
    "sweep",
    inRepository("tests/page/models/grid.situa"),
    "--vary",
    "a=1,2",
    "--vary",
    "b=30,10,20",
  ]);
  const page = await open(t, made);
  const rows = await rowsOf(page, "Points");
  assert.equal(rows.length, 12);
  made.json.points.forEach(({ params, measures }, at) =>
    assertShows(rows[at].join(" "), params.a, params.b, measures.y.mean),
  );
  await page.getByRole("slider", { name: "a", exact: true }).press("End");
  assert.deepEqual(
    String(await saved(figure(page, "y over b, at a=2")))
      .trim()
      .split("\r\n"),
    [
      "series,point,b,y",
      ...[10, 20, 30].map((b) => `extra=none,"a=2, b=${b}, extra=none",${b},${b + 2}`),
      ...[10, 20, 30].map((b) => `extra=some,"a=2, b=${b}, extra=some",${b},${b + 102}`),
    ],
  );
  assert.equal(await section(page, "Results").locator(".series .line").count(), 2);
});

test("optimize shows the best point, its figures and the search", async (t) => {
  const made = report(["optimize", known("study/news_vendor"), "-n", "20"]);
  const page = await open(t, made);
  const { params, choices } = made.json.best;
  const rows = await rowsOf(page, "The best point");
  assert.deepEqual(
    rows.map(([name]) => name),
    [...Object.keys(params), ...Object.keys(choices)],
  );
  for (const [name, value] of rows) {
    if (name in choices) assert.equal(value, choices[name]);
    else assertShows(value, params[name]);
  }
  await assertCards(page, made.json.best.measures);
  assert.ok((await section(page, "Search").getByRole("img").count()) >= 2);
});

test("calibrate shows the fit and its residuals", async (t) => {
  const made = report(["calibrate", known("study/fit_a_gauge")]);
  const page = await open(t, made);
  for (const [name, value] of await rowsOf(page, "The best point")) assertShows(value, made.json.best.params[name]);
  assertShows(await page.locator(".card .value").first().textContent(), made.json.fits[0].nse);
  assert.equal(await page.getByRole("img", { name: "Residuals" }).count(), 1);
});

test("sensitivity shows the indices of the JSON", async (t) => {
  const made = report(["sensitivity", known("study/ishigami"), "--samples", "256"]);
  const page = await open(t, made);
  const [[measure, indices]] = Object.entries(made.json.indices);
  for (const [name, key] of [
    ["First-order", "first"],
    ["Total", "total"],
  ]) {
    const rows = await page
      .getByRole("img", { name: `${name} indices of ${measure}` })
      .locator("title")
      .allTextContents();
    assert.equal(rows.length, 3);
    rows.map((row) => row.split(/: | ± /)).forEach(([param, value]) => assertShows(value, indices[param][key]));
  }
});

test("run draws a tornado and scatter plots of the drivers", async (t) => {
  const made = report(["run", known("risk/drivers_by_rank")]);
  const drivers = section(await open(t, made), "Drivers");
  const bars = await drivers
    .locator("figure", { hasText: "What drives total" })
    .locator(".estimate title")
    .allTextContents();
  const { a, b } = made.json.drivers.total;
  assert.deepEqual(bars, [`b: ${b.toFixed(2)}`, `a: +${a.toFixed(2)}`]);
  assert.equal(await drivers.locator(".dots").count(), 4);
});

test("several objectives show their frontier", async (t) => {
  const page = await open(t, report(["compare", known("risk/frontier_of_plans")]));
  const plans = (await rowsOf(page, "Frontier")).map(([, situation]) => situation);
  assert.deepEqual(plans, ["plan=lean", "plan=middle", "plan=ample"]);
  assert.equal(await section(page, "Frontier").locator("figure .line").count(), 1);
});

test("risk shows the stages of its climb", async (t) => {
  const made = report(["risk", inRepository("bench/rare/store.situa"), "level >= 9", "--precision", "30%"]);
  const stages = (await rowsOf(await open(t, made), "Stages")).map(([text]) => text);
  assert.deepEqual(stages, [...made.json.stages.map((it) => it.text), "level >= 9"]);
});
