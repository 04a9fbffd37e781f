// The differential flame graph: two profiles in one tree, coloured by the change in time.
import { changeColour } from "./colours.js";
import { FlameGraph } from "./flame.js";
import { formatDelta, formatQuantity, formatRatio } from "./format.js";
import { legend } from "./widgets.js";

/** A change of this share of the whole gets the full colour, unless there are larger ones. */
const LEAST_FULL_CHANGE = 0.05;

/**
 * Functions are matched by their identity across builds, whatever their objects are called.
 * @param {Profile} base
 * @param {Profile} head
 */
function mergeProfiles(base, head) {
  /** @type {Map<string, number>} */
  const byIdentity = new Map();
  /** @type {Map<string, number>} */
  const byPlace = new Map();
  /** @type {ProfileFunction[]} */
  const functions = [];
  /** @type {Required<CallTree>} */
  const tree = { parent: [], function: [], self: [], base_self: [], shortened: false };

  const functionOf = (/** @type {ProfileFunction} */ entry) => {
    const identity = entry.identity ?? entry.name;
    if (!byIdentity.has(identity)) byIdentity.set(identity, functions.push(entry) - 1);
    return byIdentity.get(identity) ?? -1;
  };
  const nodeOf = (/** @type {number} */ parent, /** @type {number} */ index) => {
    const place = `${parent} ${index}`;
    if (!byPlace.has(place)) {
      byPlace.set(place, tree.parent.push(parent) - 1);
      tree.function.push(index);
      tree.self.push(0);
      tree.base_self.push(0);
    }
    return byPlace.get(place) ?? -1;
  };
  const add = (/** @type {Profile} */ profile, /** @type {number[]} */ weights) => {
    const indices = profile.functions.map(functionOf);
    /** @type {number[]} */
    const nodes = [];
    profile.tree.parent.forEach((parent, node) => {
      nodes.push(nodeOf(nodes[parent] ?? -1, indices[profile.tree.function[node]]));
      weights[nodes[node]] += profile.tree.self[node];
    });
  };
  add(head, tree.self);
  add(base, tree.base_self);
  return { tree, functions };
}

/**
 * @param {Profile} base
 * @param {Profile} head
 */
export function differentialFlame(base, head) {
  const { tree, functions } = mergeProfiles(base, head);
  const full = Math.max(LEAST_FULL_CHANGE * base.total, Math.abs(head.total - base.total));
  return new FlameGraph(tree, functions, {
    legend: legend([
      [changeColour(1), "more time in the head"],
      [changeColour(0), "the same"],
      [changeColour(-1), "less"],
    ]),
    colour: ({ time, baseTime }) => changeColour((time - baseTime) / full),
    describe({ time, baseTime }) {
      const [before, after] = [baseTime, time].map((weight) => formatQuantity(weight, head.unit));
      const ratio = baseTime > 0 && time > 0 ? ` (${formatRatio(time / baseTime)})` : "";
      return `${formatDelta(time - baseTime, head.unit)}${ratio} · ${before} → ${after}`;
    },
  }).element;
}
