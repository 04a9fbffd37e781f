// The page of three nights of a suite: "naps" sleeps longer each night, and "broken" always fails.
import assert from "node:assert/strict";
import { assertText, column, commonTests, pageTest, settled } from "./browser.js";

const names = async (page) => (await column(page, "Benchmark")).map((text) => text.split(" ")[0]);

commonTests();

pageTest("columns sort both ways, with what was not measured last", async (page) => {
  const heading = page.getByRole("button", { name: "Wall time" });
  await heading.click();
  assert.deepEqual(await names(page), ["naps", "steady", "broken"]);
  await heading.press("Enter");
  assert.deepEqual(await names(page), ["steady", "naps", "broken"]);
  assert.equal((await column(page, "Wall time"))[2], "");
  await page.getByLabel("Filter benchmarks").fill("nap");
  assert.deepEqual(await names(page), ["naps"]);
});

pageTest("each benchmark has a trend, in order of date", async (page) => {
  assert.equal(await page.locator("td .trend").count(), 2);
  await page.getByRole("link", { name: "naps" }).click();
  const figure = page.locator("#trend figure").first();
  await figure.locator("svg").waitFor();
  for (const night of [1, 2, 3]) {
    await figure.locator(".chart").press("ArrowRight");
    await assertText(figure.locator(".status"), new RegExp(`night${night}\\.assay`));
  }
  await page.setViewportSize({ width: 360, height: 740 });
  await settled(page);
  await page.waitForFunction(() => document.documentElement.scrollWidth === 360);
});

pageTest("a benchmark that failed says so", async (page) => {
  await assertText(page.locator("tr", { hasText: "broken" }), /1 failed/);
  await page.getByRole("link", { name: "broken" }).click();
  await page.locator(".tiles").waitFor();
  await assertText(page.locator(".warning").first(), /failed \(exit 1\)/);
});
