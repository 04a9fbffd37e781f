// The sections of a run's view that are about its processes: the timeline, and their garbage collectors.
import { cssPercent, html } from "./dom.js";
import { formatBytes, formatCommand, formatShare, formatTime, plural } from "./format.js";
import { missingNotes, settingPairs } from "./run_figures.js";
import { Table } from "./table.js";
import { code, dim, disclosure, facts, figure, note, section, tiles } from "./widgets.js";

const MOST_COLLECTORS = 8;
const DEEPEST_INDENT = 8;

/** @param {Exit} exit */
export function exitText({ code, signal, timed_out }) {
  if (timed_out) return "timed out";
  return signal !== null ? `signal ${signal}` : code !== null ? `exit ${code}` : "unknown";
}

/** @param {Process} process */
function cpuTime({ user_ns, sys_ns }) {
  return user_ns === null || sys_ns === null ? null : user_ns + sys_ns;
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
function lane({ start_ns, end_ns, exit }, span) {
  const [from, to] = [start_ns ?? 0, end_ns ?? span];
  const style = `left:${cssPercent(from / span)};width:${cssPercent((to - from) / span)}`;
  const bar = html("span", { style, class: exit.code || exit.signal ? "failed" : null });
  const title = `from ${formatTime(from)} to ${end_ns === null ? "an unknown time" : formatTime(to)}`;
  return html("div", { class: "lane", role: "img", title }, bar);
}

/** @param {Process & {depth: number}} process */
function processLabel({ argv, label, depth }) {
  const text = argv?.length ? formatCommand(argv) : label;
  const attributes = { class: "nested", style: `--depth:${Math.min(depth, DEEPEST_INDENT)}`, title: text };
  return html("span", attributes, code(text));
}

/**
 * Each process, followed by its descendants.
 * @param {Process[]} processes
 */
function inTreeOrder(processes) {
  const childrenByParent = Map.groupBy(processes.keys(), (index) => processes[index].parent);
  const ordered = [];
  const pending = [{ index: -1, depth: -1 }];
  for (let next; (next = pending.pop());) {
    const { index, depth } = next;
    if (index >= 0) ordered.push({ ...processes[index], depth });
    for (const child of childrenByParent.get(index)?.reverse() ?? [])
      pending.push({ index: child, depth: depth + 1 });
  }
  return ordered;
}

/** @param {Run} run */
export function processesSection({ processes, selected_count, wall_ns }) {
  if (processes.length === 0) return section("Processes", note("No process was selected."));
  const span = processes.reduce(
    (latest, { start_ns, end_ns }) => Math.max(latest, end_ns ?? start_ns ?? 0),
    wall_ns ?? 1,
  );
  const table = new Table(
    [
      { title: "Process", kind: "name", cell: processLabel },
      {
        title: `Timeline, 0 to ${formatTime(span)}`,
        cell: (row) => lane(row, span),
        key: (row) => row.start_ns,
      },
      { title: "Lived", kind: "number wide", cell: (row) => figure(lifetime(row), "ns"), key: lifetime },
      { title: "CPU time", kind: "number", cell: (row) => figure(cpuTime(row), "ns"), key: cpuTime },
      {
        title: "Peak memory",
        kind: "number wide",
        cell: (row) => figure(row.max_rss_bytes, "bytes"),
        key: (row) => row.max_rss_bytes,
      },
      {
        title: "Peak heap",
        kind: "number wide",
        cell: (row) => figure(peakHeap(row), "bytes"),
        key: peakHeap,
      },
      { title: "End", kind: "wide", cell: (row) => dim(row.survived ? "still running" : exitText(row.exit)) },
    ],
    inTreeOrder(processes),
    20,
  );
  const cut = selected_count > processes.length;
  const remark = `The ${processes.length} that lived longest, of ${plural(selected_count, "process", "processes")}.`;
  return section("Processes", cut && note(remark), table.element);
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
    own.length > 0 && disclosure("The runtime's own figures and settings", () => facts(own)),
  ];
}

/** @param {Run} run */
export function gcSection({ processes }) {
  const collected = processes
    .filter(({ gc, runtime }) => gc && runtime?.name !== "native")
    .sort((a, b) => (cpuTime(b) ?? 0) - (cpuTime(a) ?? 0));
  const rest = collected.slice(MOST_COLLECTORS);
  return (
    collected.length > 0 &&
    section(
      "GC",
      collected.slice(0, MOST_COLLECTORS).flatMap(collectorOf),
      rest.length > 0 && disclosure(`${rest.length} more`, () => rest.flatMap(collectorOf)),
    )
  );
}
