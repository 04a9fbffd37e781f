// The jobs of a build or a pipeline: how busy they kept the machine, which set its length, and which changed.
import { linearScale, ticks } from "./axis.js";
import { cssPercent, fill, html, onWidth, svg } from "./dom.js";
import { formatDelta, formatTime, plural } from "./format.js";
import { Inspector } from "./inspector.js";
import { Table } from "./table.js";
import { code, dim, figure, legend, note, section, shareBar } from "./widgets.js";

const LOAD_HEIGHT = 110;
const FIRST_JOBS = 10;
const SMALLEST_STEP = 0.01;

/** @param {Jobs} jobs */
function loadChart({ wall_ns, jobs_running, cpus_busy }) {
  const chart = html("div", { class: "chart" });
  const title = "Load over time";
  const inspector = new Inspector(chart, title, "");
  const top = Math.ceil(Math.max(1, ...jobs_running, ...cpus_busy.map(Number)) - 0.05);
  const y = linearScale([0, top], LOAD_HEIGHT, 8);
  const sliceNs = wall_ns / jobs_running.length;
  onWidth(chart, (width) => {
    inspector.clear();
    const x = linearScale([0, wall_ns], 28, width - 24);
    const times = ticks([0, wall_ns], width / 100, "ns").map(({ value, label }) =>
      svg("text", { x: x(value), y: LOAD_HEIGHT + 14, "text-anchor": "middle" }, label),
    );
    const levels = ticks([0, top], 4, "count").flatMap(({ value, label }) => [
      svg("line", { class: "grid", x1: x(0), x2: x(wall_ns), y1: y(value), y2: y(value) }),
      svg("text", { x: x(0) - 6, y: y(value) + 4, "text-anchor": "end" }, label),
    ]);
    const slices = jobs_running.map((running, i) => {
      const cpus = cpus_busy[i];
      const place = { x: x(i * sliceNs), width: x(sliceNs) - x(0) };
      const busy = svg("rect", { ...place, class: "busy", y: y(cpus ?? 0), height: y(0) - y(cpus ?? 0) });
      const text = `at ${formatTime(i * sliceNs)}: ${running.toFixed(1)} jobs, ${cpus?.toFixed(1) ?? "unknown"} CPUs`;
      return inspector.mark(svg("g", {}, svg("rect", { ...place, height: LOAD_HEIGHT }), busy), text);
    });
    const points = jobs_running.flatMap((n, i) => [i, i + 1].map((edge) => `${x(edge * sliceNs)},${y(n)}`));
    const line = svg("polyline", { points: points.join(" ") });
    fill(chart, svg("svg", { class: "load", width, height: LOAD_HEIGHT + 20 }, levels, times, slices, line));
  });
  const key = legend([
    ["var(--text)", "jobs running"],
    ["var(--faster)", "CPUs busy (estimated)"],
  ]);
  return html("figure", {}, html("figcaption", {}, html("b", {}, title), inspector.status), chart, key);
}

/**
 * @param {string} key
 * @param {Job[]} rows
 * @param {number} span of the whole timeline
 * @param {import("./table.js").Column<Job>[]} figures
 * @param {number} shown
 */
function jobTable(key, rows, span, figures, shown) {
  const lane = (/** @type {Job} */ { start_ns, end_ns, children, failed }) => {
    const style = `left:${cssPercent(start_ns / span)};width:${cssPercent(((end_ns ?? span) - start_ns) / span)}`;
    const title = `from ${formatTime(start_ns)} to ${end_ns === null ? "an unknown time" : formatTime(end_ns)}`;
    const bar = html("span", { style, class: failed ? "failed" : children ? "parent" : null });
    return html("div", { class: "lane", role: "img", title }, bar);
  };
  const name = (/** @type {Job} */ job) => [
    code(job.name),
    !!job.pid && job.children > 0 && dim(" itself"),
    !!job.failed && dim(" (failed)"),
  ];
  return new Table(
    key,
    [
      { title: "Job", kind: "name", cell: name, key: (job) => job.name },
      {
        title: `Timeline, 0 to ${formatTime(span)}`,
        kind: "timeline",
        cell: lane,
        key: (job) => job.start_ns,
      },
      ...figures,
    ],
    rows,
    { first: shown },
  ).element;
}

