// Pictures and words that a reader could take for something false.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import test from "node:test";
import * as harness from "./harness.js";

const { blocksOf, figure, inRepository, model, open, overflowing, report, rowsOf, saved, section, written } = harness;

const isNear = (value, wanted, slack) => Math.abs(value - wanted) <= slack;

/** The share of a chart's columns of pixels that have ink both near its top and near its bottom. */
function filledShare(chart) {
  return chart.evaluate((element) => {
    const [canvas, over] = ["canvas", ".u-over"].map((it) => element.querySelector(it));
    const [left, top, width, height] = [over.offsetLeft, over.offsetTop, over.offsetWidth, over.offsetHeight];
    const { data } = canvas.getContext("2d").getImageData(left, top, width, height);
    const isInk = (at) => data[at + 3] > 40 && data[at + 2] - data[at] > 60;
    const inked = (share) =>
      Array.from({ length: width }, (_, x) => isInk(4 * (Math.round(share * height) * width + x)));
    const [high, low] = [inked(0.2), inked(0.8)];
    return high.filter((it, x) => it && low[x]).length / width;
  });
}

for (const until of ["400 day", "1 yr", "8192 day"]) {
  test(`a daily cycle over ${until} is neither lost nor turned into a longer one`, async (t) => {
    const made = report(["run", model("cycles"), "--record", "wave,rush,ramp", "--until", until]);
    const [{ times, charts }] = made.data.story.bands;
    const [wave, rush, ramp] = charts.map((it) => it.median);
    const inner = (line) => line.slice(1, -1);
    assert.ok(inner(wave[0]).every((it) => isNear(it, -1, 0.05)) && inner(wave[1]).every((it) => isNear(it, 1, 0.05)));
    assert.deepEqual(
      rush.map((line) => [...new Set(inner(line))]),
      [[0], [5]],
    );
    assert.deepEqual(ramp[0], ramp[1]);
    assert.ok(ramp[0].every((it, at) => isNear(it, times[at], 0.011 * times[at])));
    const page = await open(t, made);
    assert.ok((await filledShare(figure(page, "wave"))) > 0.98);
    assert.equal(await filledShare(figure(page, "ramp")), 0);
  });
}

test("one replication of a cycle that is too fast to draw is a range too, however far it is zoomed", async (t) => {
  const page = await open(t, report(["run", model("cycles"), "--record", "wave", "--until", "8192 day", "-n", "1"]));
  for (let times = 0; times < 5; times++) await page.locator(".charts").getByLabel("Zoom in").click();
  assert.ok((await filledShare(figure(page, "wave"))) > 0.9);
});

test("working, waiting, blocked and broken down are told apart, for servers and for resources", async (t) => {
  const page = await open(t, report(["run", model("press")]));
  const bars = section(page, "Bottleneck");
  const [names, words] = [await bars.locator("dt").allTextContents(), await bars.locator("dd").allTextContents()];
  assert.deepEqual(Object.fromEntries(names.map((name, at) => [name, words[at]])), {
    operator: "working 90% · idle 10%",
    oven: "working 50% · blocked 10% · broken down or paused 20% · idle 20%",
    cut: "working 40% · broken down or paused 30% · idle 30%",
    mill: "working 40% · broken down or paused 30% · idle 30%",
    press: "working 20% · waiting 40% · idle 40%",
    bed: "working 20% · waiting 40% · idle 40%",
  });
  const press = bars.locator("dl > div", { hasText: "press" });
  const [whole, waiting] = [
    await press.locator(".pieces").boundingBox(),
    await press.locator(".waiting").boundingBox(),
  ];
  assert.ok(isNear(waiting.width / whole.width, 0.4, 0.01));
  assert.deepEqual(await page.locator(".part.bottleneck .name").allTextContents(), ["operator"]);
});

