// The sections of a run's view that are about its processes: the timeline, and their garbage collectors.
import { cssPercent, fill, html } from "./dom.js";
import { formatBytes, formatCommand, formatShare, formatTime, plural } from "./format.js";
import { missingNotes, settingPairs } from "./run_figures.js";
import { exitText } from "./standing.js";
import { Table } from "./table.js";
import { badge, button, code, dim, disclosure, facts, figure, note, section, tiles } from "./widgets.js";

const MOST_COLLECTORS = 8;
const DEEPEST_INDENT = 8;
const FIRST_PROCESSES = 20;
const LONGEST_UNFOLDED_COMMAND = 400;

/** @typedef {Process & {depth: number, rank: number, command: string}} TimelineRow */

/** @param {Process} process */
function hasFailed({ exit }) {
  return !!(exit.code || exit.signal);
}

/** @param {Process} process */
function peakHeap({ gc }) {
  return gc?.peak_heap_bytes;
}

/** @param {Process} process */
function lifetime({ start_ns, end_ns }) {
  return start_ns === null || end_ns === null ? null : end_ns - start_ns;
}

/**
 * @param {Process} process
 * @param {number} span of the whole timeline
 */
function lane(process, span) {
  const { start_ns, end_ns } = process;
  const [from, to] = [start_ns ?? 0, end_ns ?? span];
  const style = `left:${cssPercent(from / span)};width:${cssPercent((to - from) / span)}`;
  const bar = html("span", { style, class: hasFailed(process) && "failed" });
  const title = `from ${formatTime(from)} to ${end_ns === null ? "an unknown time" : formatTime(to)}`;
  return html("div", { class: "lane", role: "img", title }, bar);
}

/** @param {TimelineRow} row */
function processLabel({ command, depth }) {
  const label = html("span", { class: "nested", style: `--depth:${Math.min(depth, DEEPEST_INDENT)}` });
  const [half, hidden] = [LONGEST_UNFOLDED_COMMAND / 2, command.length - LONGEST_UNFOLDED_COMMAND];
  const unfold = () => fill(label, code(command));
  const more = button(`⋯ ${plural(hidden, "more character")} ⋯`, unfold, { class: "link" });
  if (hidden > half) fill(label, code(command.slice(0, half)), " ", more, " ", code(command.slice(-half)));
  else unfold();
  return label;
}

/**
 * The order in which processes earn a row: by turns the longest that failed and the longest of all, each
 * after its ancestors.
 * @param {Process[]} processes parents first
 */
export function processRanks(processes) {
  const length = (/** @type {number} */ index) => lifetime(processes[index]) ?? Number.MAX_VALUE;
  const longest = [...processes.keys()].sort((a, b) => length(b) - length(a));
  const ranks = processes.map(() => 0);
  longest.forEach((index, place) => (ranks[index] = place));
  longest
    .filter((index) => hasFailed(processes[index]))
    .forEach((index, place) => (ranks[index] = Math.min(ranks[index], place)));
  for (const index of [...processes.keys()].reverse()) {
    const { parent } = processes[index];
    if (parent >= 0) ranks[parent] = Math.min(ranks[parent], ranks[index]);
  }
  return ranks;
}

/**
 * Each process, followed by its descendants.
 * @param {Process[]} processes
 * @returns {TimelineRow[]}
 */
function inTreeOrder(processes) {
  const childrenByParent = Map.groupBy(processes.keys(), (index) => processes[index].parent);
  const ranks = processRanks(processes);
  const ordered = [];
  const pending = [{ index: -1, depth: -1 }];
  for (let next; (next = pending.pop());) {
    const { index, depth } = next;
    const process = processes[index];
    const command = process && (formatCommand(process.argv) || process.label);
    if (process) ordered.push({ ...process, depth, command, rank: ranks[index] });
    for (const child of childrenByParent.get(index)?.reverse() ?? [])
      pending.push({ index: child, depth: depth + 1 });
  }
  return ordered;
}

/** @param {Process} process */
function endCell(process) {
  if (hasFailed(process)) return badge(exitText(process.exit), "worse");
  return dim(process.survived ? "still running" : exitText(process.exit));
}

