// The page of two revisions of tests/fixtures/report/callers.c under --simulate; the second changes `light`.
import assert from "node:assert/strict";
import { assertText, column, commonTests, pageTest } from "./browser.js";

commonTests();

pageTest("a cause shows the lines that changed, and each side its commit", async (page) => {
  await assertText(page.locator(".verdict .diff .new"), /^\+\s+sink = sink \* 29 \/ \(sink \| 1\);$/);
  await assertText(page.locator("p.side").last(), /commit=[\da-f]{10}/);
  assert.match((await column(page.locator("#metrics"), "Metric"))[0], /^instructions/);
});

pageTest("counted instructions are not passed off as samples or as time", async (page) => {
  await page.locator(".verdict").getByRole("link", { name: "Code in the head" }).first().click();
  await assertText(page.locator(".tiles").first(), /^instructions\s+[\d.]+ M/);
  assert.doesNotMatch(await page.locator("main").innerText(), /\bsamples? /i);
});
