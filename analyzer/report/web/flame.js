// The flame graph, with zoom, search and inversion. Only the rows in view are in the document.
import { calleeTree, callerTree, childrenOf, matchedShare } from "../../render/flame/calltree.js";
import { recalled, remember } from "./address.js";
import { nameHash } from "./colours.js";
import { cssPercent, fill, html, onWidth } from "./dom.js";
import { neighbourOf, placeFrames } from "../../render/flame/flame_layout.js";
import { formatShare, plural } from "./format.js";
import { readout } from "./inspector.js";
import { shortName } from "./names.js";
import { button, searchBox, toggle } from "./widgets.js";

/** @typedef {import("../../render/flame/calltree.js").Frame} Frame */

/**
 * What tells a plain graph from a differential one.
 * @typedef {object} FlameStyle
 * @property {(frame: Frame, root: Frame) => string} colour
 * @property {(frame: Frame, root: Frame) => string} describe
 * @property {HTMLElement} legend
 * @property {(index: number) => HTMLElement[]} links to more about a function
 */

/** A finger needs more than a mouse does. */
const FRAME_HEIGHT = matchMedia("(pointer: coarse), (max-width: 700px)").matches ? 26 : 20;
const ROWS_IN_VIEW = 24;
const LEAST_FRAME_PIXELS = 2;
const LEAST_LABEL_PIXELS = 26;
const FLAME_HINT =
  "Callers are above their callees. Click to zoom and for a link to the code, or use the arrow keys.";

export class FlameGraph {
  /**
   * @param {string} name under which the address keeps its state
   * @param {(inverted: boolean) => CallTree} treeFor
   * @param {ProfileFunction[]} functions
   * @param {FlameStyle} style
   */
  constructor(name, treeFor, functions, style) {
    const inverted = !!recalled(`${name}.inverted`);
    this.name = name;
    this.treeFor = treeFor;
    this.tree = treeFor(inverted);
    this.functions = functions;
    this.labels = functions.map(({ name }) => shortName(name));
    this.style = style;
    this.root = inverted ? callerTree(this.tree) : calleeTree(this.tree);
    this.zoomed = this.cursor = this.frameAt(recalled(`${name}.zoom`));
    this.widthsFromBase = !!recalled(`${name}.base`);
    this.pixels = 0;
    /** @type {Frame | null} */
    this.described = null;
    /** @type {import("../../render/flame/flame_layout.js").Placed[][]} */
    this.rows = [];
    /** @type {boolean[] | null} by function */
    this.matches = null;

    this.sheet = html("div");
    this.viewport = this.makeViewport();
    this.status = readout(FLAME_HINT);
    this.remarks = html("output", { class: "dim" });
    this.reset = button("Reset zoom", () => this.zoom(this.root), { disabled: this.zoomed === this.root });
    this.element = html("div", {}, this.makeToolbar(), this.status, this.viewport, style.legend);
    onWidth(this.viewport, (pixels) => {
      this.pixels = pixels;
      this.layOut();
      if (this.zoomed !== this.root) this.point(this.cursor);
    });
  }

  makeViewport() {
    const attributes = {
      class: "flame",
      style: `--row:${FRAME_HEIGHT}px;max-height:${ROWS_IN_VIEW * FRAME_HEIGHT}px`,
      tabindex: 0,
      role: "application",
      "aria-label": "Flame graph; use the arrow keys",
      onscroll: () => this.draw(),
      onkeydown: (/** @type {KeyboardEvent} */ event) => this.onKey(event),
      onmouseleave: () => this.describe(this.cursor),
    };
    return html("div", attributes, this.sheet);
  }

  makeToolbar() {
    const invert = (/** @type {boolean} */ inverted) => {
      this.tree = this.treeFor(inverted);
      this.root = inverted ? callerTree(this.tree) : calleeTree(this.tree);
      this.zoom(this.root);
    };
    const useBase = (/** @type {boolean} */ pressed) => {
      this.widthsFromBase = pressed;
      this.zoom(this.root);
    };
    const names = () => this.functions.map(({ name }, index) => [name, this.labels[index]]);
    const search = searchBox(`${this.name}.search`, "Search frames", names, (matches) => {
      this.matches = matches;
      if (this.pixels) this.layOut();
    });
    const sides = this.tree.base_self && toggle(`${this.name}.base`, "Widths from base", useBase);
    return html(
      "div",
      { class: "toolbar" },
      search,
      toggle(`${this.name}.inverted`, "Invert", invert),
      sides,
      this.reset,
      this.remarks,
    );
  }

  /** @param {Frame} frame */
  nameOf(frame) {
    return this.labels[frame.index] ?? "all";
  }

