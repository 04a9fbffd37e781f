// Starts the page: reads the data, and shows the view that the address names.
import { currentView, followAddress, linkTo } from "./address.js";
import { fill, html } from "./dom.js";
import { capitalised } from "./format.js";
import { loadReport } from "./load.js";
import { findStale } from "./standing.js";
import { themeButton } from "./theme.js";
import { comparisonView } from "./view_comparison.js";
import { benchmarkIndex } from "./view_index.js";
import { runView } from "./view_run.js";
import { comparisonIndex } from "./view_suite.js";
import { note, warning } from "./widgets.js";

const MOST_DAMAGE_NOTES = 5;

/** @param {Report} report */
function overview(report) {
  const { benchmarks, comparison, pairings } = report;
  if (!comparison) return benchmarks.length === 1 ? runView(benchmarks[0]) : benchmarkIndex(benchmarks);
  return pairings.length === 1
    ? comparisonView(report, comparison, pairings[0])
    : comparisonIndex(report, comparison);
}

/**
 * @param {Report} report
 * @param {import("./address.js").View} view
 */
function contentsOf(report, view) {
  const { benchmarks, comparison, pairings } = report;
  const named = benchmarks.filter(({ name }) => name === view.benchmark);
  const benchmark = view.side ? named.find(({ side }) => !side || side === view.side) : named.at(-1);
  if (benchmark)
    return runView(
      benchmark,
      pairings.find(({ base, head }) => head === benchmark || (base === benchmark && !!base.side)),
    );
  const pairing = pairings.find(({ name }) => name === view.compare);
  if (comparison && pairing) return comparisonView(report, comparison, pairing);
  const wanted = view.benchmark ?? view.compare;
  return [
    wanted !== undefined && warning(`This page has no benchmark called ${wanted}.`),
    ...overview(report),
  ];
}

/** @param {string[]} damage */
function damageNotes(damage) {
  const more = damage.length - MOST_DAMAGE_NOTES;
  return [
    ...damage.slice(0, MOST_DAMAGE_NOTES).map((sentence) => warning(`${sentence}. Results may be missing.`)),
    more > 0 && warning(`There are ${more} more such faults; assay show lists them.`),
  ];
}

export function start() {
  const report = loadReport(document.getElementById("data")?.textContent ?? "");
  findStale(report.benchmarks);
  const main = html("main", { id: "top", tabindex: -1 });
  const nav = html("nav", { "aria-label": "Sections" });
  const back = html("a", { href: "#", class: "back" }, "← Overview");
  const header = html("header", { class: "top" }, html("b", {}, "assay"), back, nav, themeButton());
  document.body.append(header, main, html("footer", {}, `Made by assay ${report.version}`));

  const title = document.title;
  // The way back leads to the overview as it was sorted and filtered.
  main.addEventListener("click", () => back.hidden && (back.href = location.hash.replace(/^#?/, "#")));
  followAddress(() => {
    const view = currentView();
    const name = view.benchmark ?? view.compare;
    const heading = report.heading && html("p", { class: "heading" }, report.heading);
    const orderNotes = (report.order_notes ?? []).map((sentence) => note(`${capitalised(sentence)}.`));
    fill(main, heading, damageNotes(report.damage), orderNotes, contentsOf(report, view));
    const sections = [...main.querySelectorAll("section")].filter(({ dataset }) => dataset.link !== "");
    fill(
      nav,
      sections.map((section) =>
        linkTo(section.id, section.dataset.link ?? section.getAttribute("aria-label")),
      ),
    );
    back.hidden = name === undefined;
    document.title = name === undefined ? title : `${name} · ${title}`;
  });
}
