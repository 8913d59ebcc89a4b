// A benchmark's stored results along one of its parameters.

import { valuesPlot } from "report/charts/scaling.js";
import { MOST_LINES } from "report/charts/timeline.js";
import { points } from "report/data.js";
import { shortHash } from "report/format.js";
import { groupBy, unique } from "report/lists.js";
import { card } from "report/parts/layout.js";

/** The values along one parameter, at the chosen commit (or the latest) and at the reference. */
export function parameterCard(parameter, series, at, reference) {
  const labels = unique(series.map((one) => one.params[parameter])).filter(Boolean);
  if (labels.length < 2) return null;
  const others = ({ params }) =>
    Object.entries(params)
      .filter(([key]) => key !== parameter)
      .map(([, value]) => value);
  const several = unique(series.map((one) => one.timeline)).length > 1;
  const groups = groupBy(series, (one) =>
    [...others(one), ...(several ? [one.timeline.label] : [])].join(", "),
  );
  const lines = [...groups].flatMap(([label, group]) => {
    const { commits, positions } = group[0].timeline;
    const measured =
      commits.findLast((_, i) => points(group[0]).values[i] !== null) ?? commits.at(-1);
    return unique([at ?? measured, reference].filter(Boolean)).map((commit) => ({
      label:
        [label, shortHash(commit)].filter(Boolean).join(" at ") +
        (positions.has(commit) ? "" : " (no result)"),
      values: labels.map((value) => {
        const one = group.find(({ params }) => params[parameter] === value);
        return (one && points(one).values[positions.get(commit)]) ?? null;
      }),
    }));
  });
  const guide = `The result for each ${parameter} at the chosen commit, or else the latest, and at the reference.`;
  const chart = valuesPlot({ parameter, labels }, lines.slice(0, MOST_LINES), series[0].unit);
  return card({ title: `Scaling over ${parameter}`, guide }, chart);
}
