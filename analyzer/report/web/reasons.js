// The sections of a comparison that say why: time and size by function, instructions, and conditions.
import { linkTo } from "./address.js";
import { html } from "./dom.js";
import { formatDelta, formatQuantity, formatTime } from "./format.js";
import { panelIds } from "./function_panel.js";
import { jobChangeSection } from "./jobs.js";
import { pairedListing } from "./listing.js";
import { functionName, shortName } from "./names.js";
import { settingText } from "./run_figures.js";
import { benchmarkLink } from "./standing.js";
import { Table } from "./table.js";
import { code, dim, disclosure, facts, note, section } from "./widgets.js";

/** @typedef {import("./table.js").Column<FunctionChange>} ReasonColumn */

const FIRST_REASONS = 10;

/**
 * @param {number | null} delta
 * @param {Unit} unit
 */
function deltaCell(delta, unit) {
  return !!delta && html("span", { class: delta > 0 ? "worse" : "better" }, formatDelta(delta, unit));
}

/** @param {string} name */
function instructionsId(name) {
  return `instructions:${name.replace(/\s/g, "_")}`;
}

/** @param {Pairing} pairing */
function withInstructions({ functions }) {
  return functions.filter(({ instructions }) => instructions.length > 0);
}

/**
 * A link to a function's two builds side by side, if the page has them.
 * @param {Pairing} pairing
 * @param {string} name
 */
export function instructionsLink(pairing, name, label = html("span", {}, "Compare its instructions")) {
  return withInstructions(pairing).some((row) => row.name === name)
    ? [linkTo(instructionsId(name), label)]
    : [];
}

/**
 * Links to a function in the run of each side that has it.
 * @param {Pairing} pairing
 * @param {(Profile | undefined)[]} profiles the head's, then the base's
 * @param {number[]} indices of the function in each, or -1
 */
export function sideLinks({ head, base }, profiles, indices) {
  return Object.entries({ head, base }).flatMap(([role, side], i) => {
    const profile = profiles[i];
    const id = profile && panelIds(profile)[indices[i]];
    return id ? [benchmarkLink(side, `Code in the ${role}`, id)] : [];
  });
}

/**
 * A function by any of its names, in the first of a side's profiles that has it.
 * @param {Benchmark} side
 * @param {string} wanted
 */
function findFunction({ profiles }, wanted) {
  for (const profile of profiles) {
    const index = profile.functions.findIndex(({ name, identity, short }) =>
      [name, identity, short].includes(wanted),
    );
    if (index >= 0) return { profile, index };
  }
  return { profile: undefined, index: -1 };
}

/**
 * Links to all the code that the page has of a function.
 * @param {Pairing} pairing
 * @param {string} name
 */
export function codeLinks(pairing, name) {
  const [head, base] = [findFunction(pairing.head, name), findFunction(pairing.base, name)];
  const links = sideLinks(pairing, [head.profile, base.profile], [head.index, base.index]);
  return html("span", { class: "links" }, instructionsLink(pairing, name), links);
}

/**
 * @param {Pairing} pairing
 * @param {(row: FunctionChange) => string} remarkOf
 * @returns {ReasonColumn}
 */
function functionColumn(pairing, remarkOf) {
  const link = (/** @type {string} */ name) => {
    const toSide = (/** @type {Benchmark} */ side) => {
      const { profile, index } = findFunction(side, name);
      return profile && benchmarkLink(side, functionName(name), panelIds(profile)[index]);
    };
    const [paired] = instructionsLink(pairing, name, functionName(name));
    return paired ?? toSide(pairing.head) ?? toSide(pairing.base) ?? functionName(name);
  };
  return {
    title: "Function",
    kind: "name",
    cell: (row) => [link(row.name), " ", dim(remarkOf(row))],
    key: (row) => row.name,
  };
}

/**
 * @param {string} name
 * @param {ReasonColumn[]} columns
 * @param {FunctionChange[]} rows
 */
function reasonTable(name, columns, rows) {
  const texts = (/** @type {FunctionChange} */ row) => [row.name, shortName(row.name)];
  const filter = rows.length > FIRST_REASONS ? { label: "Filter functions", texts } : undefined;
  return new Table(name, columns, rows, { first: FIRST_REASONS, filter });
}

/**
 * The base, the head and the change of a function's time, size or instructions.
 * @param {"ns" | "bytes" | "instructions"} amount
 * @returns {ReasonColumn[]}
 */
