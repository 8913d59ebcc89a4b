// Series across commits, with their intervals, steps, tags and failures.

import { EDGES } from "report/charts/pen.js";
import { lineStyle, plot, tipRow } from "report/charts/plot.js";
import { LINEAR, linearTicks, LOG } from "report/charts/ticks.js";
import { points } from "report/data.js";
import { h } from "report/dom.js";
import { formatDate, formatRatio, formatTick, formatValue, shortHash } from "report/format.js";
import { unique } from "report/lists.js";
import { unpackFloats } from "report/packed.js";
import { badge } from "report/parts/verdict.js";

const ARROWS = { worse: "▲", better: "▼", changed: "■", unsure: "◆" };

// More lines than this cannot be told apart.
export const MOST_LINES = 14;

export const TIMELINE_GUIDE =
  "Each point is one commit's result, with its stored interval. A step is marked ▲ worse or ▼ better, " +
  "between its two levels and shaded where it may lie. A cross is a failure.";

/** The commits at which any of `series` may have a result, oldest first. */
export const commitsOf = (series) =>
  unique(unique(series.map((one) => one.timeline)).flatMap((timeline) => timeline.commits)).sort(
    (a, b) => a.order - b.order,
  );

/** What tells each of `series` from the others. */
export function seriesLabels(series) {
  const several = (keyOf) => unique(series.map(keyOf)).length > 1;
  const [byCase, byTimeline] = [several((one) => one.id), several((one) => one.timeline)];
  const labels = (one) => Object.values(one.params).join(", ");
  return series.map((one) =>
    [byCase && labels(one), byTimeline && one.timeline.label].filter(Boolean).join(" · "),
  );
}

/**
 * `view` may hold: commits (those in sight), height, byDate, log, fromZero, reference (the commit
 * to divide by), at (the chosen commit), choose(commit), zoom(first, last).
 */
export function timelinePlot(series, view = {}) {
  const { commits = commitsOf(series), reference, choose, zoom } = view;
  const axis = commitAxis(commits, view.byDate);
  const lines = linesOf(series, commits, reference);
  const unit = reference ? "" : series[0].unit;
  return plot({
    label: "Timeline",
    height: view.height ?? 260,
    headroom: 22,
    x: axis,
    y: {
      scale: view.log ? LOG : LINEAR,
      format: (value) => formatTick(value, unit),
      ...(view.fromZero && { include: [0], floor: 0 }),
    },
    lines: [...lines, ...lines.map((line) => line.corrected).filter(Boolean)],
    chosen: commits.indexOf(view.at),
    under(pen) {
      if (reference) pen.rule(EDGES, [1, 1], { colour: "muted" });
      for (const line of lines) drawIntervals(pen, axis, line);
    },
    over(pen) {
      drawSteps(pen, axis, lines);
      drawLandmarks(pen, axis, commits, series);
      for (const line of lines) drawFailures(pen, axis, line);
      if (view.at) pen.rule(axis.both(view.at), EDGES, { colour: "accent", width: 1.5 });
    },
    describe: (i) => describe(commits[i], i, lines, reference),
    choose: choose && ((i) => choose(commits[i])),
    zoom:
      zoom &&
      ((low, high) =>
        zoom(commits.filter((_, i) => axis.values[i] >= low && axis.values[i] <= high))),
  });
}

/** What the tooltip says about one commit. */
export const describeCommit = (series, commit, reference) =>
  describe(commit, 0, linesOf(series, [commit], reference), reference).slice(2);

/** The result that a series is divided by: at `reference`, or else the nearest to it. */
export function divisorOf(series, reference) {
  const { values } = points(series);
  const results = series.timeline.commits
    .map((commit, i) => ({ commit, value: values[i] }))
    .filter(({ value }) => value !== null);
  return results.findLast(({ commit }) => commit.order <= reference.order) ?? results[0];
}

function linesOf(series, commits, reference) {
  const labels = seriesLabels(series);
  return series.map((one, i) =>
    toLine(one, commits, reference, { ...lineStyle(i), label: labels[i] }),
  );
}

function commitAxis(commits, byDate) {
  // A rebased commit may be dated before its parent, and an axis must rise.
  let latest = -Infinity;
  const dated = byDate && commits.every((commit) => commit.date !== null);
  const values = commits.map((commit, i) =>
    dated ? (latest = Math.max(latest + 1, commit.date)) : i,
  );
  const oneDay = formatDate(commits[0].date) === formatDate(commits.at(-1).date);
  const name = (commit) =>
    oneDay || commits.length <= 12 ? shortHash(commit) : formatDate(commit.date);
  const sides = (commit) => {
    const next = commits.findIndex((other) => other.order >= commit.order);
    if (next < 0 || commit.order < commits[0].order) return Array(2).fill(next < 0 ? 1e15 : -1e15);
    return [values[Math.max(0, next - 1)], values[next]];
  };
  const clamp = (place) =>
    Math.max(2 * values[0] - values.at(-1) - 9, Math.min(2 * values.at(-1) + 9, place));
  const at = (commit) => clamp(sides(commit)[1]);
  return {
    values,
    margin: commits.length <= 12 ? 0.06 : 0.015,
    ticks: (low, high, count) => linearTicks(low, high, count).filter((v) => dated || v in commits),
    format: (value) => (dated ? formatDate(value) : name(commits[value])),
    at,
    both: (commit) => [at(commit), at(commit)],
    /** Halfway from the commit before. */
    before: (commit) => clamp(sides(commit).reduce((a, b) => a + b) / 2),
  };
}

