// Every case of a run, with search, filters and sorting.

import { chosenRun, report } from "report/data.js";
import { formatCount } from "report/format.js";
import { unique } from "report/lists.js";
import { caseColumns, forestGuide } from "report/parts/case-table.js";
import {
  chips,
  filterBy,
  passes,
  searchBox,
  sourceSwitch,
  toolbar,
} from "report/parts/controls.js";
import { card, heading } from "report/parts/layout.js";
import { longTable } from "report/parts/table.js";
import { mark } from "report/parts/verdict.js";
import { params, region } from "report/route.js";
import { caseWords, searching } from "report/search.js";

export function casesView() {
  const run = chosenRun();
  const verdicts = Object.entries(run.counts)
    .filter(([verdict, count]) => count || params("verdict").includes(verdict))
    .map(([verdict, count]) => [verdict, [mark(verdict), `${verdict} ${count}`]]);
  return [
    heading({ above: run.label, title: "Every case" }),
    sourceSwitch("cases", "run", report.runs, run),
    toolbar(
      searchBox("Search the cases"),
      filterBy("Environment", "env", run.environments),
      filterBy("Type", "type", unique(run.cases.map((item) => item.type))),
    ),
    chips("Verdict", "verdict", verdicts),
    region(() => results(run)),
  ];
}

function results(run) {
  const found = searching(caseWords);
  const [verdict, env, type] = ["verdict", "env", "type"].map(passes);
  const cases = run.cases.filter(
    (item) => verdict(item.verdict) && env(item.env) && type(item.type) && found(item),
  );
  const title = formatCount(cases.length, "case");
  return card({ title, guide: forestGuide(run) }, longTable(caseColumns(run, cases), cases));
}
