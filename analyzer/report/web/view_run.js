// The view of one benchmark.
import { addressOf } from "./address.js";
import { html } from "./dom.js";
import { formatCommand, formatDate, formatQuantity, plural } from "./format.js";
import { jobsSection } from "./jobs.js";
import {
  conditionsSection,
  countersSection,
  everyMetric,
  regionsSection,
  spreadSection,
  trendSection,
} from "./run_figures.js";
import { gcSection, processesSection } from "./run_processes.js";
import { profileSections } from "./run_profile.js";
import { sizeSection } from "./run_size.js";
import { exitText, faultOf, sourceList, subjectText } from "./standing.js";
import { code, figure, note, tiles, warning } from "./widgets.js";

/**
 * What a reader must know before trusting the figures.
 * @param {Benchmark} benchmark
 */
function cautions({ timed, failed, incomplete, run, warnings }) {
  const leftOut = [
    failed > 0 && plural(failed, "failed run"),
    incomplete > 0 && plural(incomplete, "incomplete run"),
  ];
  const fault = run.complete
    ? `failed (${exitText(run.exit)})`
    : "is incomplete, as its recording was cut short";
  if (timed === 0) return [`The run shown here ${fault}. Its figures are in no statistics.`, ...warnings];
  if (!leftOut.some(Boolean)) return warnings;
  return [`Left out of the statistics: ${leftOut.filter(Boolean).join(" and ")}.`, ...warnings];
}

/** @param {Metric} metric */
function metricTile({ kind: { label, unit, missing, scope, higher_is_better }, typical, values }) {
  const sorted = [...values].sort((a, b) => a - b);
  const [min, max] = [sorted.at(0), sorted.at(-1)].map((value) => formatQuantity(value, unit));
  const details = [
    min !== max && `${min} to ${max}`,
    missing ?? scope,
    higher_is_better && "higher is better",
  ];
  return { label, value: figure(typical, unit), detail: details.filter(Boolean).join("; ") };
}

/**
 * @param {Benchmark} benchmark
 * @param {Pairing} [pairing] one that it is a side of
 */
export function runView(benchmark, pairing) {
  const { name, run, metrics, timed, unix_ms, sources, stale } = benchmark;
  const runs = timed > 1 ? ` · medians of ${plural(timed, "run")}` : "";
  const figures = tiles(metrics.filter(({ kind }) => kind.headline).map(metricTile));
  figures.classList.toggle("void", !!faultOf(benchmark));
  return [
    html("h1", {}, name, " ", html("small", {}, subjectText(benchmark))),
    note(code(formatCommand(run.command))),
    note(...sourceList(sources), ` · ${formatDate(unix_ms)}${runs}`),
    pairing &&
      note(
        `This is the ${pairing.head === benchmark ? "head" : "base"} of `,
        html("a", { href: addressOf({ compare: pairing.name }) }, "a comparison"),
        ".",
      ),
    stale && warning("Stale: the latest recordings lack this benchmark."),
    ...cautions(benchmark).map(warning),
    figures,
    everyMetric(benchmark),
    trendSection(benchmark),
    spreadSection(benchmark),
    jobsSection(run),
    ...profileSections(benchmark),
    sizeSection(benchmark),
    countersSection(benchmark),
    regionsSection(benchmark),
    gcSection(run),
    processesSection(run),
    conditionsSection(run),
  ];
}
