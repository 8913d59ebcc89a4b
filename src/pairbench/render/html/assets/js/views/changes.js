// The changes of a results folder, by commit.

import { chosenHistory, report } from "report/data.js";
import { h } from "report/dom.js";
import { formatCount } from "report/format.js";
import { unique } from "report/lists.js";
import {
  byCommit,
  CHANGE_COLUMNS,
  changesGuide,
  COMMIT_COLUMN,
  commitGroup,
} from "report/parts/change-table.js";
import { commitLine } from "report/parts/commit.js";
import {
  button,
  chips,
  passes,
  searchBox,
  segments,
  select,
  sourceSwitch,
  toolbar,
} from "report/parts/controls.js";
import { card, empty, heading } from "report/parts/layout.js";
import { longTable, paged } from "report/parts/table.js";
import { mark } from "report/parts/verdict.js";
import { param, region, update } from "report/route.js";
import { keep, recall } from "report/storage.js";
import { seriesFilter, timelineFilters } from "report/views/history.js";

const STATES = [
  ["", "all"],
  ["standing", "not undone"],
  ["recovered", "undone later"],
  ["ignored", "ignored by me"],
];
const LAYOUTS = [
  ["", "Largest"],
  ["newest", "Newest"],
  ["table", "Table"],
];

const ignored = () => new Set(recall(`ignored:${report.title}`));
const identity = ({ series, commit }) => `${series.timeline.label} ${series.id} ${commit.hash}`;

function ignoreButton(change) {
  const wasIgnored = param("state") === "ignored";
  const flip = () => {
    const now = ignored();
    now[wasIgnored ? "delete" : "add"](identity(change));
    keep(`ignored:${report.title}`, [...now]);
    update({});
  };
  return button(wasIgnored ? "Restore" : "Ignore", flip, { title: "Only in this browser" });
}

const COLUMNS = [...CHANGE_COLUMNS, { key: "action", title: "", cell: ignoreButton }];

export function changesView() {
  const history = chosenHistory();
  const verdicts = unique(history.changes.map((change) => change.verdict))
    .sort()
    .reverse();
  return [
    heading({ above: history.label, title: "Changes by commit" }),
    sourceSwitch("changes", "folder", report.histories, history),
    toolbar(
      searchBox("Search cases and commits"),
      timelineFilters(history),
      select("Show", "state", STATES),
      segments("Order", "layout", LAYOUTS),
    ),
    chips(
      "Verdict",
      "verdict",
      verdicts.map((verdict) => [verdict, [mark(verdict), verdict]]),
    ),
    region(() => results(history)),
    runnerCard(history),
  ];
}

function results(history) {
  if (history.changes.length === 0) return card({}, empty("No case moved to a new level."));
  const [wanted, verdict, hidden, state] = [
    seriesFilter(history),
    passes("verdict"),
    ignored(),
    param("state"),
  ];
  const inState = (change) =>
    hidden.has(identity(change))
      ? state === "ignored"
      : !state || state === (change.recovered ? "recovered" : "standing");
  const changes = history.changes.filter(
    (change) =>
      verdict(change.verdict) &&
      inState(change) &&
      wanted(change.series, change.commit.hash, change.commit.subject),
  );
  const groups = byCommit(changes);
  if (param("layout") === "newest") groups.sort(([a], [b]) => b.commit.order - a.commit.order);
  const content =
    param("layout") === "table"
      ? longTable(COLUMNS.toSpliced(-1, 0, COMMIT_COLUMN), changes)
      : paged(groups, (page) => page.map((group) => commitGroup(group, COLUMNS, 5)), 20);
  const title = `${formatCount(changes.length, "change")} at ${formatCount(groups.length, "commit")}`;
  const aside = report.feed && h("a", { href: report.feed }, "Atom feed");
  return card({ title, aside, guide: changesGuide(history) }, content);
}

function runnerCard({ timelines }) {
  const items = timelines.flatMap(({ events, label }) =>
    events.map(({ commit, text }) => h("li", commitLine(commit), h("small", `${label}: ${text}`))),
  );
  const guide = "The whole suite jumped together here, so it is given once and no case is marked.";
  return (
    items.length > 0 && card({ title: "Jumps of the whole suite", guide }, h("ul.plain", items))
  );
}