function amountColumns(amount) {
  const unit = amount === "instructions" ? "count" : amount;
  const format = (/** @type {number} */ value) => formatQuantity(value, unit);
  const side = (/** @type {string} */ title, /** @type {"base" | "head"} */ which) => {
    const key = (/** @type {FunctionChange} */ row) => row[`${which}_${amount}`] ?? 0;
    const cell = (/** @type {FunctionChange} */ row) => (key(row) ? format(key(row)) : dim("–"));
    return { title, kind: "number", cell, key };
  };
  const delta = (/** @type {FunctionChange} */ row) => row[`delta_${amount}`] ?? null;
  const change = { title: "Change", kind: "number", key: delta };
  return [
    side("Base", "base"),
    side("Head", "head"),
    { ...change, cell: (row) => deltaCell(delta(row), unit) },
  ];
}

/** @param {Pairing} pairing */
function timeSection(pairing) {
  const { functions, parts, times_missing: missing } = pairing;
  const counted = functions.filter(({ delta_instructions }) => delta_instructions);
  if (counted.length > 0) {
    const columns = [functionColumn(pairing, ({ object }) => object), ...amountColumns("instructions")];
    return section("Instructions by function", reasonTable("counts", columns, counted).element);
  }
  const changed = functions.filter(({ time_changed }) => time_changed);
  const table = reasonTable(
    "time",
    [
      functionColumn(pairing, ({ object, caller }) =>
        caller ? `${object}, from ${shortName(caller)}` : object,
      ),
      ...amountColumns("ns"),
      { title: "Noise", kind: "number wide", cell: (row) => dim(`±${formatTime(row.noise_ns ?? 0)}`) },
      {
        title: "Size",
        kind: "number",
        cell: (row) => deltaCell(row.delta_bytes, "bytes"),
        key: (row) => row.delta_bytes,
      },
    ],
    changed,
  );
  const iteration = pairing.changes.find(({ kind }) => kind.key === pairing.iteration_of);
  const whole = parts.reduce((sum, [, ns]) => sum + ns, 0);
  return section(
    "Time by function",
    !!iteration && note("For one iteration of ", code(iteration.kind.label), "."),
    changed.length > 0 && table.element,
    changed.length === 0 &&
      note(missing ? `Not known: ${missing}.` : "No function's time changed beyond the noise."),
    !!whole &&
      parts.length > 1 && [
        html(
          "h3",
          {},
          `The change of ${formatDelta(whole, "ns")} in ${iteration ? "an iteration" : "wall time"} is made of`,
        ),
        html("div", { class: "single" }, facts(parts.map(([label, ns]) => [label, formatDelta(ns, "ns")]))),
      ],
  );
}

/** @param {FunctionChange} row */
function originText({ presence, pulled_in_by }) {
  if (presence === "both") return "";
  return pulled_in_by.length > 0
    ? `${presence}, through ${pulled_in_by.map(shortName).join(" → ")}`
    : presence;
}

/** @param {Pairing} pairing */
function sizeChangeSection(pairing) {
  const { functions, sizes_missing: missing } = pairing;
  const size = (/** @type {FunctionChange} */ row) => Math.abs(row.delta_bytes ?? 0);
  const resized = functions.filter(size).sort((a, b) => size(b) - size(a));
  if (resized.length === 0) return missing && section("Size by function", note(`Not known: ${missing}.`));
  const table = reasonTable(
    "size",
    [functionColumn(pairing, originText), ...amountColumns("bytes")],
    resized,
  );
  return section("Size by function", table.element);
}

/** @param {FunctionChange[]} listed */
function instructionsSection(listed) {
  const panels = listed.map(({ name, instructions, time_changed }, rank) => {
    const differs = instructions.some((pair) => pair.differs);
    const summary = [functionName(name), !differs && dim(" the same instructions")];
    const open = rank === 0 && time_changed && differs;
    return disclosure(instructionsId(name), summary, () => pairedListing(instructions), open);
  });
  return panels.length > 0 && section("Instructions", panels);
}

/** @param {Pairing} pairing */
function conditionChangeSection({ environment }) {
  const value = (/** @type {string} */ key, /** @type {unknown} */ setting) =>
    setting === null ? dim("not set") : code(settingText(key, setting));
  const table = new Table(
    "conditions",
    [
      { title: "Condition", kind: "part label", cell: (row) => row.key },
      { title: "Base", kind: "part", cell: (row) => value(row.key, row.base) },
      { title: "Head", kind: "part", cell: (row) => value(row.key, row.head) },
    ],
    environment,
  );
  return section(
    "Conditions",
    environment.length > 0 ? table.element : note("No recorded condition differs."),
  );
}

/** @param {Pairing} pairing */
export function reasonSections(pairing) {
  return [
    jobChangeSection(pairing),
    pairing.changes.length > 0 && timeSection(pairing),
    instructionsSection(withInstructions(pairing)),
    sizeChangeSection(pairing),
    conditionChangeSection(pairing),
  ];
}
