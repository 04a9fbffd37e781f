// The index of many benchmarks.
import { html } from "./dom.js";
import { capitalised, formatDate, formatRatio, formatWhole } from "./format.js";
import { Table } from "./table.js";
import { sparkline, trendPoints } from "./trend.js";
import { subjectText } from "./view_run.js";
import { badge, dim, figure, note, searchBox } from "./widgets.js";

/** @typedef {import("./table.js").Column<Benchmark>} IndexColumn */

/** @param {{failed: number, incomplete: number}} counts */
export function runBadges({ failed, incomplete }) {
  return [
    failed > 0 && badge(`${failed} failed`, "worse"),
    incomplete > 0 && badge(`${incomplete} incomplete`, "inconclusive"),
  ];
}

/**
 * A column for each leading metric of any benchmark.
 * @param {Benchmark[]} benchmarks
 * @returns {IndexColumn[]}
 */
function metricColumns(benchmarks) {
  const leading = benchmarks.flatMap(({ metrics }) => metrics.filter(({ headline }) => headline));
  return [...new Map(leading.map((metric) => [metric.key, metric])).values()].map(
    ({ key, label, unit }, rank) => {
      const median = (/** @type {Benchmark} */ { metrics }) =>
        metrics.find((metric) => metric.key === key)?.median;
      return {
        title: capitalised(label),
        kind: rank ? "number wide" : "number",
        cell: (row) => figure(median(row), unit),
        key: median,
      };
    },
  );
}

/** @returns {IndexColumn[]} */
function trendColumns() {
  const points = (/** @type {Benchmark} */ row) => trendPoints(row, "wall_ns");
  const step = (/** @type {Benchmark} */ row) => {
    const [before, last] = points(row).slice(-2);
    return last && last.median / before.median;
  };
  return [
    { title: "Trend of time", cell: (row) => points(row).length > 1 && sparkline(points(row)) },
    { title: "Last step", kind: "number", cell: (row) => step(row) > 0 && formatRatio(step(row)), key: step },
  ];
}

/**
 * A table of benchmarks below a box that filters them by name.
 * @template {{name: string}} Row
 * @param {Table<Row>} table
 */
export function filtered(table) {
  const filter = searchBox("Filter benchmarks", (matches) =>
    table.filter(({ name }) => matches?.(name) ?? true),
  );
  return [html("div", { class: "toolbar" }, filter), table.element];
}

/** @param {Report} report */
export function benchmarkIndex({ benchmarks, title }) {
  const subjects = new Set(benchmarks.map(subjectText));
  const name = (/** @type {Benchmark} */ row) => [
    html("a", { href: `#benchmark-${benchmarks.indexOf(row)}` }, row.name),
    " ",
    ...runBadges(row),
    subjects.size > 1 && html("div", { class: "wide" }, dim(subjectText(row))),
  ];
  /** @type {IndexColumn[]} */
  const columns = [
    { title: "Benchmark", kind: "name", cell: name, key: (row) => row.name },
    ...metricColumns(benchmarks),
    { title: "Runs", kind: "number wide", cell: (row) => formatWhole(row.timed), key: (row) => row.timed },
    ...(benchmarks.some(({ history }) => history.length > 1) ? trendColumns() : []),
  ];
  const latest = benchmarks.reduce((most, { unix_ms }) => Math.max(most, unix_ms), 0);
  return [
    html("h1", {}, title, " ", subjects.size === 1 && html("small", {}, ...subjects)),
    note(`Medians of each benchmark's latest recording, up to ${formatDate(latest)}.`),
    ...filtered(new Table(columns, benchmarks)),
  ];
}
