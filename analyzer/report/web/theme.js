// The button that switches between light and dark. The choice is the reader's, so it is kept in their
// browser and not in the address that they pass on.
import { button } from "./widgets.js";

const THEME_KEY = "assay-theme";

/** @param {(storage: Storage) => void} use */
function withStorage(use) {
  try {
    use(localStorage);
  } catch {
    // A sandboxed page, as CI servers show artifacts, has none.
  }
}

export function themeButton() {
  const { dataset } = document.documentElement;
  withStorage((storage) => (dataset.theme = storage.getItem(THEME_KEY) ?? ""));
  const flip = () => {
    const system = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
    const theme = (dataset.theme || system) === "dark" ? "light" : "dark";
    dataset.theme = theme === system ? "" : theme;
    withStorage((storage) => storage.setItem(THEME_KEY, dataset.theme ?? ""));
  };
  return button("◐", flip, { "aria-label": "Switch between light and dark", title: "Light or dark" });
}
