// The diagram, the knobs and the measures follow the text.

import assert from "node:assert/strict";
import { test } from "node:test";
import { assertShows } from "./harness.js";
import { DOCK, Site, eventually, studioOf } from "./studio-harness.js";

/** Where each part is within the picture. */
async function spots(page) {
  const spotOf = (parts) =>
    parts.map((it) => [it.getAttribute("aria-label").replace(/\(line \d+\)/, ""), it.getAttribute("transform")]);
  return Object.fromEntries(await page.locator(".stage [data-part]").evaluateAll(spotOf));
}

function measuresOf(site, flags = "") {
  return JSON.parse(site.shell(`situa run m.situa --json ${flags}`).stdout).measures;
}

async function assertMeasures(tab, measures) {
  for (const [name, { mean, low, high }] of Object.entries(measures)) {
    await eventually(async () => {
      assertShows(await tab.measure(name).locator(".amount strong").textContent(), mean);
      assertShows(await tab.measure(name).locator(".detail > :last-child").first().textContent(), low, high);
    });
  }
}

test("the measures are those of the command, whatever the knobs", async (t) => {
  const { site, tab, page } = await studioOf(t, DOCK);
  await assertMeasures(tab, measuresOf(site));
  await tab.shows(tab.measure("long_wait"), /<= 60 min: broken/);
  await page.getByRole("slider", { name: "gap" }).fill("25");
  await page.getByRole("radio", { name: "three_bays" }).check();
  const turned = measuresOf(site, "--set gap=25min --choose building=three_bays");
  await assertMeasures(tab, turned);
  await tab.shows(tab.measure("long_wait"), /<= 60 min: met/);
  await tab.shows(tab.button("choice building"), /three_bays/);

  await tab.button("Write into text").click();
  await tab.button("Save").click();
  await eventually(() =>
    assert.match(site.read("m.situa"), /param gap = 25 min\n\nchoice building {\n {2}option three_bays/),
  );
  assert.deepEqual(measuresOf(site), turned);
  await tab.button("Write into text").waitFor({ state: "hidden" });

  await tab.enter("Value of gap", "3 kg");
  await tab.shows(tab.region("Diagram").getByRole("status"), /a knob has a wrong value/);
  await tab.button("Reset gap").click();
  await assertMeasures(await tab.settled(), turned);
});

test("a pinned result gives the paired difference", async (t) => {
  const model =
    "param shift = 1\nparam draw = normal(0, 100)\nparam noise = normal(0, 1)\nmeasure y = draw + shift * (1 + noise)\nmeasure z = draw\nmeasure w = draw * shift\nexperiment { replications 200; minimize quantile(w, 90%) }\n";
  const { site, tab } = await studioOf(t, model);
  await (await tab.settled()).button("Pin").click();
  await tab.enter("Value of shift", "3");
  // The draw cancels in each pair, which leaves twice 1 + noise.
  site.write("pairs.situa", model.replace("draw + shift", "2"));
  const { mean, high, low } = JSON.parse(site.shell("situa run pairs.situa --json").stdout).measures.y;
  const difference = (name) => tab.measure(name).locator(".detail strong");
  await eventually(async () =>
    assertShows(await difference("y").textContent(), mean, Math.max(high - mean, mean - low)),
  );
  await tab.shows(difference("z"), "0");
  const [pinned, present] = await Promise.all(
    [".pinned", ".amount strong"].map((it) => tab.measure("quantile(w, 90%)").locator(it).textContent()),
  );
  assert.ok(
    Math.abs(
      parseFloat(await difference("quantile(w, 90%)").textContent()) - (parseFloat(present) - parseFloat(pinned)),
    ) <= 1.5,
  );
  const pinLine = tab.page.locator(".pin-line");
  await tab.shows(pinLine, "Pinned: as written");
  await tab.button("Write into text").click();
  await tab.shows(pinLine, "Pinned: an earlier text");
  await tab.button("Unpin").click();
  assert.equal(await difference("y").count(), 0);
});

test("values are written into the text wherever they stand", async (t) => {
  const model = (a, share, flag, list, options) => `param a = ${a} in 1..20 # größer
param share = ${share} between 0% and 100%
param flag = ${flag}
param list[1..2] = ${list}
choice outer {
${options}
}
measure y = a + share + list[2] + (if flag then 100 else 0) + outer.k
`;
  const first = "  # cheap\n  option one { let k = 1000 } # the first";
  const second = (k, inner) =>
    `  option two {\n    param inside = ${k}\n    let k = inside + inner.j\n    choice inner { ${inner.join("; ")} }\n  }`;
  const [p, q] = ["option p { let j = 10000 }", "option q { let j = 20000 }"];
  const { tab, page } = await studioOf(
    t,
    model("(1 + 2) * (2)", "25%", "false", "[1, 2]", `${first}\n${second("2000", [p, q])}`),
  );
  await tab.hasValue("y", "1008.25");
  await page.getByRole("slider", { name: "a", exact: true }).fill("7");
  await page.getByRole("slider", { name: "share" }).fill("50");
  await tab.enter("Value of list", "[3, 4]");
  await tab.enter("Value of outer.two.inside", "30000");
  for (const name of ["true", "two", "q"]) await page.getByRole("radio", { name, exact: true }).check();
  await tab.hasValue("y", /^50,111.5$/);
  await tab.button("Write into text").click();
  await tab.hasText(model("7", "50%", "true", "[3, 4]", `${second("30000", [q, p])}\n${first}`));
  await tab.enter("Value of a", "9");
  await tab.hasValue("y", "50,113.5");
  await tab.replace("a = 7", "a = 8");
  await tab.hasValue("y", "50,112.5");
});

test("a knob keeps the unit that it is written in", async (t) => {
  const model = (a, b, c) =>
    `time in min\nparam a = ${a} between 30 min and 4 h\nparam b = ${b}\nparam c = ${c}\nmeasure y in h = a + b + c\n`;
  const { tab, page } = await studioOf(t, model("2 h", "1 day", "0 h"));
  const slider = page.getByRole("slider", { name: "a", exact: true });
  assert.deepEqual(await slider.evaluate((it) => [it.min, it.value, it.max]), ["0.5", "2", "4"]);
  await slider.fill("3");
  await tab.enter("Value of b", "2");
  await tab.enter("Value of c", "5");
  await tab.hasValue("y", "56");
  await tab.button("Write into text").click();
  await tab.hasText(model("3 h", "2 day", "5 h"));
});

test("on a laptop's screen the flagship's names can be read, and its lines are whole", async (t) => {
  const tab = await (await new Site(t, {}).start()).open();
  await tab.page.getByRole("button", { name: /^mine and lake/ }).click();
  await tab.button("object pit").waitFor();
  const picture = tab.page.locator(".stage .frame > svg");
  assert.ok((await picture.evaluate((it) => it.getScreenCTM().a)) >= 0.55);
  assert.equal(await tab.page.locator(".cm-scroller").evaluate((it) => it.scrollWidth - it.clientWidth), 0);
});

test("the diagram keeps still while one types, and is marked as old while the text has an error", async (t) => {
  const { tab, page } = await studioOf(t, DOCK);
  await tab.settled();
  const before = await spots(page);
  await tab.replace("entity Lorry {}", "# Lorries\n\nparam spare = 1\nentity Lorry {}");
  await tab.field("Value of spare").waitFor();
  await tab.settled();
  assert.deepEqual(await spots(page), before);

  await tab.replace("take lorry from yard", "take lorry from yart");
  await tab.shows(tab.region("Diagram").getByRole("status"), /Old picture/);
  await tab.shows(tab.region("Problems"), /^line 33.*yart/);
  await tab.shows(tab.region("Measures").locator(".status"), "old");
  assert.deepEqual(await spots(page), before);

  await tab.replace("from yart", "from yard");
  await tab.replace("state jammed = false", "state jammed = false\nplace gate: Lorry");
  await tab.button("place gate").waitFor();
  await tab.shows(tab.region("Diagram").getByRole("status"), "");
  const after = await spots(page);
  const order = (all) => {
    const y = (name) => Number(/ (.*)\)/.exec(all[name])[1]);
    return ["state jammed", "place bays", "place yard", "choice handling"].sort((a, b) => y(a) - y(b));
  };
  assert.deepEqual(order(after), order(before));

  await tab.button("transition jam").click();
  await eventually(async () =>
    assert.match((await page.locator(".of-part").allTextContents()).join("\n"), /^transition jam {\n[^}]*}$/),
  );
  await tab.find("hold 1 of");
  await tab.shows(page.locator(".part.chosen .name"), "unload");
});

