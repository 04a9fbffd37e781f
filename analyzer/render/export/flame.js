// Zoom and search for `export --format svg`. Positions are in percent of the whole profile.
(() => {
  "use strict";
  const NARROWEST_LABELLED = 2;
  const ROUNDING = 1e-4;
  const byId = (id) => document.getElementById(id);

  // In depth-first order, so a frame's callees follow it.
  const frames = [...document.querySelectorAll(".frame")].map((element) => ({
    element,
    name: element.querySelector("text").textContent,
    left: parseFloat(element.getAttribute("x")),
    width: parseFloat(element.getAttribute("width")),
    y: Number(element.getAttribute("y")),
  }));

  const holds = (outer, inner) =>
    outer.y <= inner.y &&
    inner.left > outer.left - ROUNDING &&
    inner.left + inner.width < outer.left + outer.width + ROUNDING;

  function zoom(target) {
    for (const frame of frames) {
      const isCaller = frame !== target && holds(frame, target);
      const width = isCaller ? 100 : (100 * frame.width) / target.width;
      const left = isCaller ? 0 : (100 * (frame.left - target.left)) / target.width;
      frame.element.setAttribute("x", `${left}%`);
      frame.element.setAttribute("width", `${width}%`);
      frame.element.classList.toggle("caller", isCaller);
      frame.element.classList.toggle("hidden", !isCaller && !holds(target, frame));
      frame.element.classList.toggle("narrow", width < NARROWEST_LABELLED);
    }
  }

  // Text that is in the name as typed matches, and so does a regular expression.
  function matcher(text) {
    const literal = (name) => name.toLowerCase().includes(text.toLowerCase());
    try {
      const pattern = new RegExp(text, "i");
      return (name) => literal(name) || pattern.test(name);
    } catch {
      return literal;
    }
  }

  function search(text) {
    const matches = matcher(text);
    let share = 0;
    let outermost = null;
    for (const frame of frames.slice(1)) {
      const found = text !== "" && matches(frame.name);
      frame.element.classList.toggle("match", found);
      if (found && !(outermost && holds(outermost, frame))) {
        outermost = frame;
        share += frame.width;
      }
    }
    byId("matched").textContent = text === "" ? "" : `${share.toFixed(1)}% matched`;
  }

  for (const frame of frames) {
    frame.element.addEventListener("click", () => zoom(frame));
    frame.element.addEventListener("mouseenter", () => {
      byId("details").textContent = frame.element.querySelector("title").textContent;
    });
  }
  byId("search").addEventListener("input", (event) => search(event.target.value));
  byId("reset").addEventListener("click", () => zoom(frames[0]));
  document.addEventListener("keydown", (event) => {
    if (event.key === "Escape") {
      zoom(frames[0]);
    } else if (event.key === "/" && event.target !== byId("search")) {
      event.preventDefault();
      byId("search").focus();
    }
  });
})();