test("a deadlock is no work, and a wait for a condition is not called either", async (t) => {
  const text = `place a = 1; place b = 1; place jobs = 100; state hot = false
    transition one { servers 1; take 1 of jobs; hold 1 of a; delay 1; hold 1 of b; delay 1 }
    transition two { servers 1; take 1 of jobs; hold 1 of b; delay 1; hold 1 of a; delay 1 }
    transition heat { servers 1; take 1 of jobs; delay 1; when hot; delay 1 }
    at 500 { hot = true }\nexperiment { until 100 }\n`;
  const page = await open(t, report(["run", written("stuck.situa", text)]));
  const bars = section(page, "Bottleneck");
  assert.deepEqual((await bars.locator("dd").allTextContents()).sort(), [
    "working 1% · awaiting a condition 99%",
    ...Array(4).fill("working 1% · waiting 99%"),
  ]);
  assert.match(await bars.textContent(), /No bottleneck is marked.*But heat awaits a condition for 99%/);
  assert.equal(await page.locator(".part.bottleneck").count(), 0);
});

test("an entity is shown whole or not at all, with its waits, and firings that take no time are marked", async (t) => {
  const text = `entity Patient {}\nplace door: Patient\nplace queue: Patient\nplace doctor = 1
    transition come { delay 1; put Patient into door }
    transition sort { take p from door; put p into queue }
    transition see { servers 2; take p from queue; delay 0; hold 1 of doctor; delay 2 }\nexperiment { until 200 }\n`;
  const made = report(["run", written("ward.situa", text)]);
  const page = await open(t, made);
  const { lanes, labels, entities } = made.data.story;
  const spans = lanes.filter((lane) => lane.group === "Entities").flatMap((lane) => lane.spans);
  const shown = new Set(spans.map((span) => span[3]));
  assert.ok(shown.size > 20 && shown.size < 150 && entities[1] === 200);
  for (const entity of shown) {
    // Patient n comes at n, and is seen from 2n - 1 to 2n + 1, after waiting in `see` for the one before.
    const own = spans.filter((span) => span[3] === entity);
    assert.equal(own[0][0], entity);
    assert.ok(own.every((span, at) => at === 0 || span[0] === own[at - 1][1]));
    if (entity < 4 || entity > 99) continue;
    assert.deepEqual(
      own.map(([, to, label]) => [labels[label][0], to - 2 * entity]),
      [
        ["queue", -3],
        ["waiting in see", -1],
        ["see", 1],
      ],
    );
  }
  const timeline = figure(page, "What happens");
  assert.match(await timeline.textContent(), /Of 200, the \d+ that found a free row are shown/);
  const marks = String(await saved(timeline)).match(/^Transitions,sort,,a firing that takes no time,(\d+),\1\r$/gm);
  assert.equal(marks.length, 200);
});

test("every remark of an answer is on its page", async (t) => {
  const unused = written("unused.situa", "param spare = 1\nplace a = 1\ntransition t { take 1 of a; delay 1 }\n");
  for (const words of [
    ["compare", inRepository("examples/island-power.situa"), "-n", "2", "--until", "20 h"],
    ["verify", unused],
    ["run", unused],
  ]) {
    const made = report(words);
    const page = await open(t, made);
    const told = [...made.stderr.matchAll(/^(?:warning|error): (.*)/gm)].map((it) => it[1]);
    assert.ok(told.length > 0);
    assert.deepEqual(await page.locator(".remark .headline").allTextContents(), told);
    assert.match(await page.locator("header").textContent(), /\d warnings? below/);
  }
});

