// The page of a script that starts many brief processes, one that sleeps, and last one that fails.
import assert from "node:assert/strict";
import { assertText, column, commonTests, openAfresh, pageTest } from "./browser.js";

const commands = (page) => column(page.locator("#processes"), "Process");
const indents = (page) =>
  page
    .locator(".nested code:first-child")
    .evaluateAll((all) => new Set(all.map((one) => one.offsetLeft)).size);

commonTests();

pageTest("folding keeps the longest and the failed, with their parents", async (page) => {
  const shown = await commands(page);
  assert.equal(shown.length, 20);
  assert.ok(shown.includes("sleep 1"));
  assert.deepEqual(shown.slice(-2), ["sh -c '/bin/false; :'", "/bin/false"]);
});

pageTest("the filter searches whole command lines, which can be read whole", async (page) => {
  await page.getByLabel("Filter processes").fill("last.c");
  await openAfresh(page);
  assert.deepEqual(await commands(page), [`/bin/true ${"-Ifolder ".repeat(12)}last.c`]);
  assert.ok(await page.locator(".nested").evaluate((label) => label.scrollWidth <= label.clientWidth));
  await page.getByLabel("Filter processes").fill("middle.c");
  await page.getByRole("button", { name: "more characters" }).click();
  await assertText(page.locator(".nested"), /x middle\.c y/);
});

pageTest("indents go when the table is sorted, and come back with the tree", async (page) => {
  const heading = page.getByRole("button", { name: "Lived" });
  await heading.click();
  assert.equal(await indents(page), 1);
  await heading.click();
  await heading.click();
  assert.equal(await indents(page), 3);
});
