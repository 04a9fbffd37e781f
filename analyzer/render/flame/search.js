// What a search box matches.

/**
 * The text is looked for as typed, in either case: names are full of special characters, and "[kernel]" is
 * not meant as a set of letters. Only if no name holds it is it a regular expression.
 * @param {string} text
 * @param {string[][]} things each with the names that it goes by
 * @returns {boolean[] | null} for each thing; null for no text
 */
export function searchNames(text, things) {
  const plain = (/** @type {string} */ name) => name.toLowerCase().replaceAll("…", "...");
  const wanted = plain(text.trim());
  if (!wanted) return null;
  const found = things.map((names) => names.some((name) => plain(name).includes(wanted)));
  if (found.includes(true)) return found;
  try {
    const pattern = new RegExp(text.trim(), "i");
    return things.map((names) => names.some((name) => pattern.test(name)));
  } catch {
    return found;
  }
}
