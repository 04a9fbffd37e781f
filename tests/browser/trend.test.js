// The page of every other one of 80 commits, measured newest first. "steps" slows at Change 50, "drifts" all
// along, and only the first commit has "retired".
import assert from "node:assert/strict";
import { assertAccessible, assertText, column, commonTests, pageTest } from "./browser.js";

commonTests();

pageTest("the index names each last change, and what is stale goes by commit", async (page) => {
  const [steps, flat, drifts] = await column(page, "Last change");
  assert.match(steps, /^\+(19|20)\.\d% wall timestep at [\da-f]{10}$/);
  assert.match(drifts, /drift from [\da-f]{10} to [\da-f]{10}$/);
  assert.equal(flat, "");
  await assertText(page.locator("tr:has(.badge)"), /^retired\s+stale\s+last recorded at \w{10}/);
});

pageTest("a step is marked before its commit, with the way to be sure of it", async (page) => {
  await page.getByRole("link", { name: "step at" }).click();
  const trend = page.locator("#trend");
  await assertText(trend.locator("tbody tr"), /^Step at \w+ Change 50 <b>\s+.*assay bisect --good \w+ --bad/);
  const [before, first] = [24, 25].map((index) => trend.locator("circle").nth(index));
  const [left, mark, right] = await Promise.all(
    [before, trend.locator(".change.worse"), first].map((one) => one.boundingBox()),
  );
  assert.ok(left.x < mark.x && mark.x < right.x && right.y < left.y);
  await first.hover();
  await assertText(trend.locator(".status"), /25\.assay commit=\w{10} · Change 50 <b> · .* step at/);
  await assertAccessible(page);
});
