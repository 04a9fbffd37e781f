// The page of two commits' suites: "slower" takes half as long again, and "breaks" fails in the head.
import assert from "node:assert/strict";
import { assertAccessible, assertText, column, pageTest, PHONE } from "./browser.js";

const assertExplained = (page) =>
  assertText(
    page.locator("main"),
    /Base\s[^]*old\.assay commit=aaa[^]*Head\s[^]*new\.assay commit=bbb[^]*medians, but the change need not be their quotient/,
  );

pageTest("a benchmark that broke comes first, and has no verdict", async (page) => {
  await assertText(page.locator("h1"), /^2 comparisons: 1 failed, 1 worse$/);
  assert.deepEqual(await column(page, "Verdict"), ["failed", "worse"]);
  await assertText(page.locator("tbody tr").first(), /head failed \(exit 1\)/);
  await assertAccessible(page);
});

pageTest("a comparison names its recordings and tags, and says what its ratio is", async (page) => {
  await assertExplained(page);
  await page.getByRole("link", { name: "slower" }).click();
  await page.locator("#metrics").waitFor();
  await assertExplained(page);
});

pageTest(
  "on a phone, a row keeps both sides' figures",
  (page) => assertText(page.locator("tbody tr").last(), /^slower\s+[\d.]+ ms\s+1[45]\d ms\s+\+[45]\d\.\d%/),
  { viewport: PHONE },
);
