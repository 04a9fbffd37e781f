// Function names at a length that can be read. One C++ name can fill a paragraph.
import { html } from "./dom.js";

const LONGEST_UNTOUCHED_NAME = 48;

/** Brackets, and the things that only look like them. */
const NAME_TOKENS = /operator ?(?:\(\)|<=>|<<=?|>>=?|->|[<>]=?) ?|\(anonymous namespace\)|->|\w+|[^]/g;

/** Only the name of a template starts with one. */
const RETURN_TYPE = /^[^(]*? (?=(?:\(anonymous namespace\)|[^ (])+(?:\(\)| )?<…>\()/;

/**
 * "void std::sort<int*>(int*, int*)" becomes "std::sort<…>(…)". Rust's "<T as Trait>::f" keeps its type.
 * @param {string} name
 */
export function shortName(name) {
  if (name.length <= LONGEST_UNTOUCHED_NAME || !name.includes("::")) return name;
  let [short, depth, inside] = ["", 0, ""];
  for (const [token] of name.matchAll(NAME_TOKENS)) {
    const opens = token === "<" || token === "(";
    if (depth === 0) {
      if (opens && short && !(token === "(" ? /(::| )$/ : /::$/).test(short)) [depth, inside] = [1, ""];
      short += token;
    } else {
      depth += opens ? 1 : token === ">" || token === ")" ? -1 : 0;
      if (depth === 0) short += inside + token;
      inside = "…";
    }
  }

  return depth === 0 ? short.replace(RETURN_TYPE, "") : name;
}

/**
 * The short name, with the whole one as its tooltip.
 * @param {string} name
 */
export function functionName(name) {
  return html("code", { title: name }, shortName(name));
}