  /**
   * The step to each of a frame's children in an address. A path of whole names could run to many kilobytes.
   * Namesakes, such as the _start of a program and of its loader, are numbered.
   * @param {Frame} frame
   */
  stepsFrom(frame) {
    /** @type {Map<string, number>} */
    const seen = new Map();
    return childrenOf(this.tree, frame).map(({ index }) => {
      const { name, place = "" } = this.functions[index];
      const step = (nameHash(name + place) % 36 ** 5).toString(36);
      const earlier = seen.get(step) ?? 0;
      seen.set(step, earlier + 1);
      return earlier ? `${step}-${earlier}` : step;
    });
  }

  /**
   * The frame that a path leads to, or the last on the way that there is.
   * @param {string} path
   */
  frameAt(path) {
    let frame = this.root;
    for (const step of path.split(".")) {
      const next = childrenOf(this.tree, frame)[this.stepsFrom(frame).indexOf(step)];
      if (!next) break;
      frame = next;
    }
    return frame;
  }

  /** @param {Frame} frame */
  zoom(frame) {
    const steps = [];
    for (let at = frame; at.parent; at = at.parent)
      steps.push(this.stepsFrom(at.parent)[childrenOf(this.tree, at.parent).indexOf(at)]);
    remember(`${this.name}.zoom`, steps.reverse().join("."));
    this.zoomed = this.cursor = frame;
    this.reset.disabled = frame === this.root;
    this.layOut();
    this.point(frame);
  }

  layOut() {
    const timeOf = (/** @type {Frame} */ frame) => (this.widthsFromBase ? frame.baseTime : frame.time);
    this.rows = placeFrames(this.tree, this.zoomed, timeOf, LEAST_FRAME_PIXELS / this.pixels);
    // The graph never shrinks, so that zooming does not move the page under the pointer.
    this.sheet.style.height = `${this.rows.length * FRAME_HEIGHT}px`;
    this.sheet.style.minHeight = `${Math.min(this.sheet.offsetHeight, ROWS_IN_VIEW * FRAME_HEIGHT)}px`;
    const times = (this.widthsFromBase && this.tree.base_self) || this.tree.self;
    const bound = this.tree.rare.length > 0 ? "at least " : "";
    const hidden = this.rows.length - ROWS_IN_VIEW;
    const remarks = [
      this.matches && `${bound}${formatShare(matchedShare(this.tree, this.matches, times))} matched`,
      hidden > 0 && `scroll for ${plural(hidden, "deeper row")}`,
    ];
    fill(this.remarks, remarks.filter(Boolean).join(" · "));
    this.draw();
  }

  draw() {
    const first = Math.floor(this.viewport.scrollTop / FRAME_HEIGHT);
    const rows = this.rows.slice(Math.max(0, first - ROWS_IN_VIEW / 2), first + 1.5 * ROWS_IN_VIEW);
    const boxes = rows.flat().map((placed) => this.box(placed));
    fill(this.sheet, boxes);
  }

  /** @param {import("../../render/flame/flame_layout.js").Placed} placed */
  box({ frame, left, width }) {
    const place = `left:${cssPercent(left)};width:${cssPercent(width)};top:${frame.depth * FRAME_HEIGHT}px`;
    const attributes = {
      style: `${place};--fill:${this.style.colour(frame, this.root)}`,
      title: this.functions[frame.index]?.name,
      onclick: () => this.zoom(frame),
      onmousemove: () => this.describe(frame),
    };
    const box = html("div", attributes, width * this.pixels >= LEAST_LABEL_PIXELS && this.nameOf(frame));
    box.classList.add("frame");
    box.classList.toggle("above", frame.depth < this.zoomed.depth);
    box.classList.toggle("cursor", frame === this.cursor);
    if (this.matches) box.classList.add(this.matches[frame.index] ? "match" : "no-match");
    return box;
  }

  /** @param {Frame} frame */
  describe(frame) {
    // A link that is about to be pressed must stay the same element.
    if (frame === this.described) return;
    this.described = frame;
    const name = html("b", {}, this.nameOf(frame));
    const links = frame.parent ? this.style.links(frame.index) : [];
    fill(this.status, name, " ", html("span", {}, this.style.describe(frame, this.root)), " ", links);
  }

  /**
   * Moves the keyboard's cursor, and scrolls it into view.
   * @param {Frame} frame
   */
  point(frame) {
    this.cursor = frame;
    const top = frame.depth * FRAME_HEIGHT;
    const least = top + FRAME_HEIGHT - this.viewport.clientHeight;
    this.viewport.scrollTop = Math.max(least, Math.min(top, this.viewport.scrollTop));
    this.draw();
    this.describe(frame);
  }

  /** @param {KeyboardEvent} event */
  onKey(event) {
    const neighbour = neighbourOf(this.rows, this.cursor, event.key);
    if (neighbour) this.point(neighbour);
    else if (event.key === "Enter") this.zoom(this.cursor);
    else if (event.key === "Escape") this.zoom(this.root);
    else return;
    event.preventDefault();
  }
}
