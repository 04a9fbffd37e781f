// The view of one benchmark against its base: the verdict, the evidence, and the reasons.
import { distribution, figureGrid } from "./distribution.js";
import { html } from "./dom.js";
import { differentialFlame } from "./flame_diff.js";
import { formatCertainRatio, formatDate, formatDelta, formatRatio, plural } from "./format.js";
import { gateBanner, limitBadge } from "./gate.js";
import { estimateNote, intervalCharts, intervalText, intervalTitle } from "./interval.js";
import { codeLinks, reasonSections } from "./reasons.js";
import { missingNotes } from "./run_figures.js";
import { titleFor } from "./run_profile.js";
import { benchmarkLink, faultOf, runBadges, sourceList, subjectText } from "./standing.js";
import { Table } from "./table.js";
import { badge, dim, disclosure, figure, note, section, slug, warning } from "./widgets.js";

const FEW_UNMATCHED = 10;
const FEW_METRICS = 12;

/**
 * Undefined unless the metric was compared.
 * @param {Pairing} pairing
 * @param {string | null} key
 */
export function changeOf({ changes }, key) {
  return changes.find(({ kind }) => kind.key === key && !kind.missing);
}

/**
 * Its verdict, or why it has none.
 * @param {Pairing} pairing
 */
export function outcomeOf({ verdict, head }) {
  return verdict ?? (head.timed === 0 && head.failed > 0 ? "failed" : "not compared");
}

/**
 * What is over its limit comes first, then what is worse, then what is better; and of those, the largest.
 * @param {MetricChange} change
 */
function urgencyOf({ limit, verdict, ratio }) {
  const step = limit === "exceeded" ? 3 : ["better", "worse"].indexOf(verdict) + 1;
  return step && step + Math.tanh(Math.abs(Math.log(ratio || 1)));
}

/** @param {Change | undefined} change */
function isCertain(change) {
  return change?.verdict === "worse" || change?.verdict === "better";
}

/** @param {Change | undefined} change */
export function ratioCell(change) {
  if (typeof change?.ratio !== "number") return null;
  return isCertain(change)
    ? html("b", { class: change.verdict }, formatCertainRatio(change.ratio))
    : html("span", {}, formatRatio(change.ratio));
}

/**
 * The verdict of a page, as its heading.
 * @param {string} verdict
 * @param {string} headline
 * @param {...import("./dom.js").Child} details
 */
export function verdictBanner(verdict, headline, ...details) {
  return html("div", { class: `verdict ${slug(verdict)}` }, html("h1", {}, headline), ...details);
}

/** @param {Pairing} pairing */
function basisText(pairing) {
  const { interleaved, base, head, time_metric, advice } = pairing;
  const time = changeOf(pairing, time_metric);
  const runs = `${plural(base.timed, "run")} of the base and ${head.timed} of the head`;
  const manner = head.run.duet ? ", in duets: both at once on one CPU" : interleaved ? ", interleaved" : "";
  const open = time?.more_runs && `Deciding ${time.kind.label} needs about ${time.more_runs} more of each.`;
  return [`From ${runs}${manner}.`, open, advice].filter(Boolean).join(" ");
}

/**
 * @param {string} role
 * @param {Benchmark} side
 */
function sideOf(role, side) {
  const origin = [" · ", ...sourceList(side.sources), dim(` · ${formatDate(side.unix_ms)}`)];
  const fault = faultOf(side) && ` ${faultOf(side)}`;
  const text = html(
    "span",
    {},
    benchmarkLink(side),
    " ",
    runBadges(side),
    fault,
    origin,
    " ",
    html("small", { class: "dim" }, subjectText(side)),
  );
  return html("p", { class: "side" }, html("b", {}, role), text);
}

/**
 * @param {string} name
 * @param {MetricChange[]} changes
 * @param {Comparison} comparison
 */
