// The pages of three gates, of a duet and of a harness with forty results; page.html lists an import of those
// beside a plain run.
import assert from "node:assert/strict";
import { assertAccessible, assertText, column, pageTest } from "./browser.js";

for (const [outcome, sentence, verdict] of [
  ["failed", /^The gate failed\.\s+\S/, "worseover the limit"],
  ["undecided", /^The gate did not decide\.\s+\S/, "worsemay be over the limit"],
  ["passed", /^The gate passed\.$/, "worse"],
])
  pageTest(
    `a gate that is ${outcome} says so first, and marks its metric`,
    async (page) => {
      await assertText(page.locator("main > :first-child"), sentence);
      assert.equal((await column(page.locator("#metrics"), "Verdict"))[0], verdict);
    },
    { file: `${outcome}.html` },
  );

pageTest(
  "a slowdown that was not profiled says so beside its verdict",
  (page) => assertText(page.locator(".verdict"), /The time cannot be traced to functions: .*--profile/),
  { file: "unprofiled.html" },
);

pageTest(
  "a duet shows no wall time, and says why",
  async (page) => {
    await assertText(page.locator(".verdict"), /in duets: both at once on one CPU/);
    assert.match((await column(page.locator("#metrics"), "Metric"))[0], /^CPU time/);
    await page.getByRole("link", { name: "b", exact: true }).click();
    assert.doesNotMatch(await page.locator(".tiles").first().innerText(), /wall time/);
    await assertText(page.locator("main"), /Not measured: wall time — in a duet/);
  },
  { file: "duet.html" },
);

pageTest(
  "a harness's worst result comes first, and its process's time is not judged",
  async (page) => {
    const metrics = page.locator("#metrics");
    await assertText(metrics.locator("tbody tr").first(), /Case39[^]*no spread\s+worse/);
    await metrics.locator("summary").click();
    await assertText(
      metrics.locator("details tr", { hasText: "wall time" }),
      /harness chooses[^]*not judged/,
    );
    await page.getByRole("link", { name: "new", exact: true }).click();
    await page.getByLabel("Filter results").fill("case39");
    assert.match((await column(page.locator("#results"), "Median")).join(), /^20\d ns$/);
    assert.doesNotMatch(await page.locator(".tiles").first().innerText(), /time|Case/);
  },
  { file: "harness.html" },
);

pageTest("an import has no date, processes or wall time, and makes nothing stale", async (page) => {
  assert.equal(await page.locator(".badge").count(), 0);
  assert.deepEqual(await column(page, "Reported"), ["40 results", ""]);
  await page.getByRole("link", { name: "40 results" }).click();
  await assertText(page.locator("main:has(#results)"), /undated[^]*Imported/);
  assert.equal(await page.locator("#processes").count(), 0);
  await assertAccessible(page);
});
