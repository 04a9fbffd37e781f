// The section of a run's view about its earlier recordings: the changes found, the charts, and every figure.
import { figureGrid } from "./distribution.js";
import { capitalised, formatCommand, formatDate, formatRatio, formatWhole, plural } from "./format.js";
import { html } from "./dom.js";
import { missingNotes } from "./run_figures.js";
import { tagsText, timeMetric } from "./standing.js";
import { Table } from "./table.js";
import { batchName, changeAmount, changePlace, changeTone, trendChart, trendPoints } from "./trend.js";
import { badge, code, dim, disclosure, figure, note, section, warning } from "./widgets.js";

const MOST_LEADING_CHARTS = 6;
const FEW_POINTS = 10;

/**
 * Where a step may be any of several commits, how to find which. Unless told, bisect looks for a loss of time.
 * @param {TrendChange} change
 */
function bisectHint({ kind, from, to, key, unit, worse }) {
  const isOpen = kind === "step" && from.commit?.rank && Number(to.commit?.rank) - from.commit.rank > 1;
  const words = ["assay", "bisect", "--good", batchName(from), "--bad", batchName(to)];
  if (unit === "bytes" && !key.startsWith("reported.")) words.push("--metric", key);
  if (!worse) words.push("--improvement");
  const command = formatCommand(words);
  return (
    !!isOpen &&
    html("div", { class: "dim" }, "To be sure of the commit: ", code(`${command} --build SCRIPT CMD`))
  );
}

/** @param {TrendChange[]} changes */
function changesTable(changes) {
  const place = (/** @type {TrendChange} */ change) => [
    capitalised(changePlace(change)),
    change.kind === "step" && dim(` ${change.at.commit?.subject ?? ""}`),
    bisectHint(change),
  ];
  const verdict = (/** @type {TrendChange} */ change) =>
    changeTone(change) === "same" ? badge("not judged", "same") : badge(changeTone(change));
  /** @type {import("./table.js").Column<TrendChange>[]} */
  const columns = [
    { title: "Where", kind: "name", cell: place },
    { title: "Metric", cell: (row) => row.label },
    { title: "Before", kind: "number", cell: (row) => figure(row.before, row.unit) },
    { title: "After", kind: "number", cell: (row) => figure(row.after, row.unit) },
    { title: "Change", kind: "number", cell: changeAmount },
    { title: "Verdict", cell: verdict },
  ];
  return new Table("changes", columns, changes.toReversed(), { first: 8 }).element;
}

/** @param {Benchmark} benchmark */
function historyTable(benchmark) {
  const { history } = benchmark;
  const { key = "wall_ns", label = "wall time", unit = "ns" } = timeMetric(benchmark)?.kind ?? {};
  const median = (/** @type {Batch | undefined} */ batch) => batch?.quartiles[key]?.[1];
  const rows = history.map((batch, i) => ({
    ...batch,
    ratio: Number(median(batch)) / Number(median(history[i - 1])),
  }));
  return new Table(
    "recordings",
    [
      { title: "Date", cell: (row) => formatDate(row.unix_ms), key: (row) => row.unix_ms },
      {
        title: "Recording",
        kind: "name",
        cell: (row) => [row.file, " ", dim(`${tagsText(row.tags)} ${row.commit?.subject ?? ""}`)],
      },
      {
        title: "Runs",
        kind: "number",
        cell: (row) => [
          formatWhole(row.runs),
          row.left_out > 0 && badge(`${row.left_out} failed or cut short`, "worse"),
        ],
      },
      { title: capitalised(label), kind: "number", cell: (row) => figure(median(row), unit), key: median },
      { title: "Step", kind: "number", cell: (row) => row.ratio > 0 && formatRatio(row.ratio) },
    ],
    rows.reverse(),
  ).element;
}

/** @param {Benchmark} benchmark */
export function trendSection(benchmark) {
  const { history, metrics, changes } = benchmark;
  if (history.length < 2) return null;
  const changed = new Set(changes.filter((change) => changeTone(change) !== "same").map(({ key }) => key));
  const interest = (/** @type {MetricKind} */ { key, headline }) =>
    2 * Number(changed.has(key)) + Number(headline);
  const tracks = metrics
    .map(({ kind }) => ({ kind, points: trendPoints(benchmark, kind.key) }))
    .filter(({ points }) => points.length > 1)
    .sort((a, b) => interest(b.kind) - interest(a.kind));
  const charts = tracks.map(
    ({ kind, points }) =>
      () =>
        trendChart(kind.label, points, kind.unit),
  );
  const leading = Math.min(MOST_LEADING_CHARTS, tracks.filter(({ kind }) => interest(kind)).length);
  const empty = history.filter(({ runs }) => runs === 0);
  const machines = new Set(history.map(({ cpu }) => cpu).filter(Boolean));
  const order = history.some(({ commit }) => commit?.rank) ? "in the order of commits" : "by date";
  return section(
    "Trend",
    note(
      `The median and the middle half of each recording, ${order}. The rest of this page is of the last.`,
      changes.length === 0 &&
        (history.length < FEW_POINTS
          ? " With so few points, only a very large change can be told from noise."
          : " No lasting change was found."),
    ),
    machines.size > 1 && warning(`These come from different machines: ${[...machines].join("; ")}.`),
    empty.length > 0 &&
      warning(
        `No point for ${plural(empty.length, "recording")} in which no run succeeded; the last is ${empty.at(-1)?.file}.`,
      ),
    missingNotes(Object.assign({}, ...history.map(({ withheld }) => withheld)), "Some points are left out"),
    changes.length > 0 && changesTable(changes),
    figureGrid("other-trends", charts, leading),
    disclosure("recordings", plural(history.length, "recording"), () => historyTable(benchmark)),
  );
}
