// The flame graph of `assay export --format svg`, which $PAGE names.
import assert from "node:assert/strict";
import { test } from "node:test";
import { launch, pageUrl } from "./launch.js";

test("frames zoom when clicked, and a search adds up its matches once", async (context) => {
  const browser = await launch();
  context.after(() => browser.close());
  const page = await browser.newPage({ viewport: { width: 1000, height: 400 } });
  const faults = [];
  page.on("pageerror", (error) => faults.push(error.message));
  await page.goto(pageUrl(process.env.PAGE));
  const frame = (name) => page.locator(`.frame:has(text:text-is("${name}")) rect`);
  const width = async (name) => Math.round((await frame(name).boundingBox()).width / 10);

  assert.deepEqual([await width("main"), await width("heavy"), await width("light")], [80, 48, 8]);
  await frame("heavy").click();
  assert.deepEqual([await width("main"), await width("churn")], [100, 100]);
  assert.ok(await frame("light").isHidden());
  assert.equal(await page.locator("#details").textContent(), "heavy (60 samples, 48.00%)");
  await page.locator("#reset").click();
  assert.equal(await width("light"), 8);

  await page.locator("#search").fill("heavy|churn|light");
  assert.equal(await page.locator(".match").count(), 3);
  assert.equal(await page.locator("#matched").textContent(), "56.0% matched");
  await page.locator("#search").fill("(");
  assert.equal(await page.locator(".match").count(), 0);
  assert.deepEqual(faults, []);
});
