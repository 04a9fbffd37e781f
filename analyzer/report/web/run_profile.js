// The sections of a run's view that come from its profile: the flame graph, hot functions and their code.
import { linkTo } from "./address.js";
import { treeToDraw } from "../../render/flame/calltree.js";
import { seriesColour, seriesLegend } from "./colours.js";
import { FlameGraph } from "./flame.js";
import { capitalised, formatQuantity, formatShare, formatTime, formatWhole, plural } from "./format.js";
import { functionLink, functionPanels, panelIds, partName } from "./function_panel.js";
import { shortName } from "./names.js";
import { Table } from "./table.js";
import { code, dim, figure, legend, note, section, shareBar, warning } from "./widgets.js";

/**
 * Each profile has the same sections, so all but a first one of CPU time say what they are of.
 * @param {Profile} profile
 * @param {string} title
 */
export function titleFor({ ordinal, kind, unit, quantity, event }, title) {
  if (kind === "cpu" && unit === "ns") return ordinal > 0 ? `${title} of ${event}` : title;
  return `${title} by ${quantity}`;
}

/**
 * The objects that have code in any profile, so that each has one colour in all; those that fill most of the
 * graphs come first.
 * @param {Profile[]} profiles
 */
function objectsByArea(profiles) {
  /** @type {Map<string, number>} */
  const weights = new Map();
  for (const { functions, total: all } of profiles)
    for (const { object, total } of functions)
      if (object && total) weights.set(object, (weights.get(object) ?? 0) + total / all);
  return [...weights].sort((a, b) => b[1] - a[1]).map(([object]) => object);
}

/**
 * @param {Profile} profile
 * @param {string[]} objects in the order of their colours
 */
function profileFlame(profile, objects) {
  const { functions, tree, unit } = profile;
  const present = new Set(functions.map(({ object }) => object));
  return new FlameGraph(partName(profile, "flame"), (inverted) => treeToDraw(tree, inverted), functions, {
    legend: legend(seriesLegend(objects, present)),
    colour({ index }) {
      const { object, name } = functions[index] ?? {};
      return object ? seriesColour(objects.indexOf(object), name) : "var(--neutral)";
    },
    describe({ index, time }, root) {
      const { place, object } = functions[index] ?? {};
      const parts = [formatShare(time / root.time), formatQuantity(time, unit), place ?? object];
      return parts.filter(Boolean).join(" · ");
    },
    links: (index) => [linkTo(panelIds(profile)[index], "Show its code")],
  }).element;
}

/** @param {Profile} profile */
function profileRemarks(profile) {
  const { samples, runs, event, lost, truncated, unsampled_ns, quantity, tree, total, unit, simulated } =
    profile;
  const basis = simulated ? "counted by the simulator" : `from ${plural(samples, "sample")} of ${event}`;
  const remarks = [
    `${capitalised(quantity)}: ${formatQuantity(total, unit)}, ${basis}${runs > 1 ? ` in ${runs} runs; figures are for one` : ""}.`,
    lost > 0 && `${formatWhole(lost)} more were lost.`,
    truncated > 0 && `${formatWhole(truncated)} have a stack that is not whole.`,
    !!unsampled_ns && `${formatTime(unsampled_ns / runs)} of ${quantity} was not sampled.`,
    tree.rare.length > 0 && "To keep the page small, the narrowest frames are joined as [rare stacks].",
  ];
  return remarks.filter(Boolean).join(" ");
}

/** @param {Profile} profile */
function hotFunctions(profile) {
  const { functions, total, unit, quantity } = profile;
  // An inlined function's time is also in that of the function that holds it.
  const rows = functions
    .map((entry, index) => ({
      ...entry,
      index,
      own: entry.inlined ?? entry.self,
      isInlined: "inlined" in entry,
    }))
    .filter((row) => row.total > 0)
    .sort((a, b) => b.own - a.own || b.self - a.self || b.total - a.total);
  const name = (/** @type {(typeof rows)[0]} */ row) => [
    functionLink(profile, row.index),
    row.isInlined && dim(" inlined"),
  ];
  /** @type {import("./table.js").Column<(typeof rows)[0]>[]} */
  const columns = [
    { title: "Self", kind: "number", cell: (row) => shareBar(row.own / total), key: (row) => row.own },
    {
      title: "Total",
      kind: "number",
      cell: (row) => formatShare(row.total / total),
      key: (row) => row.total,
    },
    { title: "Function", kind: "name", cell: name, key: (row) => row.name },
    { title: "Where", cell: (row) => dim(row.place ?? row.object), key: (row) => row.place ?? row.object },
    {
      title: capitalised(quantity),
      kind: "number",
      cell: (row) => formatQuantity(row.own, unit),
      key: (row) => row.own,
    },
    {
      title: "Samples",
      kind: "number wide",
      cell: (row) => !row.isInlined && formatWhole(row.samples),
      key: (row) => row.samples,
    },
    {
      title: "Code size",
      kind: "number wide",
      cell: (row) => !row.isInlined && row.bytes !== null && figure(row.bytes, "bytes"),
      key: (row) => row.bytes,
    },
  ];
  const unused = [profile.simulated && "Samples", rows.every(({ bytes }) => bytes === null) && "Code size"];
  const table = new Table(
    partName(profile, "functions"),
    columns.filter(({ title }) => !unused.includes(title)),
    rows,
    { first: 12, filter: { label: "Filter functions", texts: (row) => [row.name, shortName(row.name)] } },
  );
  return section(
    titleFor(profile, "Hot functions"),
    note(
      "Self is a function's own share, and Total adds what it calls.",
      rows.some(({ isInlined, own }) => isInlined && own > 0) &&
        " An inlined function's Self is also part of its host's.",
    ),
    table.element,
  );
}

/**
 * @param {Profile} profile
 * @param {string[]} objects
 */
function sectionsOf(profile, objects) {
  const title = titleFor(profile, "Flame graph");
  const remarks = [note(profileRemarks(profile)), ...[...profile.notes, ...profile.warnings].map(warning)];
  if (profile.total === 0) {
    const reasons = remarks.slice(1);
    const empty = note(`No sample of ${profile.quantity} was taken.`);
    return profile.ordinal > 0 ? [empty, ...reasons] : [section(title, empty, reasons)];
  }
  const sections = [
    section(title, remarks, profileFlame(profile, objects)),
    hotFunctions(profile),
    section(titleFor(profile, "Code"), functionPanels(profile)),
  ];
  // Three long links for each stream would push the rest out of the bar.
  if (title !== "Flame graph")
    sections.forEach(({ dataset }, i) => (dataset.link = i === 0 ? capitalised(profile.quantity) : ""));
  return sections;
}

/** @param {Benchmark} benchmark */
export function profileSections({ profiles }) {
  const objects = objectsByArea(profiles);
  if (profiles.length > 0) return profiles.flatMap((profile) => sectionsOf(profile, objects));
  return [note("Record with ", code("--profile"), " for a flame graph, hot functions and their code.")];
}
