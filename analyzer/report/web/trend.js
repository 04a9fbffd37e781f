// A metric over its recordings, with its changes marked: a full chart, and a small one for a row of the index.
import { linearScale, paddedRange, ticks } from "./axis.js";
import { fill, html, onWidth, svg } from "./dom.js";
import { formatDate, formatDelta, formatQuantity, formatRatio, plural } from "./format.js";
import { Inspector } from "./inspector.js";
import { tagsText } from "./standing.js";

/** @typedef {{batch: Batch, low: number, median: number, high: number, change?: TrendChange}} TrendPoint */

const TREND_HEIGHT = 170;
const COMMIT_DIGITS = 10;

/**
 * The recordings in which the metric was measured, oldest first.
 * @param {Benchmark} benchmark
 * @param {string} key
 * @returns {TrendPoint[]}
 */
export function trendPoints({ history, changes }, key) {
  const own = changes.filter((change) => change.key === key);
  const marks = new Map(own.map((change) => [change.kind === "drift" ? change.to : change.at, change]));
  return history.flatMap((batch) => {
    const [low, median, high] = batch.quartiles[key] ?? [];
    return median === undefined ? [] : [{ batch, low, median, high, change: marks.get(batch) }];
  });
}

/**
 * A batch by its commit, or else by its file.
 * @param {Batch} batch
 */
export function batchName({ commit, file }) {
  return commit ? commit.id.replace(new RegExp(`^([\\da-f]{${COMMIT_DIGITS}})[\\da-f]+$`), "$1") : file;
}

/**
 * "worse" or "better"; or "same" for a change that says nothing of the code.
 * @param {TrendChange} change
 */
export function changeTone({ kind, worse }) {
  return kind === "machine" || kind === "scope" ? "same" : worse ? "worse" : "better";
}

/** @param {TrendChange} change */
export function changeAmount({ before, after, unit }) {
  return before > 0 ? formatRatio(after / before) : formatDelta(after - before, unit);
}

/** @param {TrendChange} change */
export function changePlace({ kind, at, from, to }) {
  if (kind === "drift") return `drift from ${batchName(from)} to ${batchName(to)}`;
  const what = { step: "step", machine: "another machine", scope: "another scope" }[kind];
  return `${what} at ${batchName(at)}`;
}

/**
 * A line before the first point at a new level, or a band over a drift.
 * @param {TrendPoint[]} points
 * @param {(index: number) => number} x
 * @param {number} height
 */
function changeMarks(points, x, height) {
  return points.flatMap(({ change }, i) => {
    if (!change) return [];
    const start = Math.max(
      0,
      points.findIndex(({ batch }) => batch === change.from),
    );
    const [left, right] = change.kind === "drift" ? [x(start), x(i)] : [x(i - 0.5) - 1, x(i - 0.5) + 1];
    const kind = `change ${change.kind} ${changeTone(change)}`;
    return svg("rect", { class: kind, x: left, width: right - left, height });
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
    changeMarks(points, x, 24),
    trendLine(points, x, y),
  );
}

/**
 * @param {TrendPoint} point
 * @param {TrendPoint | undefined} before
 * @param {Unit} unit
 */
function describePoint({ batch, median, change }, before, unit) {
  const { unix_ms, file, tags, runs, commit } = batch;
  const parts = [
    formatQuantity(median, unit) + (before?.median ? ` (${formatRatio(median / before.median)})` : ""),
    `${file} ${tagsText(commit ? { ...tags, commit: batchName(batch) } : tags)}`.trim(),
    commit?.subject,
    formatDate(unix_ms),
    plural(runs, "run"),
    change && `${changeAmount(change)}, ${changePlace(change)}`,
  ];
  return parts.filter(Boolean).join(" · ");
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
  const inspector = new Inspector(chart, `Trend of ${title}`, latest);
  const range = paddedRange(points.flatMap(({ low, high }) => [low, high]));
  const y = linearScale(range, TREND_HEIGHT - 24, 8);
  const dateLength =
    Number(points[last].batch.unix_ms) - Number(points[0].batch.unix_ms) > 3 * 86400e3 ? 10 : 16;
  onWidth(chart, (width) => {
    inspector.clear();
    const x = linearScale([0, last], 78, width - 10);
    const grid = ticks(range, 5, unit).flatMap(({ value, label }) => [
      svg("line", { class: "grid", x1: 70, x2: width, y1: y(value), y2: y(value) }),
      svg("text", { x: 64, y: y(value) + 4, "text-anchor": "end" }, label),
    ]);
    const dates = [0, last].map((i) => {
      const attributes = { x: x(i), y: TREND_HEIGHT - 4, "text-anchor": i ? "end" : "start" };
      const { batch } = points[i];
      const isDated = !batch.commit?.rank && batch.unix_ms !== null;
      return svg(
        "text",
        attributes,
        isDated ? formatDate(batch.unix_ms).slice(0, dateLength) : batchName(batch),
      );
    });
    const marks = points.flatMap((point, i) => [
      svg("line", { class: "spread", x1: x(i), x2: x(i), y1: y(point.low), y2: y(point.high) }),
      inspector.mark(
        svg("circle", { cx: x(i), cy: y(point.median), r: Math.max(1.5, Math.min(4, (x(1) - x(0)) / 2)) }),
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
        changeMarks(points, x, TREND_HEIGHT - 20),
        trendLine(points, x, y),
        marks,
      ),
    );
  });
  return html("figure", {}, html("figcaption", {}, html("b", {}, title)), chart, inspector.status);
}
