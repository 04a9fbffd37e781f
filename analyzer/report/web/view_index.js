// The index of many benchmarks.
import { html } from "./dom.js";
import { capitalised, formatDate, formatRatio, formatWhole, plural } from "./format.js";
import { benchmarkLink, faultOf, runBadges, sourceList, subjectText, timeMetric } from "./standing.js";
import { Table } from "./table.js";
import { batchName, changeAmount, changePlace, changeTone, sparkline, trendPoints } from "./trend.js";
import { badge, dim, figure, note, warning } from "./widgets.js";

/** @typedef {import("./table.js").Column<Benchmark>} IndexColumn */

/** @param {Metric} metric */
function isLeading({ kind, typical }) {
  return kind.headline && !kind.reported && typical !== null;
}

/**
 * Each harness has results of its own, so they share a column.
 * @returns {IndexColumn}
 */
function resultColumn() {
  const cell = (/** @type {Benchmark} */ row) => {
    const results = row.metrics.filter(({ kind }) => kind.reported && kind.headline);
    if (row.timed === 0 || results.length === 0) return null;
    if (results.length > 1) return benchmarkLink(row, plural(results.length, "result"), "results");
    const [{ kind, typical }] = results;
    return html("span", { class: row.stale && "stale", title: kind.label }, figure(typical, kind.unit));
  };
  return { title: "Reported", kind: "number", cell };
}

/**
 * A column for each leading metric of any benchmark. A failed run's figures are in none.
 * @param {Benchmark[]} benchmarks
 * @returns {IndexColumn[]}
 */
function metricColumns(benchmarks) {
  const leading = benchmarks.flatMap(({ metrics }) => metrics.filter(isLeading));
  const kinds = new Map(leading.map(({ kind }) => [kind.key, kind]));
  return [...kinds.values()].map(({ key, label, unit }) => {
    const median = (/** @type {Benchmark} */ { metrics, timed }) =>
      timed > 0 ? metrics.find(({ kind }) => kind.key === key && kind.headline)?.typical : undefined;
    const cell = (/** @type {Benchmark} */ row) =>
      median(row) !== undefined && html("span", { class: row.stale && "stale" }, figure(median(row), unit));
    return { title: capitalised(label), kind: "number", cell, key: median };
  });
}

/**
 * The latest change that is of the code: in its time, if that has one there.
 * @param {Benchmark} benchmark
 */
function lastChange(benchmark) {
  const judged = benchmark.changes.filter((change) => changeTone(change) !== "same");
  const last = judged.filter(({ at }) => at === judged.at(-1)?.at);
  return last.find(({ key }) => key === timeMetric(benchmark)?.kind.key) ?? last[0];
}

/** @returns {IndexColumn} */
function changeColumn() {
  const cell = (/** @type {Benchmark} */ row) => {
    const change = lastChange(row);
    if (!change) return null;
    const amount = html("b", { class: changeTone(change) }, changeAmount(change));
    return [amount, ` ${change.label}`, html("div", {}, benchmarkLink(row, changePlace(change), "trend"))];
  };
  const key = (/** @type {Benchmark} */ row) => {
    const change = lastChange(row);
    return change && change.after / change.before;
  };
  return { title: "Last change", kind: "number", cell, key };
}

/** @returns {IndexColumn[]} */
function trendColumns() {
  const points = (/** @type {Benchmark} */ row) => trendPoints(row, timeMetric(row)?.kind.key ?? "wall_ns");
  // A step between two earlier recordings would pass for news.
  const step = (/** @type {Benchmark} */ row) => {
    const [before, last] = points(row).slice(-2);
    return last && row.timed > 0 && !row.stale && before.median > 0 ? last.median / before.median : null;
  };
  const stepText = (/** @type {Figure} */ ratio) => ratio !== null && formatRatio(ratio);
  return [
    { title: "Trend of time", cell: (row) => points(row).length > 1 && sparkline(points(row)) },
    { title: "Against previous", kind: "number", cell: (row) => stepText(step(row)), key: step },
  ];
}

/** @param {Benchmark[]} benchmarks */
function indexWarnings(benchmarks) {
  const failed = benchmarks.filter(faultOf).length;
  const stale = benchmarks.filter(({ stale }) => stale).length;
  return [
    failed > 0 && warning(`No result for ${plural(failed, "benchmark")}: every run failed or was cut short.`),
    stale > 0 &&
      warning(`Stale: the latest recordings lack ${plural(stale, "benchmark")}, shown as last seen.`),
  ];
}

/** @param {Benchmark} benchmark */
function lastSeen({ history, unix_ms }) {
  const last = history[history.length - 1];
  return last.commit?.rank ? `at ${batchName(last)}` : formatDate(unix_ms);
}

/** @param {Benchmark[]} benchmarks */
export function benchmarkIndex(benchmarks) {
  const subjects = new Set(benchmarks.map(subjectText));
  const remark = (/** @type {Benchmark} */ row) =>
    [faultOf(row), row.stale && `last recorded ${lastSeen(row)}`].filter(Boolean).join("; ");
  const name = (/** @type {Benchmark} */ row) => [
    benchmarkLink(row),
    " ",
    ...runBadges(row),
    row.stale && badge("stale", "inconclusive"),
    remark(row) && dim(` ${remark(row)}`),
    subjects.size > 1 && html("div", { class: "wide" }, dim(subjectText(row))),
  ];
  /** @type {IndexColumn[]} */
  const columns = [
    { title: "Benchmark", kind: "name", cell: name, key: (row) => row.name },
    ...(benchmarks.some((row) => timeMetric(row)?.kind.reported) ? [resultColumn()] : []),
    ...metricColumns(benchmarks),
    { title: "Runs", kind: "number", cell: (row) => formatWhole(row.timed), key: (row) => row.timed },
    ...(benchmarks.some(({ history }) => history.length > 1) ? trendColumns() : []),
    ...(benchmarks.some(lastChange) ? [changeColumn()] : []),
  ];
  const latest = benchmarks.reduce(
    (most, { unix_ms, stale }) => (stale ? most : Math.max(most, unix_ms ?? 0)),
    0,
  );
  const sources = benchmarks.flatMap(({ stale, sources }) => (stale ? [] : sources));
  return [
    html(
      "h1",
      {},
      plural(benchmarks.length, "benchmark"),
      " ",
      subjects.size === 1 && html("small", {}, ...subjects),
    ),
    note(
      `Medians of each benchmark's latest recording${latest ? `, up to ${formatDate(latest)}` : ""}. `,
      ...(sources.length > 0 ? ["From ", ...sourceList(sources)] : []),
    ),
    ...indexWarnings(benchmarks),
    new Table("benchmarks", columns, benchmarks, {
      filter: { label: "Filter benchmarks", texts: (row) => [row.name] },
      rank: (row) => (faultOf(row) ? 0 : row.stale || lastChange(row) ? 1 : 2),
    }).element,
  ];
}
