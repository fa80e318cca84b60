// A run is played, looked into and changed.

import assert from "node:assert/strict";
import { test } from "node:test";
import { eventually, studioOf } from "./studio-harness.js";

/** A job comes every 2 min and takes 5, so that all can be worked out by hand. */
const SHOP = `time in min
param gap = 2 min
entity Job { size = 3 kg }
place queue: Job
state open = true
every gap { put Job into queue }
transition serve {
  servers 1
  when open
  take job from queue
  delay 5 min
}
input rush(jobs) { for i in 1..jobs { put Job into queue } }
measure served = serve.done
experiment { until 100 min }
`;

const cells = (tab, table) => tab.region("Inside").getByRole("table", { name: table }).locator("td").allTextContents();

test("step, go back, run until a condition, and look inside", async (t) => {
  const { tab, page } = await studioOf(t, SHOP);
  const isAt = (time) => tab.shows(tab.field("Now"), time);
  await isAt("0 min");
  for (const time of [2, 4, 6, 7]) {
    await tab.button("Step").click();
    await isAt(`${time} min`);
  }
  for (const time of [6, 4]) {
    await tab.button("Step back").click();
    await isAt(`${time} min`);
  }
  await tab.enter("Run until", "count(queue) >= 3");
  await isAt("10 min");
  await tab.shows(tab.button("place queue").locator(".reading"), "●●●");
  await tab.button("place queue").click();
  const waiting = [3, 4, 5].flatMap((id) => [`#${id}`, `${2 * id} min`, `${2 * id} min`, "3"]);
  await eventually(async () => assert.deepEqual(await cells(tab, "Entities"), waiting));
  await tab.button("transition serve").click();
  await eventually(async () =>
    assert.deepEqual(await cells(tab, "Firings"), ["2", "7 min", "#2", "delay 5 min", "7 min"]),
  );
  await tab.button("Explain serve").click();
  await tab.shows(tab.region("Explanation"), /At 10 min.*it has 1 server, and none is free/s);

  await tab.enter("Run until", "count(quue) > 1");
  await tab.shows(tab.region("Player").locator(".message"), /quue/);
  await tab.enter("Run until", "count(queue) > 1000");
  await tab.shows(tab.region("Player").locator(".message"), "The run has ended.");
  await isAt("100 min");

  await tab.field("Time").fill("10");
  await isAt("10 min");
  await page.getByRole("slider", { name: "gap" }).fill("3");
  await tab.shows(tab.button("place queue").locator(".reading"), "●");
  await isAt("10 min");
});

test("a state is changed, the run goes on from there, and going back undoes it", async (t) => {
  const { tab, page } = await studioOf(t, SHOP);
  const queue = tab.button("place queue").locator(".reading");
  await tab.shows(queue, "0");
  await tab.field("Time").fill("10");
  await tab.button("state open").click();
  await tab.button("Change open").click();
  await tab.shows(tab.button("Explain open"), "false");
  await tab.button("signal rush").click();
  await tab.enter("jobs", "10");
  await tab.shows(queue, "● 13");
  await tab.field("Time").fill("30");
  await tab.shows(queue, "● 23");
  await tab.field("Time").fill("20");
  await tab.shows(queue, "● 18");
  await page.getByRole("tab", { name: "Log" }).click();
  await tab.shows(tab.region("Log"), "10 minyou sent rush(10)10 minyou set open to false");
  await tab.field("Time").fill("9");
  await tab.shows(tab.field("Now"), "9 min");
  await tab.field("Time").fill("20");
  await tab.shows(queue, "●●●●●●");
});

test("entities move, stores fill, flows thicken and steps light up", async (t) => {
  const more = `place tank = 0 m^3 capacity 40 m^3
flow feed { into tank; at if fill then 1 m^3/min else 0.25 m^3/min }
let fill = plan.early
scenario plan { step early initial; step late; from early to late after 20 min }
`;
  const { tab, page } = await studioOf(t, SHOP + more);
  await tab.shows(tab.field("Now"), "0 min");
  await tab.button("Play").click();
  await page.locator(".token.entity").first().waitFor({ state: "attached" });
  await tab.button("Pause").click();
  const looks = async () => ({
    level: await tab
      .button("place tank")
      .locator(".level")
      .evaluate((it) => parseFloat(it.style.clipPath.slice(6))),
    width: await page
      .locator(".link.running")
      .evaluate((it) => Math.round(10 * parseFloat(getComputedStyle(it).strokeWidth))),
    lit: await page.locator(".part.step.on .name").allTextContents(),
  });
  await tab.field("Time").fill("10");
  await eventually(async () => assert.deepEqual(await looks(), { level: 75, width: 60, lit: ["early"] }));
  await tab.field("Time").fill("60");
  await eventually(async () => assert.deepEqual(await looks(), { level: 25, width: 27, lit: ["late"] }));
  await tab.button("place tank").click();
  await tab.button("Change tank").click();
  await tab.enter("New value of tank", "4");
  await tab.shows(tab.button("Explain tank"), "4 m^3");
  await tab.button("Chart tank").click();
  await tab.button("Remove the chart of tank").waitFor();
  await tab.button("To the start").click();
  await tab.shows(tab.button("place tank").locator(".reading"), "0 m^3");
});

test("a run that fails stands just before, and a search that does not end can be stopped", async (t) => {
  const { site, tab } = await studioOf(
    t,
    "state x = 5\nstate z = 0\nevery 1 {\n  x -= 1\n  z = 1 / x\n}\nexperiment { until 9 }\n",
  );
  await tab.shows(tab.field("Now"), /0/);
  await tab.field("Time").fill("8");
  await tab.shows(tab.region("Player").locator(".message"), /zero|finite/);
  await tab.shows(tab.button("state x").locator(".reading"), "1");

  site.write("m.situa", "state n = 0\nevery 0.01 { n += 1 }\n");
  await tab.shows(tab.button("state n"), /400/);
  await tab.enter("Run until", "n < 0");
  await tab.region("Player").getByRole("button", { name: "Stop" }).click();
  await tab.shows(tab.region("Player").locator(".message"), "It has not come to that.");
});

test("a loop that floods the memory with events fails at its line", async (t) => {
  const { tab } = await studioOf(
    t,
    "state x = 0\nat 1 { for i in 1..1000000 { x += i } }\nexperiment { until 2 }\n",
    {},
    "--memory",
    "32MB",
  );
  await tab.shows(tab.field("Now"), /0/);
  await tab.button("Step").click();
  await tab.shows(tab.region("Problems"), /^line 2.*limit on memory/);
});