test("verify shows each of its findings, with its run", async (t) => {
  const text = `place a = 1; place b = 1; place jobs = 2; place pile = 0; place spark = 1
    transition one { servers 1; take 1 of jobs; hold 1 of a; delay 1; hold 1 of b; delay 1 }
    transition two { servers 1; take 1 of jobs; hold 1 of b; delay 1; hold 1 of a; delay 1 }
    transition grow { take 1 of spark; delay 1; put 1 into spark; put 1 into pile }
    transition use { servers 1; take 1 of pile; delay 2 }\n`;
  const made = report(["verify", written("two.situa", text)], 1);
  const page = await open(t, made);
  const told = [
    ...harness
      .situa("verify", "two.situa")
      .stdout.matchAll(/^ {2}(\w[^\n]*: .*, (?:after \d+ steps?|from the start))$/gm),
  ];
  assert.ok(told.length >= 2);
  assert.deepEqual(
    (await page.locator(".conclusion").allTextContents()).slice(1),
    told.map((it) => it[1]),
  );
  assert.equal(blocksOf(made, "witness").length, told.length);
});

test("a comparison says what each picture is of, and shows all its measures", async (t) => {
  const measures = Array.from({ length: 30 }, (_, at) => `measure m${at} = x * ${at + 1}\n`).join("");
  const text = `choice way { option a { let k = 1 }; option b { let k = 2 } }
    state x = 0\nevery 1 { x += way.k * uniform(0, 1) }\n${measures}experiment { until 50; replications 7; minimize m0 }\n`;
  const page = await open(t, report(["compare", written("many.situa", text)]));
  assert.equal(await section(page, "Measures").locator("figure").count(), 30);
  assert.match(
    await page.locator(".chart .key").first().textContent(),
    /^Medians of 7 replications\. Band: 5% to 95% of them/,
  );
  assert.match(await page.locator(".chart .readout").first().textContent(), /^median /);
  assert.match(await page.locator(".replay").textContent(), /^Replay of replication 1 of way=a.*not the medians/);
});

const search = (least) => `param n = 5 in 1..9\nmeasure cost = n + uniform_noise\nstate uniform_noise = 0
  at 0 { uniform_noise = uniform(0, 0.1) }\nmeasure output = n + uniform_noise
  experiment { until 1; replications 10; minimize cost; require output >= ${least} }\n`;

test("optimize marks the points that break a requirement", async (t) => {
  const page = await open(t, report(["optimize", written("some.situa", search(5))]));
  const plot = figure(page, "The points tried, over n");
  const rows = String(await saved(plot))
    .trim()
    .split("\r\n")
    .slice(1)
    .map((row) => row.split(","));
  assert.equal(rows.length, 9);
  for (const [verdict, n] of rows) assert.equal(verdict, n < 5 ? "breaks a requirement" : "meets the requirements");
  assert.match(await plot.locator(".legend").textContent(), /breaks a requirement/);
  assert.equal(await plot.locator("[role=img] .series.bad").count(), 1);
  const finalists = await section(page, "Search").locator(".estimate .label").allTextContents();
  for (const label of finalists) assert.equal(label.startsWith("✕"), label.at(-1) < 5, label);
});

test("where no point meets the requirements, none is called the best", async (t) => {
  const page = await open(t, report(["optimize", written("none.situa", search(50))]));
  assert.match(await page.locator(".conclusion").first().textContent(), /^NO point was found/);
  assert.doesNotMatch(await page.locator("body").innerText(), /best point|best so far|^best$/im);
  assert.deepEqual((await rowsOf(page, "The nearest point"))[0].slice(0, 2), ["n", "9"]);
});

test("sensitivity names all the params that it cannot tell apart", async (t) => {
  const params = [..."abcde"].map((name) => `param ${name} = 0.5 between 0 and 1\n`).join("");
  const text = `${params}measure four = a + b + c + d + e / 100\nmeasure five = a + b + c + d + e\nmeasure one = 9 * a + b\n`;
  const page = await open(t, report(["sensitivity", written("equal.situa", text), "--samples", "256"]));
  const [four, five, one] = await page.locator(".conclusion").allTextContents();
  assert.deepEqual(four.match(/\b[a-e]\b/g).sort(), [..."abcd"]);
  assert.deepEqual([five, one], ["No param is shown to matter more to five than another.", "one depends most on a."]);
});

