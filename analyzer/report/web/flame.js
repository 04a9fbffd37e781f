// The flame graph, with zoom, search and inversion. Only the rows in view are in the document.
import { calleeTree, callerTree, matchedShare } from "../../render/flame/calltree.js";
import { cssPercent, fill, html, onWidth } from "./dom.js";
import { neighbourOf, placeFrames } from "../../render/flame/flame_layout.js";
import { formatShare, plural } from "./format.js";
import { statusLine } from "./inspector.js";
import { shortName } from "./names.js";
import { button, searchBox, toggle } from "./widgets.js";

/** @typedef {import("../../render/flame/calltree.js").Frame} Frame */

/**
 * What tells a plain graph from a differential one.
 * @typedef {object} FlameStyle
 * @property {(frame: Frame, root: Frame) => string} colour
 * @property {(frame: Frame, root: Frame) => string} describe
 * @property {HTMLElement} legend
 * @property {(index: number) => HTMLElement | false} [link] to more about a function
 */

const FRAME_HEIGHT = 20;
const ROWS_IN_VIEW = 24;
const LEAST_FRAME_PIXELS = 2;
const LEAST_LABEL_PIXELS = 26;
const FLAME_HINT = "Callers are above their callees. Click to zoom, or use the arrow keys, Enter and Escape.";

export class FlameGraph {
  /**
   * @param {(inverted: boolean) => CallTree} treeFor
   * @param {{name: string}[]} functions
   * @param {FlameStyle} style
   */
  constructor(treeFor, functions, style) {
    this.treeFor = treeFor;
    this.tree = treeFor(false);
    this.functions = functions;
    this.labels = functions.map(({ name }) => shortName(name));
    this.style = style;
    this.root = this.zoomed = this.cursor = calleeTree(this.tree);
    this.widthsFromBase = false;
    this.pixels = 0;
    /** @type {import("../../render/flame/flame_layout.js").Placed[][]} */
    this.rows = [];
    /** @type {boolean[] | null} by function */
    this.matches = null;

    this.sheet = html("div");
    this.viewport = this.makeViewport();
    this.status = statusLine(FLAME_HINT);
    this.remarks = html("output", { class: "dim" });
    this.reset = button("Reset zoom", () => this.zoom(this.root), { disabled: true });
    this.element = html("div", {}, this.makeToolbar(), this.viewport, this.status, style.legend);
    onWidth(this.viewport, (pixels) => {
      this.pixels = pixels;
      this.layOut();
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
    const search = searchBox("Search frames", (matches) => {
      this.matches = matches && this.functions.map(({ name }) => matches(name));
      this.layOut();
    });
    const sides = this.tree.base_self && toggle("Widths from base", useBase);
    return html(
      "div",
      { class: "toolbar" },
      search,
      toggle("Invert", invert),
      sides,
      this.reset,
      this.remarks,
    );
  }

  /** @param {Frame} frame */
  nameOf(frame) {
    return this.labels[frame.index] ?? "all";
  }

  /** @param {Frame} frame */
  zoom(frame) {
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
    const name = html("b", {}, this.nameOf(frame));
    fill(this.status, name, ` ${this.style.describe(frame, this.root)} `, this.style.link?.(frame.index));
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
