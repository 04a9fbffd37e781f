// The page of two programs whose functions have the same names, and no lines to tell them apart.
import assert from "node:assert/strict";
import { openAfresh, pageTest } from "./browser.js";

pageTest("the address of a zoom leads to its own frame, and not to a namesake", async (page) => {
  const readout = () => page.locator("#flame-graph .readout").innerText();
  const seen = new Set();
  for (const position of [0, 1]) {
    await page
      .locator(".frame", { hasText: /^first_caller$/ })
      .nth(position)
      .click();
    await page.mouse.move(0, 0);
    const before = await readout();
    await openAfresh(page);
    assert.equal(await readout(), before);
    seen.add(before);
    await page.getByRole("button", { name: "Reset zoom" }).click();
  }
  assert.equal(seen.size, 2);
});
