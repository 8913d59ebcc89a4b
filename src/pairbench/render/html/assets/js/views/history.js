// Every series of a results folder, as a list or a grid of small charts.

import { sparkline } from "report/charts/sparkline.js";
import { chosenHistory, report, seriesLink } from "report/data.js";
import { h } from "report/dom.js";
import { formatDate, formatValue } from "report/format.js";
import { unique } from "report/lists.js";
import { seriesName, whereMeasured } from "report/parts/change-table.js";
import { blameHashes } from "report/parts/commit.js";
import {
  filterBy,
  passes,
  searchBox,
  segments,
  sourceSwitch,
  toggle,
  toolbar,
} from "report/parts/controls.js";
import { card, caseName, heading } from "report/parts/layout.js";
import { longTable, paged } from "report/parts/table.js";
import { badge } from "report/parts/verdict.js";
import { param, region } from "report/route.js";
import { failureWords, searching, seriesWords, stepWords } from "report/search.js";

const GUIDE =
  "Each chart is one case from its oldest commit to its newest, on its own scale. " +
  "A solid line marks a step for the worse, and a dashed line any other.";

const lastChange = (series) => series.changes.at(-1);
const latest = (series) =>
  series.failing ? badge("failed") : formatValue(series.latest, series.unit);

function lastChangeBadge(series) {
  const change = lastChange(series);
  return change && badge(change.verdict, `${change.text.percent} ${change.verdict}`);
}

const COLUMNS = [
  {
    key: "case",
    title: "Case",
    cell: (series) => [seriesName(series), h("small", whereMeasured(series))],
    order: (series) => series.id,
  },
  { key: "spark", title: "History", cell: sparkline },
  { key: "levels", title: "Latest", cell: latest, order: (series) => series.latest },
  {
    key: "ratio",
    title: "Last change",
    cell: lastChangeBadge,
    order: (series) => lastChange(series)?.ratio,
  },
  {
    key: "when",
    title: "Changed at",
    cell: (series) => {
      const change = lastChange(series);
      return change && [blameHashes(change), h("small", formatDate(change.commit.date))];
    },
    order: (series) => lastChange(series)?.commit.order,
  },
];

/** Filters by machine and environment, for a toolbar. */
export const timelineFilters = ({ timelines }) => [
  filterBy("Machine", "machine", unique(timelines.map((timeline) => timeline.machine))),
  filterBy("Environment", "env", unique(timelines.map((timeline) => timeline.env))),
];

/** Whether a series passes `timelineFilters`. */
export function timelineFilter() {
  const [machine, env] = ["machine", "env"].map(passes);
  return ({ timeline }) => machine(timeline.machine) && env(timeline.env);
}

export function historyView() {
  const history = chosenHistory();
  return [
    heading({ above: history.label, title: "Every series" }),
    sourceSwitch("history", "folder", report.histories, history),
    toolbar(
      searchBox("Search the cases"),
      timelineFilters(history),
      toggle("Has a change", "changed"),
      toggle("Failing", "failing"),
      segments("Layout", "layout", [
        ["", "Grid"],
        ["list", "List"],
      ]),
    ),
    region(() => results(history)),
  ];
}

const words = (series) => [
  seriesWords(series),
  series.failing ? "failed" : formatValue(series.latest, series.unit),
  series.changes.map(stepWords),
  series.failures.filter(({ standing }) => standing).map(failureWords),
];

function results(history) {
  const [placed, found] = [timelineFilter(), searching(words)];
  const [changed, failing] = [param("changed"), param("failing")];
  const series = history.series.filter(
    (one) =>
      placed(one) &&
      found(one) &&
      (!changed || one.changes.length > 0) &&
      (!failing || one.failing),
  );
  const grid = (page) => h("div.grid", page.map(thumbnail));
  const content = param("layout") === "list" ? longTable(COLUMNS, series) : paged(series, grid);
  return card({ title: `${series.length.toLocaleString("en-US")} series`, guide: GUIDE }, content);
}

function thumbnail(series) {
  return h(
    "a.thumbnail",
    { href: seriesLink(series), title: series.id },
    h("div", caseName(series), h("small", whereMeasured(series))),
    sparkline(series),
    h("footer", h("b", latest(series)), lastChangeBadge(series)),
  );
}
