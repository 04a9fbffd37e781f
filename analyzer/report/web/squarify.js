// The squarified treemap layout of Bruls, Huizing and van Wijk.

/** @typedef {{x: number, y: number, width: number, height: number}} Box */

/**
 * The worst aspect ratio in a row of areas laid along one side.
 * @param {number} largest
 * @param {number} smallest
 * @param {number} sum
 * @param {number} side
 */
function worstAspect(largest, smallest, sum, side) {
  const thickness = (sum / side) ** 2;
  return Math.max(largest / thickness, thickness / smallest);
}

/**
 * Divides a box in proportion to the sizes, which are positive and come largest first. A row of boxes
 * goes along the shorter side of what is left, and grows for as long as that makes them more square.
 * @param {number[]} sizes
 * @param {Box} box
 */
export function squarify(sizes, { x, y, width, height }) {
  const scale = (width * height) / sizes.reduce((sum, size) => sum + size, 0);
  const areas = sizes.map((size) => size * scale);
  /** @type {Box[]} */
  const boxes = [];
  for (let first = 0, end = 1; first < areas.length; first = end++) {
    const side = Math.min(width, height);
    let sum = areas[first];
    const aspect = (/** @type {number} */ last, /** @type {number} */ total) =>
      worstAspect(areas[first], areas[last], total, side);
    while (end < areas.length && aspect(end, sum + areas[end]) <= aspect(end - 1, sum)) sum += areas[end++];

    const thickness = sum / side;
    const upright = width >= height;
    let offset = 0;
    for (const area of areas.slice(first, end)) {
      const length = area / thickness;
      boxes.push(
        upright
          ? { x, y: y + offset, width: thickness, height: length }
          : { x: x + offset, y, width: length, height: thickness },
      );
      offset += length;
    }
    if (upright) [x, width] = [x + thickness, width - thickness];
    else [y, height] = [y + thickness, height - thickness];
  }
  return boxes;
}
