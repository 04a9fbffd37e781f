// The page of a profiled run of tests/fixtures/report/callers.c, below a shell that was skipped.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { assertText, column, commonTests, pageTest, settled } from "./browser.js";

const frames = (page, name) => page.locator(".frame", { hasText: new RegExp(`^${name}$`) });
const widthOf = async (locator) => (await locator.boundingBox()).width;
const flameStatus = (page) => page.locator("#flame-graph .status");
const style = (locator, name) => locator.evaluate((element, key) => getComputedStyle(element)[key], name);

commonTests();

pageTest("the title names the benchmark, machine, compiler and options", async (page) => {
  assert.match(await page.title(), /^callers · rig · GNU C\d+ [\d.]+ · .*-O2/);
  await assertText(page.locator("h1"), /^callers rig · GNU C.* -O2/);
});

pageTest("a click zooms to a frame, and the button zooms out", async (page) => {
  const full = await widthOf(frames(page, "all"));
  assert.ok((await widthOf(frames(page, "second_caller"))) < full / 2);
  await frames(page, "second_caller").click();
  assert.equal(await widthOf(frames(page, "second_caller")), full);
  assert.equal(await frames(page, "first_caller").count(), 0);
  await page.getByRole("button", { name: "Reset zoom" }).click();
  assert.equal(await frames(page, "first_caller").count(), 1);
});

pageTest("search marks frames, and counts no stack twice", async (page) => {
  const search = page.getByLabel("Search frames");
  const matched = async (text) => {
    await search.fill(text);
    return parseFloat(await page.locator("#flame-graph output").innerText());
  };
  const heavy = await matched("HEAVY");
  assert.deepEqual(await page.locator(".frame.match").allTextContents(), ["heavy", "heavy"]);
  const totals = await column(page.locator("#hot-functions"), "Total");
  assert.ok(Math.abs(heavy - parseFloat(totals[0])) < 0.11);
  assert.equal(await matched("^(main|heavy)$"), await matched("^main$"));
  assert.equal(await matched("no such ("), 0);
});

pageTest("inversion joins a function's places, and puts its callers below it", async (page) => {
  const apart =
    (await widthOf(frames(page, "heavy").first())) + (await widthOf(frames(page, "heavy").last()));
  await page.getByRole("button", { name: "Invert" }).click();
  const [joined, caller] = [
    await frames(page, "heavy").boundingBox(),
    await frames(page, "second_caller").boundingBox(),
  ];
  assert.ok(Math.abs(joined.width - apart) < apart / 20);
  assert.ok(caller.y > joined.y);
});

pageTest("the keyboard alone reaches the flame graph, walks it and zooms", async (page) => {
  for (let i = 0; i < 30 && !(await page.locator(".flame:focus").count()); i++)
    await page.keyboard.press("Tab");
  for (let i = 0; i < 10 && !/^first_caller/.test(await flameStatus(page).innerText()); i++)
    await page.keyboard.press("ArrowDown");
  await page.keyboard.press("ArrowRight");
  await assertText(flameStatus(page), /^second_caller\s+\d+\.\d% · [\d.]+ ms/);
  await page.keyboard.press("Enter");
  assert.equal(await frames(page, "first_caller").count(), 0);
  await page.keyboard.press("Escape");
  assert.equal(await frames(page, "first_caller").count(), 1);
});

pageTest("a hot function links to its source and instructions", async (page) => {
  const table = page.locator("#hot-functions");
  assert.deepEqual((await column(table, "Function")).slice(0, 2), ["heavy", "light"]);
  await page.getByLabel("Filter functions").fill("^light");
  assert.deepEqual(await column(table, "Function"), ["light"]);
  await table.getByRole("link", { name: "light" }).press("Enter");
  await assertText(page.locator("summary:focus"), /light/);
  for (const visit of [() => {}, () => page.reload()]) {
    await visit();
    await assertText(
      page.locator("[id='code:light'][open] .listing"),
      /callers\.c:\d+\s+sink = sink \* 29 \+ 1;[^]*\b(mov|ldr)/,
    );
  }
});

pageTest(
  "the treemap tells hot code from its callers and from what never ran, which it totals",
  async (page) => {
    const tile = (name) => page.locator(".tile", { hasText: name });
    const [hot, caller, cold, idle] = await Promise.all(
      ["heavy", "first_caller", "never_called", "[other code]"].map((name) =>
        style(tile(name), "backgroundColor"),
      ),
    );
    assert.equal(new Set([hot, caller, cold]).size, 3);
    assert.equal(cold, idle);
    const [, bytes] = /(\d+) B never ran/.exec(await page.locator("#size").innerText());
    assert.equal(bytes, readFileSync("cold_bytes", "utf8"));
    await tile("never_called").hover();
    await assertText(
      page.locator("#size .status"),
      /^never_called · \d+ B, [\d.]+% of callers · never on a stack$/,
    );
    await tile("light").click();
    await assertText(page.locator("summary:focus"), /light/);
  },
);

pageTest("counters have rates, and the conditions are listed", async (page) => {
  await assertText(page.locator("#counters"), /page-faults\s+[\d,]+\s+.* per CPU second/);
  await assertText(page.locator("#conditions"), /host\.kernel/);
});

pageTest("the harness stays out", async (page) => {
  assert.equal((await column(page.locator("#processes"), "Process")).length, 1);
  assert.doesNotMatch(await page.locator("main").innerText(), /harness/);
});

pageTest(
  "it follows the system's dark theme until the button is pressed, and a reload keeps that",
  async (page) => {
    const background = () => style(page.locator("body"), "backgroundColor");
    await page.emulateMedia({ colorScheme: "dark" });
    assert.equal(await background(), "rgb(20, 23, 28)");
    await page.getByLabel("Switch between light and dark").click();
    await page.reload();
    await settled(page);
    assert.equal(await background(), "rgb(255, 255, 255)");
  },
);
