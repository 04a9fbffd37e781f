// Listings of code: one function with its source and samples, and two builds of one side by side.
import { heatColour } from "./colours.js";
import { html, onWidth } from "./dom.js";
import { formatShare, formatTime, plural } from "./format.js";
import { button, code, note } from "./widgets.js";

const HOTTEST_LINES = 5;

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

/** @param {HTMLElement | undefined} row of a listing */
function centreOn(row) {
  const listing = row?.closest(".listing");
  if (!row || !listing) return;
  listing.querySelector(".hottest")?.classList.remove("hottest");
  row.classList.add("hottest");
  listing.scrollTop = row.offsetTop - listing.clientHeight / 2;
}

/**
 * A long listing scrolls.
 * @param {string[]} titles
 * @param {HTMLElement[]} rows
 * @param {HTMLElement | undefined} start the row that it opens at
 */
function listingTable(titles, rows, start) {
  const headings = titles.map((title) => html("th", { scope: "col" }, title));
  const table = html("table", {}, html("thead", {}, html("tr", {}, headings)), html("tbody", {}, rows));
  const listing = html("div", { class: "listing", tabindex: 0, role: "group", "aria-label": "Code" }, table);
  onWidth(listing, () => centreOn(start));
  return listing;
}

/**
 * @template T
 * @param {T[]} items
 * @param {(item: T) => number} weightOf
 */
function heaviestFirst(items, weightOf) {
  return [...items].sort((a, b) => weightOf(b) - weightOf(a));
}

/** @param {Spot[]} spots */
export function spotsWeight(spots) {
  return spots.reduce((sum, [, , weight]) => sum + weight, 0);
}

/**
 * The sampled instructions of a listing that are of one function: its own, or one that was inlined there.
 * @param {Listing} listing
 * @param {number} index
 */
export function spotsOf(listing, index) {
  return listing.spots.filter(([, , , inlined]) => listing.function === index || inlined.includes(index));
}

/**
 * The weight of each row. A line among instructions has that of those below it.
 * @param {ListingRow[]} rows
 * @param {Spot[]} spots
 */
function rowWeights(rows, spots) {
  const byAddress = new Map(spots.map(([address, , weight]) => [address, weight]));
  const weights = rows.map(({ address, total }) => total ?? byAddress.get(address ?? "") ?? 0);
  let line = -1;
  for (const [index, row] of rows.entries()) {
    if (!row.address) line = row.line && row.total === undefined ? index : -1;
    else if (line >= 0) weights[line] += weights[index];
  }
  return weights;
}

/**
 * @param {Listing} listing
 * @param {number} index of the function whose samples are marked
 * @param {Profile} profile
 * @returns {import("./dom.js").Child[]}
 */
export function annotatedListing(listing, index, { total, functions }) {
  const { rows, reason, notes, lacks_debug_info } = listing;
  if (reason) return [note(`No code: ${reason}.`)];
  const spots = spotsOf(listing, index);
  const weights = rowWeights(rows, spots);
  const hottest = weights.reduce((a, b) => Math.max(a, b), 0);
  const share = (/** @type {number} */ weight) => formatShare(weight / total);
  const elements = rows.map(({ skipped, line, address, text, total }, at) => {
    if (skipped) return skippedRow(skipped);
    const cells = [
      heatCell(weights[at], hottest, share),
      html("td", { class: "place dim" }, line ?? address),
      html("td", { class: "text" }, text),
    ];
    return html("tr", { class: line && total === undefined && "source" }, cells);
  });

  // The compiler scatters a line's instructions, so its whole share is nowhere in the listing.
  const byLine = Map.groupBy(spots, ([, place]) => place);
  const lines = heaviestFirst([...byLine], ([, its]) => spotsWeight(its));
  const rowOf = (/** @type {Spot[]} */ its) => {
    const [[hot]] = heaviestFirst(its, ([, , weight]) => weight);
    return elements[rows.findIndex(({ address }) => address === hot)];
  };
  const texts = new Map(listing.lines);
  const items = lines.slice(0, HOTTEST_LINES).flatMap(([place, its]) => {
    if (!place) return [];
    const row = rowOf(its);
    const link = row ? button(place, () => centreOn(row), { class: "link" }) : place;
    return html("li", {}, html("b", {}, share(spotsWeight(its))), link, code(texts.get(place)?.trim() ?? ""));
  });

  const isScript = rows.some((row) => row.total !== undefined);
  const start = isScript || !lines[0] ? elements[weights.indexOf(hottest)] : rowOf(lines[0][1]);
  const titles = isScript
    ? ["With callees", "Line", "Source"]
    : ["Share", "Place", "Source and instructions"];
  const { object } = functions[listing.function];
  return [
    lacks_debug_info &&
      note(
        `No source: ${object} has no line information. Build it with `,
        code("-g"),
        ", or install its debug symbols, and record again.",
      ),
    ...notes.map((text) => note(text)),
    items.length > 0 && html("ol", { class: "hot-lines", "aria-label": "Hottest lines" }, items),
    listingTable(titles, elements, start),
  ];
}

/** @param {InstructionPair[]} pairs */
export function pairedListing(pairs) {
  const times = pairs.map(({ base_ns, head_ns }) => Math.max(base_ns ?? 0, head_ns ?? 0));
  const hottest = times.reduce((a, b) => Math.max(a, b), 0);
  const rowOf = (/** @type {InstructionPair} */ { base, head, base_ns, head_ns, differs }) =>
    html(
      "tr",
      {},
      heatCell(base_ns, hottest, formatTime),
      html("td", { class: differs && base ? "side gone" : "side" }, base && `${differs ? "−" : " "} ${base}`),
      heatCell(head_ns, hottest, formatTime),
      html("td", { class: differs && head ? "side new" : "side" }, head && `${differs ? "+" : " "} ${head}`),
    );
  const rows = pairs.map((pair) => (pair.base || pair.head ? rowOf(pair) : skippedRow()));
  const start = hottest > 0 ? times.indexOf(hottest) : pairs.findIndex(({ differs }) => differs);
  return listingTable(["Time", "Base", "Time", "Head"], rows, rows[start]);
}
