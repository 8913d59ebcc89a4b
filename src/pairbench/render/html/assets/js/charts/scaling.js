// Values and ratios along one of a benchmark's parameters.

import { boundsInSight } from "report/charts/forest.js";
import { drawThreshold } from "report/charts/pen.js";
import { lineStyle, plot, tipRow } from "report/charts/plot.js";
import { LINEAR, LOG } from "report/charts/ticks.js";
import { caseLink } from "report/data.js";
import { h } from "report/dom.js";
import { formatRatio, formatTick, formatValue } from "report/format.js";
import { extent } from "report/lists.js";

/** An axis with a tick at each value. `places` defaults to even spacing. */
export function parameterAxis({ parameter, labels, places = labels.map((_, i) => i) }) {
  const ticks = (_, __, count) =>
    places.filter((_, i) => i % Math.ceil(places.length / (2 * count)) === 0);
  const room = Math.max(8, Math.floor(48 / labels.length));
  const format = (place) => {
    const label = labels[places.indexOf(place)];
    return label.length > room ? `${label.slice(0, room - 1)}…` : label;
  };
  return { values: places, ticks, format, title: parameter, margin: 0.09 };
}

/** `lines` holds {label, values}. The scale is logarithmic where the values span a wide range. */
export function valuesPlot(axis, lines, unit) {
  const [low, high] = extent(lines.flatMap((line) => line.values));
  const styled = lines.map((line, i) => ({ ...lineStyle(i), ...line }));
  return plot({
    label: `Values by ${axis.parameter}`,
    height: 226,
    x: parameterAxis(axis),
    y: {
      scale: low > 0 && high / low > 8 ? LOG : LINEAR,
      format: (value) => formatTick(value, unit),
    },
    lines: styled,
    describe: (i) => [
      h("b", `${axis.parameter} = ${axis.labels[i]}`),
      styled.map((line) => tipRow(line, line.label, formatValue(line.values[i], unit))),
    ],
  });
}

/** The ratios of `lines` with their intervals, or with `speedUp` the gains. A click opens a case. */
export function ratiosPlot(scaling, lines, { speedUp = false } = {}) {
  const shown = (item, ratio) => {
    if (!(ratio > 0)) return null;
    return speedUp && item.direction !== "higher" ? 1 / ratio : ratio;
  };
  const styled = lines.map(({ label, cases }, i) => ({
    ...lineStyle(i),
    label: lines.length > 1 ? label : null,
    cases,
    values: cases.map((item) => shown(item, item?.ratio)),
    ...(!scaling.numeric && { width: 0 }),
  }));
  const cases = lines.flatMap((line) => line.cases).filter(Boolean);
  const band = 1 + cases[0].threshold;
  const bounds = cases.flatMap((item) =>
    boundsInSight(item.ratio, item.interval).map((bound) => shown(item, bound)),
  );
  return plot({
    label: `${speedUp ? "Speed-up" : "Ratio"} of ${scaling.name} by ${scaling.parameter}`,
    height: lines.length > 1 ? 226 : 250,
    x: parameterAxis(scaling),
    y: {
      scale: LOG,
      format: (v) => formatTick(v) + (speedUp ? "×" : ""),
      include: [band, 1 / band, ...bounds],
    },
    lines: styled,
    under(pen) {
      drawThreshold(pen, band - 1);
      for (const { cases, colour } of styled) {
        cases.forEach((item, i) => {
          const at = scaling.places[i];
          if (item?.interval)
            pen.rule(
              [at, at],
              item.interval.map((bound) => shown(item, bound)),
              { colour, width: 1.5 },
            );
        });
      }
    },
    describe: (i) => [
      h("b", `${scaling.parameter} = ${scaling.labels[i]}`),
      styled.map((line) => {
        const figure = `${formatRatio(line.values[i])}${speedUp && line.values[i] ? "×" : ""}`;
        return line.cases[i] && tipRow(line, line.label, `${figure} ${line.cases[i].verdict}`);
      }),
    ],
    choose:
      lines.length === 1 &&
      ((i) => lines[0].cases[i] && location.assign(caseLink(lines[0].cases[i]))),
  });
}
