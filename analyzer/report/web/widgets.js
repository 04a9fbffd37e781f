// The small parts that every page is made of.
import { nameMatcher } from "../../render/flame/search.js";
import { cssPercent, html } from "./dom.js";
import { formatQuantity, formatShare, NOT_MEASURED } from "./format.js";

/** @typedef {import("./dom.js").Child} Child */

/**
 * A titled part of a page. Each gets a link in the bar at the top.
 * @param {string} title
 * @param {...(Child | Child[])} children
 */
export function section(title, ...children) {
  const id = title.toLowerCase().replaceAll(" ", "-");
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
export function badge(text, tone = text) {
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
 * @param {string} label
 * @param {(pressed: boolean) => void} onchange
 */
export function toggle(label, onchange) {
  const element = button(label, () => {
    const pressed = element.getAttribute("aria-pressed") === "false";
    element.setAttribute("aria-pressed", String(pressed));
    onchange(pressed);
  });
  element.setAttribute("aria-pressed", "false");
  return element;
}

/**
 * A search box. `onchange` is given a test of names, or null when the box is empty. A name matches if
 * it holds the text as typed, or as a regular expression: C++ names are full of special characters.
 * @param {string} label
 * @param {(matches: ((name: string) => boolean) | null) => void} onchange
 */
export function searchBox(label, onchange) {
  const input = html("input", {
    type: "search",
    placeholder: label,
    "aria-label": label,
    spellcheck: "false",
  });
  input.addEventListener("input", () => onchange(nameMatcher(input.value)));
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
 * @param {Child | Child[]} summary
 * @param {() => Child | Child[]} contents
 */
export function disclosure(summary, contents, open = false) {
  const body = html("div");
  const details = html("details", { open }, html("summary", {}, summary), body);
  const make = () => {
    if (details.open && !body.hasChildNodes()) body.append(html("div", {}, contents()));
  };
  details.addEventListener("toggle", make);
  make();
  return details;
}
