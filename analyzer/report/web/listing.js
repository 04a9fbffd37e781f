// Listings of code: one function with its source and samples, and two builds of one side by side.
import { heatColour } from "./colours.js";
import { html } from "./dom.js";
import { formatShare, formatTime, plural } from "./format.js";
import { note } from "./widgets.js";

/** @param {number} [count] */
function skippedRow(count) {
  return html(
    "tr",
    { class: "skipped" },
    html("td", { colspan: 4 }, count ? `⋯ ${plural(count, "line")} ⋯` : "⋯"),
  );
}

/**
 * @param {number | null | undefined} weight
 * @param {number} hottest
 * @param {(weight: number) => string} format
 */
function heatCell(weight, hottest, format) {
  if (!weight) return html("td");
  return html("td", { class: "number", style: `background:${heatColour(weight / hottest)}` }, format(weight));
}

/**
 * @param {string[]} titles
 * @param {HTMLElement[]} rows
 */
function listingTable(titles, rows) {
  const head = html(
    "tr",
    {},
    titles.map((title) => html("th", { scope: "col" }, title)),
  );
  const table = html("table", {}, html("thead", {}, head), html("tbody", {}, rows));
  return html("div", { class: "listing scrolls", tabindex: 0 }, table);
}

/**
 * @param {Listing} listing
 * @param {number} total the weight of the whole profile
 */
export function annotatedListing({ rows, reason, notes }, total) {
  if (reason) return [note(`No code: ${reason}`)];
  const hottest = rows.reduce((most, { self, address }) => Math.max(most, (address && self) || 0), 0);
  const rowOf = (/** @type {ListingRow} */ { skipped, line, address, text, self }) => {
    if (skipped) return skippedRow(skipped);
    const share = line
      ? html("td", { class: "number dim" }, !!self && formatShare(self / total))
      : heatCell(self, hottest, (weight) => formatShare(weight / total));
    const cells = [
      share,
      html("td", { class: "number dim" }, line ?? address),
      html("td", { class: "text" }, text),
    ];
    return html("tr", { class: line && "source" }, cells);
  };
  return [
    ...notes.map((text) => note(text)),
    listingTable(["Share", "Place", "Source and instructions"], rows.map(rowOf)),
  ];
}

/** @param {InstructionPair[]} pairs */
export function pairedListing(pairs) {
  const hottest = pairs.reduce((most, pair) => Math.max(most, pair.base_ns ?? 0, pair.head_ns ?? 0), 0);
  const rowOf = (/** @type {InstructionPair} */ { base, head, base_ns, head_ns, differs }) =>
    html(
      "tr",
      {},
      heatCell(base_ns, hottest, formatTime),
      html("td", { class: differs && base ? "side gone" : "side" }, base && `${differs ? "−" : " "} ${base}`),
      heatCell(head_ns, hottest, formatTime),
      html("td", { class: differs && head ? "side new" : "side" }, head && `${differs ? "+" : " "} ${head}`),
    );
  return listingTable(
    ["Time", "Base", "Time", "Head"],
    pairs.map((pair) => (pair.base || pair.head ? rowOf(pair) : skippedRow())),
  );
}
