// Places the frames of a call tree in rows, and steps from one to its neighbours.
import { childrenOf } from "./calltree.js";

/** @typedef {import("./calltree.js").Frame} Frame */
/** @typedef {{frame: Frame, left: number, width: number}} Placed as shares of the graph's width */

/**
 * One row for each depth. The zoomed frame and those above it fill the width.
 * @param {CallTree} tree
 * @param {Frame} zoomed
 * @param {(frame: Frame) => number} timeOf
 * @param {number} leastWidth narrower frames are left out
 * @param {(a: Frame, b: Frame) => number} order of siblings; by default the widest is first
 */
export function placeFrames(tree, zoomed, timeOf, leastWidth, order = (a, b) => timeOf(b) - timeOf(a)) {
  /** @type {Placed[][]} */
  const rows = [];
  for (let frame = /** @type {Frame | null} */ (zoomed); frame; frame = frame.parent)
    rows.push([{ frame, left: 0, width: 1 }]);
  rows.reverse();
  for (;;) {
    const row = [];
    for (let { frame, left } of rows[rows.length - 1]) {
      const wideEnough = childrenOf(tree, frame).filter(
        (child) => timeOf(child) / timeOf(zoomed) >= leastWidth,
      );
      for (const child of wideEnough.sort(order)) {
        const width = timeOf(child) / timeOf(zoomed);
        row.push({ frame: child, left, width });
        left += width;
      }
    }
    if (row.length === 0) return rows;
    rows.push(row);
  }
}

/**
 * Where an arrow key leads from a frame: to itself at an edge, and nowhere for any other key.
 * @param {Placed[][]} rows
 * @param {Frame} frame
 * @param {string} key
 */
export function neighbourOf(rows, frame, key) {
  const row = rows[frame.depth] ?? [];
  const at = row.findIndex((placed) => placed.frame === frame);
  /** @type {Record<string, Frame | null | undefined>} */
  const moves = {
    ArrowUp: frame.parent,
    ArrowDown: rows[frame.depth + 1]?.find((placed) => placed.frame.parent === frame)?.frame,
    ArrowLeft: row[at - 1]?.frame,
    ArrowRight: row[at + 1]?.frame,
  };
  return key in moves ? (moves[key] ?? frame) : null;
}
