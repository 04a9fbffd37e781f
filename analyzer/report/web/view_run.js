// The view of one benchmark.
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
import { exitText, gcSection, processesSection } from "./run_processes.js";
import { profileSections } from "./run_profile.js";
import { sizeSection } from "./run_size.js";
import { code, figure, note, tiles, warning } from "./widgets.js";

/** @param {Benchmark} benchmark */
export function subjectText({ subject }) {
  return Object.values(subject).join(" · ");
}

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
function metricTile({ label, unit, typical, min, max, missing, scope }) {
  const range = min !== max && `${formatQuantity(min, unit)} to ${formatQuantity(max, unit)}`;
  return {
    label,
    value: figure(typical, unit),
    detail: [range, missing ?? scope].filter(Boolean).join("; "),
  };
}

/** @param {Benchmark} benchmark */
export function runView(benchmark) {
  const { name, run, metrics, timed, unix_ms } = benchmark;
  const runs = timed > 1 ? ` · medians of ${plural(timed, "run")}` : "";
  return [
    html("h1", {}, name, " ", html("small", {}, subjectText(benchmark))),
    note(code(formatCommand(run.command)), ` · ${formatDate(unix_ms)}${runs}`),
    ...cautions(benchmark).map(warning),
    tiles(metrics.filter(({ headline }) => headline).map(metricTile)),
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
