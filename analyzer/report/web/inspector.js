// The line beside a chart that describes the mark under the pointer, or the one chosen by the arrow keys.
import { fill, html } from "./dom.js";

/** @type {Record<string, number>} */
const ARROW_STEPS = { ArrowRight: 1, ArrowDown: 1, ArrowLeft: -1, ArrowUp: -1 };

/** @param {string} hint */
function statusLine(hint) {
  return html("p", { class: "status", role: "status" }, hint);
}

/**
 * The status line of a tall chart. It goes above it, and stays in view while any of the chart is.
 * @param {string} hint
 */
export function readout(hint) {
  const line = statusLine(hint);
  line.classList.add("readout");
  return line;
}

/** A chart is one stop for the Tab key, however many marks it has. */
export class Inspector {
  /**
   * @param {HTMLElement} chart
   * @param {string} label
   * @param {string} hint
   */
  constructor(chart, label, hint, status = statusLine(hint)) {
    /** @type {{element: Element, text: string, activate?: () => void}[]} */
    this.marks = [];
    this.current = -1;
    this.hint = hint;
    this.status = status;
    Object.assign(chart, { tabIndex: 0, role: "application", ariaLabel: `${label}; use the arrow keys` });
    chart.addEventListener("keydown", (event) => this.onKey(event));
    chart.addEventListener("blur", () => this.choose(-1));
    chart.addEventListener("mouseleave", () => this.choose(-1));
  }

  /**
   * @template {Element} E
   * @param {E} element
   * @param {string} text
   * @param {() => void} [activate] for a click or Enter
   */
  mark(element, text, activate) {
    const index = this.marks.push({ element, text, activate }) - 1;
    element.addEventListener("mouseenter", () => this.choose(index));
    if (activate) {
      element.addEventListener("click", activate);
      element.classList.add("clickable");
    }
    return element;
  }

  clear() {
    this.choose(-1);
    this.marks = [];
  }

  /** @param {number} index */
  choose(index) {
    this.marks[this.current]?.element.classList.remove("chosen");
    this.current = index;
    this.marks[index]?.element.classList.add("chosen");
    fill(this.status, this.marks[index]?.text ?? this.hint);
  }

  /** @param {KeyboardEvent} event */
  onKey(event) {
    if (event.key === "Enter") this.marks[this.current]?.activate?.();
    if (!(event.key in ARROW_STEPS)) return;
    event.preventDefault();
    this.choose(Math.max(0, Math.min(this.marks.length - 1, this.current + ARROW_STEPS[event.key])));
    this.marks[this.current]?.element.scrollIntoView({ block: "nearest" });
  }
}
