// Linear scales with round ticks, for the charts.
import { formatQuantity } from "./format.js";

/**
 * @param {number[]} values
 * @returns {[number, number]} their range with a margin, never empty and never below zero
 */
export function paddedRange(values) {
  const low = values.reduce((a, b) => Math.min(a, b));
  const high = values.reduce((a, b) => Math.max(a, b));
  // Labels have three digits, so a narrower range would repeat them.
  const margin = Math.max((high - low) * 0.08, high * 0.02) || 1;
  return [Math.max(0, low - margin), high + margin];
}

/**
 * @param {[number, number]} domain
 * @param {number} from
 * @param {number} to
 */
export function linearScale([low, high], from, to) {
  return (/** @type {number} */ value) => from + ((value - low) / (high - low || 1)) * (to - from);
}

/**
 * At most about `count` round values in the range, each with its label.
 * @param {[number, number]} range
 * @param {number} count
 * @param {Unit} unit
 */
export function ticks([low, high], count, unit) {
  if (!(high > low)) return [];
  const base = unit === "bytes" ? 1024 ** Math.max(0, Math.floor(Math.log2(high) / 10)) : 1;
  const least = Math.max(1, (high - low) / Math.max(count, 2)) / base;
  const power = 10 ** Math.floor(Math.log10(least));
  const step = base * power * ([1, 2, 5].find((factor) => factor * power >= least) ?? 10);
  const found = [];
  for (let n = Math.ceil(low / step); n * step <= high; n++)
    found.push({ value: n * step, label: n === 0 ? "0" : formatQuantity(n * step, unit) });
  return found;
}
