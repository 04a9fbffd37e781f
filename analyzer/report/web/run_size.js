// The section of a run's view about the size of its code.
import { goTo } from "./address.js";
import { html } from "./dom.js";
import { formatBytes, formatShare, plural } from "./format.js";
import { panelIds } from "./function_panel.js";
import { shortName } from "./names.js";
import { sizeGroup, Treemap } from "./treemap.js";
import { disclosure, facts, note, section } from "./widgets.js";

/** @typedef {import("./treemap.js").SizeNode} SizeNode */

const FEWEST_IN_GROUP = 3;
const DEEPEST_GROUP = 4;

/**
 * The namespaces, modules or package around a function, or else the prefix that C uses for one.
 * @param {string} name
 */
function scopesOf(name) {
  const nested = /^<?((?:\w+(?:<…>)?::)+)/.exec(name)?.[1].split("::").slice(0, -1);
  const single = /^([\w/]+)\.[A-Z_a-z(]/.exec(name)?.[1] ?? /^_*[a-z\d]+_/i.exec(name)?.[0];
  return nested?.slice(0, DEEPEST_GROUP) ?? (single ? [single] : []);
}

/**
 * @param {SizeNode[]} functions which share their first `depth` scopes
 * @param {number} depth
 * @returns {SizeNode[]}
 */
function groupedByScope(functions, depth) {
  return [...Map.groupBy(functions, ({ name }) => scopesOf(name)[depth])].flatMap(([scope, members]) => {
    if (!scope || members.length < FEWEST_IN_GROUP) return members;
    const inner = groupedByScope(members, depth + 1);
    return inner.length === 1 ? { ...inner[0], name: `${scope}::${inner[0].name}` } : sizeGroup(scope, inner);
  });
}

/**
 * @param {SizedFunction} sized
 * @param {Profile | null} profile
 * @returns {SizeNode}
 */
function functionNode([symbol, bytes, index, ran], profile) {
  const node = { name: shortName(symbol), bytes, weight: 0, cold: ran ? 0 : bytes };
  if (!profile?.total || index < 0) return node;
  const { self, total } = profile.functions[index];
  const activate = () => goTo(panelIds(profile)[index]);
  return { ...node, weight: self / profile.total, total: total / profile.total, activate };
}

/**
 * @param {SizedObject} object
 * @param {Profile | null} profile
 */
function objectNode({ name, functions, text_bytes }, profile) {
  const nodes = functions.map((sized) => functionNode(sized, profile));
  const children = groupedByScope(nodes, 0);
  const rest = (text_bytes ?? 0) - sizeGroup(name, children).bytes;
  return sizeGroup(
    name,
    rest > 0 ? [...children, { name: "[other code]", bytes: rest, weight: 0, cold: rest }] : children,
  );
}

/** @param {SizedObject} object */
function sectionSizes({ name, sections }) {
  const sorted = [...sections].sort((a, b) => b[1] - a[1]);
  return [html("h3", {}, name), facts(sorted.map(([title, bytes]) => [title, formatBytes(bytes)]))];
}

/**
 * @param {SizedObject[]} objects
 * @param {Profile} profile
 */
function coldNote(objects, { samples, simulated }) {
  const sum = (/** @type {"cold_bytes" | "function_bytes"} */ key) =>
    objects.reduce((total, object) => total + (object[key] ?? 0), 0);
  const [cold, all] = [sum("cold_bytes"), sum("function_bytes")];
  return html(
    "p",
    {},
    html("b", {}, `${formatBytes(cold)} never ran`),
    !simulated && `, as far as ${plural(samples, "sample")} can tell`,
    `: that is ${formatShare(cold / all)} of the ${formatBytes(all)} in functions.`,
    !simulated && " Code that ran only briefly may be among it.",
  );
}

/** @param {Benchmark} benchmark */
export function sizeSection({ objects, profiles, heat_profile }) {
  const known = objects.filter(({ reason }) => !reason);
  const heat = heat_profile === null ? null : profiles[heat_profile];
  const nodes = known
    .filter(({ function_bytes }) => function_bytes > 0)
    .map((object) => objectNode(object, heat));
  const root = nodes.length === 1 ? nodes[0] : sizeGroup("all code", nodes);
  return (
    objects.length > 0 &&
    section(
      "Size",
      nodes.length > 0 && [
        heat
          ? coldNote(known, heat)
          : note("With no samples of CPU time, it is not known which of this code ran."),
        new Treemap(root, heat?.quantity).element,
      ],
      known.length > 0 && disclosure("sections", "Sections, with data", () => known.flatMap(sectionSizes)),
      objects.map(({ name, reason }) => reason && note(`${name}: ${reason}`)),
    )
  );
}
