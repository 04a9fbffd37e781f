// The index of a comparison of many benchmarks.
import { html } from "./dom.js";
import { capitalised, formatRatio, plural } from "./format.js";
import { intervalCharts, intervalText, intervalTitle } from "./interval.js";
import { Table } from "./table.js";
import { ratioCell, unmatchedNotes, verdictBanner } from "./view_comparison.js";
import { filtered, runBadges } from "./view_index.js";
import { badge, dim, figure, note, warning } from "./widgets.js";

/** @typedef {Pairing & {index: number, verdict: Verdict, wall: Change | undefined}} SuiteRow */

/** @type {Verdict[]} */
const VERDICTS_BY_INTEREST = ["worse", "better", "inconclusive", "same"];

/** @param {SuiteRow} row */
function interest({ verdict }) {
  return VERDICTS_BY_INTEREST.indexOf(verdict);
}

/**
 * @param {SuiteRow[]} rows
 * @param {Comparison} comparison
 */
function suiteBanner(rows, { geometric_mean }) {
  const tally = VERDICTS_BY_INTEREST.map((verdict) => ({
    verdict,
    count: rows.filter((row) => row.verdict === verdict).length,
  })).filter(({ count }) => count > 0);
  const headline = `${plural(rows.length, "comparison")}: ${tally.map(({ count, verdict }) => `${count} ${verdict}`).join(", ")}`;
  const mean = geometric_mean.wall_ns;
  const detail = mean && [intervalText(mean), mean.verdict].filter(Boolean).join(", ");
  const part = mean?.benchmarks === rows.length ? "" : ` in ${mean?.benchmarks} of them`;
  return verdictBanner(
    tally[0].verdict,
    headline,
    !!mean?.ratio &&
      html("p", {}, `Geometric mean of wall time${part}: ${formatRatio(mean.ratio)} (${detail})`),
    note("The intervals are widened so that all of them hold together 95 times in 100."),
  );
}

/** @param {SuiteRow} row */
function pairingLink({ index, base, head }) {
  const label = base.name === head.name ? head.name : `${base.name} → ${head.name}`;
  const lost = { failed: base.failed + head.failed, incomplete: base.incomplete + head.incomplete };
  return [html("a", { href: `#change-${index}` }, label), " ", ...runBadges(lost)];
}

/**
 * @param {string} title
 * @param {string} key
 * @returns {import("./table.js").Column<SuiteRow>}
 */
function ratioColumn(title, key, kind = "number wide") {
  return { title, kind, cell: (row) => ratioCell(row.metrics[key]), key: (row) => row.metrics[key]?.ratio };
}

/**
 * @param {Report} report
 * @param {Comparison} comparison
 */
export function comparisonIndex({ pairings, benchmarks }, comparison) {
  const columns = new Map(
    benchmarks.flatMap(({ metrics }) =>
      metrics.flatMap(({ key, column }) => (column ? [[key, column]] : [])),
    ),
  );
  columns.delete("wall_ns");
  /** @type {SuiteRow[]} */
  const rows = comparison.benchmarks
    .map((pairing, index) => ({
      ...pairing,
      index,
      verdict: pairings[index].verdict,
      wall: pairing.metrics.wall_ns,
    }))
    .sort((a, b) => interest(a) - interest(b) || (b.wall?.ratio ?? 1) - (a.wall?.ratio ?? 1));
  const chart = intervalCharts(
    rows.flatMap(({ wall }) => wall ?? []),
    comparison.margin,
  );
  const table = new Table(
    [
      { title: "Benchmark", kind: "name", cell: pairingLink, key: (row) => row.name },
      {
        title: "Base",
        kind: "number wide",
        cell: (row) => figure(row.wall?.base, "ns"),
        key: (row) => row.wall?.base,
      },
      {
        title: "Head",
        kind: "number wide",
        cell: (row) => figure(row.wall?.head, "ns"),
        key: (row) => row.wall?.head,
      },
      ratioColumn("Time", "wall_ns", "number"),
      {
        title: intervalTitle(comparison),
        kind: "number wide",
        cell: (row) => row.wall && dim(intervalText(row.wall)),
      },
      { title: "", kind: "wide", cell: (row) => chart(row.wall) },
      ...[...columns].map(([key, title]) => ratioColumn(capitalised(title), key)),
      { title: "Verdict", cell: (row) => badge(row.verdict), key: interest },
    ],
    rows,
  );
  return [
    suiteBanner(rows, comparison),
    ...comparison.warnings.map(warning),
    ...filtered(table),
    ...unmatchedNotes(comparison),
  ];
}
