// The samples of a case's two sides, as histograms on one axis.

import { lineStyle, plot, tipRow } from "report/charts/plot.js";
import { LINEAR, LOG } from "report/charts/ticks.js";
import { h } from "report/dom.js";
import { formatCount, formatTick, formatValue } from "report/format.js";
import { card } from "report/parts/layout.js";

export function distributionCard({ run, sides, unit, histogram }) {
  if (!histogram) return null;
  const { low, high, logarithmic, beyond } = histogram;
  const scale = logarithmic ? LOG : LINEAR;
  const bins = histogram.base.length;
  const step = (scale.to(high) - scale.to(low)) / bins;
  // An empty bin at each end closes the outline.
  const edges = Array.from({ length: bins + 3 }, (_, i) => scale.to(low) + (i - 1) * step);
  const lines = ["base", "head"].map((side, i) => ({
    ...lineStyle(i),
    label: sides[side],
    values: [0, ...histogram[side], 0, 0],
    shape: null,
    stepped: true,
  }));
  const edge = (i) => formatValue(scale.from(edges[0] + i * step), unit);
  const chart = plot({
    label: "Samples",
    height: 226,
    x: {
      values: edges,
      margin: 0,
      ticks: (from, to, count) =>
        scale.ticks(scale.from(from), scale.from(to), count).map(scale.to),
      format: (place) => formatTick(scale.from(place), unit),
    },
    y: { scale: LINEAR, format: formatTick, include: [0], floor: 0 },
    lines,
    describe: (i) => [
      h("b", `${edge(i)} to ${edge(i + 1)}`),
      lines.map((line) => tipRow(line, line.label, formatCount(line.values[i], "sample"))),
    ],
  });
  const guide = [
    "How many samples of each side had each value.",
    run.paired &&
      " Sides that overlap can still differ, as pairing cancels the noise that they share.",
    beyond > 0 && ` Off the chart: ${formatCount(beyond, "sample")}.`,
  ];
  return card({ title: "Samples", guide }, chart);
}
