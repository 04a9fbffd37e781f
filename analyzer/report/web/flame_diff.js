// The differential flame graph: two profiles in one tree, coloured by the change in weight.
import { treeToDraw } from "../../render/flame/calltree.js";
import { changeColour } from "./colours.js";
import { FlameGraph } from "./flame.js";
import { formatDelta, formatQuantity, formatRatio } from "./format.js";
import { partName } from "./function_panel.js";
import { instructionsLink, sideLinks } from "./reasons.js";
import { legend } from "./widgets.js";

/** A change of this share of the whole gets the full colour, unless there are larger ones. */
const LEAST_FULL_CHANGE = 0.05;

/**
 * Functions are matched by their identity across builds, whatever their objects are called.
 * @param {Profile[]} profiles
 * @returns the functions of all, and for each profile where its own are among them
 */
function mergeFunctions(profiles) {
  /** @type {Map<string, number>} */
  const byIdentity = new Map();
  /** @type {ProfileFunction[]} */
  const functions = [];
  const indexOf = (/** @type {ProfileFunction} */ entry) => {
    const identity = entry.identity ?? entry.name;
    if (!byIdentity.has(identity)) byIdentity.set(identity, functions.push(entry) - 1);
    return byIdentity.get(identity) ?? -1;
  };
  return { functions, indices: profiles.map((profile) => profile.functions.map(indexOf)) };
}

/**
 * @param {CallTree[]} trees the head's, then the base's
 * @param {number[][]} indices from mergeFunctions
 * @returns {CallTree}
 */
function mergeTrees(trees, indices) {
  /** @type {Required<CallTree>} */
  const merged = {
    parent: [],
    function: [],
    self: [],
    base_self: [],
    rare: trees.flatMap(({ rare }) => rare),
  };
  /** @type {Map<number, number>} */
  const byPlace = new Map();
  const nodeOf = (/** @type {number} */ parent, /** @type {number} */ index) => {
    const place = parent * 2 ** 26 + index;
    if (!byPlace.has(place)) {
      byPlace.set(place, merged.parent.push(parent) - 1);
      merged.function.push(index);
      merged.self.push(0);
      merged.base_self.push(0);
    }
    return byPlace.get(place) ?? -1;
  };
  trees.forEach((tree, side) => {
    /** @type {number[]} */
    const nodes = [];
    tree.parent.forEach((parent, node) => {
      nodes.push(nodeOf(nodes[parent] ?? -1, indices[side][tree.function[node]]));
      (side === 0 ? merged.self : merged.base_self)[nodes[node]] += tree.self[node];
    });
  });
  return merged;
}

/**
 * @param {Pairing} pairing
 * @param {Profile} base
 * @param {Profile} head
 */
export function differentialFlame(pairing, base, head) {
  const { functions, indices } = mergeFunctions([head, base]);
  const treeFor = (/** @type {boolean} */ inverted) =>
    mergeTrees(
      [head, base].map(({ tree }) => treeToDraw(tree, inverted)),
      indices,
    );
  const full = Math.max(LEAST_FULL_CHANGE * base.total, Math.abs(head.total - base.total));
  return new FlameGraph(partName(head, "flame"), treeFor, functions, {
    legend: legend([
      [changeColour(1), `more ${head.quantity} in the head`],
      [changeColour(0), "the same"],
      [changeColour(-1), "less"],
    ]),
    links: (index) => [
      ...instructionsLink(pairing, functions[index].identity ?? functions[index].name),
      ...sideLinks(
        pairing,
        [head, base],
        indices.map((own) => own.indexOf(index)),
      ),
    ],
    colour: ({ time, baseTime }) => changeColour((time - baseTime) / full),
    describe({ time, baseTime }) {
      const [before, after] = [baseTime, time].map((weight) => formatQuantity(weight, head.unit));
      const ratio = baseTime > 0 && time > 0 ? ` (${formatRatio(time / baseTime)})` : "";
      return `${formatDelta(time - baseTime, head.unit)}${ratio} · ${before} → ${after}`;
    },
  }).element;
}
