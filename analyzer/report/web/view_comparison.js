// The view of one benchmark against its base: the verdict, the evidence, and the reasons.
import { distribution } from "./distribution.js";
import { html } from "./dom.js";
import { differentialFlame } from "./flame_diff.js";
import { formatDelta, formatRatio, plural } from "./format.js";
import { intervalCharts, intervalText, intervalTitle } from "./interval.js";
import { reasonSections } from "./reasons.js";
import { missingNotes } from "./run_figures.js";
import { titleFor } from "./run_profile.js";
import { Table } from "./table.js";
import { runBadges } from "./view_index.js";
import { subjectText } from "./view_run.js";
import { badge, dim, disclosure, figure, note, section, warning } from "./widgets.js";

/** @typedef {Change & {metric: Metric}} ChangeRow */

/** @param {Change | undefined} change */
export function ratioCell(change) {
  if (typeof change?.ratio !== "number") return null;
  const certain = change.verdict === "worse" || change.verdict === "better";
  return html(certain ? "b" : "span", { class: certain && change.verdict }, formatRatio(change.ratio));
}

/**
 * The verdict of a page, as its heading.
 * @param {string} verdict
 * @param {string} headline
 * @param {...import("./dom.js").Child} details
 */
export function verdictBanner(verdict, headline, ...details) {
  return html("div", { class: `verdict ${verdict}` }, html("h1", {}, headline), ...details);
}

/** @param {Pairing} pairing */
function basisText({ metrics, interleaved, base, head }) {
  const wall = metrics.wall_ns;
  const runs = `${plural(base.runs, "run")} of the base and ${head.runs} of the head`;
  const basis = `From ${runs}${interleaved ? ", interleaved" : ""}.`;
  return wall?.more_runs
    ? `${basis} The time is inconclusive: it needs about ${wall.more_runs} more of each.`
    : basis;
}

/**
 * @param {string} role
 * @param {Report} report
 * @param {number} index of the benchmark
 */
function sideLine(role, { benchmarks }, index) {
  const side = benchmarks[index];
  const link = html("a", { href: `#benchmark-${index}` }, side.name);
  return html(
    "p",
    { class: "side" },
    html("b", {}, role),
    link,
    " ",
    runBadges(side),
    " ",
    dim(subjectText(side)),
  );
}

/**
 * @param {ChangeRow[]} rows
 * @param {Comparison} comparison
 */
function changeTable(rows, comparison) {
  return new Table(
    [
      {
        title: "Metric",
        kind: "name",
        cell: ({ metric }) => [metric.label, ...(metric.scope ? [" ", dim(metric.scope)] : [])],
      },
      { title: "Base", kind: "number wide", cell: (row) => figure(row.base, row.metric.unit) },
      { title: "Head", kind: "number wide", cell: (row) => figure(row.head, row.metric.unit) },
      { title: "Change", kind: "number", cell: ratioCell },
      { title: intervalTitle(comparison), kind: "number wraps", cell: (row) => dim(intervalText(row)) },
      { title: "", kind: "wide", cell: intervalCharts(rows, comparison.margin) },
      { title: "Verdict", cell: (row) => badge(row.verdict) },
    ],
    rows,
  ).element;
}

/**
 * @param {Comparison} comparison
 * @param {Pairing} pairing
 * @param {ChangeRow[]} notable
 * @param {ChangeRow[]} others
 * @param {PairingLayout} layout
 */
function metricsSection(comparison, pairing, notable, others, { missing, notable: keys }) {
  const notes = (/** @type {string[]} */ keys) =>
    missingNotes(Object.fromEntries(keys.map((key) => [key, pairing.unavailable[key]])), "Not compared");
  const minor = missing.filter((key) => !keys.includes(key));
  const rest = () => [others.length > 0 && changeTable(others, comparison), ...notes(minor)];
  return (
    notable.length > 0 &&
    section(
      "Metrics",
      changeTable(notable, comparison),
      notes(missing.filter((key) => keys.includes(key))),
      disclosure(plural(others.length + minor.length, "other metric"), rest),
    )
  );
}

/**
 * @param {ChangeRow[]} rows
 * @param {Benchmark} base
 */
function distributionsSection(rows, base) {
  const charts = rows.flatMap(({ metric: after }) => {
    const before = base.metrics.find(({ key }) => key === after.key);
    if (!before?.values.length || !after.values.length) return [];
    if (after.key !== "wall_ns" && before.min === before.max && after.min === after.max) return [];
    const strips = [
      { name: "base", values: before.values },
      { name: "head", values: after.values },
    ];
    return [distribution(after.label, strips, after.unit)];
  });
  return charts.length > 0 && section("Distributions", html("div", { class: "figures" }, charts));
}

/**
 * @param {Profile[]} bases
 * @param {Profile} head
 */
function flameSection(bases, head) {
  const base = bases.find(({ kind, event }) => kind === head.kind && event === head.event);
  if (!base?.total || !head.total || base.unit !== head.unit) return null;
  if (head.unlike_base)
    return section(titleFor(head, "Flame graph"), note(`Not compared: ${head.unlike_base}.`));
  const samples = `${plural(base.samples, "sample")} of the base and ${plural(head.samples, "sample")} of the head`;
  return section(
    titleFor(head, "Flame graph"),
    note(`The change in one run, from ${samples}.`),
    differentialFlame(base, head),
  );
}

/**
 * @param {Report} report
 * @param {Comparison} comparison
 * @param {number} index of the pairing
 */
export function comparisonView(report, comparison, index) {
  const pairing = comparison.benchmarks[index];
  const layout = report.pairings[index];
  const [base, head] = [report.benchmarks[layout.base], report.benchmarks[layout.head]];
  const rows = head.metrics.flatMap((metric) =>
    pairing.metrics[metric.key] ? [{ ...pairing.metrics[metric.key], metric }] : [],
  );
  const notable = rows.filter(({ metric }) => layout.notable.includes(metric.key));
  const others = rows.filter((row) => !notable.includes(row));
  const causes = pairing.causes.map(({ text, file, line }) =>
    html("li", file ? { title: line ? `${file}:${line}` : file } : {}, text),
  );
  const whole = pairing.causes_explain && pairing.metrics[pairing.causes_explain];
  const rest = whole && ["better", "worse"].includes(whole.verdict) && pairing.causes_rest_ns;
  return [
    verdictBanner(
      layout.verdict,
      pairing.summary,
      causes.length > 0 && html("ol", {}, causes),
      !!rest && note(`The rest of the change, ${formatDelta(rest, "ns")}, is spread thinly or is noise.`),
      note(basisText(pairing)),
    ),
    sideLine("Base", report, layout.base),
    sideLine("Head", report, layout.head),
    ...[...comparison.warnings, ...pairing.warnings].map(warning),
    metricsSection(comparison, pairing, notable, others, layout),
    distributionsSection(notable, base),
    ...head.profiles.map((profile) => flameSection(base.profiles, profile)),
    ...reasonSections(pairing, layout),
    ...(comparison.benchmarks.length === 1 ? unmatchedNotes(comparison) : []),
  ];
}

/** @param {Comparison} comparison */
export function unmatchedNotes({ only_in_base, only_in_head }) {
  const sides = Object.entries({ base: only_in_base, head: only_in_head });
  return sides.map(([side, names]) => names.length > 0 && note(`Only in the ${side}: ${names.join(", ")}`));
}
