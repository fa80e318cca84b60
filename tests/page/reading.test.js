// On a phone, on paper and from the keyboard.

import assert from "node:assert/strict";
import test from "node:test";
import * as harness from "./harness.js";

const { PHONE, figure, inRepository, model, onPaper, open, overflowing, report, saved, section, written } = harness;

const LONG = written(
  "long.situa",
  `choice the_treatment_of_the_water { option lime_dosing_with_one_line { let k = 1 }; option lime_dosing_with_two_lines { let k = 2 } }
  choice the_height_of_the_dam { option as_it_is_at_present { let k = 1 }; option as_it_is_when_raised { let k = 3 } }
  param the_number_of_pumps_in_the_pit = 2 in 1..6
  state x = 0
  every 1 { x += 1e6 * the_treatment_of_the_water.k * the_height_of_the_dam.k * the_number_of_pumps_in_the_pit * uniform(0, 1) }
  measure the_cost_over_the_life_of_the_mine = x
  ${[..."abcdef"].map((name, at) => `measure another_long_measure_${name} = x / ${at + 2}`).join("\n")}
  criterion strain { the_first_term_of_the_criterion: x near 0 within 1e7 }
  experiment { until 20; replications 5; minimize the_cost_over_the_life_of_the_mine; require another_long_measure_a <= 2e7 }\n`,
);
const [compare, sweep] = ["compare", "sweep"].map((verb) => report([verb, LONG]));
const shop = report(["run", model("shop"), "-n", "5"]);
const client = report(["run", model("client")]);

test("at 390 px nothing is too wide, and no label or figure is cut", async (t) => {
  for (const made of [sweep, shop, client, report(["optimize", LONG]), compare]) {
    const page = await open(t, made, PHONE);
    assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), 390);
    assert.deepEqual(await overflowing(page), []);
    const rows = await page
      .locator(".estimate")
      .evaluateAll((all) =>
        all.map((row) =>
          ["title", ".label", ".figure"].map((part) =>
            [...row.querySelectorAll(part)].map((it) => it.textContent).join(""),
          ),
        ),
      );
    const letters = (text) => text.replace(/[\s✕?]/g, "");
    for (const [title, label, value] of rows)
      assert.ok(value && letters(title).startsWith(letters(`${label}:${value}`)), title);
    assert.ok(made !== compare || rows.length > 28);
  }
});

test("on A4 a table has all its columns and rows, and no button", async (t) => {
  for (const made of [compare, shop, client, sweep]) {
    const page = await open(t, made);
    const rows = page.locator('table[aria-label="Points"] tbody tr:visible');
    if (made === sweep) assert.equal(await rows.count(), 15);
    await onPaper(page);
    assert.deepEqual(await overflowing(page), []);
    assert.equal(await page.locator("button:visible:not(.when), input:visible").count(), 0);
    if (made !== sweep) continue;
    assert.equal(await rows.count(), 24);
    assert.match(await page.locator(".controls").innerText(), /the_height_of_the_dam\s+as_it_is_at_present/);
  }
});

