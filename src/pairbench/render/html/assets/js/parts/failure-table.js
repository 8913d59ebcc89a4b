// Where the cases of a history began and stopped failing.

import { sparkline } from "report/charts/sparkline.js";
import { h } from "report/dom.js";
import { seriesName, whereMeasured } from "report/parts/change-table.js";
import { blameLine, commitHash } from "report/parts/commit.js";
import { card, folded } from "report/parts/layout.js";
import { table } from "report/parts/table.js";
import { badge } from "report/parts/verdict.js";

const ROWS = 5;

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
    key: "place",
    title: "Since",
    cell: (failure) => [
      blameLine(failure),
      failure.recovered && h("small", "until ", commitHash(failure.recovered)),
    ],
  },
];

/** Those that fail to this day come first. */
export function failuresCard(title, failures) {
  if (failures.length === 0) return null;
  const rows = failures.toSorted((a, b) => b.standing - a.standing);
  const rest = rows.slice(ROWS);
  return card(
    { title },
    table(COLUMNS, rows.slice(0, ROWS)),
    rest.length > 0 && folded(`${rest.length} more`, () => table(COLUMNS, rest), title),
  );
}
