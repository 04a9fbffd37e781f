// Opens a report in a browser, and fails a test on any error or request that the page makes.
import assert from "node:assert/strict";
import { after, before, test } from "node:test";
import axe from "axe-core";
import { launch, pageUrl } from "./launch.js";

const DESKTOP = { width: 1280, height: 900 };
export const PHONE = { width: 360, height: 740 };

// The tests of a file share one tab, as a new one costs more than a test does.
let browser, page, faults;
before(async () => {
  browser = await launch();
  page = await browser.newPage();
  page.on("console", (message) => faults.push(`console: ${message.text()}`));
  page.on("pageerror", (error) => faults.push(`exception: ${error.stack}`));
  page.on("dialog", (dialog) => faults.push(`dialog: ${dialog.message()}`) && dialog.dismiss());
  page.on(
    "request",
    (request) => /^(file:[^#]*\.html(#|$)|data:|about:)/.test(request.url()) || faults.push(request.url()),
  );
});
after(() => browser.close());

/** Loads an address, or else the current one, as a colleague who was sent it would: with nothing of the last
 * visit. */
export async function openAfresh(page, url) {
  // page.url() lags behind the page's own changes to it.
  url ??= await page.evaluate(() => location.href);
  await page.goto("about:blank");
  await page.goto(url);
  await page.locator("h1").waitFor();
  await settled(page);
}

/** A test that is given the page named by $PAGE, or by `file`. */
export function pageTest(name, body, { viewport = DESKTOP, file = process.env.PAGE } = {}) {
  test(name, async () => {
    faults = [];
    try {
      await page.setViewportSize(viewport);
      await openAfresh(page, pageUrl(file));
      await body(page);
      assert.doesNotMatch(
        await page.locator("main").innerText(),
        /\b(undefined|NaN|null|Infinity)\b|\[object /,
      );
    } finally {
      assert.deepEqual(faults, []);
    }
  });
}

/** Waits until the charts of a new view are drawn. */
export function settled(page) {
  return page.evaluate(
    () => new Promise((done) => requestAnimationFrame(() => setTimeout(() => requestAnimationFrame(done)))),
  );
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

export async function assertInView(locator) {
  const { top, bottom, left, right, height, width } = await locator.evaluate((element) => ({
    ...element.getBoundingClientRect().toJSON(),
    height: innerHeight,
    width: innerWidth,
  }));
  assert.ok(top >= 45 && bottom <= height && left >= 0 && right <= width, `${locator} is at ${left}, ${top}`);
}

export async function openEverything(page) {
  await page.evaluate(() => document.querySelectorAll("details").forEach((details) => (details.open = true)));
  await settled(page);
}

/** Checks the view with axe-core, and its colours again in the other theme. */
export async function assertAccessible(page) {
  await page.evaluate(axe.source);
  const violations = await page.evaluate(async () => {
    const found = [];
    for (const [theme, options] of [
      ["light", {}],
      ["dark", { runOnly: "color-contrast" }],
    ]) {
      document.documentElement.dataset.theme = theme;
      const { violations } = await window.axe.run({ ...options, resultTypes: ["violations"] });
      for (const { id, nodes } of violations)
        found.push(`${theme} ${id}: ${nodes[0].html} ${nodes[0].failureSummary}`);
    }
    return found;
  });
  assert.deepEqual(violations, []);
}

/** The test that every page must pass. */
export function commonTests() {
  const fits = async (page) => {
    await openEverything(page);
    const overflowing = await page.evaluate(() =>
      [document.documentElement, ...document.querySelectorAll(".scrolls")]
        .filter((element) => element.scrollWidth > element.clientWidth)
        .map((element) => element.innerText.slice(0, 80)),
    );
    assert.deepEqual(overflowing, []);
  };
  pageTest("on a phone, neither the page nor a table scrolls sideways", fits, { viewport: PHONE });
}
