// The sections of a run's view that are plain figures: spread, results, counters, regions and conditions.
import { distribution, figureGrid } from "./distribution.js";
import { formatQuantity, formatShare, formatWhole, plural, unitOfKey } from "./format.js";
import { Table } from "./table.js";
import { code, dim, disclosure, facts, figure, note, section } from "./widgets.js";

/** @param {Benchmark} benchmark */
export function spreadSection({ metrics }) {
  const charts = metrics
    .filter(({ kind, values }) => kind.headline && new Set(values).size > 1)
    .map(
      ({ kind, values }) =>
        () =>
          distribution(kind.label, [{ name: "", values }], kind.unit),
    );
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
    {
      title: "Median",
      kind: "number",
      cell: (row) => figure(row.typical, row.kind.unit),
      key: (row) => row.typical,
    },
    { title: "Runs", kind: "remark", cell: remark },
  ];
  const filter = { label: "Filter results", texts: (/** @type {Metric} */ row) => [row.kind.label] };
  return (
    results.length > 1 &&
    section("Results", new Table("results", columns, results, { first: 20, filter }).element)
  );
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
