// The sections of a run's view that come from its profile: the flame graph, hot functions and their code.
import { linkTo } from "./address.js";
import { treeToDraw } from "../../render/flame/calltree.js";
import { seriesColour, seriesLegend } from "./colours.js";
import { html } from "./dom.js";
import { FlameGraph } from "./flame.js";
import { capitalised, formatQuantity, formatShare, formatTime, formatWhole, plural } from "./format.js";
import { annotatedListing } from "./listing.js";
import { functionName, shortName } from "./names.js";
import { Table } from "./table.js";
import {
  code,
  dim,
  disclosure,
  figure,
  legend,
  note,
  searchBox,
  section,
  shareBar,
  warning,
} from "./widgets.js";

/**
 * The id of a function's annotated code, if the page has it.
 * @param {Profile} profile
 * @param {number} index
 */
export function listingId({ listings, ordinal }, index) {
  const rank = listings.findIndex((listing) => listing.function === index);
  return rank >= 0 && `code-${ordinal > 0 ? `${ordinal}-` : ""}${rank + 1}`;
}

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
 * The objects that have code in the profile, hottest first.
 * @param {Profile} profile
 */
function objectsByHeat({ functions }) {
  /** @type {Map<string, number>} */
  const weights = new Map();
  for (const { object, self } of functions)
    if (object) weights.set(object, (weights.get(object) ?? 0) + self);
  return [...weights].sort((a, b) => b[1] - a[1]).map(([object]) => object);
}

/** @param {Profile} profile */
function profileFlame(profile) {
  const { functions, tree, unit } = profile;
  const objects = objectsByHeat(profile);
  return new FlameGraph((inverted) => treeToDraw(tree, inverted), functions, {
    legend: legend(seriesLegend(objects)),
    colour({ index }) {
      const { object, name } = functions[index] ?? {};
      return object ? seriesColour(objects.indexOf(object), name) : "var(--neutral)";
    },
    describe({ index, time }, root) {
      const { place, object } = functions[index] ?? {};
      const parts = [formatShare(time / root.time), formatQuantity(time, unit), place ?? object];
      return parts.filter(Boolean).join(" · ");
    },
    link(index) {
      const id = listingId(profile, index);
      return id ? linkTo(id, "Show its code") : false;
    },
  }).element;
}

/** @param {Profile} profile */
function profileRemarks({ samples, runs, event, lost, truncated, unsampled_ns, quantity, tree }) {
  const remarks = [
    `${plural(samples, "sample")} of ${event}${runs > 1 ? ` from ${runs} runs; figures are for one` : ""}.`,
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
  const rows = functions
    .map((entry, index) => ({ ...entry, index }))
    .filter((row) => row.total > 0)
    .sort((a, b) => b.self - a.self || b.total - a.total);
  const name = (/** @type {(typeof rows)[0]} */ row) => {
    const id = listingId(profile, row.index);
    return [id ? linkTo(id, functionName(row.name)) : functionName(row.name), row.inlined && dim(" inlined")];
  };
  const table = new Table(
    [
      { title: "Self", kind: "number", cell: (row) => shareBar(row.self / total), key: (row) => row.self },
      {
        title: "Total",
        kind: "number",
        cell: (row) => formatShare(row.total / total),
        key: (row) => row.total,
      },
      { title: "Function", kind: "name", cell: name, key: (row) => row.name },
      { title: "Where", kind: "wide", cell: (row) => dim(row.place ?? row.object), key: (row) => row.object },
      {
        title: capitalised(quantity),
        kind: "number wide",
        cell: (row) => formatQuantity(row.self, unit),
        key: (row) => row.self,
      },
      {
        title: "Samples",
        kind: "number wide",
        cell: (row) => formatWhole(row.samples),
        key: (row) => row.samples,
      },
      {
        title: "Size",
        kind: "number wide",
        cell: (row) => !row.inlined && !(row.place && row.bytes === null) && figure(row.bytes, "bytes"),
        key: (row) => row.bytes,
      },
    ],
    rows,
    12,
  );
  const filter = searchBox("Filter functions", (matches) =>
    table.filter((row) => matches?.(row.name) ?? true),
  );
  return section(
    titleFor(profile, "Hot functions"),
    html("div", { class: "toolbar" }, filter),
    table.element,
  );
}

/** @param {Profile} profile */
function codeSection(profile) {
  const panels = profile.listings.map((listing, rank) => {
    const { name, object, place, self, total } = profile.functions[listing.function];
    const summary = [
      html("b", {}, formatShare((place ? total : self) / profile.total)),
      " ",
      functionName(name),
      " ",
      dim(place ?? object),
    ];
    const contents = () => [
      shortName(name) !== name && note(code(name)),
      ...annotatedListing(listing, profile.total),
    ];
    const panel = disclosure(summary, contents, rank === 0);
    panel.id = listingId(profile, listing.function) || "";
    return panel;
  });
  return panels.length > 0 && section(titleFor(profile, "Code"), panels);
}

/** @param {Profile} profile */
function sectionsOf(profile) {
  const title = titleFor(profile, "Flame graph");
  const remarks = [note(profileRemarks(profile)), ...[...profile.notes, ...profile.warnings].map(warning)];
  if (profile.total === 0) return [section(title, remarks, note("No sample was taken."))];
  return [section(title, remarks, profileFlame(profile)), hotFunctions(profile), codeSection(profile)];
}

/** @param {Benchmark} benchmark */
export function profileSections({ profiles }) {
  if (profiles.length > 0) return profiles.flatMap(sectionsOf);
  return [note("Record with ", code("--profile"), " for a flame graph, hot functions and their code.")];
}
