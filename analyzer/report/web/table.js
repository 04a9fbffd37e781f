// Tables that sort by a column, and that show their first rows until asked for more.
import { fill, html } from "./dom.js";
import { formatWhole } from "./format.js";
import { button } from "./widgets.js";

/**
 * @template Row
 * @typedef {object} Column
 * @property {string} title
 * @property {(row: Row) => import("./dom.js").Child | import("./dom.js").Child[]} cell
 * @property {(row: Row) => number | string | null | undefined} [key] makes the column sortable
 * @property {string} [kind] classes: "number", "name" (takes the spare width), "wide" (not on a narrow screen)
 */

const ROWS_PER_STEP = 200;

/**
 * Rows with no value go last, whichever the direction.
 * @template Row
 * @param {Row[]} rows
 * @param {NonNullable<Column<Row>["key"]>} key
 * @param {number} direction 1 or -1
 */
function sortedRows(rows, key, direction) {
  const collator = new Intl.Collator("en", { numeric: true });
  return [...rows].sort((first, second) => {
    const [a, b] = [key(first) ?? null, key(second) ?? null];
    if (a === null || b === null) return Number(a === null) - Number(b === null);
    return direction * (typeof a === "string" ? collator.compare(a, String(b)) : a - Number(b));
  });
}

/** @template Row */
export class Table {
  /**
   * @param {Column<Row>[]} columns
   * @param {Row[]} rows
   */
  constructor(columns, rows, firstRows = ROWS_PER_STEP) {
    this.columns = columns;
    this.rows = rows;
    this.shown = firstRows;
    /** @type {(row: Row) => boolean} */
    this.keeps = () => true;
    this.headings = columns.map((column) => this.heading(column));
    this.body = html("tbody");
    this.more = button("", () => this.showMore(), { class: "more" });
    const table = html("table", {}, html("thead", {}, html("tr", {}, this.headings)), this.body);
    this.element = html("div", {}, html("div", { class: "scrolls" }, table), this.more);
    this.draw();
  }

  /** @param {Column<Row>} column */
  heading({ title, kind, key }) {
    const cell = html("th", { scope: "col", class: kind });
    const sort = () => {
      const before = cell.getAttribute("aria-sort");
      const descending = before ? before === "ascending" : !!kind?.includes("number");
      for (const other of this.headings) other.removeAttribute("aria-sort");
      cell.setAttribute("aria-sort", descending ? "descending" : "ascending");
      if (key) this.rows = sortedRows(this.rows, key, descending ? -1 : 1);
      this.draw();
    };
    fill(cell, key ? button(title, sort) : title);
    return cell;
  }

  /** @param {(row: Row) => boolean} keeps */
  filter(keeps) {
    this.keeps = keeps;
    this.draw();
  }

  showMore() {
    this.shown += ROWS_PER_STEP;
    this.draw();
  }

  draw() {
    const rows = this.rows.filter(this.keeps);
    const cells = (/** @type {Row} */ row) =>
      this.columns.map(({ kind, cell }) => html("td", { class: kind }, cell(row)));
    fill(
      this.body,
      rows.slice(0, this.shown).map((row) => html("tr", {}, cells(row))),
      rows.length === 0 &&
        html("tr", {}, html("td", { colspan: this.columns.length, class: "dim" }, "Nothing matches.")),
    );
    this.more.hidden = rows.length <= this.shown;
    this.more.textContent = `Show more (${formatWhole(rows.length - this.shown)} left)`;
  }
}
