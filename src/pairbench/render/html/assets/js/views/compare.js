// Any two commits side by side. Only the steps found between them carry a verdict.

import { sparkline } from "report/charts/sparkline.js";
import { chosenHistory, report } from "report/data.js";
import { h } from "report/dom.js";
import { formatCount, formatRatio, formatValue } from "report/format.js";
import { unpackFloat } from "report/packed.js";
import { levelsCell } from "report/parts/case-table.js";
import { seriesName } from "report/parts/change-table.js";
import { commitHash, commitLine, commitText } from "report/parts/commit.js";
import { button, searchBox, select, sourceSwitch, toggle, toolbar } from "report/parts/controls.js";
import { card, heading } from "report/parts/layout.js";
import { longTable } from "report/parts/table.js";
import { badge } from "report/parts/verdict.js";
import { param, region, update } from "report/route.js";
import { seriesFilter } from "report/views/history.js";

const GUIDE =
  "A ratio here is one stored result over another, noise included. Trust it where a step lies " +
  "between the two commits; each step is shown as it happened, from the older commit to the newer.";

function shown({ series, ends, values }) {
  const [base, head] = values.map((value, i) =>
    series.failed.includes(ends[i]) ? "failed" : formatValue(value, series.unit),
  );
  return levelsCell({ base, head });
}

function stepsCell({ steps, incomparable }) {
  const found = steps.map((step) =>
    h(
      "div",
      badge(step.verdict, `${step.text.percent} ${step.verdict}`),
      " ",
      commitHash(step.commit),
    ),
  );
  return [
    found.length > 0 ? found : h("small", "no step"),
    incomparable && h("small", incomparable),
  ];
}

const COLUMNS = [
  {
    key: "case",
    title: "Case",
    cell: (row) => seriesName(row.series),
    order: (row) => row.series.id,
  },
  { key: "spark", title: "History", cell: (row) => sparkline(row.series, row.steps) },
  { key: "levels", title: "From → to", cell: shown, order: (row) => row.values[1] },
  {
    key: "ratio",
    title: "Ratio",
    cell: (row) => h("b", formatRatio(row.ratio)),
    order: (row) => row.ratio,
  },
  { key: "steps", title: "Steps between", cell: stepsCell, order: (row) => row.steps.length },
];

export function compareView() {
  const history = chosenHistory();
  return [
    heading({ above: history.label, title: "Compare two commits" }),
    sourceSwitch("compare", "folder", report.histories, history),
    region(() => pickers(history)),
    toolbar(searchBox("Search the cases"), toggle("Only with a step", "stepped")),
    region(() => results(history)),
  ];
}

/** The timeline, and the positions in it of the two commits: by default its first and last. */
function choice({ timelines }) {
  const timeline = timelines.find(({ label }) => label === param("on")) ?? timelines[0];
  const ends = ["a", "b"].map((key, i) => {
    const found = timeline.commits.findIndex(
      ({ hash }) => param(key) && hash.startsWith(param(key)),
    );
    return found < 0 ? i * (timeline.commits.length - 1) : found;
  });
  return { timeline, ends, commits: ends.map((position) => timeline.commits[position]) };
}

function pickers(history) {
  const { timeline, commits } = choice(history);
  const options = timeline.commits.map((commit) => [commit.hash, commitText(commit)]).reverse();
  return toolbar(
    select(
      "Measured on",
      "on",
      history.timelines.map(({ label }) => [label, label]),
    ),
    select("From", "a", options, commits[0].hash),
    select("To", "b", options, commits[1].hash),
    button("Swap", () => update({ a: commits[1].hash, b: commits[0].hash })),
  );
}

function results(history) {
  const { timeline, ends, commits } = choice(history);
  const wanted = seriesFilter(history);
  const stepped = param("stepped");
  const size = ({ ratio }) => (ratio ? Math.abs(Math.log(ratio)) : 0);
  const rows = timeline.series
    .filter((series) => wanted(series))
    .map((series) => compare(series, ends))
    .filter((row) => shown(row) && (!stepped || row.steps.length > 0))
    .sort((a, b) => Math.sign(b.steps.length) - Math.sign(a.steps.length) || size(b) - size(a));
  const title = `${formatCount(rows.length, "case")}, ${rows.filter((row) => row.steps.length).length} with a step`;
  const sides = ["From", "To"].map((label, i) =>
    h("div", h("span", label), commitLine(commits[i])),
  );
  return card({ title, guide: GUIDE }, h("div.sides", sides), longTable(COLUMNS, rows));
}

function compare(series, ends) {
  const { positions, events } = series.timeline;
  const between = (position) => position > Math.min(...ends) && position <= Math.max(...ends);
  const values = ends.map((position) => unpackFloat(series.values, position));
  const incomparable =
    (series.methods.some(({ position }) => between(position)) && "the method changed") ||
    (events.some(({ commit }) => between(positions.get(commit))) && "the runner changed");
  return {
    series,
    ends,
    values,
    incomparable,
    ratio: values[0] > 0 && values[1] > 0 ? values[1] / values[0] : null,
    steps: series.changes.filter(({ commit }) => between(positions.get(commit))),
  };
}