function changeTable(name, changes, comparison) {
  const rows = changes.filter(({ kind }) => !kind.missing);
  const reasons = changes.flatMap(({ kind }) => (kind.missing ? [[kind.label, kind.missing]] : []));
  const label = (/** @type {MetricChange} */ { kind }) => {
    const remark = [kind.set_aside, kind.scope, kind.higher_is_better && "higher is better"]
      .filter(Boolean)
      .join("; ");
    return [kind.label, remark && dim(` ${remark}`)];
  };
  const outcome = (/** @type {MetricChange} */ row) => [
    row.kind.set_aside ? badge("not judged", "same") : badge(row.verdict),
    limitBadge([row]),
  ];
  // A harness may have hundreds of results.
  const isLong = rows.length > FEW_METRICS;
  const table = new Table(
    name,
    [
      { title: "Metric", kind: "name", cell: label, key: isLong ? (row) => row.kind.label : undefined },
      { title: "Base", kind: "number", cell: (row) => figure(row.base, row.kind.unit) },
      { title: "Head", kind: "number", cell: (row) => figure(row.head, row.kind.unit) },
      { title: "Change", kind: "number", cell: ratioCell, key: isLong ? (row) => row.ratio : undefined },
      { title: intervalTitle(comparison), kind: "number", cell: (row) => dim(intervalText(row)) },
      { title: "Chart", kind: "drawing wide", cell: intervalCharts(rows, comparison.margin) },
      { title: "Verdict", kind: "outcome", cell: outcome },
    ],
    isLong && rows.some(({ kind }) => kind.reported)
      ? rows.toSorted((a, b) => urgencyOf(b) - urgencyOf(a))
      : rows,
    {
      first: 2 * FEW_METRICS,
      filter: isLong ? { label: "Filter metrics", texts: (row) => [row.kind.label] } : undefined,
    },
  );
  return [rows.length > 0 && table.element, ...missingNotes(Object.fromEntries(reasons), "Not compared")];
}

/**
 * @param {Comparison} comparison
 * @param {Pairing} pairing
 */
function metricsSection(comparison, pairing) {
  const notable = pairing.changes.filter((change) => change.notable);
  const others = pairing.changes.filter((change) => !change.notable);
  return (
    notable.length > 0 &&
    section(
      "Metrics",
      changeTable("metrics", notable, comparison),
      estimateNote([pairing]),
      disclosure("other-metrics", plural(others.length, "other metric"), () =>
        changeTable("other-metrics", others, comparison),
      ),
    )
  );
}

/** @param {Pairing} pairing */
function distributionsSection({ changes, base, head, time_metric }) {
  const ordered = changes.toSorted((a, b) => urgencyOf(b) - urgencyOf(a));
  const charts = ordered.flatMap(({ kind, notable }) => {
    const strips = Object.entries({ base, head }).map(([name, { metrics }]) => ({
      name,
      values: metrics.find((metric) => metric.kind.key === kind.key)?.values ?? [],
    }));
    if (!notable || kind.missing || strips.some(({ values }) => values.length === 0)) return [];
    const varies = strips.some(({ values }) => new Set(values).size > 1);
    const isTime = kind.key === time_metric && strips[0].values.length > 1;
    return varies || isTime ? [() => distribution(kind.label, strips, kind.unit)] : [];
  });
  return charts.length > 0 && section("Distributions", figureGrid("more-distributions", charts));
}

/**
 * @param {Pairing} pairing
 * @param {Profile} head
 */
function flameSection(pairing, head) {
  const base = pairing.base.profiles.find(({ kind, event }) => kind === head.kind && event === head.event);
  if (!base?.total || !head.total || base.unit !== head.unit) return null;
  if (head.unlike_base)
    return section(titleFor(head, "Flame graph"), note(`Not compared: ${head.unlike_base}.`));
  const samples = `${plural(base.samples, "sample")} of the base and ${plural(head.samples, "sample")} of the head`;
  const isNoise =
    head.kind === "cpu" &&
    head.unit === "ns" &&
    !pairing.times_missing &&
    pairing.causes.every(({ delta_ns }) => !delta_ns) &&
    pairing.functions.every(({ time_changed }) => !time_changed);
  return section(
    titleFor(head, "Flame graph"),
    note(
      head.simulated ? "The change in one run." : `The change in one run, from ${samples}.`,
      isNoise && " No function's time changed beyond the noise, so the colours may be chance.",
    ),
    !!pairing.iteration_of &&
      warning(
        "A harness does fewer iterations of slower code, so this shows where its time moved, and not " +
          "how much was added. Time by function is for one iteration.",
      ),
    differentialFlame(pairing, base, head),
  );
}

