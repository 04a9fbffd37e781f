// Every run of one metric as a dot, with the median and the middle half: one strip for each side.
import { linearScale, paddedRange, ticks } from "./axis.js";
import { fill, html, onWidth, svg } from "./dom.js";
import { formatQuantity, plural } from "./format.js";
import { Inspector } from "./inspector.js";
import { disclosure } from "./widgets.js";

/** @typedef {{name: string, values: number[]}} Strip */

const STRIP_HEIGHT = 44;
const MOST_DOTS = 400;
const FIRST_FIGURES = 8;

/**
 * @param {number[]} sorted
 * @param {number} share
 */
function quantile(sorted, share) {
  const at = share * (sorted.length - 1);
  return sorted[Math.floor(at)] + (at % 1) * (sorted[Math.ceil(at)] - sorted[Math.floor(at)]);
}

/**
 * @param {Strip} strip
 * @param {(value: number) => number} x
 * @param {Unit} unit
 * @param {Inspector} inspector
 */
function stripMarks({ name, values }, x, unit, inspector) {
  const sorted = [...values].sort((a, b) => a - b);
  const [low, median, high] = [0.25, 0.5, 0.75].map((share) => quantile(sorted, share));
  const stride = Math.ceil(sorted.length / MOST_DOTS);
  const runs = [...values.keys()].sort((a, b) => values[a] - values[b]);
  const dot = (/** @type {number} */ run) => {
    // The golden ratio spreads successive runs evenly across the strip.
    const cy = 10 + ((0.5 + run * 0.618) % 1) * (STRIP_HEIGHT - 20);
    const text = `${name} run ${run + 1}: ${formatQuantity(values[run], unit)}`;
    return inspector.mark(svg("circle", { cx: x(values[run]), cy, r: 3.5 }), text);
  };
  return [
    svg("text", { y: STRIP_HEIGHT / 2 + 4 }, name),
    svg("rect", { x: x(low), width: x(high) - x(low), y: 5, height: STRIP_HEIGHT - 10, rx: 3 }),
    ...runs.filter((_, rank) => rank % stride === 0 || rank === runs.length - 1).map(dot),
    svg("line", { class: "median", x1: x(median), x2: x(median), y1: 3, y2: STRIP_HEIGHT - 3 }),
  ];
}

/**
 * Charts side by side. Those after the first few are made when they are asked for.
 * @param {string} id
 * @param {(() => HTMLElement)[]} charts
 */
export function figureGrid(id, charts, first = FIRST_FIGURES) {
  const grid = (/** @type {typeof charts} */ some) =>
    html(
      "div",
      { class: "figures" },
      some.map((make) => make()),
    );
  const rest = charts.slice(first);
  return [
    grid(charts.slice(0, first)),
    rest.length > 0 && disclosure(id, plural(rest.length, "other metric"), () => grid(rest)),
  ];
}

/**
 * @param {string} title
 * @param {Strip[]} strips none is empty
 * @param {Unit} unit
 */
export function distribution(title, strips, unit) {
  const chart = html("div", { class: "chart" });
  const inspector = new Inspector(chart, title, "");
  const range = paddedRange(strips.flatMap(({ values }) => values));
  const bottom = strips.length * STRIP_HEIGHT;
  onWidth(chart, (width) => {
    inspector.clear();
    const x = linearScale(range, strips[0].name ? 48 : 24, width - 28);
    const grid = ticks(range, width / 100, unit).flatMap(({ value, label }) => [
      svg("line", { class: "grid", x1: x(value), x2: x(value), y2: bottom }),
      svg("text", { x: x(value), y: bottom + 14, "text-anchor": "middle" }, label),
    ]);
    const groups = strips.map((strip, row) => {
      const attributes = { class: `strip ${strip.name}`, transform: `translate(0 ${row * STRIP_HEIGHT})` };
      return svg("g", attributes, stripMarks(strip, x, unit, inspector));
    });
    fill(chart, svg("svg", { width, height: bottom + 20 }, grid, groups));
  });
  return html("figure", {}, html("figcaption", {}, html("b", {}, title), inspector.status), chart);
}
