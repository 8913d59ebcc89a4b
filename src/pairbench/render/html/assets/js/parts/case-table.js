// The columns of a table of a run's cases.

import { forestAxis, forestRow, forestScale } from "report/charts/forest.js";
import { caseLink } from "report/data.js";
import { h } from "report/dom.js";
import { caseName } from "report/parts/layout.js";
import { badge } from "report/parts/verdict.js";

export const forestGuide = (run, { base, head } = { base: run.base.label, head: run.head.label }) =>
  `Each mark is the ratio of “${head}” to “${base}”, its line is the ${run.confidence} interval, ` +
  "and the grey band is the threshold. The scale is stretched near 1.";

export const ratioCell = ({ change, interval }) => [
  h("b", change),
  interval && h("small", interval),
];

export const levelsCell = ({ base, head }) => (base || head) && `${base || "–"} → ${head || "–"}`;

/** `cases` sets the scale that the rows share. */
export function caseColumns(run, cases) {
  const scale = forestScale(cases);
  const name = (item) => [
    h("a", { href: caseLink(item) }, caseName(item)),
    run.environments.length > 1 && h("small", item.env),
    item.remarks.map((remark) => h("small.remark", remark)),
  ];
  return [
    {
      key: "verdict",
      title: "Verdict",
      cell: (item) => badge(item.verdict),
      order: (item) => Object.keys(run.counts).indexOf(item.verdict),
    },
    { key: "case", title: "Case", cell: name, order: (item) => item.id },
    { key: "forest", head: forestAxis(scale), cell: (item) => forestRow(item, scale) },
    {
      key: "ratio",
      title: "Ratio",
      cell: (item) => ratioCell(item.text),
      order: (item) => item.ratio,
    },
    {
      key: "levels",
      title: "Before → after",
      cell: (item) => levelsCell(item.text),
      order: (item) => item.head,
    },
  ];
}
