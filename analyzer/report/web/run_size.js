// The section of a run's view about the size of its code.
import { addressOf, reveal } from "./address.js";
import { html } from "./dom.js";
import { formatBytes } from "./format.js";
import { shortName } from "./names.js";
import { listingId } from "./run_profile.js";
import { sizeGroup, Treemap } from "./treemap.js";
import { disclosure, facts, note, section } from "./widgets.js";

/** @typedef {import("./treemap.js").SizeNode} SizeNode */

/**
 * A function's namespace, module or package, or else the prefix that C uses for one.
 * @param {string} name
 */
function familyOf(name) {
  return (
    /^<?([\w/.-]+?)::/.exec(name)?.[1] ??
    /^([\w/]+)\.[\w(]/.exec(name)?.[1] ??
    /^_*[a-z\d]+_/i.exec(name)?.[0]
  );
}

/**
 * @param {SizedFunction} sized
 * @param {Profile | null} profile
 * @returns {SizeNode}
 */
function functionNode([symbol, bytes, index], profile) {
  const name = shortName(symbol);
  if (!profile || index < 0) return { name, bytes, weight: 0 };
  const id = listingId(profile, index);
  const activate = () => {
    location.hash = addressOf(id || "");
    reveal(id || "");
  };
  return {
    name,
    bytes,
    weight: profile.functions[index].self / profile.total,
    activate: id ? activate : undefined,
  };
}

/**
 * @param {SizedObject} object
 * @param {Profile | null} profile
 */
function objectNode({ name, functions, text_bytes }, profile) {
  const families = Map.groupBy(functions, ([symbol]) => familyOf(shortName(symbol)));
  const children = [...families].flatMap(([family, members]) => {
    const nodes = members.map((sized) => functionNode(sized, profile));
    return family && nodes.length > 2 ? [sizeGroup(family, nodes)] : nodes;
  });
  const rest = (text_bytes ?? 0) - sizeGroup(name, children).bytes;
  return sizeGroup(
    name,
    rest > 0 ? [...children, { name: "[other code]", bytes: rest, weight: 0 }] : children,
  );
}

/** @param {SizedObject} object */
function sectionSizes({ name, sections }) {
  const sorted = [...sections].sort((a, b) => b[1] - a[1]);
  return [html("h3", {}, name), facts(sorted.map(([title, bytes]) => [title, formatBytes(bytes)]))];
}

/** @param {Benchmark} benchmark */
export function sizeSection({ objects, profile }) {
  const known = objects.filter(({ reason }) => !reason);
  const nodes = known
    .filter(({ functions }) => functions.length > 0)
    .map((object) => objectNode(object, profile));
  return (
    objects.length > 0 &&
    section(
      "Size",
      nodes.length > 0 && new Treemap(nodes.length === 1 ? nodes[0] : sizeGroup("all code", nodes)).element,
      known.length > 0 && disclosure("Sections, with data", () => known.flatMap(sectionSizes)),
      objects.map(({ name, reason }) => reason && note(`${name}: ${reason}`)),
    )
  );
}