test("a chart shows a fast cycle as a band", async (t) => {
  const { tab, page } = await studioOf(
    t,
    "state x = 0\nevery 1 { x = 1 - x }\nmeasure y = average(x)\nexperiment { until 9600 }\n",
  );
  const chart = page.getByRole("img", { name: "Chart of x" });
  const heights = (await chart.locator(".band").getAttribute("d")).match(/ [\d.]+/g);
  assert.deepEqual([new Set(heights.slice(0, 150)).size, new Set(heights).size], [1, 2]);
  await chart.click();
  await tab.shows(tab.field("Now"), /^[3-6]\d{3}/);
});

test("a model that loops, floods memory or fails leaves the studio alive, with the error at its line", async (t) => {
  const good = "measure y = 42\n";
  const { site, tab } = await studioOf(t, good, {}, "--memory", "64MB");
  await tab.hasValue("y", "42");
  const faults = [
    ["state x = 0\ntransition spin { x += 1 }\nmeasure y = x\nexperiment { until 9 }\n", /^line 2.*(instant|time)/],
    [
      "entity E {}\nplace p: E\nevery 1 { for i in 1..100000 { put E into p } }\nmeasure y = count(p)\nexperiment { until 1e6 }\n",
      /^line 2.*memory/,
    ],
    [
      "state x = 3\nstate z = 0\nevery 1 {\n  x -= 1\n  z = 1 / x\n}\nmeasure y = z\nexperiment { until 9 }\n",
      /^line 5/,
    ],
  ];
  for (const [text, error] of faults) {
    site.write("m.situa", text);
    await tab.shows(tab.region("Problems"), error);
    await tab.shows(tab.region("Measures").locator(".status"), "old");
    site.write("m.situa", good);
    await tab.shows(tab.region("Problems"), "");
    await (await tab.settled()).hasValue("y", "42");
  }

  site.write(
    "m.situa",
    "param end = 1e9\nstate x = 0\nevery 0.001 { x += 1 }\nmeasure y = x\nexperiment { until end }\n",
  );
  await tab.button("state x").waitFor();
  site.workers().forEach((id) => process.kill(id, "SIGKILL"));
  await tab.shows(tab.region("Problems"), /its process has ended/);
  for (const end of ["9e8", "8e8", "7e8", "2"]) await tab.enter("Value of end", end);
  await tab.hasValue("y", "2000");
  await eventually(() => assert.ok(site.workers().length <= 6));
});

