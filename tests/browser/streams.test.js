// The page of a run that has a Python script's frames, and a second stream, of allocations.
import assert from "node:assert/strict";
import { assertText, column, commonTests, pageTest } from "./browser.js";

commonTests();

pageTest("a script's functions have their places, and its lines their shares", async (page) => {
  assert.equal((await column(page.locator("#hot-functions"), "Where"))[0], "app.py:2");
  await assertText(page.locator("#code details tr", { hasText: "found = key" }), /70\.0%\s+app\.py:3/);
});

pageTest("each stream has its own graph and unit", async (page) => {
  assert.equal(await page.locator(".flame").count(), 2);
  assert.equal((await column(page.locator("#hot-functions-by-allocations"), "Allocations"))[0], "4.00 MiB");
  await assertText(page.locator("#flame-graph-by-allocations"), /Allocations: 4\.00 MiB/);
  assert.deepEqual((await page.locator("nav a").allTextContents()).slice(2, 5), [
    "Code",
    "Allocations",
    "Size",
  ]);
});
