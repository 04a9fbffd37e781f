// The page of a shell that starts Node.js, and then fails in a second child.
import assert from "node:assert/strict";
import { assertText, column, commonTests, pageTest } from "./browser.js";

commonTests();

pageTest("the collector's figures come with their rates", async (page) => {
  await assertText(
    page.locator("#gc"),
    /node [^]*collections\s+[1-9][^]*paused\s+[\d.]+ .?s\s+[\d.<]+% of its life/,
  );
});

pageTest("the timeline puts children in order below their parent", async (page) => {
  const timeline = page.locator("#processes");
  assert.deepEqual(await column(timeline, "End"), ["exit 0", "exit 0", "exit 1"]);
  const [shell, node, last] = await Promise.all(
    (await timeline.locator(".lane span").all()).map((bar) => bar.boundingBox()),
  );
  assert.ok(shell.x <= node.x && node.x + node.width <= last.x + 1 && node.width > 2);
});
