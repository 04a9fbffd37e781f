// The small parts that every page is made of.
import { searchNames } from "../../render/flame/search.js";
import { recalled, remember } from "./address.js";
import { cssPercent, html } from "./dom.js";
import { formatQuantity, formatShare, NOT_MEASURED } from "./format.js";

/** @typedef {import("./dom.js").Child} Child */

/**
 * "Hot functions" becomes "hot-functions".
 * @param {string} title
 */
export function slug(title) {
  return title.toLowerCase().replace(/[^\p{L}\p{N}_]+/gu, "-");
}

/**
 * A titled part of a page. Each gets a link in the bar at the top, which `data-link` renames or empties.
 * @param {string} title
 * @param {...(Child | Child[])} children
 */
export function section(title, ...children) {
  const id = slug(title);
  return html("section", { id, tabindex: -1, "aria-label": title }, html("h2", {}, title), ...children);
}

/** @param {...Child} children */
export function note(...children) {
  return html("p", { class: "note" }, ...children);
}

/** @param {string} text */
export function warning(text) {
  return html("p", { class: "warning", role: "note" }, text);
}

/** @param {string} text */
export function code(text) {
  return html("code", {}, text);
}

/** @param {string} text */
export function dim(text) {
  return html("span", { class: "dim" }, text);
}

/**
 * @param {string} text
 * @param {string} [tone] a verdict, which gives the colour
 */
export function badge(text, tone = slug(text)) {
  return html("span", { class: `badge ${tone}` }, text);
}

/**
 * @param {Child} label
 * @param {(event: MouseEvent) => void} onclick
 * @param {import("./dom.js").Attributes} attributes
 */
export function button(label, onclick, attributes = {}) {
  return html("button", { type: "button", onclick, ...attributes }, label);
}

/**
 * A button that stays pressed. It starts as the address has it; `recalled(key)` tells how.
 * @param {string} key
 * @param {string} label
 * @param {(pressed: boolean) => void} onchange
 */
export function toggle(key, label, onchange) {
  const element = button(label, () => {
    const pressed = element.getAttribute("aria-pressed") === "false";
    element.setAttribute("aria-pressed", String(pressed));
    remember(key, pressed ? "on" : "");
    onchange(pressed);
  });
  element.setAttribute("aria-pressed", String(!!recalled(key)));
  return element;
}

/**
 * A search box. `onchange` is told which things match, or null when the box is empty; at once, if the address
 * has a text for it.
 * @param {string} key
 * @param {string} label
 * @param {() => string[][]} names of each thing: as the page shows it, and in full
 * @param {(matches: boolean[] | null) => void} onchange
 */
export function searchBox(key, label, names, onchange) {
  const input = html("input", {
    type: "search",
    placeholder: label,
    "aria-label": label,
    spellcheck: "false",
    autocapitalize: "off",
    value: recalled(key),
  });
  const search = () => onchange(searchNames(input.value, names()));
  input.addEventListener("input", () => {
    search();
    remember(key, input.value);
  });
  if (input.value) search();
  return input;
}

/**
 * A figure, or the words "not measured".
 * @param {number | null | undefined} value
 * @param {Unit} unit
 */
export function figure(value, unit) {
  const text = formatQuantity(value, unit);
  return text === NOT_MEASURED ? dim(text) : text;
}

/**
 * Large figures in a row.
 * @param {{label: string, value: Child, detail?: Child}[]} items
 */
export function tiles(items) {
  const tile = (/** @type {(typeof items)[0]} */ { label, value, detail }) =>
    html(
      "div",
      {},
      html("dt", {}, label),
      html("dd", {}, value),
      detail && html("dd", { class: "dim" }, detail),
    );
  return html("dl", { class: "tiles" }, items.map(tile));
}

/** @param {[string, Child][]} pairs */
export function facts(pairs) {
  const rows = pairs.map(([key, value]) => html("div", {}, html("dt", {}, key), html("dd", {}, value)));
  return html("dl", { class: "facts" }, rows);
}

/**
 * A percentage with a bar beside it.
 * @param {number} share
 */
export function shareBar(share) {
  const bar = html("span", { class: "meter" }, html("span", { style: `width:${cssPercent(share)}` }));
  return html("span", { class: "share" }, formatShare(share), bar);
}

/**
 * The key to a chart's colours.
 * @param {[colour: string, meaning: string][]} entries
 */
export function legend(entries) {
  const items = entries.map(([colour, meaning]) =>
    html("span", {}, html("i", { style: `background:${colour}` }), meaning),
  );
  return html("div", { class: "legend" }, items);
}

/**
 * A disclosure whose contents are made when it is first opened.
 * @param {string} id
 * @param {Child | Child[]} summary
 * @param {() => Child | Child[]} contents
 */
export function disclosure(id, summary, contents, startsOpen = false) {
  const body = html("div");
  const open = recalled(id) ? recalled(id) === "open" : startsOpen;
  const details = html("details", { id, open }, html("summary", {}, summary), body);
  const make = () => {
    if (details.open && !body.hasChildNodes()) body.append(html("div", {}, contents()));
  };
  details.addEventListener("toggle", () => {
    make();
    if (details.isConnected)
      remember(id, details.open === startsOpen ? "" : details.open ? "open" : "closed");
  });
  make();
  return details;
}
