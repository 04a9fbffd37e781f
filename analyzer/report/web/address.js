// Addresses within the file: "#VIEW/ELEMENT", such as "#benchmark-3/flame-graph". The first view is "".
import { html } from "./dom.js";

export function currentAddress() {
  const [view, element = ""] = location.hash.slice(1).split("/");
  return { view, element };
}

/** @param {string} id of an element of the current view */
export function addressOf(id) {
  return `#${currentAddress().view}/${id}`;
}

/**
 * A link within the current view. It also works a second time, when the address does not change.
 * @param {string} id
 * @param {import("./dom.js").Child} label
 */
export function linkTo(id, label) {
  return html("a", { href: addressOf(id), onclick: () => reveal(id) }, label);
}

/**
 * Opens an element, scrolls to it and gives it the keyboard.
 * @param {string} id
 */
export function reveal(id) {
  const element = document.getElementById(id);
  if (element instanceof HTMLDetailsElement) element.open = true;
  const summary = element instanceof HTMLDetailsElement ? element.querySelector("summary") : null;
  (summary ?? element)?.focus({ preventScroll: true });
  element?.scrollIntoView();
}
