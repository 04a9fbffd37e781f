// What the limits of --fail-over decided: of the whole comparison, and of each change.
import { html } from "./dom.js";
import { formatWhole } from "./format.js";
import { badge, disclosure } from "./widgets.js";

const FIRST_FINDINGS = 5;
const GATE_OUTCOMES = {
  passed: { tone: "better", sentence: "The gate passed." },
  undecided: { tone: "inconclusive", sentence: "The gate did not decide." },
  failed: { tone: "worse", sentence: "The gate failed." },
};

/** @param {Comparison} comparison */
export function gateBanner({ gate, unjudged }) {
  if (!gate) return null;
  const { tone, sentence } = GATE_OUTCOMES[gate.outcome];
  const findings = [...gate.breaches, ...gate.unchecked, ...unjudged];
  const list = (/** @type {string[]} */ texts) =>
    html(
      "ul",
      {},
      texts.map((text) => html("li", {}, text)),
    );
  const rest = findings.slice(FIRST_FINDINGS);
  return html(
    "div",
    { class: `verdict gate ${tone}` },
    html("b", {}, sentence),
    findings.length > 0 && list(findings.slice(0, FIRST_FINDINGS)),
    rest.length > 0 && disclosure("gate", `${formatWhole(rest.length)} more`, () => list(rest)),
  );
}

/** @param {MetricChange[]} changes */
export function limitBadge(changes) {
  if (changes.some(({ limit }) => limit === "exceeded")) return badge("over the limit", "worse");
  return changes.some(({ limit }) => limit) && badge("may be over the limit", "inconclusive");
}
