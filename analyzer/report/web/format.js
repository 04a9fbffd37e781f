// Quantities as people read them: as assay prints them in a terminal, whatever the browser's locale.

export const NOT_MEASURED = "not measured";

/** @param {number} value */
function threeDigits(value) {
  const size = Math.abs(value);
  return value.toFixed(size >= 99.95 ? 0 : size >= 9.995 ? 1 : 2);
}

/**
 * @param {number} value
 * @param {number} step
 * @param {string[]} units
 */
function scaled(value, step, units) {
  let index = 0;
  for (; Math.abs(value) >= 999.5 && index < units.length - 1; index++) value /= step;
  return `${index === 0 ? Math.round(value) : threeDigits(value)} ${units[index]}`;
}

/** @param {number} ns */
export function formatTime(ns) {
  if (ns < 100 && !Number.isInteger(ns)) return `${Number(ns.toPrecision(3))} ns`;
  if (ns < 120e9) return scaled(ns, 1000, ["ns", "µs", "ms", "s"]);
  const seconds = Math.round(ns / 1e9);
  const pair = (/** @type {number} */ count, /** @type {string} */ units) =>
    `${Math.floor(count / 60)}${units[0]} ${String(count % 60).padStart(2, "0")}${units[1]}`;
  return seconds < 3600 ? pair(seconds, "ms") : pair(Math.floor(seconds / 60), "hm");
}

/** @param {number} bytes */
export function formatBytes(bytes) {
  return scaled(bytes, 1024, ["B", "KiB", "MiB", "GiB", "TiB"]);
}

/** @param {number} count */
export function formatWhole(count) {
  return Math.round(count).toLocaleString("en-US");
}

/** @param {number} count */
export function formatCount(count) {
  if (Math.abs(count) >= 1e6) return scaled(count, 1000, ["", "k", "M", "G", "T"]);
  return Number.isInteger(count) || Math.abs(count) >= 100 ? formatWhole(count) : threeDigits(count);
}

/**
 * @param {number | null | undefined} value
 * @param {Unit} unit
 */
export function formatQuantity(value, unit) {
  if (value === null || value === undefined) return NOT_MEASURED;
  if (unit === "ns") return formatTime(value);
  if (unit === "bytes") return formatBytes(value);
  if (unit === "count") return formatCount(value);
  return `${Math.abs(value) < 1000 ? Number(value.toPrecision(4)) : formatCount(value)} ${unit}`.trim();
}

/**
 * The unit of a setting or condition, which recordings give by the end of its key. A metric has its own.
 * @param {string} key
 * @returns {Unit}
 */
export function unitOfKey(key) {
  return key.endsWith("_ns") ? "ns" : key.endsWith("_bytes") ? "bytes" : "count";
}

/** @param {number} share */
export function formatShare(share) {
  return share > 0 && share < 0.0005 ? "<0.1%" : `${(100 * share).toFixed(1)}%`;
}

/** @param {number} value */
function signOf(value) {
  return value > 0 ? "+" : value < 0 ? "−" : "";
}

/**
 * @param {number} delta
 * @param {Unit} unit
 */
export function formatDelta(delta, unit) {
  return signOf(delta) + formatQuantity(Math.abs(delta), unit);
}

/**
 * 1.1 is "+10.0%", and 3 is "3.00×".
 * @param {number} ratio
 */
export function formatRatio(ratio) {
  if (ratio >= 2) return `${threeDigits(ratio)}×`;
  const percent = Number((100 * (ratio - 1)).toFixed(1));
  return `${signOf(percent)}${Math.abs(percent).toFixed(1)}%`;
}

/**
 * The same for a change that has a verdict, which "0.0%" beside it would contradict.
 * @param {number} ratio
 */
export function formatCertainRatio(ratio) {
  const percent = Math.abs(100 * (ratio - 1));
  if (percent === 0 || percent >= 0.05) return formatRatio(ratio);
  return `${signOf(ratio - 1)}${percent.toFixed(Math.ceil(-Math.log10(percent)))}%`;
}

/** @param {string} text */
export function capitalised(text) {
  return text.charAt(0).toUpperCase() + text.slice(1);
}

/** @param {Figure} unixMs */
export function formatDate(unixMs) {
  if (unixMs === null) return "undated";
  return `${new Date(unixMs).toISOString().slice(0, 16).replace("T", " ")} UTC`;
}

/**
 * @param {number} count
 * @param {string} one
 */
export function plural(count, one, many = `${one}s`) {
  return `${formatWhole(count)} ${count === 1 ? one : many}`;
}

/**
 * The words of a command, as a shell would need them typed.
 * @param {string[]} words
 */
export function formatCommand(words) {
  return words
    .map((word) => (/^[\w@%+=:,./-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`))
    .join(" ");
}
