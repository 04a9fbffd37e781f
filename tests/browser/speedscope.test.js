// Opens the profile that $PAGE names in speedscope, from npm.
import assert from "node:assert/strict";
import { test } from "node:test";
import { launch } from "./launch.js";

const speedscope = new URL("../node_modules/speedscope/dist/release/index.html", import.meta.url);

test("speedscope's table has each function's time", async (context) => {
  const browser = await launch();
  context.after(() => browser.close());
  const page = await browser.newPage();
  await page.goto(speedscope.href);
  await page.locator("input[type=file]").setInputFiles(process.env.PAGE);
  await page.getByText("Sandwich").click();
  const row = (name) => page.locator("tr, [class*=tableRow]", { hasText: name }).first().innerText();
  assert.match(await row("churn"), /60\.00ms \(60%\)\s+60\.00ms \(60%\)/);
  assert.match(await row("main"), /100\.00ms \(100%\)/);
});
