// A whole series in the space of a few words.

import { points } from "report/data.js";
import { svg } from "report/dom.js";

/** The lowest and highest values are clipped, so that one wild result cannot flatten the rest. */
function range(values) {
  const sorted = values.filter((value) => value !== null).sort((a, b) => a - b);
  const spare = Math.floor(sorted.length / 100);
  const [low, high] = [sorted[spare], sorted.at(-1 - spare)];
  // At least a fifth of the level, so that a quiet series looks flat.
  const margin = Math.max(0, Math.abs(high) / 5 - (high - low)) / 2 || (high === low ? 1 : 0);
  return [low - margin, high + margin];
}

export function sparkline(series, changes = series.changes) {
  const { values } = points(series);
  const [low, high] = range(values);
  const x = (position) => ((100 * position) / (values.length - 1 || 1)).toFixed(2);
  const y = (value) =>
    Math.min(30, Math.max(0, 28 - (26 * (value - low)) / (high - low))).toFixed(1);
  const corners = values.flatMap((value, i) => (value === null ? [] : `${x(i)},${y(value)}`));
  const steps = changes.map(({ commit, verdict }) => {
    const at = x(series.timeline.positions.get(commit) - 0.5);
    return svg("line", { x1: at, x2: at, y1: 0, y2: 30, "data-verdict": verdict });
  });
  return svg(
    "svg.sparkline",
    { viewBox: "0 0 100 30", preserveAspectRatio: "none", "aria-hidden": "true" },
    steps,
    // The first corner twice, so that a single result shows as a dot.
    svg("polyline", { points: [corners[0], ...corners].join(" ") }),
  );
}
