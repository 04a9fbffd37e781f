// The page of tests/fixtures/report/callers.c against its slower build. expected.json is `compare --json`.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { assertAccessible, assertText, column, commonTests, pageTest, settled } from "./browser.js";

const [expected] = JSON.parse(readFileSync("expected.json", "utf8")).benchmarks;

commonTests();

pageTest("the verdict comes first, then distributions, the flame graph and the reasons", async (page) => {
  assert.equal(await page.locator("main > :first-child h1").innerText(), expected.summary);
  assert.deepEqual(
    await page.locator(".verdict li > :first-child").allTextContents(),
    expected.causes.map(({ text }) => text),
  );
  const titles = await page.locator("h2").allTextContents();
  assert.deepEqual(titles.slice(0, 4), ["Metrics", "Distributions", "Flame graph", "Time by function"]);
  assert.equal((await column(page.locator("#metrics"), "Verdict"))[0], expected.metrics.wall_ns.verdict);
});

pageTest("every run is a dot that the keyboard reaches", async (page) => {
  const figure = page.locator("#distributions figure").first();
  assert.equal(await figure.locator(".base circle").count(), expected.base.runs);
  assert.equal(await figure.locator(".head circle").count(), expected.head.runs);
  await figure.locator(".chart").press("ArrowRight");
  await assertText(figure.locator(".status"), /^base run \d+: [\d.]+ m?s$/);
});

pageTest("the differential flame graph is red where time was added", async (page) => {
  const heavy = page.locator(".frame", { hasText: /^heavy$/ }).first();
  assert.match(await heavy.getAttribute("style"), /--slower/);
  assert.doesNotMatch(await page.locator("#flame-graph").innerText(), /chance/);
  await heavy.hover();
  await assertText(page.locator("#flame-graph .status"), /^heavy\s+\+[\d.]+ m?s .* → /);
  const inHead = (await heavy.boundingBox()).width;
  await page.getByRole("button", { name: "Widths from base" }).click();
  assert.notEqual((await heavy.boundingBox()).width, inHead);
});

pageTest("the function that changed links to its instructions, side by side", async (page) => {
  await page.locator("#time-by-function").getByRole("link", { name: "heavy" }).click();
  assert.ok((await page.locator("[id='instructions:heavy'] .new").count()) > 0);
  assert.match((await column(page.locator("#size-by-function"), "Function")).join(), /heavy/);
});

pageTest("a frame of the differential flame graph leads to its code on either side", async (page) => {
  await page.locator(".frame", { hasText: /^light$/ }).click();
  await page.locator(".readout").getByRole("link", { name: "Code in the base" }).click();
  await assertText(page.locator("details:has(summary:focus)"), /sink = sink \* 29/);
  await assertText(page.locator("h1"), /^before /);
  await page.goBack();
  await page.locator(".readout").getByRole("link", { name: "Code in the head" }).waitFor();
  assert.equal(await page.locator(".frame", { hasText: /^heavy$/ }).count(), 0);
});

pageTest("a comparison is accessible", assertAccessible);

pageTest("each side links to its own run, and back", async (page) => {
  await page.getByRole("link", { name: "after", exact: true }).click();
  await page.locator("#hot-functions").waitFor();
  await settled(page);
  await assertText(page.locator("h1"), /^after /);
  await page.getByRole("link", { name: "Overview" }).click();
  await page.locator(".verdict").waitFor();
});

pageTest(
  "colours that are within the noise are not passed off as findings",
  (page) => assertText(page.locator("#flame-graph"), /the colours may be chance/),
  { file: "same.html" },
);
