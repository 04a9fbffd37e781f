// Ties the frames that svg.c drew to the zoom and search of the page's flame graph.
import { calleeTree, matchedShare } from "../flame/calltree.js";
import { placeFrames } from "../flame/flame_layout.js";
import { searchNames } from "../flame/search.js";

const NARROWEST_LABELLED = 0.02;
const byId = (id) => document.getElementById(id);

// They are in depth-first order, after the root. Each stands as a function of its own.
const [rootElement, ...elements] = document.querySelectorAll(".frame");
const tree = { parent: [], function: [...elements.keys()], self: [], rare: [] };
const rowOf = (element) => element.getAttribute("y") / element.getAttribute("height");
const lastInRow = [-1];
elements.forEach((element, node) => {
  const row = Math.round(rowOf(element) - rowOf(rootElement));
  lastInRow[row] = node;
  tree.parent[node] = lastInRow[row - 1];
  tree.self[node] = parseFloat(element.getAttribute("width"));
  if (row > 1) tree.self[tree.parent[node]] -= tree.self[node];
});
const root = calleeTree(tree);

function zoom(target) {
  for (const element of elements) element.classList.add("hidden");
  const inOrder = (a, b) => a.index - b.index;
  for (const { frame, left, width } of placeFrames(tree, target, ({ time }) => time, 0, inOrder).flat()) {
    const element = elements[frame.index] ?? rootElement;
    element.setAttribute("x", `${100 * left}%`);
    element.setAttribute("width", `${100 * width}%`);
    element.classList.remove("hidden");
    element.classList.toggle("caller", frame.depth < target.depth);
    element.classList.toggle("narrow", width < NARROWEST_LABELLED);
    element.onclick = () => zoom(frame);
    element.onmouseenter = () => (byId("details").textContent = element.querySelector("title").textContent);
  }
}

byId("search").addEventListener("input", (event) => {
  const names = elements.map((element) => [element.querySelector("text").textContent]);
  const matches = searchNames(event.target.value, names);
  const found = matches ?? names.map(() => false);
  elements.forEach((element, node) => element.classList.toggle("match", found[node]));
  const percent = 100 * matchedShare(tree, found, tree.self);
  byId("matched").textContent = matches ? `${percent.toFixed(1)}% matched` : "";
});
byId("reset").addEventListener("click", () => zoom(root));
document.addEventListener("keydown", (event) => {
  if (event.key === "Escape") zoom(root);
  if (event.key !== "/" || event.target === byId("search")) return;
  event.preventDefault();
  byId("search").focus();
});
zoom(root);
