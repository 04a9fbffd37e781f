// The index of a comparison of many benchmarks.
import { addressOf } from "./address.js";
import { html } from "./dom.js";
import { capitalised, formatRatio, plural } from "./format.js";
import { gateBanner, limitBadge } from "./gate.js";
import { estimateNote, intervalCharts, intervalText, intervalTitle } from "./interval.js";
import { faultOf, runBadges, sourceList } from "./standing.js";
import { Table } from "./table.js";
import { changeOf, outcomeOf, ratioCell, unmatchedNotes, verdictBanner } from "./view_comparison.js";
import { badge, dim, figure, note, warning } from "./widgets.js";

/** @typedef {{pairing: Pairing, label: string, outcome: string, time: MetricChange | undefined}} SuiteRow */

const OUTCOMES_BY_INTEREST = ["failed", "worse", "better", "not compared", "inconclusive", "same"];

/** @param {SuiteRow} row */
function interest({ outcome, pairing }) {
  return pairing.changes.some(({ limit }) => limit === "exceeded")
    ? 0.5
    : OUTCOMES_BY_INTEREST.indexOf(outcome);
}

/**
 * @param {SuiteRow[]} rows
 * @param {Comparison} comparison
 */
function suiteBanner(rows, { geometric_mean }) {
  const tally = OUTCOMES_BY_INTEREST.map((outcome) => ({
    outcome,
    count: rows.filter((row) => row.outcome === outcome).length,
  })).filter(({ count }) => count > 0);
  const counts = tally.map(({ count, outcome }) => plural(count, outcome, outcome));
  const times = new Map(rows.flatMap(({ time }) => (time ? [[time.kind.key, time.kind.label]] : [])));
  const means = [...times].map(([key, label]) => {
    const mean = geometric_mean[key];
    if (!mean?.ratio) return null;
    const detail = [intervalText(mean), mean.verdict].filter(Boolean).join(", ");
    const part = mean.benchmarks === rows.length ? "" : ` in ${mean.benchmarks} of them`;
    return html("p", {}, `Geometric mean of ${label}${part}: ${formatRatio(mean.ratio)} (${detail})`);
  });
  return verdictBanner(
    tally[0].outcome,
    `${plural(rows.length, "comparison")}: ${counts.join(", ")}`,
    ...means,
    note("The intervals are widened so that all of them hold together 95 times in 100."),
  );
}

/** @param {SuiteRow} row */
function pairingLink({ pairing: { name, base, head }, label }) {
  const lost = { failed: base.failed + head.failed, incomplete: base.incomplete + head.incomplete };
  const faults = [faultOf(base) && `base ${faultOf(base)}`, faultOf(head) && `head ${faultOf(head)}`];
  return [
    html("a", { href: addressOf({ compare: name }) }, label),
    " ",
    ...runBadges(lost),
    faults.some(Boolean) && dim(` ${faults.filter(Boolean).join("; ")}`),
  ];
}

/**
 * @param {SuiteRow[]} rows
 * @param {Comparison} comparison
 * @returns {import("./table.js").Column<SuiteRow>[]}
 */
function suiteColumns(rows, comparison) {
  const times = rows.flatMap(({ time }) => time ?? []);
  const chart = intervalCharts(times, comparison.margin);
  const labels = new Set(times.map(({ kind }) => kind.label));
  /** @type {Map<string, string>} */
  const others = new Map();
  for (const { pairing } of rows)
    for (const { kind } of pairing.changes)
      if (kind.column && !kind.missing && kind.key !== pairing.time_metric) others.set(kind.key, kind.column);
  const side = (/** @type {"base" | "head"} */ which) => ({
    title: capitalised(which),
    kind: "number",
    cell: (/** @type {SuiteRow} */ { time }) => time && figure(time[which], time.kind.unit),
    key: (/** @type {SuiteRow} */ { time }) => time?.[which],
  });
  const judged = {
    title: "Metric",
    kind: "part",
    cell: (/** @type {SuiteRow} */ { time }) => time && dim(time.kind.label),
  };
  return [
    { title: "Benchmark", kind: "name", cell: pairingLink, key: (row) => row.pairing.name },
    ...(labels.size > 1 ? [judged] : []),
    side("base"),
    side("head"),
    {
      title: labels.size === 1 ? capitalised([...labels][0]) : "Change",
      kind: "number",
      cell: ({ time }) => ratioCell(time),
      key: ({ time }) => time?.ratio,
    },
    { title: intervalTitle(comparison), kind: "number", cell: ({ time }) => time && dim(intervalText(time)) },
    { title: "Chart", kind: "drawing wide", cell: ({ time }) => chart(time) },
    ...[...others].map(([key, title]) => ({
      title: capitalised(title),
      kind: "number",
      cell: (/** @type {SuiteRow} */ row) => ratioCell(changeOf(row.pairing, key)),
      key: (/** @type {SuiteRow} */ row) => changeOf(row.pairing, key)?.ratio,
    })),
    { title: "Verdict", cell: (row) => [badge(row.outcome), limitBadge(row.pairing.changes)], key: interest },
  ];
}

/**
 * @param {Report} report
 * @param {Comparison} comparison
 */
export function comparisonIndex(report, comparison) {
  const { pairings } = report;
  /** @type {SuiteRow[]} */
  const rows = pairings.map((pairing) => ({
    pairing,
    label: pairing.base.name === pairing.name ? pairing.name : `${pairing.base.name} → ${pairing.name}`,
    outcome: outcomeOf(pairing),
    time: changeOf(pairing, pairing.time_metric),
  }));
  const size = (/** @type {SuiteRow} */ { time }) => Math.abs(Math.log(time?.ratio || 1));
  rows.sort((a, b) => interest(a) - interest(b) || size(b) - size(a));
  const sideLine = (/** @type {"base" | "head"} */ side) => {
    const sources = sourceList(pairings.flatMap((pairing) => pairing[side].sources));
    return html("p", { class: "side" }, html("b", {}, capitalised(side)), html("span", {}, sources));
  };
  return [
    gateBanner(comparison),
    suiteBanner(rows, comparison),
    sideLine("base"),
    sideLine("head"),
    ...comparison.warnings.map(warning),
    ...unmatchedNotes(report, comparison),
    new Table("benchmarks", suiteColumns(rows, comparison), rows, {
      filter: { label: "Filter benchmarks", texts: ({ label, pairing }) => [label, pairing.name] },
    }).element,
    estimateNote(pairings),
  ];
}