function toLine(series, commits, reference, style) {
  const all = points(series);
  const { positions } = series.timeline;
  const divisor = reference ? divisorOf(series, reference)?.value : 1;
  const scaled = (value) => (value == null || !divisor ? null : value / divisor);
  const pick = (numbers) => commits.map((commit) => scaled(numbers[positions.get(commit)]));
  const failed = new Set(series.failed.map((position) => series.timeline.commits[position]));
  const [values, low, high] = [all.values, all.low, all.high].map(pick);
  const packed = series.changes.find((change) => change.corrected)?.corrected;
  const corrected = packed && {
    colour: style.label ? style.colour : "line-1",
    label: [style.label, "without the runner's noise"].filter(Boolean).join(", "),
    dash: [5, 3],
    values: pick(unpackFloats(packed)),
  };
  return { ...style, dash: [], width: 1.25, series, scaled, values, low, high, failed, corrected };
}

function drawIntervals(pen, { values }, { low, high, colour }) {
  const width = Math.max(1, Math.min(5, pen.width / values.length / 2));
  values.forEach((at, i) => {
    if (low[i] !== null && high[i] !== null)
      pen.rule([at, at], [low[i], high[i]], { colour, width, alpha: 0.25 });
  });
}

function drawFailures(pen, axis, { failed }) {
  for (const commit of failed) pen.foot(axis.at(commit), { colour: "failed", shape: "cross" });
}

function drawSteps(pen, axis, lines) {
  const steps = lines.flatMap((line) => line.series.changes.map((change) => ({ line, change })));
  const size = ({ change }) => Math.abs(Math.log(change.ratio ?? Infinity));
  // The largest get their labels first.
  for (const { line, change } of steps.sort((a, b) => size(b) - size(a) || 0)) {
    const { verdict: colour, commit, range } = change;
    const at = axis.before(commit);
    const [from, to] = change.shape === "drift" ? range.map(axis.at) : [at, at];
    const [before, after] = [change.before, change.after].map(line.scaled);
    pen.box(range.map(axis.at), EDGES, { colour, alpha: 0.1 });
    pen.rule([at, at], EDGES, { colour, alpha: 0.55 });
    pen.label(at, `${ARROWS[colour]} ${change.text.percent}`, { colour });
    if (before === null || after === null) continue;
    const [start, end] = change.span.map((order) =>
      axis.at(line.series.timeline.history.commits[order]),
    );
    const level = { colour: "text", width: 1.5, alpha: 0.75 };
    // The step before this one has drawn that level already.
    const follows = line.series.changes.some((other) => other.commit.order === change.span[0]);
    if (!follows) pen.rule([start, from], [before, before], level);
    pen.rule([to, end], [after, after], level);
    pen.rule([from, to], [before, after], { colour, width: 2.5 });
  }
}

/** What happened at each commit that is not a change in the code's speed, as [commit, kind, text]. */
function eventsOf(series) {
  const timelines = unique(series.map((one) => one.timeline));
  const { marked } = timelines[0].history;
  return [
    ...marked
      .filter((mark) => series.includes(mark.series))
      .map((mark) => [mark.commit, "marked", mark.text]),
    ...timelines.flatMap(({ events }) =>
      events.map(({ commit, text }) => [commit, "runner", text]),
    ),
    ...series.flatMap(({ methods, timeline }) =>
      methods.map(({ position, text }) => [timeline.commits[position], "method", `Here ${text}.`]),
    ),
  ];
}

function drawLandmarks(pen, axis, commits, series) {
  for (const [commit, kind] of eventsOf(series)) {
    const at = kind === "marked" ? axis.at(commit) : axis.before(commit);
    pen.rule([at, at], EDGES, { colour: "muted", dash: [4, 4] });
    pen.label(at, kind, { colour: "muted", foot: true });
  }
  for (const commit of commits.filter(({ tags }) => tags.length > 0)) {
    pen.rule(axis.both(commit), EDGES, { colour: "muted", dash: [1, 3] });
    pen.label(axis.at(commit), commit.tags[0], { colour: "muted", foot: true });
  }
}

function describe(commit, i, lines, reference) {
  const rows = lines.map((line) => {
    const format = (value) =>
      reference ? formatRatio(value) : formatValue(value, line.series.unit);
    const change = line.series.changes.find((one) => one.commit === commit);
    if (line.failed.has(commit)) return tipRow(line, line.label, "failed");
    if (line.values[i] === null) return tipRow(line, line.label, "no result");
    const bounds = line.low[i] !== null && line.high[i] !== null && lines.length <= 3;
    return [
      tipRow(line, line.label, format(line.values[i])),
      bounds && h("small", `about ${format(line.low[i])} to ${format(line.high[i])}`),
      line.corrected &&
        h("small", `${format(line.corrected.values[i])} without the runner's noise`),
      change && [
        h("div", badge(change.verdict), ` ${change.text.change} (${change.text.interval})`),
        !change.named && h("small", `somewhere in ${change.blame}`),
      ],
    ];
  });
  const events = eventsOf(lines.map((line) => line.series)).filter(([at]) => at === commit);
  return [
    h("b", [shortHash(commit), formatDate(commit.date), ...commit.tags].join("  ")),
    commit.subject && h("small", commit.subject),
    rows,
    unique(events.map(([, , text]) => text)).map((text) => h("small", text)),
  ];
}
