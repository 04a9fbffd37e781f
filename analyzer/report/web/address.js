// The address holds all that the reader chose, as "#KEY=VALUE&…": the view ("benchmark" with "side", or
// "compare"), the element to show ("at"), and each control that is not as it started. Things go by their
// names, so that an address still holds in the page of a later recording.
import { html } from "./dom.js";

/** @typedef {{benchmark?: string, side?: string, compare?: string}} View the overview has none of them */

const VIEW_KEYS = ["benchmark", "side", "compare"];
const SCROLL_PAUSE_MS = 150;

/** What the document now shows: the address, less "at". @type {string | null} */
let drawnState = null;
/** Each may make an element that is not in the view until asked for. @type {((id: string) => void)[]} */
let elementMakers = [];

function addressFields() {
  return new URLSearchParams(location.hash.slice(1));
}

/** @param {URLSearchParams} fields */
function hashOf(fields) {
  return `#${String(fields).replace(/%3A|%2F|%2C|%40/g, decodeURIComponent)}`;
}

function stateText() {
  const fields = addressFields();
  fields.delete("at");
  return String(fields);
}

/** @returns {View} */
export function currentView() {
  return Object.fromEntries([...addressFields()].filter(([key]) => VIEW_KEYS.includes(key)));
}

/**
 * @param {View} view
 * @param {string} [at] the id of one of its elements
 */
export function addressOf(view, at) {
  return hashOf(new URLSearchParams(at ? { ...view, at } : view));
}

/** @param {string} key */
export function recalled(key) {
  return addressFields().get(key) ?? "";
}

export function recalledKeys() {
  return [...addressFields().keys()];
}

/**
 * Puts a control's state in the address, with the section that the reader is in. It is no step for Back.
 * @param {string} key
 * @param {string} value empty for the state that it starts in
 */
export function remember(key, value) {
  if (recalled(key) === value) return;
  const fields = addressFields();
  if (value) fields.set(key, value);
  else fields.delete(key);
  const place = document.activeElement?.closest("section, details[id][open]");
  if (place) fields.set("at", place.id);
  else fields.delete("at");
  history.replaceState(history.state, "", hashOf(fields));
  drawnState = stateText();
}

function rememberScroll() {
  if (history.state?.scroll !== scrollY) history.replaceState({ scroll: scrollY }, "");
}

/** @param {(id: string) => void} make */
export function onDemand(make) {
  elementMakers.push(make);
}

/**
 * Opens an element, scrolls to it and gives it the keyboard.
 * @param {string} id
 */
function reveal(id) {
  if (!document.getElementById(id)) for (const make of elementMakers) make(id);
  const element = document.getElementById(id);
  const summary = element instanceof HTMLDetailsElement ? element.querySelector("summary") : null;
  (summary ?? element)?.focus({ preventScroll: true });
  if (element instanceof HTMLDetailsElement) {
    element.open = true;
    // The browser's own event comes too late for the contents to count in the scrolling.
    element.dispatchEvent(new Event("toggle"));
  }
  element?.scrollIntoView();
}

/**
 * Goes to an element of the current view, as a step that Back undoes.
 * @param {string} id
 */
export function goTo(id) {
  const fields = addressFields();
  fields.set("at", id);
  rememberScroll();
  history.pushState(null, "", hashOf(fields));
  reveal(id);
}

/**
 * A link within the current view.
 * @param {string} id
 * @param {import("./dom.js").Child} label
 */
export function linkTo(id, label) {
  const onclick = (/** @type {MouseEvent} */ event) => {
    if (event.ctrlKey || event.metaKey || event.shiftKey) return;
    event.preventDefault();
    goTo(id);
  };
  return html("a", { href: addressOf(currentView(), id), onclick }, label);
}

/**
 * Calls `draw` now, and whenever the address comes to name something else.
 * @param {() => void} draw
 */
export function followAddress(draw) {
  const arrive = () => {
    const [scroll, at, isFirst] = [history.state?.scroll, recalled("at"), drawnState === null];
    if (stateText() !== drawnState) {
      [drawnState, elementMakers] = [stateText(), []];
      draw();
    }
    const place = () => {
      if (typeof scroll === "number") scrollTo(0, scroll);
      else if (at || !isFirst) reveal(at || "top");
    };
    // Charts have no height until they have been laid out once.
    requestAnimationFrame(() => setTimeout(place));
  };
  // The browser would restore the position before the view is there.
  history.scrollRestoration = "manual";
  let pause = 0;
  addEventListener("scroll", () => {
    clearTimeout(pause);
    pause = setTimeout(rememberScroll, SCROLL_PAUSE_MS);
  });
  addEventListener("click", rememberScroll, { capture: true });
  addEventListener("beforeunload", rememberScroll);
  addEventListener("popstate", arrive);
  arrive();
}
