// A case's rounds in the order they ran, against its estimate.

import { drawThreshold, EDGES } from "report/charts/pen.js";
import { lineStyle, plot, tipRow } from "report/charts/plot.js";
import { LINEAR, linearTicks, LOG } from "report/charts/ticks.js";
import { h } from "report/dom.js";
import { formatRatio, formatTick, formatValue } from "report/format.js";
import { unpackFloats } from "report/packed.js";
import { card } from "report/parts/layout.js";

function roundAxis(count, title) {
  const ticks = (...range) =>
    linearTicks(...range).filter((tick) => Number.isInteger(tick) && tick >= 1 && tick <= count);
  return { values: Array.from({ length: count }, (_, i) => i + 1), ticks, format: String, title };
}

export function roundsCard(item) {
  const { run, unit, rounds } = item;
  if (!rounds) return null;
  const [values, base, head] = [rounds.values, rounds.base, rounds.head].map(unpackFloats);
  const sides = (i) => [
    tipRow(null, item.sides.base, formatValue(base[i], unit)),
    tipRow(null, item.sides.head, formatValue(head[i], unit)),
  ];
  const compared = run.paired && values.some((value) => value !== null);
  return compared ? comparedRounds(item, values, sides) : separateRounds(item, [base, head], sides);
}

function comparedRounds(item, values, sides) {
  const { unit, verdict, threshold, ratio } = item;
  const byRatio = item.difference === null;
  const estimate = byRatio ? ratio : item.difference;
  const interval = byRatio ? item.interval : item.difference_interval;
  const format = (value) => (byRatio ? formatRatio(value) : formatValue(value, unit));
  const chart = plot({
    label: "Rounds",
    height: 250,
    x: roundAxis(values.length, "round"),
    y: {
      scale: byRatio ? LOG : LINEAR,
      format: (value) => formatTick(value, byRatio ? "" : unit),
      include: byRatio ? [1 / (1 + threshold), 1 + threshold] : [0],
    },
    lines: [{ values, colour: "text", shape: "circle", width: 0 }],
    under(pen) {
      if (byRatio) drawThreshold(pen, threshold);
      else pen.rule(EDGES, [0, 0], { colour: "muted" });
      if (interval) pen.box(EDGES, interval, { colour: verdict, alpha: 0.16 });
      if (estimate !== null)
        pen.rule(EDGES, [estimate, estimate], { colour: verdict, width: 2, dash: [6, 4] });
    },
    describe: (i) => [tipRow(null, h("b", `Round ${i + 1}`), format(values[i])), sides(i)],
  });
  const guide =
    `Each dot is the ${byRatio ? "ratio" : "difference"} in one fresh pair of processes. The dashed line ` +
    `is the estimate, inside its interval${byRatio ? "; the grey band is the threshold" : ""}.`;
  return card({ title: "Rounds", guide }, chart);
}

/** Where the sides were not paired, or only one of them has values. */
function separateRounds(item, medians, sides) {
  const { unit } = item;
  const labels = [item.sides.base, item.sides.head];
  const chart = plot({
    label: "Processes",
    height: 226,
    x: roundAxis(medians[0].length, "process"),
    y: { scale: LINEAR, format: (value) => formatTick(value, unit) },
    lines: medians.map((values, i) => ({ ...lineStyle(i), label: labels[i], values, width: 0 })),
    describe: (i) => [h("b", `Process ${i + 1}`), sides(i)],
  });
  return card({ title: "Processes", guide: "Each mark is the median of one process." }, chart);
}
