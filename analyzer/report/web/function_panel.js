// A panel for each function of a profile: its code, its callers and its callees. The hottest are always in
// the view; that of any other is made when a link leads to it.
import { linkTo, onDemand, recalledKeys } from "./address.js";
import { html } from "./dom.js";
import { formatCommand, formatShare } from "./format.js";
import { annotatedListing, spotsOf, spotsWeight } from "./listing.js";
import { functionName, shortName } from "./names.js";
import { code, dim, disclosure, note, slug } from "./widgets.js";

const MOST_NEIGHBOURS = 8;

/** @type {WeakMap<Profile, string[]>} */
const panelIdsByProfile = new WeakMap();

/**
 * What a profile's parts are called in an address: "code", and "code-alloc-malloc" in a later stream.
 * @param {Profile} profile
 * @param {string} part
 */
export function partName({ ordinal, kind, event }, part) {
  return ordinal > 0 ? slug(`${part} ${kind} ${event}`) : part;
}

/**
 * The id of each function's panel. Of namesakes, all but the first say where they are.
 * @param {Profile} profile
 */
export function panelIds(profile) {
  const taken = new Set();
  const idOf = (/** @type {ProfileFunction} */ { name, place, object }, /** @type {number} */ index) => {
    const plain = `${partName(profile, "code")}:${shortName(name)}`;
    const choices = [plain, `${plain}@${place ?? object}`, `${plain}@${index}`];
    const id = choices.map((text) => text.replace(/\s/g, "_")).find((text) => !taken.has(text)) ?? "";
    taken.add(id);
    return id;
  };
  const ids = panelIdsByProfile.get(profile) ?? profile.functions.map(idOf);
  panelIdsByProfile.set(profile, ids);
  return ids;
}

/**
 * @param {Profile} profile
 * @param {number} index
 */
export function functionLink(profile, index) {
  return linkTo(panelIds(profile)[index], functionName(profile.functions[index].name));
}

/**
 * The weight that came through each caller and went to each callee. In a recursion, those are of the
 * outermost and of the innermost call, so that no stack counts twice.
 * @param {CallTree} tree
 * @param {number} index
 */
export function neighboursOf(tree, index) {
  /** @type {Map<number, number>[]} */
  const [callers, callees] = [new Map(), new Map()];
  /** @type {{caller: number, callee: number}[]} only for nodes at or below the function; -1 for none */
  const routes = [];
  tree.parent.forEach((parent, node) => {
    const above = routes[parent];
    const isIt = tree.function[node] === index;
    if (!isIt && !above) return;
    const caller = above?.caller ?? tree.function[parent] ?? -1;
    const callee = isIt ? -1 : above.callee < 0 ? tree.function[node] : above.callee;
    routes[node] = { caller, callee };
    if (caller >= 0) callers.set(caller, (callers.get(caller) ?? 0) + tree.self[node]);
    if (callee >= 0) callees.set(callee, (callees.get(callee) ?? 0) + tree.self[node]);
  });
  return { callers, callees };
}

/**
 * @param {string} opening
 * @param {Iterable<[index: number, weight: number]>} weights
 * @param {Profile} profile
 */
function functionsNote(opening, weights, profile) {
  const all = [...weights].filter(([, weight]) => weight > 0).sort((a, b) => b[1] - a[1]);
  const links = all
    .slice(0, MOST_NEIGHBOURS)
    .flatMap(([index, weight], rank) => [
      rank > 0 && ", ",
      functionLink(profile, index),
      ` ${formatShare(weight / profile.total)}`,
    ]);
  const more = all.length - MOST_NEIGHBOURS;
  return all.length > 0 && note(`${opening} `, ...links, more > 0 && ` and ${more} more`);
}

/**
 * @param {Profile} profile
 * @param {number} index
 * @returns {import("./dom.js").Child[]}
 */
function panelContents(profile, index) {
  const { name, object } = profile.functions[index];
  const hosts = profile.listings
    .filter((listing) => listing.function !== index)
    .map((listing) => ({ listing, weight: spotsWeight(spotsOf(listing, index)) }))
    .filter(({ weight }) => weight > 0)
    .sort((a, b) => b.weight - a.weight);
  const own = profile.listings.find((listing) => listing.function === index);
  const listing = own && (!own.reason || !hosts[0]) ? own : hosts[0]?.listing;
  const { callers, callees } = neighboursOf(profile.tree, index);
  return [
    shortName(name) !== name && note(code(name)),
    functionsNote("Called by", callers, profile),
    functionsNote("Calls", callees, profile),
    functionsNote(
      "Inlined into",
      hosts.map(({ listing, weight }) => [listing.function, weight]),
      profile,
    ),
    listing !== own &&
      !!listing &&
      note(
        "Its instructions are marked among those of ",
        functionName(profile.functions[listing.function].name),
      ),
    ...(listing ? annotatedListing(listing, index, profile) : []),
    listing === undefined &&
      !!object &&
      !object.startsWith("[") &&
      note(
        "The page holds the code of only the hottest functions. For this one, run ",
        code(formatCommand(["assay", "annotate", "FILE", name])),
      ),
  ];
}

/**
 * @param {Profile} profile
 * @param {number} index
 */
function functionPanel(profile, index, open = false) {
  const { name, object, place, self, total, inlined } = profile.functions[index];
  const share = (/** @type {number} */ weight) => formatShare(weight / profile.total);
  const summary = [
    functionName(name),
    " ",
    html("b", {}, share(inlined ?? self)),
    dim(` self, ${share(total)} total · ${inlined === undefined ? "" : "inlined · "}${place ?? object}`),
  ];
  return disclosure(panelIds(profile)[index], summary, () => panelContents(profile, index), open);
}

/** @param {Profile} profile */
export function functionPanels(profile) {
  const ids = panelIds(profile);
  const listed = profile.listings.map((listing) => listing.function);
  const opened = recalledKeys().map((key) => ids.indexOf(key));
  const indices = [...new Set([...listed, ...opened])].filter((index) => index >= 0);
  const panels = html(
    "div",
    {},
    indices.map((index) => functionPanel(profile, index, index === listed[0])),
  );
  onDemand((id) => ids.includes(id) && panels.append(functionPanel(profile, ids.indexOf(id))));
  return panels;
}