test("the wide intervals of two replications stay within their pictures", async (t) => {
  for (const verb of ["run", "compare"]) {
    const page = await open(t, report([verb, model("shop"), "-n", "2"]));
    assert.ok((await page.locator(".whisker, .estimate .interval").count()) > 0);
    assert.deepEqual(await overflowing(page), []);
  }
});

test("a value with no daily cycle is not charted by the hour unasked, and its noise is not blown up", async (t) => {
  const text = `time in day\nprocess mill every 1 day { output = if chance(2%) then 0 else 5400 }
    measure made = average(mill.output)\nexperiment { until 1 yr; replications 5 }\n`;
  const page = await open(t, report(["run", written("daily.situa", text)]));
  assert.equal(await figure(page, "by hour").count(), 0);
  await page.getByLabel("The axis of time").selectOption("By hour of the day");
  assert.ok((await figure(page, "by hour").locator(".series .line").boundingBox()).height < 15);
});

/** For each server of a report, its parts of the time that are not 0. */
function sharesOf(made) {
  const [{ parts, rows }] = blocksOf(made, "shares");
  const own = (shares) => parts.map((part, at) => [part, shares[at]]).filter(([, share]) => share > 0.004);
  return Object.fromEntries(rows.map(({ label, shares }) => [label, Object.fromEntries(own(shares))]));
}

function assertShares(found, wanted) {
  assert.deepEqual(Object.keys(found), Object.keys(wanted));
  for (const part in wanted) assert.ok(isNear(found[part], wanted[part], 0.005), `${part} is ${found[part]}`);
}

// A job comes each hour, and takes 19 min of the 8 h in which the press may start, and then 35 min at any time.
const pressAndDryer = (start) => `time in h from 2027-01-04
  entity Job {}\nplace jobs: Job\nplace pressed: Job\nplace die = 1\nstate down = false
  let open = time_of_day >= 08:00 and time_of_day < 16:00
  every 1 h { put Job into jobs }
  transition fail { delay 8 h; down = true; delay 16 h; down = false }
  transition press { ${start}; take j from jobs; delay 19 min; put j into pressed }
  transition dry { servers 1; take j from pressed; delay 35 min }
  experiment { until 62 day; warmup 2 day }\n`;

for (const [name, start] of [
  ["press", "servers 1; when open and count(pressed) < 99"],
  ["die", "when open; hold 1 of die"],
]) {
  test(`the ${name} that works all through its shift is the bottleneck, and is not idle outside it`, async (t) => {
    const made = report(["run", written("shift.situa", pressAndDryer(start))]);
    assertShares(sharesOf(made)[name], { working: 19 / 60, closed: 2 / 3, idle: 1 / 60 });
    const page = await open(t, made);
    assert.deepEqual(await page.locator(".part.bottleneck .name").allTextContents(), [name]);
  });
}

test("a machine that is down with no job in hand is not idle, and one that awaits a batch is", () => {
  const down = report(["run", written("down.situa", pressAndDryer("servers 1; when not down"))]);
  assertShares(sharesOf(down).press, { working: 19 / 60, "held off": 2 / 3, idle: 1 / 60 });
  assert.match(down.text, /But press is held off for 66\.\d% of the time/);
  const batch = report(["run", written("batch.situa", pressAndDryer("servers 1; when count(jobs) >= 5"))]);
  assertShares(sharesOf(batch).press, { working: 19 / 60, idle: 41 / 60 });
});

test("a delay whose speed moves is not at work while that is 0", () => {
  const text = `time in h\nplace jobs = 10000\nplace rack = 1
    series sun = [0 h: 0, 9 h: 0, 12 h: 1, 15 h: 0, 24 h: 0] approx linear repeat 24 h
    transition dry { servers 1; take 1 of jobs; hold 1 of rack; delay 31 min at sun }\nexperiment { until 30 day }\n`;
  const { dry, rack } = sharesOf(report(["run", written("sun.situa", text)]));
  for (const shares of [dry, rack]) assertShares(shares, { working: 0.25, "broken down or paused": 0.75 });
});

