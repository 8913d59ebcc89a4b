// A verdict always has a shape and a word as well as a colour.

import { h } from "report/dom.js";

export const mark = (verdict) => h("i.mark", { "data-verdict": verdict, "aria-hidden": "true" });

export const badge = (verdict, text = verdict) =>
  h("span.badge", { "data-verdict": verdict }, mark(verdict), text);

export const tile = ({ verdict, count, label, href }) =>
  h(
    "a.tile",
    { href, "data-verdict": count ? verdict : "none" },
    h("b", count.toLocaleString("en-US")),
    h("span", mark(verdict), label),
  );
