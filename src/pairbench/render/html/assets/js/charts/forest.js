// A ratio and its interval against the threshold, small enough for a table's row.

import { h } from "report/dom.js";
import { extent } from "report/lists.js";
import { mark } from "report/parts/verdict.js";

// Linear within about 10% of 1 and logarithmic beyond, so that a 3% band shows beside a tenfold gain.
const stretch = (ratio) => Math.asinh(Math.log(ratio) / 0.1);
// In order of preference; a tick is dropped where it would crowd an earlier one.
const TICKS = [
  1, 2, 0.5, 1.1, 0.9, 10, 0.1, 100, 0.01, 1.2, 0.8, 1.05, 0.95, 1.5, 5, 0.2, 1.02, 0.98,
];

/** A very wide interval runs off the chart, rather than squeezing everything else. */
export const boundsInSight = (ratio, interval) =>
  interval ? [Math.max(interval[0], ratio / 2), Math.min(interval[1], ratio * 2)] : [];

/** A function from a ratio to its place, in percent, that fits all of `cases`. */
export function forestScale(cases) {
  const drawn = cases.filter((item) => item.ratio > 0);
  const ratios = drawn.flatMap(({ ratio, interval, threshold }) => {
    const band = (1 + threshold) ** 1.5;
    return [ratio, band, 1 / band, ...boundsInSight(ratio, interval)];
  });
  const [low, high] = extent(ratios.map(stretch), [-1, 1]);
  return (ratio) => 4 + (92 * (stretch(ratio) - low)) / (high - low || 1);
}

export function forestAxis(place, room = 13) {
  const kept = [];
  for (const tick of TICKS) {
    const fits = place(tick) >= 2 && place(tick) <= 98;
    if (fits && kept.every((other) => Math.abs(place(other) - place(tick)) > room)) kept.push(tick);
  }
  return h(
    "div.scale",
    kept.map((tick) => h("span", { style: `left:${place(tick)}%` }, String(tick))),
  );
}

/** One case with its interval, or a list of cases as marks alone. */
export function forestRow(cases, place) {
  const drawn = [cases].flat().filter((item) => item.ratio > 0);
  if (drawn.length === 0) return null;
  const span = (low, high) => {
    const [left, right] = [Math.max(0, place(low) || 0), Math.min(100, place(high))];
    return `left:${left}%;width:${right - left}%`;
  };
  const band = 1 + drawn[0].threshold;
  const marks = drawn.map(({ verdict, ratio, interval }) => [
    interval &&
      !Array.isArray(cases) &&
      h("span.whisker", { "data-verdict": verdict, style: span(...interval) }),
    h("span.point", { style: `left:${place(ratio)}%` }, mark(verdict)),
  ]);
  return h(
    "div.track",
    { "aria-hidden": "true" },
    h("span.band", { style: span(1 / band, band) }),
    h("span.unity", { style: `left:${place(1)}%` }),
    marks,
  );
}
