// The page of tests/fixtures/report/inlined.c. bare.html is that of a build without -g.
import assert from "node:assert/strict";
import {
  assertAccessible,
  assertInView,
  assertText,
  column,
  commonTests,
  openAfresh,
  pageTest,
  PHONE,
} from "./browser.js";

const frame = (page, name) => page.locator(".frame", { hasText: new RegExp(`^${name}$`) });
const focusedPanel = (page) => page.locator("details:has(summary:focus)");

commonTests();

pageTest("a run is accessible", assertAccessible);

pageTest("a hot inlined function leads to its line, which is in view and has its share", async (page) => {
  const table = page.locator("#hot-functions");
  assert.deepEqual((await column(table, "Function")).slice(0, 2), ["work", "scramble inlined"]);
  await table.getByRole("link", { name: "scramble" }).click();
  const panel = focusedPanel(page);
  await assertText(panel, /Inlined into work/);
  await assertText(panel.locator(".hot-lines li").first(), /^[5-9]\d\.\d%|^100\.0%/);
  await assertText(panel.locator(".hot-lines li").first(), /inlined\.c:9\s+sink = /);
  await assertText(panel.locator(".listing"), /[\d.]+%\s+inlined\.c:9\s+sink = /);
  await assertInView(panel.locator(".hottest td").first());
});

pageTest(
  "a function with no code in the page leads to its callers and callees, by an address",
  async (page) => {
    await frame(page, "driver").click();
    await page.getByRole("link", { name: "Show its code" }).click();
    await assertText(focusedPanel(page), /Called by main[^]*Calls work/);
    await openAfresh(page);
    await focusedPanel(page).getByRole("link", { name: "work" }).click();
    await assertText(focusedPanel(page).locator("summary"), /^work /);
  },
);

pageTest("a flame graph's zoom, direction and search are in the address", async (page) => {
  await page.getByRole("button", { name: "Invert" }).click();
  await page.getByLabel("Search frames").fill("main");
  await frame(page, "driver").first().click();
  const drawn = () =>
    page.locator(".frame").evaluateAll((all) => all.map((one) => one.className + one.textContent));
  const before = await drawn();
  await openAfresh(page);
  assert.deepEqual(await drawn(), before);
  assert.equal(await page.getByLabel("Search frames").inputValue(), "main");
  await assertText(page.locator("#flame-graph .readout"), /^driver/);
  await assertInView(page.locator("#flame-graph .readout"));
});

pageTest(
  "the flame graph's readout is on screen while a frame is",
  async (page) => {
    await frame(page, "work").evaluate((element) => scrollBy(0, element.getBoundingClientRect().top - 120));
    await frame(page, "work").click();
    await assertInView(page.locator("#flame-graph .readout a"));
  },
  { viewport: { ...PHONE, height: 200 } },
);

pageTest(
  "a binary without -g says how to get its source",
  (page) =>
    assertText(page.locator("#code"), /No source: inlined has no line information\. Build it with -g/),
  { file: "bare.html" },
);
