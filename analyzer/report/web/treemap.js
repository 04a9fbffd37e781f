// The size treemap: area is bytes, and colour is the time spent there.
import { recalled, remember } from "./address.js";
import { warmthColour } from "./colours.js";
import { fill, html, onWidth } from "./dom.js";
import { formatBytes, formatShare } from "./format.js";
import { Inspector, readout } from "./inspector.js";
import { squarify } from "./squarify.js";
import { button, legend } from "./widgets.js";

/** @typedef {import("./squarify.js").Box} Box */

/**
 * @typedef {object} SizeNode
 * @property {string} name
 * @property {number} bytes
 * @property {number} weight its own share of the profile
 * @property {number} cold how many of its bytes were never on a stack
 * @property {number} [total] of a function: its share with what it calls
 * @property {SizeNode[]} [children]
 * @property {boolean} [closed] its children are drawn only once it is opened
 * @property {() => void} [activate] what a click on a leaf does
 */

const GROUP_TITLE_HEIGHT = 20;
const LEAST_TILE_AREA = 200;

/**
 * @param {SizeNode} node
 * @returns {SizeNode[]}
 */
function leavesOf(node) {
  return node.children ? node.children.flatMap(leavesOf) : [node];
}

/**
 * A tile that stands for many functions looks as they would from afar: each counts by its area. So a large
 * cold group stays pale, however hot its smallest member.
 * @param {SizeNode} node
 * @param {number} hottest the weight of the hottest function
 */
export function tileColour(node, hottest) {
  if (node.cold === node.bytes) return "var(--neutral)";
  let heat = 0;
  for (const { bytes, weight } of leavesOf(node)) if (weight > 0) heat += bytes * Math.sqrt(weight / hottest);
  const warm = node.bytes - node.cold;
  return warmthColour(heat / warm, warm / node.bytes);
}

/**
 * @param {string} name
 * @param {SizeNode[]} children
 * @returns {SizeNode}
 */
export function sizeGroup(name, children) {
  const sum = (/** @type {"bytes" | "weight" | "cold"} */ key) =>
    children.reduce((total, child) => total + child[key], 0);
  return { name, bytes: sum("bytes"), weight: sum("weight"), cold: sum("cold"), children };
}

/** @param {SizeNode} node */
function largestFirst({ children = [] }) {
  return children.filter((child) => child.bytes > 0).sort((a, b) => b.bytes - a.bytes);
}

/** @param {SizeNode[]} nodes */
function smallerGroup(nodes) {
  return { ...sizeGroup(`[${nodes.length} smaller]`, nodes), closed: true };
}

/**
 * The children, largest first, with those too small to see gathered into a last group.
 * @param {SizeNode} node
 * @param {Box} box
 * @returns {SizeNode[]}
 */
function visibleChildren(node, box) {
  const least = (node.bytes * LEAST_TILE_AREA) / (box.width * box.height);
  const sorted = largestFirst(node);
  const large = sorted.filter((child, rank) => child.bytes >= least || rank < 20);
  const small = sorted.slice(large.length);
  return small.length < 2 ? sorted : [...large, smallerGroup(small)].sort((a, b) => b.bytes - a.bytes);
}

/**
 * @param {SizeNode} node
 * @param {string} quantity
 */
function activityText({ bytes, cold, weight, total }, quantity) {
  if (cold === bytes) return "never on a stack";
  const parts = [
    `${formatShare(weight)} of the ${quantity}`,
    !!total && total > weight && `${formatShare(total)} with what it calls`,
    cold > 0 && `${formatBytes(cold)} never on a stack`,
  ];
  return parts.filter(Boolean).join(", ");
}

export class Treemap {
  /**
   * @param {SizeNode} root
   * @param {string | undefined} quantity what the weights are of, if there is a profile
   */
  constructor(root, quantity) {
    this.root = root;
    this.quantity = quantity;
    this.hottest = leavesOf(root).reduce((most, { weight }) => Math.max(most, weight), 0);
    this.crumbs = html("div", { class: "toolbar" });
    this.chart = html("div", { class: "treemap" });
    const hint = "Area is size. Click a group to open it.";
    this.inspector = new Inspector(this.chart, "Size treemap", hint, readout(hint));
    this.chart.addEventListener("keydown", ({ key }) => key === "Escape" && this.open([root]));
    const heat = legend([
      ["var(--neutral)", "never on a stack"],
      [warmthColour(0, 1), "on a stack"],
      [warmthColour(1, 1), `most ${quantity} of its own`],
    ]);
    this.element = html("div", {}, this.crumbs, this.inspector.status, this.chart, quantity && heat);
    onWidth(this.chart, () => this.draw(this.pathFrom(recalled("size.open"))));
  }

  /**
   * Each line names a group, or is the number of its parent's smallest children that were gathered.
   * @param {string} text
   */
  pathFrom(text) {
    const path = [this.root];
    for (const step of text.split("\n")) {
      const children = largestFirst(path[path.length - 1]);
      const count = Number(/^\[(\d+) smaller\]$/.exec(step)?.[1]);
      const next = count
        ? smallerGroup(children.slice(-count))
        : children.find((child) => child.children && child.name === step);
      if (!next) break;
      path.push(next);
    }
    return path;
  }

  /** @param {SizeNode[]} path from the root to the group that is to fill the chart */
  open(path) {
    remember(
      "size.open",
      path
        .slice(1)
        .map(({ name }) => name)
        .join("\n"),
    );
    this.draw(path);
  }

  /** @param {SizeNode[]} path */
  draw(path) {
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
    const colour = opened ? "var(--panel)" : tileColour(node, this.hottest);
    const style = `left:${x}px;top:${y}px;width:${width}px;height:${height}px;background:${colour}`;
    const size = formatBytes(node.bytes);
    const label = width > 36 &&
      height > 18 && [html("span", {}, node.name), (opened || height > 38) && html("small", {}, size)];
    const time = this.quantity ? ` · ${activityText(node, this.quantity)}` : "";
    const text = `${node.name} · ${size}, ${formatShare(node.bytes / this.root.bytes)} of ${this.root.name}${time}`;
    const tile = html("div", { class: opened ? "tile group" : "tile", style }, label);
    return this.inspector.mark(tile, text, node.children ? () => this.open(path) : node.activate);
  }
}
