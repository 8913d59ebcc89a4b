// Where the cases of a history began and stopped failing.

import { sparkline } from "report/charts/sparkline.js";
import { h } from "report/dom.js";
import { formatCount } from "report/format.js";
import { groupBy } from "report/lists.js";
import { seriesName, whereMeasured } from "report/parts/change-table.js";
import { blameLine, commitHash } from "report/parts/commit.js";
import { card, folded } from "report/parts/layout.js";
import { table } from "report/parts/table.js";
import { badge } from "report/parts/verdict.js";

const ROWS = 3;

function state({ state, standing }) {
  if (standing) return badge("failed", "failing");
  return state === "fixed" ? badge("better", "runs") : badge("same", "failed");
}

const COLUMNS = [
  { key: "verdict", title: "State", cell: state },
  {
    key: "case",
    title: "Case",
    cell: ({ series, commit }) => [seriesName(series, commit), h("small", whereMeasured(series))],
  },
  { key: "spark", title: "History", cell: ({ series }) => sparkline(series, []) },
  {
    key: "levels",
    title: "Until",
    cell: ({ recovered }) => recovered && ["until ", commitHash(recovered)],
  },
];

function some(items, limit, noun, draw, key) {
  const rest = items.slice(limit);
  return [
    draw(items.slice(0, limit)),
    rest.length > 0 && folded(formatCount(rest.length, noun), () => draw(rest), key),
  ];
}

/** One entry for each commit or range. Those that fail to this day come first. */
export function failuresCard(title, failures) {
  if (failures.length === 0) return null;
  const ordered = failures.toSorted((a, b) => b.standing - a.standing);
  const group = ([blame, rows]) =>
    h(
      "div.group.failures",
      h("header", h("h3", blameLine(rows[0]))),
      some(rows, ROWS, "more case", (part) => table(COLUMNS, part), `${title} ${blame}`),
    );
  const groups = [...groupBy(ordered, ({ blame }) => blame)];
  return card(
    { title },
    some(groups, ROWS, "more commit", (part) => part.map(group), title),
  );
}
