// A ratio and its confidence interval, in words and as a small chart around "no change".
import { linearScale } from "./axis.js";
import { svg } from "./dom.js";
import { formatRatio } from "./format.js";
import { note } from "./widgets.js";

const INTERVAL_WIDTH = 180;

/** @param {Change & {kind?: MetricKind}} change */
export function intervalText({ interval, kind }) {
  if (!interval) return "";
  if (interval[0] === interval[1]) return kind?.exact ? "exact" : "no spread";
  return `${formatRatio(interval[0])} to ${formatRatio(interval[1])}`;
}

/**
 * Makes charts that share one logarithmic scale, so that a halving is as long as a doubling. The scale
 * ends at those: one wild interval must not flatten the rest.
 * @param {Change[]} changes
 * @param {number} margin within which a change counts as none
 */
export function intervalCharts(changes, margin) {
  const ends = changes.flatMap(({ interval }) => interval ?? []).map((ratio) => Math.abs(Math.log(ratio)));
  const reach = Math.min(
    Math.LN2,
    ends.reduce((a, b) => Math.max(a, b), 3 * margin),
  );
  const scale = linearScale([-reach, reach], 5, INTERVAL_WIDTH - 5);
  const x = (/** @type {number} */ ratio) => scale(Math.max(-reach, Math.min(reach, Math.log(ratio))));
  return (/** @type {Change | undefined} */ change) =>
    typeof change?.ratio === "number" &&
    svg(
      "svg",
      { class: `interval ${change.verdict}`, width: INTERVAL_WIDTH, height: 18, "aria-hidden": "true" },
      svg("rect", { x: x(1 - margin), width: x(1 + margin) - x(1 - margin), height: 18 }),
      svg("line", { class: "zero", x1: x(1), x2: x(1), y2: 18 }),
      change.interval &&
        svg("line", { class: "range", x1: x(change.interval[0]), x2: x(change.interval[1]), y1: 9, y2: 9 }),
      svg("circle", { cx: x(change.ratio), cy: 9, r: 3.5 }),
    );
}

/**
 * Why a change is not the quotient of the two figures beside it.
 * @param {Pairing[]} pairings
 */
export function estimateNote(pairings) {
  const paired = pairings.filter(({ interleaved }) => interleaved).length;
  const pairs = [
    paired > 0 && "the two runs of each round",
    paired < pairings.length && "every run of the head and every run of the base",
  ];
  return note(
    "Base and Head are medians, but the change need not be their quotient. ",
    `It is the typical ratio between ${pairs.filter(Boolean).join(", or between ")} `,
    "(the Hodges–Lehmann estimate), which noise moves less.",
  );
}

/** @param {Comparison} comparison */
export function intervalTitle({ confidence }) {
  return `${Number((100 * confidence).toFixed(Math.ceil(-Math.log10(1 - confidence)) - 1))}% interval`;
}
