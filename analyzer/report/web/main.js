// Starts the page: reads the data, and shows the view that the address names.
import { currentAddress, linkTo, reveal } from "./address.js";
import { fill, html } from "./dom.js";
import { comparisonView } from "./view_comparison.js";
import { benchmarkIndex } from "./view_index.js";
import { runView } from "./view_run.js";
import { comparisonIndex } from "./view_suite.js";
import { button } from "./widgets.js";

/**
 * @param {Report} report
 * @param {string} view
 */
function contentsOf(report, view) {
  const [kind, number] = view.split("-");
  const { benchmarks, comparison } = report;
  if (kind === "benchmark" && benchmarks[Number(number)]) return runView(benchmarks[Number(number)]);
  if (!comparison) return benchmarks.length === 1 ? runView(benchmarks[0]) : benchmarkIndex(report);
  if (kind === "change" && comparison.benchmarks[Number(number)])
    return comparisonView(report, comparison, Number(number));
  return comparison.benchmarks.length === 1
    ? comparisonView(report, comparison, 0)
    : comparisonIndex(report, comparison);
}

function themeButton() {
  const { dataset } = document.documentElement;
  const flip = () => {
    const dark = dataset.theme
      ? dataset.theme === "dark"
      : matchMedia("(prefers-color-scheme: dark)").matches;
    dataset.theme = dark ? "light" : "dark";
  };
  return button("◐", flip, { "aria-label": "Switch between light and dark", title: "Light or dark" });
}

export function start() {
  /** @type {Report} */
  const report = JSON.parse(document.getElementById("data")?.textContent ?? "");
  const main = html("main", { id: "top", tabindex: -1 });
  const nav = html("nav", { "aria-label": "Sections" });
  const header = html("header", { class: "top" }, html("b", {}, "assay"), nav, themeButton());
  document.body.append(header, main, html("footer", {}, `Made by assay ${report.version}`));

  /** @type {Map<string, import("./dom.js").Child[]>} Going back finds a view sorted and zoomed as it was. */
  const made = new Map();
  const show = (/** @type {string} */ view) => {
    if (!made.has(view)) made.set(view, contentsOf(report, view));
    fill(main, report.heading && html("p", { class: "heading" }, report.heading), made.get(view));
    const links = [...main.querySelectorAll("section")].map(({ id, ariaLabel }) => linkTo(id, ariaLabel));
    fill(nav, view && html("a", { href: "#", class: "back" }, "← Overview"), links);
    main.dataset.view = view;
  };
  addEventListener("hashchange", () => {
    const { view, element } = currentAddress();
    if (view !== main.dataset.view) show(view);
    reveal(element || main.id);
  });
  show(currentAddress().view);
  // Charts have no height until they have been laid out once.
  requestAnimationFrame(() => setTimeout(() => reveal(currentAddress().element)));
}
