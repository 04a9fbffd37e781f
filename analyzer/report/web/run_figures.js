// The sections of a run's view that are plain figures: trends, spread, counters, regions and conditions.
import { distribution, figureGrid } from "./distribution.js";
import { html } from "./dom.js";
import {
  capitalised,
  formatDate,
  formatQuantity,
  formatRatio,
  formatShare,
  formatWhole,
  plural,
  unitOfKey,
} from "./format.js";
import { tagsText, timeMetric } from "./standing.js";
import { Table } from "./table.js";
import { trendChart, trendPoints } from "./trend.js";
import { badge, code, dim, disclosure, facts, figure, note, section, warning } from "./widgets.js";

/** @param {Benchmark} benchmark */
function historyTable(benchmark) {
  const { history } = benchmark;
  const { key = "wall_ns", label = "wall time", unit = "ns" } = timeMetric(benchmark)?.kind ?? {};
  const wall = (/** @type {Batch | undefined} */ batch) => batch?.quartiles[key]?.[1];
  const rows = history.map((batch, i) => ({
    ...batch,
    ratio: Number(wall(batch)) / Number(wall(history[i - 1])),
  }));
  return new Table(
    "recordings",
    [
      { title: "Date", cell: (row) => formatDate(row.unix_ms), key: (row) => row.unix_ms },
      { title: "Recording", kind: "name", cell: (row) => [row.file, " ", dim(tagsText(row.tags))] },
      {
        title: "Runs",
        kind: "number",
        cell: (row) => [
          formatWhole(row.runs),
          row.left_out > 0 && badge(`${row.left_out} failed or cut short`, "worse"),
        ],
      },
      { title: capitalised(label), kind: "number", cell: (row) => figure(wall(row), unit), key: wall },
      { title: "Step", kind: "number", cell: (row) => row.ratio > 0 && formatRatio(row.ratio) },
    ],
    rows.reverse(),
  ).element;
}

/** @param {Benchmark} benchmark */
export function trendSection(benchmark) {
  const { history, metrics } = benchmark;
  if (history.length < 2) return null;
  const charts = (/** @type {boolean} */ headline) =>
    metrics
      .filter(({ kind }) => kind.headline === headline)
      .map(({ kind: { key, label, unit } }) => ({ label, unit, points: trendPoints(benchmark, key) }))
      .filter(({ points }) => points.length > 1)
      .map(({ label, points, unit }) => trendChart(label, points, unit));
  const others = charts(false);
  const empty = history.filter(({ runs }) => runs === 0);
  const machines = new Set(history.map(({ cpu }) => cpu).filter(Boolean));
  return section(
    "Trend",
    note(
      "The median and the middle half of each recording, by date. The rest of this page is of the latest.",
    ),
    machines.size > 1 && warning(`These come from different machines: ${[...machines].join("; ")}.`),
    empty.length > 0 &&
      warning(
        `No point for ${plural(empty.length, "recording")} in which no run succeeded; the last is ${empty.at(-1)?.file}.`,
      ),
    missingNotes(Object.assign({}, ...history.map(({ withheld }) => withheld)), "Some points are left out"),
    html("div", { class: "figures" }, charts(true)),
    others.length > 0 &&
      disclosure("other-trends", "Other metrics", () => html("div", { class: "figures" }, others)),
    disclosure("recordings", plural(history.length, "recording"), () => historyTable(benchmark)),
  );
}

/** @param {Benchmark} benchmark */
export function spreadSection({ metrics }) {
  const charts = metrics
    .filter(({ kind, values }) => kind.headline && new Set(values).size > 1)
    .map(({ kind, values }) => () => distribution(kind.label, [{ name: "", values }], kind.unit));
  return charts.length > 0 && section("Runs", figureGrid("more-runs", charts));
}

/**
 * What the command printed of itself, as a harness does.
 * @param {Benchmark} benchmark
 */
export function resultsSection({ metrics }) {
  const results = metrics.filter(({ kind }) => kind.reported);
  const remark = (/** @type {Metric} */ { kind, values }) => {
    const [min, max] = [Math.min, Math.max].map((pick) => values.reduce((a, b) => pick(a, b), values[0]));
    const range = min < max && `${formatQuantity(min, kind.unit)} to ${formatQuantity(max, kind.unit)}`;
    return dim([kind.missing, range, kind.higher_is_better && "higher is better"].filter(Boolean).join("; "));
  };
  /** @type {import("./table.js").Column<Metric>[]} */
  const columns = [
    { title: "Result", kind: "part label", cell: (row) => row.kind.label, key: (row) => row.kind.label },
    { title: "Median", kind: "number", cell: (row) => figure(row.typical, row.kind.unit), key: (row) => row.typical },
    { title: "Runs", kind: "remark", cell: remark },
  ];
  const filter = { label: "Filter results", texts: (/** @type {Metric} */ row) => [row.kind.label] };
  return results.length > 1 && section("Results", new Table("results", columns, results, { first: 20, filter }).element);
}

