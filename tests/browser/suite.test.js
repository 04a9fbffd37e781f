// The page of two suites that share "naps" and "steady", under different values of GOGC.
import assert from "node:assert/strict";
import { assertText, column, commonTests, pageTest } from "./browser.js";

commonTests();

pageTest("it opens on the verdicts, and names what was on one side only", async (page) => {
  await assertText(page.locator("h1"), /^2 comparisons: /);
  await assertText(
    page.locator("main"),
    /Geometric mean[^]*drift[^]*Only in the base: old[^]*Only in the head: new/,
  );
  await page.getByRole("button", { name: "Benchmark" }).click();
  assert.deepEqual(await column(page, "Benchmark"), ["naps", "steady"]);
});

pageTest("a row leads to its comparison, with the conditions that differ", async (page) => {
  await page.getByRole("link", { name: "naps" }).click();
  await assertText(page.locator("#conditions"), /env\.GOGC\s+not set\s+50/);
  assert.equal(await page.locator("#flame-graph").count(), 0);
});