/** @param {Run} run */
export function processesSection({ processes, selected_count, wall_ns }) {
  if (processes.length === 0) return section("Processes", note("No process was selected."));
  const span = processes.reduce(
    (latest, { start_ns, end_ns }) => Math.max(latest, end_ns ?? start_ns ?? 0),
    wall_ns ?? 1,
  );
  const amount = (
    /** @type {string} */ title,
    /** @type {Unit} */ unit,
    /** @type {(row: Process) => Figure | undefined} */ key,
  ) => ({
    title,
    kind: "number",
    cell: (/** @type {Process} */ row) => figure(key(row), unit),
    key,
  });
  const table = new Table(
    "processes",
    [
      { title: "Process", kind: "name", cell: processLabel, key: (row) => row.command },
      { title: "Timeline", kind: "timeline", cell: (row) => lane(row, span), key: (row) => row.start_ns },
      amount("Lived", "ns", lifetime),
      amount("CPU time", "ns", (row) => row.cpu_ns),
      amount("Peak memory", "bytes", (row) => row.max_rss_bytes),
      ...(processes.some(peakHeap) ? [amount("Peak heap", "bytes", peakHeap)] : []),
      { title: "End", cell: endCell, key: (row) => Number(!hasFailed(row)) },
    ],
    inTreeOrder(processes),
    {
      first: FIRST_PROCESSES,
      rank: (row) => row.rank,
      filter:
        processes.length > 1
          ? { label: "Filter processes", texts: (row) => [row.command, row.argv.join(" ")] }
          : undefined,
    },
  );
  const failed = processes.filter(hasFailed).length;
  const remarks = [
    `${plural(selected_count, "process", "processes")}, on a timeline from 0 to ${formatTime(span)}.`,
    selected_count > processes.length && `The page holds ${processes.length} of them.`,
    failed > 0 && `${failed} failed.`,
    processes.length > FIRST_PROCESSES && "Those that failed or lived longest are shown first.",
  ];
  return section("Processes", note(remarks.filter(Boolean).join(" ")), table.element);
}

/**
 * @param {Process} process
 * @param {Collector} gc
 */
function collectorTiles(process, gc) {
  const life = lifetime(process);
  const [paused, allocated] = [gc.pause_total_ns ?? null, gc.allocated_bytes ?? null];
  const share = !!life && paused !== null && `${formatShare(paused / life)} of its life`;
  const rate = !!life && allocated !== null && `${formatBytes((allocated / life) * 1e9)}/s`;
  return tiles([
    { label: "collections", value: figure(gc.collections, "count") },
    { label: "paused", value: figure(paused, "ns"), detail: share },
    { label: "longest pause", value: figure(gc.pause_max_ns, "ns") },
    { label: "allocated", value: figure(allocated, "bytes"), detail: rate },
    { label: "peak heap", value: figure(gc.peak_heap_bytes, "bytes") },
  ]);
}

/** @param {Process} process */
function collectorOf(process) {
  const { gc, runtime, label, pid } = process;
  if (!gc) return [];
  const own = [...settingPairs(gc.native ?? {}), ...settingPairs(runtime?.settings ?? {})];
  return [
    html("h3", {}, `${label} `, dim(`${runtime?.name ?? ""} ${runtime?.version ?? ""} · pid ${pid}`)),
    collectorTiles(process, gc),
    ...missingNotes(gc.unavailable ?? {}),
    own.length > 0 &&
      disclosure(`runtime-${pid}`, "The runtime's own figures and settings", () => facts(own)),
  ];
}

/** @param {Run} run */
export function gcSection({ processes }) {
  const collected = processes
    .filter(({ gc, runtime }) => gc && runtime?.name !== "native")
    .sort((a, b) => (b.cpu_ns ?? 0) - (a.cpu_ns ?? 0));
  const rest = collected.slice(MOST_COLLECTORS);
  return (
    collected.length > 0 &&
    section(
      "GC",
      collected.slice(0, MOST_COLLECTORS).flatMap(collectorOf),
      rest.length > 0 &&
        disclosure("more-collectors", `${rest.length} more`, () => rest.flatMap(collectorOf)),
    )
  );
}
