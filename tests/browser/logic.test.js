// The page's modules that need no browser.
import assert from "node:assert/strict";
import { test } from "node:test";
import { ticks } from "../../analyzer/report/web/axis.js";
import { calleeTree, callerTree, childrenOf, treeToDraw } from "../../analyzer/render/flame/calltree.js";
import { searchNames } from "../../analyzer/render/flame/search.js";
import { neighboursOf } from "../../analyzer/report/web/function_panel.js";
import { sizeGroup, tileColour } from "../../analyzer/report/web/treemap.js";
import {
  formatBytes,
  formatCertainRatio,
  formatQuantity,
  formatRatio,
  formatTime,
} from "../../analyzer/report/web/format.js";
import { shortName } from "../../analyzer/report/web/names.js";
import { squarify } from "../../analyzer/report/web/squarify.js";

test("long names lose their arguments, and keep their operators", () => {
  const string = "std::basic_string<char, std::char_traits<char> >";
  const names = {
    [`void std::sort<${string}*>(${string}*, int)`]: "std::sort<…>(…)",
    [`bool Less::operator()<${string} >(int, int) const`]: "Less::operator()<…>(…) const",
    [`unsigned long std::operator< <${string} >(int) (sort.cc)`]: "std::operator< <…>(…) (sort.cc)",
    [`(anonymous namespace)::Key::operator<(${string} const&)`]: "(anonymous namespace)::Key::operator<(…)",
    [`std::vector<${string} >::clear() [clone .cold]`]: "std::vector<…>::clear() [clone .cold]",
    "<alloc::vec::Vec<T, A> as core::ops::drop::Drop>::drop":
      "<alloc::vec::Vec<…> as core::ops::drop::Drop>::drop",
  };
  for (const [name, short] of Object.entries(names)) assert.equal(shortName(name), short);
  const unbalanced = `broken::name<${string}`;
  assert.equal(shortName(unbalanced), unbalanced);
});

test("inverted, the stacks that were dropped count for the functions that were running", () => {
  const [main, leaf, standIn] = [0, 1, 2];
  const tree = { parent: [-1, 0, 0], function: [main, leaf, standIn], self: [1, 10, 7], rare: [2, 5] };
  const inverted = treeToDraw(tree, true);
  const widths = (frame) => childrenOf(inverted, frame).map(({ index, time }) => [index, time]);
  const root = callerTree(inverted);
  assert.equal(root.time, calleeTree(treeToDraw(tree, false)).time);
  assert.deepEqual(widths(root), [
    [main, 3],
    [leaf, 15],
  ]);
  assert.deepEqual(widths(root.children[1]), [
    [main, 10],
    [standIn, 5],
  ]);
});

test("a treemap's boxes have their areas, stay inside, and never overlap", () => {
  const sizes = Array.from({ length: 60 }, (_, i) => 1 + ((i * i * 7919) % 1009)).sort((a, b) => b - a);
  const total = sizes.reduce((a, b) => a + b);
  const boxes = squarify(sizes, { x: 0, y: 0, width: 900, height: 300 });
  const shared = (a, b, at, length) =>
    Math.min(a[at] + a[length], b[at] + b[length]) - Math.max(a[at], b[at]);
  boxes.forEach((box, i) => {
    assert.ok(Math.abs((box.width * box.height) / 270000 - sizes[i] / total) < 1e-9);
    assert.ok(box.x + box.width < 900.001 && box.y + box.height < 300.001);
    for (const other of boxes.slice(0, i))
      assert.ok(Math.min(shared(box, other, "x", "width"), shared(box, other, "y", "height")) < 1e-6);
  });
});

test("a search finds names as the page shows them, and only then tries a regular expression", () => {
  const names = [["void std::sort<int*>(int*)", "std::sort<…>(…)"], ["[kernel]"], ["main"]];
  const found = (text) => searchNames(text, names).flatMap((is, index) => (is ? index : []));
  for (const text of ["std::sort<…>(…)", "sort<...>", "<INT*>", " sort "]) assert.deepEqual(found(text), [0]);
  assert.deepEqual(found("[kernel]"), [1]);
  assert.deepEqual(found("^main$|kern"), [1, 2]);
});

test("in a recursion, a stack counts for one caller and one callee", () => {
  const [main, walk, visit, leaf] = [0, 1, 2, 3];
  const tree = {
    parent: [-1, 0, 1, 2, 3],
    function: [main, walk, visit, walk, leaf],
    self: [1, 2, 4, 8, 16],
  };
  const { callers, callees } = neighboursOf(tree, walk);
  assert.deepEqual([...callers], [[main, 30]]);
  assert.deepEqual(
    [...callees],
    [
      [visit, 4],
      [leaf, 16],
    ],
  );
});

test("a group of the treemap is as warm as its area, not as its hottest member", () => {
  const hot = { name: "hot", bytes: 10, weight: 1, cold: 0 };
  const cold = { name: "cold", bytes: 990, weight: 0, cold: 990 };
  const strength = (node) => parseFloat(/([\d.]+)%, var\(--neutral/.exec(tileColour(node, 1))?.[1] ?? 0);
  assert.deepEqual([strength(hot), strength(cold)], [100, 0]);
  const mixed = strength(sizeGroup("group", [hot, cold]));
  assert.ok(mixed > 0 && mixed < 20);
});

test("figures round into the next unit, and a missing one is never 0", () => {
  assert.deepEqual([999.6e6, 125e9, 7260e9].map(formatTime), ["1.00 s", "2m 05s", "2h 01m"]);
  assert.deepEqual([0, 9756672].map(formatBytes), ["0 B", "9.30 MiB"]);
  assert.deepEqual([0.9999, 0.9, 3].map(formatRatio), ["0.0%", "−10.0%", "3.00×"]);
  assert.deepEqual([0.99997, 1.0004, 1, 1.1].map(formatCertainRatio), [
    "−0.003%",
    "+0.04%",
    "0.0%",
    "+10.0%",
  ]);
  assert.equal(formatQuantity(null, "ns"), "not measured");
  const labels = ticks([0, 3.2 * 2 ** 20], 4, "bytes").map(({ label }) => label);
  assert.deepEqual(labels, ["0", "1.00 MiB", "2.00 MiB", "3.00 MiB"]);
});
