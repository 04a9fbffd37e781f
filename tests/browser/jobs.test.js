// The page of a build in which parser.c got slower and <b>.c is new. cut.html is of a build that was cut short.
import assert from "node:assert/strict";
import { assertText, column, commonTests, pageTest, settled } from "./browser.js";

commonTests();

pageTest("the comparison names the jobs that changed", async (page) => {
  const jobs = await column(page.locator("#jobs"), "Job");
  assert.deepEqual(jobs, ["cc1 parser.c slower, CPU time", "cc1 <b>.c added, wall time"]);
});

pageTest("a run has its critical path, its slowest jobs and its load", async (page) => {
  await page.locator("main p", { hasText: "Head" }).getByRole("link").first().click();
  await page.getByText("Load over time").waitFor();
  await settled(page);
  const [path, slowest] = await page.locator("#jobs table").all();
  assert.deepEqual(await column(path, "Job"), ["cc1 parser.c", "ld app"]);
  assert.deepEqual((await column(slowest, "Job")).slice(0, 2), ["cc1 parser.c", "cc1 lexer.c"]);
  await page.locator("#jobs .load g").nth(5).hover();
  await assertText(page.locator("#jobs .status"), /3\.0 jobs, 3\.0 CPUs/);
});

pageTest(
  "the time of a job with no end on record is only a least time",
  async (page) => {
    const times = await column(page.locator("#jobs table").last(), "Wall time");
    assert.deepEqual(new Set(times.map((text) => text.startsWith("at least "))), new Set([true, false]));
  },
  { file: "cut.html" },
);
