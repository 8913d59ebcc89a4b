// The changes of a history, as rows and grouped by commit.

import { sparkline } from "report/charts/sparkline.js";
import { historyLink, seriesLink } from "report/data.js";
import { h } from "report/dom.js";
import { formatCount } from "report/format.js";
import { groupBy } from "report/lists.js";
import { levelsCell, ratioCell } from "report/parts/case-table.js";
import { blameHashes, blameLine, commitHash } from "report/parts/commit.js";
import { caseName, folded } from "report/parts/layout.js";
import { table } from "report/parts/table.js";
import { badge } from "report/parts/verdict.js";

export const changesGuide = (history) =>
  `Each small chart is the case's whole history, with a line at the change. A ratio is the new ` +
  `level over the old, with its ${history.confidence} interval.`;

export const seriesName = (series, commit) =>
  h("a", { href: seriesLink(series, commit) }, caseName(series));

export const whereMeasured = ({ timeline }) =>
  timeline.history.timelines.length > 1 && timeline.label;

function remarks({ series, doubt, shape, recovered, range, correction, suite_wide: suiteWide }) {
  const [last, first] = range;
  const between = ["between ", commitHash(last), " and ", commitHash(first)];
  const parts = [
    whereMeasured(series),
    shape === "drift" ? ["a drift ", between] : first.order - last.order > 1 && between,
    recovered && ["undone at ", commitHash(recovered)],
    doubt,
    correction,
    suiteWide && "most of the suite moved here",
  ].filter(Boolean);
  return (
    parts.length > 0 &&
    h(
      "small",
      parts.map((part, i) => [i > 0 && " · ", part]),
    )
  );
}

export const CHANGE_COLUMNS = [
  { key: "verdict", title: "Verdict", cell: (c) => badge(c.verdict), order: (c) => c.verdict },
  {
    key: "case",
    title: "Case",
    cell: (c) => [seriesName(c.series, c.commit), remarks(c)],
    order: (c) => c.series.id,
  },
  { key: "spark", title: "History", cell: (c) => sparkline(c.series, [c]) },
  { key: "ratio", title: "Ratio", cell: (c) => ratioCell(c.text), order: (c) => c.ratio },
  {
    key: "levels",
    title: "Before → after",
    cell: (c) => levelsCell(c.text),
    order: (c) => c.after,
  },
];

export const COMMIT_COLUMN = {
  key: "when",
  title: "Commit",
  cell: blameHashes,
  order: (change) => change.commit.order,
};

export const byCommit = (changes) => [...groupBy(changes, (change) => change.commit).values()];

const width = ({ named, range }) => (named ? 0 : range[1].order - range[0].order);

/** One commit's changes, under the narrowest of their ranges. Those past `limit` are folded. */
export function commitGroup(changes, columns, limit, section = "") {
  const surest = changes.reduce((best, change) => (width(change) < width(best) ? change : best));
  const { commit, series, range } = surest;
  const { history, key } = series.timeline;
  const compare = historyLink("compare", history, { on: key, a: range[0].hash, b: range[1].hash });
  const rest = changes.slice(limit);
  const foldKey = `${history.index} ${commit.hash} ${section}`;
  return h(
    "div.group",
    h("header", h("h3", blameLine(surest)), h("a", { href: compare }, "Compare")),
    table(columns, changes.slice(0, limit)),
    rest.length > 0 &&
      folded(formatCount(rest.length, "more case"), () => table(columns, rest), foldKey),
  );
}
