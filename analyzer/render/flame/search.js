// What a search box matches.

/**
 * Text that is in a name as typed matches, in either case, and so does a regular expression.
 * @param {string} text
 * @returns {((name: string) => boolean) | null} null for no text
 */
export function nameMatcher(text) {
  if (!text) return null;
  const holdsText = (/** @type {string} */ name) => name.toLowerCase().includes(text.toLowerCase());
  try {
    const pattern = new RegExp(text, "i");
    return (name) => holdsText(name) || pattern.test(name);
  } catch {
    return holdsText;
  }
}
