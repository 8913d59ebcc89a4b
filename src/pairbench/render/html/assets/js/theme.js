// Light and dark: the system's choice, until the reader makes one.

import { keep, recall, watchOtherTabs } from "report/storage.js";

const root = document.documentElement;
const prefersDark = matchMedia("(prefers-color-scheme: dark)");

/** A colour of theme.css, for drawing on a canvas. */
export const colour = (name) => getComputedStyle(root).getPropertyValue(`--${name}`).trim();

export function startTheme(button, redraw) {
  const apply = () => {
    root.dataset.theme = recall("theme") ?? (prefersDark.matches ? "dark" : "light");
    redraw();
  };
  button.addEventListener("click", () => {
    keep("theme", root.dataset.theme === "dark" ? "light" : "dark");
    apply();
  });
  prefersDark.addEventListener("change", apply);
  watchOtherTabs(apply);
  apply();
}
