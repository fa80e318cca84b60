// The studies run from the page.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { test } from "node:test";
import { DOCK, studioOf } from "./studio-harness.js";

const MODEL = DOCK.replace("gap = 20 min", "gap = 20 min between 19 min and 30 min\nparam spare = 1").replace(
  "10 day",
  "3 day",
);

const STUDIES = [
  ["compare", { Replications: "5" }, "situa compare m.situa --set 'gap=25 min' --set spare=2 -n 5"],
  [
    "sweep",
    { Vary: "gap=21 min, 22 min; building=two_bays,three_bays" },
    /--set spare=2 --choose handling=forklift -n 5 --vary 'gap=21 min,22 min'/,
  ],
  ["optimize", { "Most points": "12" }, "situa optimize m.situa --set spare=2 -n 5 --budget 12"],
  ["sensitivity", { Samples: "16" }, /--samples 16$/],
  ["risk", { Event: "count(yard) >= 5", Precision: "30%" }, /--precision '30%' 'count\(yard\) >= 5'$/],
  ["verify", {}, /^situa verify m.situa/],
];

async function saved(tab, button) {
  const [file] = await Promise.all([tab.page.waitForEvent("download"), tab.button(button).click()]);
  return { name: file.suggestedFilename(), bytes: readFileSync(await file.path()) };
}

test("each study gives the report that its command gives", async (t) => {
  const { site, tab, page } = await studioOf(t, MODEL);
  await tab.enter("Value of gap", "25");
  await tab.enter("Value of spare", "2");
  await page.getByRole("radio", { name: "forklift" }).check();
  await page.getByRole("tab", { name: "Studies" }).click();
  for (const [kind, settings, command] of STUDIES) {
    await page.getByRole("radio", { name: kind }).check();
    for (const [label, text] of Object.entries(settings)) await tab.field(label).fill(text);
    await tab.button("Start").click();
    await tab.shows(page.locator(".command code"), command);
    const report = await saved(tab, "Save report");
    await page.frameLocator("iframe").getByRole("heading", { level: 1 }).waitFor();
    site.shell(`${await page.locator(".command code").textContent()} --report own.html`);
    assert.equal(report.name, `m-${kind}.html`);
    assert.ok(String(report.bytes) === site.read("own.html"), `the report of ${kind}`);
    if (kind !== "compare") continue;
    site.write("saved.xlsx", (await saved(tab, "Save workbook")).bytes);
    assert.match(site.read("saved.xlsx"), /^PK.*xl\/workbook\.xml/s);
  }
  await tab.enter("Value of gap", "26");
  await page.getByText("the model has changed since").waitFor();
});

test("a study shows its progress, can be stopped, and tells what is wrong", async (t) => {
  const { tab, page } = await studioOf(t, DOCK);
  const status = tab.region("Studies").getByRole("status");
  await page.getByRole("tab", { name: "Studies" }).click();
  await tab.enter("Replications", "1000000");
  await tab.shows(status, /^[1-9][\d,]* of 4,000,000 replications$/);
  await tab.region("Studies").getByRole("button", { name: "Stop" }).click();
  await tab.shows(status, "Stopped.");
  await tab.shows(tab.region("Studies").getByRole("alert"), /interrupted/);
  await page.getByRole("radio", { name: "sensitivity" }).check();
  await tab.button("Start").click();
  await tab.shows(tab.region("Studies").getByRole("alert"), /no param is free to vary.*give one a range/);
});
