// The editor has what the language server knows.

import assert from "node:assert/strict";
import { test } from "node:test";
import { DOCK, eventually, studioOf } from "./studio-harness.js";

// Letters of two and four bytes put every later offset to the test.
const MODEL = `# Größe 𝑥\n${DOCK}`;

test("colours, problems with their fixes, and formatting", async (t) => {
  const { tab, page } = await studioOf(t, MODEL);
  await tab.shows(page.locator(".is-param.declared"), "gap");
  await tab.replace("exponential(gap)", "exponential(gapp)");
  await tab.shows(page.locator(".cm-lintRange-error"), "gapp");
  await tab.region("Problems").locator("button.small").click();
  await tab.hasText(MODEL);
  await tab.replace("param gap = 20 min", "param   gap=20 min");
  await tab.button("Format").click();
  await eventually(async () => assert.match(await tab.text(), /\nparam gap = 20 min\n/));
});

test("hover, completion, signatures, definitions, uses, the outline and renaming", async (t) => {
  const { tab, page } = await studioOf(t, MODEL);
  const tooltip = page.locator(".cm-editor .about").first();
  await tab.find("exponential(ga");
  await page.keyboard.press("F1");
  await tab.shows(tooltip, /20 min/);
  await page.keyboard.press("F12");
  await tab.shows(page.locator(".cm-activeLine"), "param gap = 20 min");
  await page.keyboard.press("Shift+F12");
  await tab.shows(page.locator("dialog .picks"), /^5 +param gap.*21 +every exponential/);
  await page.keyboard.press("Escape");

  await tab.find("param ga");
  await page.keyboard.press("F2");
  await page.getByLabel("New name").fill("between_lorries");
  await page.keyboard.press("Enter");
  await tab.hasText(MODEL.replaceAll("gap", "between_lorries"));

  await tab.button("Go to…").click();
  await tab.enter("Filter", "unload");
  await tab.shows(page.locator(".cm-activeLine"), "transition unload {");

  await tab.append("\nmeasure m = average(ya");
  await page.keyboard.press("Control+Space");
  await tab.shows(page.locator(".cm-tooltip-autocomplete [aria-selected] .cm-completionLabel"), "yard");
  await page.locator(".cm-tooltip-autocomplete [aria-selected]").click();
  await eventually(async () => assert.match(await tab.text(), /average\(yard$/));
  await tab.append(")\nparam q = ");
  await page.keyboard.type("uniform(1, ");
  await tab.shows(tooltip.locator("strong"), /high|max|b/);
});

test("braces indent, and a name leads into the file that declares it", async (t) => {
  const { tab, page } = await studioOf(t, 'use "lib.situa"\nmeasure y = k()\n', {
    "lib.situa": "# A library\nfn k() = 1\n",
  });
  await tab.editor.press("Control+End");
  await page.keyboard.type("every 1 {\n# a\nif k() > 0 {\n# b\n}");
  await tab.hasText('use "lib.situa"\nmeasure y = k()\nevery 1 {\n  # a\n  if k() > 0 {\n    # b\n  }\n}');
  await tab.find("y = k");
  await page.keyboard.press("F12");
  await tab.shows(page.getByRole("heading", { level: 1 }), "lib.situa");
  await tab.shows(page.locator(".cm-activeLine"), "fn k() = 1");
});

test("a model that is not finished is told what it lacks", async (t) => {
  const { tab } = await studioOf(t, "time in h\nstate x = 0\nevery 1 h { x += 1 }\nmeasure y = x");
  await tab
    .region("Problems")
    .getByRole("button", { name: /^Add experiment/ })
    .click();
  await tab.hasValue("y", "1000");
  await tab.append("transition new {}\n");
  await tab.shows(tab.region("Player").locator(".message"), /instant|time/);
  assert.doesNotMatch(await tab.region("Problems").textContent(), /memory/);
});
