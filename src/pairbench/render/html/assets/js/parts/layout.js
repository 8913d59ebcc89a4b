// The pieces that every view is laid out with.

import { h } from "report/dom.js";
import { link } from "report/route.js";

export const heading = ({ above, title, below }) =>
  h(
    "header.heading",
    above && h("div.above", above),
    h("h1", title),
    below && h("div.below", below),
  );

/** A titled box. `guide` is the line that says how to read what is in it. */
export const card = ({ title, guide, aside }, ...content) =>
  h(
    "section.card",
    title && h("header", h("h2", title), aside && h("div.aside", aside)),
    content,
    guide && h("p.guide", guide),
  );

export const columns = (...cards) => h("div.columns", cards);

/** Terms and their values. A term without a value is left out. */
export const facts = (entries) =>
  h(
    "dl.facts",
    entries
      .filter(([, value]) => value)
      .map(([term, value]) => h("div", h("dt", term), h("dd", value))),
  );

export const notes = (texts) =>
  texts.length > 0 &&
  h(
    "ul.notes",
    texts.map((text) => h("li", text)),
  );

/** `content()` is drawn when it is first asked for. `key` finds the fold again after a redraw. */
export function folded(summary, content, key = summary) {
  const fold = h("details", { "data-fold": key }, h("summary", { "data-focus": key }, summary));
  fold.unfold = () => {
    fold.open = true;
    if (fold.children.length === 1) fold.append(h("div.stack", content()));
  };
  fold.addEventListener("toggle", () => fold.open && fold.unfold());
  return fold;
}

export const empty = (text) => h("p.empty", text);

export const notFound = (what) =>
  heading({
    title: `This report has no such ${what}`,
    below: h("a", { href: link("") }, "Go to the overview"),
  });

/** A name that may break after its punctuation. All but its last word is in a lighter ink. */
export function caseName({ id, name }) {
  const parts = name.split(/(?<=[.:/])(?=[\p{L}_])/u);
  const last = parts.pop();
  const path = parts.map((part) => [part, h("wbr")]);
  const labels = id.startsWith(name) ? id.slice(name.length) : "";
  return h("span.name", h("span.path", path), last, labels && [h("wbr"), h("span.labels", labels)]);
}