test("a brief peak is in the chart of every situation that has one", () => {
  const text = `time in h\nstate level = 0
    choice valve { option a { let at_hour = 1000.3 h }\noption b { let at_hour = 5000.7 h } }
    transition surge { delay valve.at_hour; level = 9; delay 1 s; level = 0; delay 2 yr }\nexperiment { until 1 yr }\n`;
  const { bands } = report(["compare", written("surge.situa", text), "--record", "level"]).data.story;
  assert.deepEqual(
    bands.map((it) => Math.max(...it.charts[0].median[1])),
    [9, 9],
  );
});

for (const until of ["20 day", "100 day", "420 day", "20 yr"]) {
  test(`a trend over ${until} is no zigzag over the hours`, () => {
    const text = `time in h\nlet grown = floor(now / 1 day) + chance_part\nstate chance_part = uniform(0, 0.001)
      experiment { until ${until}; replications 10 }\n`;
    const [means] = report(["run", written("trend.situa", text), "--record", "grown"]).data.story.bands[0].charts[0]
      .hours;
    assert.ok(Math.max(...means) - Math.min(...means) < 0.01 * means[0], `${means}`);
  });
}

test("a chart of one measure against another draws the intervals of both, and intervals have a key", async (t) => {
  const text = `choice plan { option a { let k = 1 }\noption b { let k = 2 } }\nstate drawn = uniform(0, 10)
    measure wait = drawn / plan.k\nmeasure cost = plan.k\nexperiment { until 1; replications 8; minimize cost }
    report "Plans" { chart cost against wait; chart wait }\n`;
  const made = report(["compare", written("plans.situa", text)]);
  const page = await open(t, made);
  const plot = figure(page, "cost against wait");
  const [, ...rows] = (await saved(plot)).toString().trim().split(/\r?\n/);
  rows.forEach((row, at) => {
    const [{ low, high }, [from, to]] = [made.json.situations[at].measures.wait, row.split(",").slice(-2)];
    assert.ok(isNear(from, low, 1e-6) && isNear(to, high, 1e-6), row);
  });
  assert.ok(
    (await plot
      .locator(".across")
      .first()
      .evaluate((it) => it.getBBox().width)) > 50,
  );
  assert.match(await page.locator("figure", { has: page.locator(".spread") }).textContent(), /5% to 95% of the runs/);
});

test("a search whose point is not the best names it beside its figures", () => {
  const text = `param n = 1 in 1..3\nmeasure m = n\nexperiment { until 1; minimize m; require m > 5 }
    report "Search" { show m }\n`;
  const path = `${harness.folder}/nearest.html`;
  harness.situa("optimize", written("nearest.situa", text), "--report", path);
  assert.match(readFileSync(path, "utf8"), /The figures are of the nearest point: n = 3\./);
});

test("in the timeline a job that is held up looks like no place, and no two keys look alike", async (t) => {
  const stations = [1, 2, 3, 4, 5].map(
    (n) => `place q${n + 1}: Job capacity 1
      transition t${n} { servers 1; take j from q${n}; delay ${n}; put j into q${n + 1} }`,
  );
  const text = `entity Job {}\nplace q1: Job\nevery 2 { put Job into q1 }\n${stations.join("\n")}
    transition out { servers 1; take j from q6; delay 9 }\nexperiment { until 200 }\n`;
  const page = await open(t, report(["run", written("line.situa", text)]));
  const keys = page.locator(".timeline .legend > span");
  const looks = await keys.locator("i").evaluateAll((all) => all.map((it) => it.style.cssText));
  assert.equal(new Set(looks).size, looks.length);
  assert.match(looks[(await keys.allTextContents()).indexOf("blocked in a job")], /gradient/);
});
