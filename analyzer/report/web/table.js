// Tables that sort by a column and filter by a name, and that show their first rows until asked for more.
import { recalled, remember } from "./address.js";
import { fill, html } from "./dom.js";
import { formatWhole } from "./format.js";
import { button, searchBox, slug } from "./widgets.js";

/**
 * @template Row
 * @typedef {object} Column
 * @property {string} title
 * @property {(row: Row) => import("./dom.js").Child | import("./dom.js").Child[]} cell
 * @property {(row: Row) => number | string | null | undefined} [key] makes the column sortable
 * @property {string} [kind] classes: "number", "name" (takes the spare width), "drawing" (has no visible
 *   title), "wide" (not on a narrow screen)
 */

/**
 * @template Row
 * @typedef {object} TableOptions
 * @property {number} [first] how many rows to show at first
 * @property {(row: Row) => number} [rank] until the table is sorted, the lowest are the last to be folded away
 * @property {{label: string, texts: (row: Row) => string[]}} [filter] a search box, and what it looks in
 */

const ROWS_PER_STEP = 200;
/** With more columns than this, a narrow screen gives each row several lines. */
const MOST_NARROW_COLUMNS = 2;

/**
 * Rows with no value go last, whichever the direction.
 * @template Row
 * @param {Row[]} rows
 * @param {NonNullable<Column<Row>["key"]>} key
 * @param {number} direction 1 or -1
 */
function sortedRows(rows, key, direction) {
  const collator = new Intl.Collator("en", { numeric: true });
  return rows
    .map((row) => ({ row, value: key(row) ?? null }))
    .sort(({ value: a }, { value: b }) => {
      if (a === null || b === null) return Number(a === null) - Number(b === null);
      return direction * (typeof a === "string" ? collator.compare(a, String(b)) : a - Number(b));
    })
    .map(({ row }) => row);
}

/** @template Row */
export class Table {
  /**
   * @param {string} name under which the address keeps its state; no other table of the view has it
   * @param {Column<Row>[]} columns
   * @param {Row[]} rows
   * @param {TableOptions<Row>} options
   */
  constructor(name, columns, rows, options = {}) {
    this.name = name;
    this.columns = columns;
    this.rows = this.kept = rows;
    this.options = options;
    /** A column's slug, after a "-" if it descends. */
    this.order = recalled(`${name}.sort`);
    this.shown = Number(recalled(`${name}.rows`)) || (options.first ?? ROWS_PER_STEP);
    this.headings = columns.map((column) => this.heading(column));
    this.body = html("tbody");
    this.more = button("", () => this.showMore(), { class: "more" });
    this.count = html("output", { class: "dim" });
    const kind = columns.length > MOST_NARROW_COLUMNS && "stacks";
    this.table = html("table", { class: kind }, html("thead", {}, html("tr", {}, this.headings)), this.body);
    const box = options.filter && html("div", { class: "toolbar" }, this.box(options.filter), this.count);
    this.element = html("div", {}, box, html("div", { class: "scrolls" }, this.table), this.more);
    this.draw();
  }

  /** @param {NonNullable<TableOptions<Row>["filter"]>} filter */
  box({ label, texts }) {
    const names = () => this.rows.map(texts);
    return searchBox(`${this.name}.filter`, label, names, (matches) => {
      this.kept = matches ? this.rows.filter((_, index) => matches[index]) : this.rows;
      if (this.element) this.draw();
    });
  }

  /** @param {Column<Row>} column */
  heading({ title, kind, key }) {
    const orders = kind?.includes("number")
      ? [`-${slug(title)}`, slug(title)]
      : [slug(title), `-${slug(title)}`];
    // The third press brings back the order that the table came in.
    const sort = () => {
      this.order = orders[orders.indexOf(this.order) + 1] ?? "";
      remember(`${this.name}.sort`, this.order);
      this.draw();
    };
    return html("th", { scope: "col", class: kind }, key ? button(title, sort) : html("span", {}, title));
  }

  showMore() {
    this.shown += ROWS_PER_STEP;
    remember(`${this.name}.rows`, String(this.shown));
    this.draw();
  }

  /** @param {Column<Row> | undefined} by */
  visibleRows(by) {
    const { kept, shown, options } = this;
    if (by?.key) return sortedRows(kept, by.key, this.order.startsWith("-") ? -1 : 1).slice(0, shown);
    if (!options.rank) return kept.slice(0, shown);
    const chosen = new Set(sortedRows(kept, options.rank, 1).slice(0, shown));
    return kept.filter((row) => chosen.has(row));
  }

  draw() {
    const by = this.columns.find(({ title, key }) => key && slug(title) === this.order.replace(/^-/, ""));
    for (const [index, heading] of this.headings.entries()) {
      if (this.columns[index] !== by) heading.removeAttribute("aria-sort");
      else heading.setAttribute("aria-sort", this.order.startsWith("-") ? "descending" : "ascending");
    }
    const isFiltered = this.kept !== this.rows;
    this.table.classList.toggle("rearranged", !!by || isFiltered);
    const cells = (/** @type {Row} */ row) =>
      this.columns.map(({ kind, cell, title }) =>
        html("td", { class: kind, "data-title": title }, cell(row)),
      );
    const nothing = html("td", { colspan: this.columns.length, class: "name dim" }, "Nothing matches.");
    fill(
      this.body,
      this.visibleRows(by).map((row) => html("tr", {}, cells(row))),
      this.kept.length === 0 && html("tr", {}, nothing),
    );
    fill(this.count, isFiltered && `${formatWhole(this.kept.length)} of ${formatWhole(this.rows.length)}`);
    this.more.hidden = this.kept.length <= this.shown;
    this.more.textContent = `Show more (${formatWhole(this.kept.length - this.shown)} left)`;
  }
}
