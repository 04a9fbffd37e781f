// Colours that depend on data. They are mixed from the theme's variables, so they follow light and dark.
import { cssPercent } from "./dom.js";

const SERIES_COLOURS = 6;

/**
 * @param {string} variable
 * @param {number} strength from 0, which is neutral, to 1
 */
function tint(variable, strength) {
  return `color-mix(in oklab, var(${variable}) ${cssPercent(Math.min(1, strength))}, var(--neutral))`;
}

/**
 * The square root keeps warm code visible beside the hottest.
 * @param {number} share of the hottest
 */
export function heatColour(share) {
  return share > 0 ? tint("--hot", 0.15 + 0.85 * Math.sqrt(share)) : "var(--neutral)";
}

/** @param {number} change from -1, much faster, to 1, much slower */
export function changeColour(change) {
  return tint(change > 0 ? "--slower" : "--faster", Math.abs(change));
}

/**
 * One of a few hues, with the last for all that are left. A name varies the shade, to tell neighbours apart.
 * @param {number} rank
 */
export function seriesColour(rank, name = "") {
  let hash = 0;
  for (let i = 0; i < name.length; i++) hash = (hash * 31 + name.charCodeAt(i)) % 1009;
  return tint(`--series-${Math.min(rank, SERIES_COLOURS - 1)}`, 1 - 0.04 * (hash % 10));
}

/**
 * @param {string[]} names in order of rank
 * @returns {[string, string][]}
 */
export function seriesLegend(names) {
  const labels = names.length > SERIES_COLOURS ? [...names.slice(0, SERIES_COLOURS - 1), "others"] : names;
  return labels.map((label, rank) => [seriesColour(rank), label]);
}
