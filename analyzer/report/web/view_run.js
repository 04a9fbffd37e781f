// The view of one benchmark.
import { addressOf } from "./address.js";
import { html } from "./dom.js";
import { formatCommand, formatDate, formatQuantity, formatTime, plural } from "./format.js";
import { jobsSection } from "./jobs.js";
import {
  conditionsSection,
  countersSection,
  everyMetric,
  missingNotes,
  regionsSection,
  resultsSection,
  spreadSection,
} from "./run_figures.js";
import { gcSection, processesSection } from "./run_processes.js";
import { profileSections } from "./run_profile.js";
import { sizeSection } from "./run_size.js";
import { trendSection } from "./run_trend.js";
import { exitText, faultOf, sourceList, subjectText } from "./standing.js";
import { code, figure, note, tiles, warning } from "./widgets.js";

const BUSY_SHARE = 0.1;
const MOST_RESULT_TILES = 3;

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

/**
 * How the run was made, where that changes what its figures mean.
 * @param {Benchmark} benchmark
 */
function mannerNotes({ run, metrics }) {
  const typical = (/** @type {string} */ key) => metrics.find(({ kind }) => kind.key === key)?.typical ?? 0;
  const crowded = typical("runqueue_others_ns");
  return [
    run.imported && note(`Imported (${run.imported}): assay did not run it.`),
    run.duet && warning("It ran in a duet, sharing one CPU with the other side: only their ratio holds."),
    run.simulated && note("It ran in a simulator, which counts its instructions and slows its clock."),
    run.harness_problem && warning(`Its results could not be read: ${run.harness_problem}.`),
    !run.duet &&
      crowded > BUSY_SHARE * (typical("wall_ns") || Infinity) &&
      warning(
        `The machine was busy: its threads waited ${formatTime(crowded)} in all for a CPU, behind other programs.`,
      ),
  ];
}

/** @param {Metric} metric */
function metricTile({ kind: { label, unit, scope, higher_is_better }, typical, values }) {
  const sorted = [...values].sort((a, b) => a - b);
  const [min, max] = [sorted.at(0), sorted.at(-1)].map((value) => formatQuantity(value, unit));
  const details = [min !== max && `${min} to ${max}`, scope, higher_is_better && "higher is better"];
  return { label, value: figure(typical, unit), detail: details.filter(Boolean).join("; ") };
}

/**
 * @param {Benchmark} benchmark
 * @param {Pairing} [pairing] one that it is a side of
 */
export function runView(benchmark, pairing) {
  const { name, run, metrics, timed, unix_ms, sources, stale } = benchmark;
  const runs = timed > 1 ? ` · medians of ${plural(timed, "run")}` : "";
  const headlines = metrics.filter(({ kind }) => kind.headline);
  const hasManyResults = headlines.filter(({ kind }) => kind.reported).length > MOST_RESULT_TILES;
  const leading = headlines.filter(({ kind }) => !(kind.reported && hasManyResults));
  const missing = leading.flatMap(({ kind }) => (kind.missing ? [[kind.label, kind.missing]] : []));
  const figures = tiles(leading.filter(({ kind }) => !kind.missing).map(metricTile));
  figures.classList.toggle("void", !!faultOf(benchmark));
  return [
    html("h1", {}, name, " ", html("small", {}, subjectText(benchmark))),
    run.command.length > 0 && note(code(formatCommand(run.command))),
    note(...sourceList(sources), ` · ${formatDate(unix_ms)}${runs}`),
    pairing &&
      note(
        `This is the ${pairing.head === benchmark ? "head" : "base"} of `,
        html("a", { href: addressOf({ compare: pairing.name }) }, "a comparison"),
        ".",
      ),
    stale && warning("Stale: the latest recordings lack this benchmark."),
    ...cautions(benchmark).map(warning),
    ...mannerNotes(benchmark),
    figures,
    ...missingNotes(Object.fromEntries(missing)),
    everyMetric(benchmark),
    resultsSection(benchmark),
    trendSection(benchmark),
    spreadSection(benchmark),
    !run.duet && !run.simulated && jobsSection(run),
    ...(run.imported ? [] : profileSections(benchmark)),
    sizeSection(benchmark),
    countersSection(benchmark),
    regionsSection(benchmark),
    gcSection(run),
    !run.imported && processesSection(run),
    conditionsSection(run),
  ];
}
