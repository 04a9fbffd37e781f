// The sections of a comparison that say why: time and size by function, instructions, and conditions.
import { linkTo } from "./address.js";
import { html } from "./dom.js";
import { formatBytes, formatDelta, formatTime } from "./format.js";
import { jobChangeSection } from "./jobs.js";
import { pairedListing } from "./listing.js";
import { functionName, shortName } from "./names.js";
import { settingText } from "./run_figures.js";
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

/**
 * @param {FunctionChange[]} listed those that have instructions
 * @param {(row: FunctionChange) => string} remarkOf
 * @returns {ReasonColumn}
 */
function functionColumn(listed, remarkOf) {
  const name = (/** @type {FunctionChange} */ row) =>
    listed.includes(row)
      ? linkTo(`instructions-${listed.indexOf(row) + 1}`, functionName(row.name))
      : functionName(row.name);
  return {
    title: "Function",
    kind: "name",
    cell: (row) => [name(row), " ", dim(remarkOf(row))],
    key: (row) => row.name,
  };
}

/**
 * The base, the head and the change of a function's time or size.
 * @param {"ns" | "bytes"} unit
 * @returns {ReasonColumn[]}
 */
function amountColumns(unit) {
  const format = unit === "ns" ? formatTime : formatBytes;
  const side = (/** @type {string} */ title, /** @type {"base" | "head"} */ which) => {
    const key = (/** @type {FunctionChange} */ row) => row[`${which}_${unit}`] ?? 0;
    const cell = (/** @type {FunctionChange} */ row) => (key(row) ? format(key(row)) : dim("–"));
    return { title, kind: "number wide", cell, key };
  };
  const delta = (/** @type {FunctionChange} */ row) => row[`delta_${unit}`];
  const change = { title: "Change", kind: "number", key: delta };
  return [
    side("Base", "base"),
    side("Head", "head"),
    { ...change, cell: (row) => deltaCell(delta(row), unit) },
  ];
}

/**
 * @param {Pairing} pairing
 * @param {PairingLayout} layout
 * @param {FunctionChange[]} listed
 */
function timeSection({ functions, unavailable, metrics }, { parts }, listed) {
  const changed = functions.filter(({ time_changed }) => time_changed);
  const table = new Table(
    [
      functionColumn(listed, ({ object, caller }) =>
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
    FIRST_REASONS,
  );
  const missing = unavailable["functions.delta_ns"];
  const whole = metrics.wall_ns?.delta;
  return section(
    "Time by function",
    changed.length > 0 && table.element,
    changed.length === 0 &&
      note(missing ? `Not known: ${missing}.` : "No function's time changed beyond the noise."),
    !!whole &&
      parts.length > 1 && [
        html("h3", {}, `The change of ${formatDelta(whole, "ns")} in wall time is made of`),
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

/**
 * @param {Pairing} pairing
 * @param {FunctionChange[]} listed
 */
function sizeChangeSection({ functions, unavailable }, listed) {
  const size = (/** @type {FunctionChange} */ row) => Math.abs(row.delta_bytes ?? 0);
  const resized = functions.filter(size).sort((a, b) => size(b) - size(a));
  const missing = unavailable["functions.delta_bytes"];
  if (resized.length === 0) return missing && section("Size by function", note(`Not known: ${missing}.`));
  const table = new Table(
    [functionColumn(listed, originText), ...amountColumns("bytes")],
    resized,
    FIRST_REASONS,
  );
  return section("Size by function", table.element);
}

/** @param {FunctionChange[]} listed */
function instructionsSection(listed) {
  const panels = listed.map(({ name, instructions, time_changed }, rank) => {
    const differs = instructions.some((pair) => pair.differs);
    const summary = [functionName(name), !differs && dim(" the same instructions")];
    const panel = disclosure(
      summary,
      () => pairedListing(instructions),
      rank === 0 && time_changed && differs,
    );
    panel.id = `instructions-${rank + 1}`;
    return panel;
  });
  return panels.length > 0 && section("Instructions", panels);
}

/** @param {Pairing} pairing */
function conditionChangeSection({ environment }) {
  const value = (/** @type {string} */ key, /** @type {unknown} */ setting) =>
    setting === null ? dim("not set") : code(settingText(key, setting));
  const table = new Table(
    [
      { title: "Condition", kind: "part", cell: (row) => row.key },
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

/**
 * @param {Pairing} pairing
 * @param {PairingLayout} layout
 */
export function reasonSections(pairing, layout) {
  const listed = pairing.functions.filter(({ instructions }) => instructions.length > 0);
  return [
    jobChangeSection(pairing),
    timeSection(pairing, layout, listed),
    instructionsSection(listed),
    sizeChangeSection(pairing, listed),
    conditionChangeSection(pairing),
  ];
}
