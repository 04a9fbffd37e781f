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

/**
 * Code that ran, which never looks like code that did not.
 * @param {number} heat from 0, for a function that only calls others, to 1
 * @param {number} part how much of the area ran
 */
export function warmthColour(heat, part) {
  const warm = `color-mix(in oklab, var(--hot) ${cssPercent(heat)}, var(--ran))`;
  return `color-mix(in oklab, ${warm} ${cssPercent(0.15 + 0.85 * part)}, var(--neutral))`;
}

/** @param {number} change from -1, much faster, to 1, much slower */
export function changeColour(change) {
  return tint(change > 0 ? "--slower" : "--faster", Math.abs(change));
}

/**
 * FNV-1a.
 * @param {string} name
 */
export function nameHash(name) {
  let hash = 0x811c9dc5;
  for (let i = 0; i < name.length; i++) hash = Math.imul(hash ^ name.charCodeAt(i), 0x1000193);
  return hash >>> 0;
}

/**
 * One of a few hues, with the last for all that are left. A name varies the shade, to tell neighbours apart.
 * @param {number} rank
 */
export function seriesColour(rank, name = "") {
  return tint(`--series-${Math.min(rank, SERIES_COLOURS - 1)}`, 1 - 0.04 * (nameHash(name) % 10));
}

/**
 * @param {string[]} names in order of rank
 * @param {Set<string>} present those that the chart has
 * @returns {[string, string][]}
 */
export function seriesLegend(names, present) {
  const ranks = [...names.keys()].filter((rank) => present.has(names[rank]));
  return [...Map.groupBy(ranks, (rank) => seriesColour(rank))].map(([colour, alike]) => [
    colour,
    alike.length > 1 ? "others" : names[alike[0]],
  ]);
}
