// A comparison of tests/fixtures/report/hostile.c, whose every name is markup.
import assert from "node:assert/strict";
import { commonTests, openEverything, pageTest } from "./browser.js";

const FUNCTION = "</script><img src=x onerror=alert(1)>";

async function assertInert(page, places) {
  await openEverything(page);
  for (const [selector, text] of Object.entries(places))
    assert.ok((await page.locator(selector).innerText()).includes(text), `${text} in ${selector}`);
  assert.equal(await page.locator("img, u").count(), 0);
  assert.equal(await page.locator("script").count(), 2);
}

commonTests();

pageTest("names stay text in a comparison", async (page) => {
  assert.equal(await page.title(), "</title><img src=t> <!--DATA-->");
  await assertInert(page, { ".heading": "</title><img src=t>", h1: "<u>head", ".flame": FUNCTION });
});

pageTest("names stay text in a run", async (page) => {
  await page.getByRole("link", { name: "<u>head" }).click();
  await page.locator(".tile").first().waitFor();
  await assertInert(page, {
    h1: "<u>head \\xff <img src=m>",
    ".flame": FUNCTION,
    "#hot-functions": FUNCTION,
    "#code": "<!--<script><img src=y>",
    "#size": "<u>exe",
    "#processes": "<u>exe",
    "#conditions": "tag.__proto__",
  });
});
