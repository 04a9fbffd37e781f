// A metric over the dates of its recordings: a full chart, and a small one for a row of the index.
import { linearScale, paddedRange, ticks } from "./axis.js";
import { fill, html, onWidth, svg } from "./dom.js";
import { formatDate, formatQuantity, formatRatio, plural } from "./format.js";
import { Inspector } from "./inspector.js";
import { tagsText } from "./standing.js";

/** @typedef {Batch & {low: number, median: number, high: number}} TrendPoint */

const TREND_HEIGHT = 170;

/**
 * The recordings in which the metric was measured, oldest first.
 * @param {Benchmark} benchmark
 * @param {string} key
 * @returns {TrendPoint[]}
 */
export function trendPoints({ history }, key) {
  return history.flatMap((batch) => {
    const [low, median, high] = batch.quartiles[key] ?? [];
    return median === undefined ? [] : [{ ...batch, low, median, high }];
  });
}

/**
 * Recordings are evenly spaced, as a night's burst would otherwise be one blot.
 * @param {TrendPoint[]} points
 * @param {(index: number) => number} x
 * @param {(value: number) => number} y
 */
function trendLine(points, x, y) {
  return svg("polyline", { points: points.map(({ median }, i) => `${x(i)},${y(median)}`).join(" ") });
}

/** @param {TrendPoint[]} points at least two */
export function sparkline(points) {
  const x = linearScale([0, points.length - 1], 2, 98);
  const y = linearScale(paddedRange(points.map(({ median }) => median)), 22, 2);
  const attributes = { class: "trend", width: 100, height: 24, role: "img" };
  return svg(
    "svg",
    { ...attributes, "aria-label": plural(points.length, "recording") },
    trendLine(points, x, y),
  );
}

/**
 * @param {TrendPoint} point
 * @param {TrendPoint | undefined} before
 * @param {Unit} unit
 */
function describePoint({ unix_ms, file, tags, median, runs }, before, unit) {
  const change = before?.median ? ` (${formatRatio(median / before.median)})` : "";
  const source = `${file} ${tagsText(tags)}`.trim();
  return `${formatQuantity(median, unit)}${change} · ${source} · ${formatDate(unix_ms)} · ${plural(runs, "run")}`;
}

/**
 * @param {string} title
 * @param {TrendPoint[]} points at least two
 * @param {Unit} unit
 */
export function trendChart(title, points, unit) {
  const chart = html("div", { class: "chart" });
  const last = points.length - 1;
  const latest = `Last: ${describePoint(points[last], points[last - 1], unit)}`;
  const inspector = new Inspector(chart, `${title} by date`, latest);
  const range = paddedRange(points.flatMap(({ low, high }) => [low, high]));
  const y = linearScale(range, TREND_HEIGHT - 24, 8);
  const dateLength = Number(points[last].unix_ms) - Number(points[0].unix_ms) > 3 * 86400e3 ? 10 : 16;
  onWidth(chart, (width) => {
    inspector.clear();
    const x = linearScale([0, last], 78, width - 10);
    const grid = ticks(range, 5, unit).flatMap(({ value, label }) => [
      svg("line", { class: "grid", x1: 70, x2: width, y1: y(value), y2: y(value) }),
      svg("text", { x: 64, y: y(value) + 4, "text-anchor": "end" }, label),
    ]);
    const dates = [0, last].map((i) => {
      const attributes = { x: x(i), y: TREND_HEIGHT - 4, "text-anchor": i ? "end" : "start" };
      return svg("text", attributes, formatDate(points[i].unix_ms).slice(0, dateLength));
    });
    const marks = points.flatMap((point, i) => [
      svg("line", { class: "spread", x1: x(i), x2: x(i), y1: y(point.low), y2: y(point.high) }),
      inspector.mark(
        svg("circle", { cx: x(i), cy: y(point.median), r: 4 }),
        describePoint(point, points[i - 1], unit),
      ),
    ]);
    fill(
      chart,
      svg(
        "svg",
        { class: "trend", width, height: TREND_HEIGHT },
        grid,
        dates,
        trendLine(points, x, y),
        marks,
      ),
    );
  });
  return html("figure", {}, html("figcaption", {}, html("b", {}, title)), chart, inspector.status);
}