/**
 * @param {string} title
 * @param {"own_ns" | "cpu_ns" | "path_ns"} key
 * @returns {import("./table.js").Column<Job>}
 */
function timeColumn(title, key) {
  const isCut = (/** @type {Job} */ job) => key === "own_ns" && job.end_ns === null;
  return {
    title,
    kind: "number",
    cell: (job) => [isCut(job) && dim("at least "), figure(job[key], "ns")],
    key: (job) => job[key],
  };
}

/** @param {Run} run */
export function jobsSection({ jobs }) {
  if (!jobs) return null;
  const { wall_ns, critical_path, slowest, estimated, unavailable, untimed_processes } = jobs;
  const least = Math.min(SMALLEST_STEP, 0.5 / critical_path.length) * wall_ns;
  const steps = critical_path.filter(({ path_ns }) => path_ns >= least);
  const rest = steps.reduce((left, { path_ns }) => left - path_ns, wall_ns);
  const share = {
    title: "Share",
    kind: "number wide",
    cell: (/** @type {Job} */ job) => shareBar(job.path_ns / wall_ns),
  };
  const times = [timeColumn("Wall time", "own_ns"), timeColumn("CPU time", "cpu_ns")];
  return section(
    "Jobs",
    loadChart(jobs),
    !!unavailable.cpus_busy && note(`No figure for busy CPUs: ${unavailable.cpus_busy}.`),
    untimed_processes > 0 &&
      note(`Left out, with no end on record: ${plural(untimed_processes, "process", "processes")}.`),
    html("h3", {}, "Critical path"),
    steps.length > 0 &&
      jobTable(
        "critical-path",
        steps,
        wall_ns,
        [timeColumn("On the path", "path_ns"), share],
        2 * FIRST_JOBS,
      ),
    note(rest > 0 && `Shorter steps take ${formatTime(rest)}. `, `Estimated: ${estimated.critical_path}.`),
    html("h3", {}, `The slowest of ${plural(jobs.count, "job")}`),
    jobTable("slowest-jobs", slowest, wall_ns, times, FIRST_JOBS),
  );
}

/** @param {Pairing} pairing */
export function jobChangeSection({ jobs }) {
  if (!jobs) return null;
  const { matched, base_running, head_running, changed, overlaps } = jobs;
  const time = (/** @type {Figure} */ ns) => (ns === null ? dim("–") : formatTime(ns));
  const delta = (/** @type {number} */ ns) =>
    !!ns && html("span", { class: ns > 0 ? "worse" : "better" }, formatDelta(ns, "ns"));
  const remark = (/** @type {JobChange} */ { change, measure }) =>
    dim(` ${change}, ${measure === "cpu" ? "CPU" : "wall"} time`);
  const table = new Table(
    "jobs",
    [
      { title: "Job", kind: "name", cell: (job) => [code(job.name), remark(job)], key: (job) => job.name },
      { title: "Base", kind: "number", cell: (job) => time(job.base_ns), key: (job) => job.base_ns },
      { title: "Head", kind: "number", cell: (job) => time(job.head_ns), key: (job) => job.head_ns },
      { title: "Change", kind: "number", cell: (job) => delta(job.delta_ns), key: (job) => job.delta_ns },
      {
        title: "Noise",
        kind: "number wide",
        cell: ({ noise_ns }) => dim(noise_ns === null ? "unknown" : `±${formatTime(noise_ns)}`),
      },
      {
        title: "On the critical path",
        kind: "number",
        cell: (job) => delta(job.path_delta_ns),
        key: (job) => job.path_delta_ns,
      },
    ],
    changed,
    { first: FIRST_JOBS },
  );
  const pairs = overlaps.map(({ first, second, overlap_in }) =>
    html(
      "li",
      {},
      code(second),
      overlap_in === "base" ? " no longer overlaps " : " now overlaps ",
      code(first),
    ),
  );
  return section(
    "Jobs",
    note(
      `${plural(matched, "job")} matched; ${head_running.toFixed(1)} run at a time, against ${base_running.toFixed(1)}.`,
    ),
    changed.length > 0 ? table.element : note("No job's time changed beyond the noise."),
    pairs.length > 0 && html("ul", {}, pairs),
  );
}