/** @param {string} diff in unified form */
function diffBlock(diff) {
  /** @type {Record<string, string>} */
  const kinds = { "+": "new", "-": "gone", "@": "dim" };
  const lines = diff.trimEnd().split("\n");
  const firstHunk = lines.findIndex((text) => text.startsWith("@@"));
  return html(
    "pre",
    { class: "diff" },
    lines.map((text, i) => html("div", { class: i < firstHunk ? "dim" : kinds[text[0]] }, text)),
  );
}

/**
 * @param {Pairing} pairing
 * @param {Cause} cause
 */
function causeItem(pairing, { text, subject, file, line, diff }) {
  const title = file && line ? `${file}:${line}` : file;
  return html("li", { title }, html("span", {}, text), codeLinks(pairing, subject), diff && diffBlock(diff));
}

/**
 * What changed, but can have no cause. Unless that is said, a cause of the size reads as that of the time.
 * @param {Pairing} pairing
 */
function untracedNotes(pairing) {
  const reasons = {
    time: isCertain(changeOf(pairing, "cpu_ns")) && pairing.times_missing,
    size: isCertain(changeOf(pairing, "code.text_bytes")) && pairing.sizes_missing,
    memory: pairing.memory_missing,
  };
  return Object.entries(reasons).map(
    ([what, reason]) => !!reason && note(`The ${what} cannot be traced to functions: ${reason}.`),
  );
}

/**
 * @param {Report} report
 * @param {Comparison} comparison
 * @param {Pairing} pairing
 */
export function comparisonView(report, comparison, pairing) {
  const causes = pairing.causes.map((cause) => causeItem(pairing, cause));
  const rest = isCertain(changeOf(pairing, pairing.causes_explain)) && pairing.causes_rest_ns;
  return [
    report.pairings.length === 1 && gateBanner(comparison),
    verdictBanner(
      outcomeOf(pairing),
      pairing.summary,
      causes.length > 0 && html("ol", {}, causes),
      !!rest && note(`The rest of the change, ${formatDelta(rest, "ns")}, is spread thinly or is noise.`),
      ...untracedNotes(pairing),
      note(basisText(pairing)),
    ),
    sideOf("Base", pairing.base),
    sideOf("Head", pairing.head),
    ...[...comparison.warnings, ...pairing.warnings].map(warning),
    ...(report.pairings.length === 1 ? unmatchedNotes(report, comparison) : []),
    metricsSection(comparison, pairing),
    distributionsSection(pairing),
    ...pairing.head.profiles.map((profile) => flameSection(pairing, profile)),
    ...reasonSections(pairing),
  ];
}

/**
 * @param {Report} report
 * @param {Comparison} comparison
 */
export function unmatchedNotes({ benchmarks }, { only_in_base, only_in_head }) {
  return Object.entries({ base: new Set(only_in_base), head: new Set(only_in_head) }).map(([side, names]) => {
    const alone = benchmarks.filter(({ name }) => names.has(name));
    const links = () => alone.flatMap((one, i) => [i > 0 && ", ", benchmarkLink(one), ...runBadges(one)]);
    if (alone.length > FEW_UNMATCHED) {
      const summary = `Only in the ${side}: ${plural(alone.length, "benchmark")}`;
      return disclosure(`only-in-${side}`, summary, () => note(...links()));
    }
    return alone.length > 0 && html("p", { class: "warning" }, `Only in the ${side}: `, links());
  });
}
