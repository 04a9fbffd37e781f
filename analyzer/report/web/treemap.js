// The size treemap: area is bytes, and colour is the time spent there.
import { heatColour } from "./colours.js";
import { fill, html, onWidth } from "./dom.js";
import { formatBytes, formatShare } from "./format.js";
import { Inspector } from "./inspector.js";
import { squarify } from "./squarify.js";
import { button, legend } from "./widgets.js";

/** @typedef {import("./squarify.js").Box} Box */

/**
 * @typedef {object} SizeNode
 * @property {string} name
 * @property {number} bytes
 * @property {number} weight its share of the profile
 * @property {SizeNode[]} [children]
 * @property {boolean} [closed] its children are drawn only once it is opened
 * @property {() => void} [activate] what a click on a leaf does
 */

const GROUP_TITLE_HEIGHT = 20;
const LEAST_TILE_AREA = 200;

/**
 * The weight of the hottest leaf, which a group too small to open takes its colour from.
 * @param {SizeNode} node
 * @returns {number}
 */
function hottestLeaf({ children, weight }) {
  return children ? children.reduce((most, child) => Math.max(most, hottestLeaf(child)), 0) : weight;
}

/**
 * @param {string} name
 * @param {SizeNode[]} children
 * @returns {SizeNode}
 */
export function sizeGroup(name, children) {
  const sum = (/** @type {"bytes" | "weight"} */ key) =>
    children.reduce((total, child) => total + child[key], 0);
  return { name, bytes: sum("bytes"), weight: sum("weight"), children };
}

/**
 * The children, largest first, with those too small to see gathered into a last group.
 * @param {SizeNode} node
 * @param {Box} box
 * @returns {SizeNode[]}
 */
function visibleChildren({ children = [], bytes }, box) {
  const least = (bytes * LEAST_TILE_AREA) / (box.width * box.height);
  const sorted = children.filter((child) => child.bytes > 0).sort((a, b) => b.bytes - a.bytes);
  const large = sorted.filter((child, rank) => child.bytes >= least || rank < 20);
  const small = sorted.slice(large.length);
  if (small.length < 2) return sorted;
  const rest = sizeGroup(`[${small.length} smaller]`, small);
  return [...large, { ...rest, closed: true }].sort((a, b) => b.bytes - a.bytes);
}

export class Treemap {
  /**
   * @param {SizeNode} root
   */
  constructor(root) {
    this.root = root;
    this.hottest = hottestLeaf(root);
    this.path = [root];
    this.crumbs = html("div", { class: "toolbar" });
    this.chart = html("div", { class: "treemap" });
    this.inspector = new Inspector(this.chart, "Size treemap", "Area is size. Click a group to open it.");
    this.chart.addEventListener("keydown", ({ key }) => key === "Escape" && this.open([root]));
    const heat = legend([
      [heatColour(0), "no samples"],
      [heatColour(0.1), "warm"],
      [heatColour(1), "hottest"],
    ]);
    this.element = html("div", {}, this.crumbs, this.chart, this.inspector.status, this.hottest > 0 && heat);
    onWidth(this.chart, () => this.open(this.path));
  }

  /** @param {SizeNode[]} path from the root to the group that is to fill the chart */
  open(path) {
    this.path = path;
    const crumbs = path.map(({ name, bytes }, depth) => {
      const back = () => {
        this.open(path.slice(0, depth + 1));
        this.chart.focus();
      };
      return button(`${name} · ${formatBytes(bytes)}`, back, {
        disabled: depth === path.length - 1,
        class: "crumb",
      });
    });
    fill(this.crumbs, crumbs);
    this.inspector.clear();
    fill(
      this.chart,
      this.tilesOf(path, { x: 0, y: 0, width: this.chart.clientWidth, height: this.chart.clientHeight }),
    );
  }

  /**
   * @param {SizeNode[]} path
   * @param {Box} box
   * @returns {HTMLElement[]}
   */
  tilesOf(path, box) {
    const children = visibleChildren(path[path.length - 1], box);
    const sizes = children.map(({ bytes }) => bytes);
    return squarify(sizes, box).flatMap((place, i) => {
      const { x, y, width, height } = place;
      const node = children[i];
      const opened = !!node.children && !node.closed && width > 70 && height > 2.5 * GROUP_TITLE_HEIGHT;
      const tile = this.tile([...path, node], place, opened);
      const inside = {
        x: x + 2,
        y: y + GROUP_TITLE_HEIGHT,
        width: width - 4,
        height: height - GROUP_TITLE_HEIGHT - 2,
      };
      return opened ? [tile, ...this.tilesOf([...path, node], inside)] : [tile];
    });
  }

  /**
   * @param {SizeNode[]} path
   * @param {Box} box
   * @param {boolean} opened its children will be drawn on it
   */
  tile(path, { x, y, width, height }, opened) {
    const node = path[path.length - 1];
    const colour = opened ? "var(--panel)" : heatColour(hottestLeaf(node) / this.hottest);
    const style = `left:${x}px;top:${y}px;width:${width}px;height:${height}px;background:${colour}`;
    const size = formatBytes(node.bytes);
    const label = width > 36 &&
      height > 18 && [html("span", {}, node.name), (opened || height > 38) && html("small", {}, size)];
    const time = node.weight > 0 ? ` · ${formatShare(node.weight)} of the profile` : "";
    const text = `${node.name} · ${size}, ${formatShare(node.bytes / this.root.bytes)} of ${this.root.name}${time}`;
    const tile = html("div", { class: opened ? "tile group" : "tile", style }, label);
    return this.inspector.mark(tile, text, node.children ? () => this.open(path) : node.activate);
  }
}