for (const colorScheme of ["light", "dark"]) {
  test(`it fits a laptop's screen and works from the keyboard, in the ${colorScheme} theme`, async (t) => {
    const site = await new Site(t, { "m.situa": DOCK }).start("m.situa");
    const tab = await (await site.open({ colorScheme, viewport: { width: 1280, height: 640 } })).settled();
    const { page } = tab;
    assert.equal(await page.locator("html").getAttribute("data-theme"), colorScheme);
    assert.deepEqual(await page.locator("html").evaluate((it) => [it.scrollWidth, it.scrollHeight]), [1280, 640]);
    const focused = () =>
      page.evaluate(() => document.activeElement.closest("[role=region], [role=tablist]").ariaLabel);
    const visited = [await focused()];
    for (let step = 0; step < 5; step++) {
      await page.keyboard.press("F6");
      visited.push(await focused());
      if (visited.at(-1) !== "Knobs") continue;
      await page.keyboard.press("Tab");
      await page.keyboard.press("ArrowRight");
    }
    assert.deepEqual(visited, ["Text", "Diagram", "Player", "Views of the run", "Knobs", "Measures"]);
    assert.equal(await tab.field("Value of gap").inputValue(), "20.5 min");
    await tab.button("place yard").press("Enter");
    await tab.shows(tab.region("Inside").getByRole("heading"), "place yard");
    await page.keyboard.press("Alt+Period");
    await tab.shows(tab.field("Now"), /^1\.\d+ min/);
    await page.keyboard.press("Control+Enter");
    await tab.button("Pause").waitFor();
    const nameless = (all) =>
      all.filter((it) => !(it.ariaLabel || it.textContent || it.labels?.length)).map((it) => it.outerHTML);
    assert.deepEqual(await page.locator("button, input, select, a").evaluateAll(nameless), []);
  });
}
