// Opens a report in the system's Chromium, and fails a test on any error or request that the page makes.
import assert from "node:assert/strict";
import { after, before, test } from "node:test";
import { launch, pageUrl } from "./chromium.js";

let browser;
before(async () => (browser = await launch()));
after(() => browser.close());

/** A test that is given the page named by $PAGE. `options` are those of a Playwright context. */
export function pageTest(name, body, options = {}) {
  test(name, async () => {
    const context = await browser.newContext({ viewport: { width: 1280, height: 900 }, ...options });
    const page = await context.newPage();
    const url = pageUrl(process.env.PAGE);
    const faults = [];
    page.on("console", (message) => faults.push(`console: ${message.text()}`));
    page.on("pageerror", (error) => faults.push(`exception: ${error.stack}`));
    page.on("dialog", (dialog) => faults.push(`dialog: ${dialog.message()}`) && dialog.dismiss());
    page.on(
      "request",
      (request) => request.url().startsWith(url) || faults.push(`request: ${request.url()}`),
    );
    try {
      await page.goto(url);
      await page.locator("h1").waitFor();
      await settled(page);
      await body(page);
      assert.doesNotMatch(
        await page.locator("main").innerText(),
        /\b(undefined|NaN|null|Infinity)\b|\[object /,
      );
    } finally {
      await context.close();
      assert.deepEqual(faults, []);
    }
  });
}

/** Waits until the charts of a new view are drawn. */
export function settled(page) {
  return page.evaluate(() => new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done))));
}

export async function assertText(locator, pattern) {
  assert.match(await locator.innerText(), pattern);
}

/** The texts of one column of the table within `parent`. */
export async function column(parent, title) {
  const titles = await parent.locator("th").allTextContents();
  assert.ok(titles.includes(title), `no column ${title} in ${titles}`);
  const cells = await parent.locator(`tbody td:nth-child(${titles.indexOf(title) + 1})`).allTextContents();
  return cells.map((text) => text.trim());
}

/** The tests that every page must pass. */
export function commonTests() {
  const phone = { viewport: { width: 360, height: 740 } };
  const fits = async (page) =>
    assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), 360);
  pageTest("it fits a narrow screen", fits, phone);
}
