// Loads the trace that $PAGE names with the importer of Chromium's own Performance panel.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { test } from "node:test";
import { launch } from "./launch.js";

/** The outermost slices of each thread, by its name. */
async function threadsOf(text) {
  const { TraceModel, Handlers } = await import("./models/trace/trace.js");
  const model = TraceModel.Model.createWithAllHandlers();
  await model.parse(JSON.parse(text).traceEvents);
  const threads = Handlers.Threads.threadsInTrace(model.parsedTrace(0).data);
  const slices = (tree) => [...tree.roots].map(({ entry }) => [entry.name, entry.dur / 1000]);
  return Object.fromEntries(threads.map(({ name, tree }) => [name, slices(tree)]));
}

test("Chromium reads the jobs and the critical path", async (context) => {
  const browser = await launch();
  context.after(() => browser.close());
  const page = await browser.newPage();
  await page.goto("devtools://devtools/bundled/trace_app.html");
  const threads = await page.evaluate(threadsOf, readFileSync(process.env.PAGE, "utf8"));
  assert.deepEqual(threads["lane 2"], [["cc1 lexer.c", 300]]);
  assert.deepEqual(threads["lane 3"], [
    ["cc1 parser.c", 600],
    ["ld app", 100],
  ]);
  const steps = threads["critical path (estimated)"].filter(([name]) => name !== "make");
  assert.deepEqual(steps, threads["lane 3"]);
});