/**
 * One line for each reason, as a machine without counters has the same for all of them.
 * @param {Record<string, string>} reasons by the name of what is missing
 */
export function missingNotes(reasons, opening = "Not measured") {
  return [...new Set(Object.values(reasons))].map((reason) => {
    const names = Object.keys(reasons).filter((name) => reasons[name] === reason);
    return note(`${opening}: `, code(names.join(", ")), ` — ${reason}`);
  });
}

/** @param {Benchmark} benchmark */
export function everyMetric({ metrics }) {
  /** @type {import("./table.js").Column<Metric>[]} */
  const columns = [
    { title: "Metric", kind: "label", cell: (row) => row.kind.label },
    { title: "Value", kind: "number", cell: (row) => figure(row.typical, row.kind.unit) },
    {
      title: "Note",
      kind: "remark",
      cell: ({ kind }) => dim(kind.missing ?? [kind.set_aside, kind.scope].filter(Boolean).join("; ")),
    },
  ];
  const table = () => new Table("metrics", columns, metrics).element;
  return disclosure("all-metrics", `All ${plural(metrics.length, "metric")}`, table);
}

/** @param {Benchmark} benchmark */
export function countersSection({ run: { counters, missing_counters }, timed }) {
  const table = new Table(
    "counters",
    [
      { title: "Event", kind: "label", cell: ([name]) => code(name) },
      { title: "Count", kind: "number", cell: ([, count]) => count },
      { title: "Rate", kind: "remark", cell: ([, , rate, scope]) => [rate, scope && dim(` ${scope}`)] },
    ],
    counters,
  );
  return (
    counters.length + Object.keys(missing_counters).length > 0 &&
    section(
      "Counters",
      timed > 1 && note("From here on, figures are of the run nearest the median wall time."),
      counters.length > 0 && table.element,
      missingNotes(missing_counters),
    )
  );
}

/** @param {Benchmark} benchmark */
export function regionsSection({ run: { regions, wall_ns }, metrics }) {
  const unit = (/** @type {string} */ event) =>
    metrics.find(({ kind }) => kind.key === `counters.${event}`)?.kind.unit ?? "count";
  const events = [...new Set(regions.flatMap(({ counters }) => Object.keys(counters)))];
  /** @type {import("./table.js").Column<Region>[]} */
  const columns = [
    { title: "Region", kind: "name", cell: (row) => code(row.name), key: (row) => row.name },
    { title: "Entered", kind: "number", cell: (row) => formatWhole(row.count), key: (row) => row.count },
    {
      title: "Wall time",
      kind: "number",
      cell: (row) => figure(row.wall_ns, "ns"),
      key: (row) => row.wall_ns,
    },
    { title: "Of the run", kind: "number", cell: (row) => !!wall_ns && formatShare(row.wall_ns / wall_ns) },
  ];
  for (const title of events.filter((event) => regions.some(({ counters }) => counters[event] !== null)))
    columns.push({ title, kind: "number", cell: (row) => figure(row.counters[title], unit(title)) });
  return regions.length > 0 && section("Regions", new Table("regions", columns, regions).element);
}

/**
 * @param {string} key
 * @param {unknown} value
 */
export function settingText(key, value) {
  if (typeof value === "number" && unitOfKey(key) !== "count") return formatQuantity(value, unitOfKey(key));
  return typeof value === "object" ? JSON.stringify(value) : String(value);
}

/**
 * @param {Record<string, unknown>} settings
 * @returns {[string, string][]}
 */
export function settingPairs(settings, prefix = "") {
  return Object.entries(settings).map(([key, value]) => [prefix + key, settingText(key, value)]);
}

/** @param {Run} run */
export function conditionsSection({ tags, conditions }) {
  const pairs = [...settingPairs(tags, "tag."), ...settingPairs(conditions)];
  return pairs.length > 0 && section("Conditions", facts(pairs));
}
