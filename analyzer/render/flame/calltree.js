// Call trees for the flame graph. Nothing here recurses: a stack may be deeper than JavaScript's own.

/** One function at one place in the tree. The root has no function: its `index` is -1. */
export class Frame {
  /**
   * @param {number} index into the profile's functions
   * @param {Frame | null} parent
   */
  constructor(index, parent) {
    this.index = index;
    this.parent = parent;
    /** @type {number} */
    this.depth = parent ? parent.depth + 1 : 0;
    /** With its callees, in the profile's unit. */
    this.time = 0;
    /** The same in the base of a comparison. */
    this.baseTime = 0;
    /** @type {Frame[] | null} null until childrenOf has made them */
    this.children = null;
    /**
     * In an inverted tree, the stacks that pass through here: pairs of the node where each ends and
     * the node that it has reached.
     * @type {number[]}
     */
    this.stacks = [];
  }
}

/**
 * Seen from its callers, a rare stack that was dropped ends in the function that stands for them all.
 * Inverted, it starts from the function that was running, and that stand-in is its caller.
 * @param {CallTree} tree
 * @param {boolean} inverted
 * @returns {CallTree}
 */
export function treeToDraw(tree, inverted) {
  const { rare } = tree;
  if (!inverted || rare.length === 0) return tree;
  const standIn = rare.length;
  return {
    parent: [...tree.parent, -1, ...rare.map(() => tree.parent.length)],
    function: [...tree.function, standIn, ...rare.keys()],
    self: [...tree.self.map((weight, node) => (tree.function[node] === standIn ? 0 : weight)), 0, ...rare],
    rare,
  };
}

/**
 * The tree from callers down to callees.
 * @param {CallTree} tree
 */
export function calleeTree(tree) {
  const root = new Frame(-1, null);
  root.children = [];
  /** @type {Frame[]} */
  const frames = [];
  tree.parent.forEach((parent, node) => {
    const frame = new Frame(tree.function[node], frames[parent] ?? root);
    frame.children = [];
    frame.time = tree.self[node];
    frame.baseTime = tree.base_self?.[node] ?? 0;
    frame.parent?.children?.push(frame);
    frames.push(frame);
  });
  for (const frame of frames.reverse()) {
    (frame.parent ?? root).time += frame.time;
    (frame.parent ?? root).baseTime += frame.baseTime;
  }
  return root;
}

/**
 * The tree from the functions that were running out to their callers. In full it can be far larger
 * than the other, so each level is made when it is first drawn.
 * @param {CallTree} tree
 */
export function callerTree(tree) {
  const root = new Frame(-1, null);
  tree.self.forEach((time, node) => {
    if (time > 0 || tree.base_self?.[node]) addStack(tree, root, node, node);
  });
  return root;
}

/**
 * @param {CallTree} tree
 * @param {Frame} frame
 * @param {number} leaf
 * @param {number} next the node of the next frame outwards, or -1
 */
function addStack(tree, frame, leaf, next) {
  frame.time += tree.self[leaf];
  frame.baseTime += tree.base_self?.[leaf] ?? 0;
  if (next >= 0) frame.stacks.push(leaf, next);
}

/**
 * @param {CallTree} tree
 * @param {Frame} frame
 */
export function childrenOf(tree, frame) {
  if (frame.children) return frame.children;
  /** @type {Map<number, Frame>} */
  const children = new Map();
  for (let i = 0; i < frame.stacks.length; i += 2) {
    const node = frame.stacks[i + 1];
    const child = children.get(tree.function[node]) ?? new Frame(tree.function[node], frame);
    children.set(child.index, child);
    addStack(tree, child, frame.stacks[i], tree.parent[node]);
  }
  frame.stacks = [];
  return (frame.children = [...children.values()]);
}

/**
 * The share of the time in stacks that hold a matching function, counting no stack twice.
 * @param {CallTree} tree
 * @param {boolean[]} matches by function
 * @param {number[]} times by node
 */
export function matchedShare(tree, matches, times) {
  const inside = new Uint8Array(times.length);
  let [matched, total] = [0, 0];
  times.forEach((time, node) => {
    inside[node] = inside[tree.parent[node]] || Number(matches[tree.function[node]]);
    matched += inside[node] * time;
    total += time;
  });
  return total > 0 ? matched / total : 0;
}