test("the bars of the timeline can be read with the keys, and with a finger", async (t) => {
  const page = await open(t, shop, PHONE);
  const [sheet, readout] = [page.locator(".gantt .overlay"), page.locator(".bar-readout")];
  const told = [];
  for (let lane = 0; lane < 14; lane++) {
    await sheet.press("ArrowDown");
    told.push(await readout.textContent());
  }
  assert.match(told.join("\n"), /acts: disable turn[^]*morning: marked[^]*entity #\d+: /);
  const first = shop.data.story.lanes.find((it) => it.name === "meter").spans;
  while (!(await readout.textContent()).startsWith("meter")) await sheet.press("ArrowUp");
  await sheet.press("Home");
  await sheet.press("ArrowRight");
  assert.equal(Number(await page.getByRole("slider").inputValue()), first[1][0]);
  const tapped = [];
  for (let y = 30; y < 200; y += 19) {
    await sheet.tap({ position: { x: 60, y } });
    tapped.push(await readout.textContent());
  }
  assert.match(tapped.join("\n"), /morning: marked/);
});

test("the points of a plot can be read with the keys", async (t) => {
  const plot = figure(await open(t, sweep), "the_cost_over_the_life_of_the_mine over");
  await plot.getByRole("img").press("ArrowRight");
  await plot.getByRole("img").press("ArrowRight");
  assert.match(
    await plot.getByRole("status").textContent(),
    /the_number_of_pumps_in_the_pit: 2 · the_cost.*: [\d,]+ \(/,
  );
});

test("arrow keys add no chart, a button adds one, and each can be removed", async (t) => {
  const page = await open(t, shop);
  const [charts, chooser] = [page.locator(".chart"), page.getByLabel("The value of a new chart")];
  const count = await charts.count();
  for (let times = 0; times < 3; times++) await chooser.press("ArrowDown");
  assert.equal(await charts.count(), count);
  const name = await chooser.evaluate((it) => it.selectedOptions[0].text);
  await page.keyboard.press("Tab");
  await page.keyboard.press("Enter");
  assert.deepEqual([await charts.count(), await charts.last().locator("figcaption").textContent()], [count + 1, name]);
  for (let left = count; left >= 0; left--) {
    await page.getByLabel("Remove the chart").first().press("Enter");
    assert.equal(await charts.count(), left);
  }
});

test("a part's text opens in the window, and Back returns to where the reader was", async (t) => {
  const page = await open(
    t,
    report(["run", inRepository("examples/packing-line.situa"), "-n", "1", "--until", "25 h"]),
    {
      viewport: { width: 1100, height: 600 },
    },
  );
  await page.getByRole("link", { name: "Model" }).click();
  const atModel = await page.evaluate(() => scrollY);
  await page.getByLabel("transition fold").evaluate((part) => part.dispatchEvent(new MouseEvent("click")));
  const [text, frame] = [
    await page.locator(".inspector pre").boundingBox(),
    await page.locator(".frame").boundingBox(),
  ];
  assert.ok(frame.y + frame.height > 600 && text.y > 0 && text.y + text.height <= 600);
  await page.locator(".inspector a").evaluate((link) => link.click());
  assert.ok((await page.evaluate(() => scrollY)) > atModel + 1000);
  for (const place of [atModel, 0]) {
    await page.goBack();
    await page.waitForFunction((y) => Math.abs(scrollY - y) < 2, place, { timeout: 20_000 });
  }
  await page.getByLabel("Close the part").press("Enter");
  assert.equal(await page.locator(".inspector pre").count(), 0);
});

test("a value can be seen by the hour of the day and by weekday", async (t) => {
  const page = await open(t, report(["run", model("cycles"), "--record", "desk", "--until", "52 week"]));
  const means = async (cycle) => {
    await page.getByLabel("The axis of time").selectOption(`By ${cycle}`);
    const lines = String(await saved(figure(page, `desk by ${cycle}`)))
      .trim()
      .split("\r\n");
    return lines.slice(1).map((line) => line.split(",").slice(1, 3));
  };
  // Seven people, on five days of seven, for nine hours of 24.
  const [hours, days] = [await means("hour of the day"), await means("weekday")];
  assert.deepEqual([hours.length, days.map(([day]) => day).join(" ")], [24, "Mon Tue Wed Thu Fri Sat Sun"]);
  for (const [hour, mean] of hours)
    assert.ok(Math.abs(mean - (hour >= 8 && hour < 17 ? 5 : 0)) < 0.2, `${hour}: ${mean}`);
  days.forEach(([, mean], day) => assert.ok(Math.abs(mean - (day < 5 ? (7 * 9) / 24 : 0)) < 0.05));

  const unasked = await open(t, report(["run", model("cycles")]));
  assert.equal(await figure(unasked, "desk by hour of the day").count(), 1);
  await unasked.getByLabel("The axis of time").selectOption("Over time");
  assert.equal(await section(unasked, "Over time").locator("figure:not(.chart)").count(), 0);
});
