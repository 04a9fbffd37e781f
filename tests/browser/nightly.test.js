// The page of three nights of a suite. The third lacks "retired", fails in "crashes" and is cut short in
// "last". later.html has other benchmarks, at other positions.
import assert from "node:assert/strict";
import {
  assertAccessible,
  assertText,
  column,
  commonTests,
  openAfresh,
  pageTest,
  settled,
} from "./browser.js";

const row = (page, name) => page.locator("tr", { has: page.getByRole("link", { name, exact: true }) });

commonTests();

pageTest("what failed, is stale or was cut short does not look like a result", async (page) => {
  assert.deepEqual(await page.locator(".badge").allTextContents(), ["stale", "1 failed", "1 incomplete"]);
  await assertText(row(page, "retired"), /stale\s+last recorded 1972-/);
  await assertText(row(page, "crashes"), /failed \(signal 11\)/);
  for (const name of ["crashes", "last"]) assert.doesNotMatch(await row(page, name).innerText(), /ms|%/);
  await assertText(page.locator(".warning").first(), /night3\/r\.assay is cut short/);
});

pageTest("a point of a trend names its recording and tags", async (page) => {
  await page.getByRole("link", { name: "bench7", exact: true }).click();
  const figure = page.locator("#trend figure").first();
  await figure.locator("circle").nth(1).hover();
  await assertText(figure.locator(".status"), /^109 ms \(\+0\.9%\) · night2\/r\.assay commit=c2 · /);
  await assertAccessible(page);
});

pageTest("the order and the filter are in the address, and the way back keeps them", async (page) => {
  await page.getByRole("button", { name: "Wall time" }).click();
  await page.getByLabel("Filter benchmarks").fill("bench[12]$");
  await openAfresh(page);
  assert.deepEqual(await column(page, "Benchmark"), ["bench2", "bench1"]);
  await assertAccessible(page);
  await page.getByRole("link", { name: "bench1" }).click();
  await page.getByRole("link", { name: "Overview" }).click();
  await page.getByLabel("Filter benchmarks").waitFor();
  assert.deepEqual(await column(page, "Benchmark"), ["bench2", "bench1"]);
});

pageTest("a benchmark's address holds in another page, or says that it is gone", async (page) => {
  const inLater = async (name) => {
    const href = await page.getByRole("link", { name }).evaluate((link) => link.href);
    return href.replace("page.html", "later.html");
  };
  const [kept, gone] = [await inLater("crashes"), await inLater("retired")];
  await openAfresh(page, kept);
  await assertText(page.locator("h1"), /^crashes /);
  await openAfresh(page, gone);
  await assertText(page.locator("main"), /no benchmark called retired/);
});

pageTest("Back and a reload keep the scroll position", async (page) => {
  const link = page.getByRole("link", { name: "bench50" });
  await link.evaluate((element) => element.scrollIntoView({ block: "center" }));
  const position = await page.evaluate(() => scrollY);
  assert.ok(position > 500);
  await link.click();
  await page.locator("#trend").waitFor();
  await page.waitForFunction(() => scrollY === 0);
  for (const visit of [() => page.evaluate(() => history.back()), () => page.reload()]) {
    await visit();
    await link.waitFor();
    await settled(page);
    assert.equal(await page.evaluate(() => scrollY), position);
  }
});
