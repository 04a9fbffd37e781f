// Listings of code: one function with its source and samples, and two builds of one side by side.
import { heatColour } from "./colours.js";
import { html, onWidth } from "./dom.js";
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
  const style = `background:${heatColour(weight / hottest)}`;
  return html("td", { class: weight === hottest ? "number hottest" : "number", style }, format(weight));
}

/**
 * A long listing scrolls, and starts at its hottest line.
 * @param {string[]} titles
 * @param {HTMLElement[]} rows
 */
function listingTable(titles, rows) {
  const headings = titles.map((title) => html("th", { scope: "col" }, title));
  const table = html("table", {}, html("thead", {}, html("tr", {}, headings)), html("tbody", {}, rows));
  const listing = html("div", { class: "listing", tabindex: 0 }, table);
  onWidth(listing, () => {
    const hottest = listing.querySelector(".hottest");
    if (hottest instanceof HTMLElement) listing.scrollTop = hottest.offsetTop - listing.clientHeight / 2;
  });
  return listing;
}

/**
 * @param {Listing} listing
 * @param {number} total the weight of the whole profile
 */
export function annotatedListing({ rows, reason, notes }, total) {
  if (reason) return [note(`No code: ${reason}`)];
  const hottest = rows.reduce(
    (most, row) => Math.max(most, row.total ?? ((row.address && row.self) || 0)),
    0,
  );
  const share = (/** @type {number} */ weight) => formatShare(weight / total);
  const lines = rows.flatMap(({ skipped, line, address, text, self, total: withCallees }, index) => {
    if (skipped) return skippedRow(skipped);
    if (withCallees !== undefined) {
      const cells = [
        html("td", { class: "number dim" }, line),
        html("td", { class: "text", colspan: 2 }, text),
      ];
      return html("tr", {}, heatCell(withCallees, hottest, share), cells);
    }
    // A line of source that is missing, or that is blank, is only named beside its first instruction.
    if (line && !text) return [];
    const place =
      line ?? (rows[index - 1]?.text || rows[index - 1]?.total !== undefined ? null : rows[index - 1]?.line);
    const cells = [
      line ? html("td") : heatCell(self, hottest, share),
      html("td", { class: "number dim" }, address),
      html("td", { class: "text" }, text),
      html("td", { class: "number dim" }, place),
    ];
    return html("tr", { class: line && "source" }, cells);
  });
  const titles = rows.some((row) => row.total !== undefined)
    ? ["With callees", "Line", "Source", ""]
    : ["Share", "Address", "Source and instructions", ""];
  return [...notes.map((text) => note(text)), listingTable(titles, lines)];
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
