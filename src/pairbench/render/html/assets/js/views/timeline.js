// One benchmark across commits, on any choice of machines, environments and parameters.

import { valuesPlot } from "report/charts/scaling.js";
import { sparkline } from "report/charts/sparkline.js";
import { commitsOf, TIMELINE_GUIDE, timelinePlot } from "report/charts/timeline.js";
import { chosenHistory, historyLink, points } from "report/data.js";
import { h } from "report/dom.js";
import { shortHash } from "report/format.js";
import { groupBy, unique } from "report/lists.js";
import { CHANGE_COLUMNS, changesGuide, COMMIT_COLUMN } from "report/parts/change-table.js";
import { sourceCard } from "report/parts/code.js";
import { commitLine } from "report/parts/commit.js";
import { button, chips, passes, segments, toolbar } from "report/parts/controls.js";
import {
  card,
  caseName,
  columns,
  empty,
  facts,
  heading,
  notes,
  notFound,
} from "report/parts/layout.js";
import { longTable } from "report/parts/table.js";
import { param, region, update } from "report/route.js";

// More lines than this cannot be told apart.
const MOST_LINES = 14;

export function timelineView() {
  const history = chosenHistory();
  const name = param("name");
  const all = history.series.filter((series) => series.name === name);
  if (all.length === 0) return notFound("benchmark");
  const parameters = unique(all.flatMap((series) => Object.keys(series.params)));
  const choices = (label, key, valueOf) =>
    chips(
      label,
      key,
      unique(all.map(valueOf))
        .filter(Boolean)
        .map((value) => [value, value]),
    );
  return [
    heading({
      above: h("a", { href: historyLink("history", history) }, "← Every series"),
      title: caseName({ id: name, name }),
      below: history.benchmarks[name]?.title,
    }),
    choices("Measured on", "on", (series) => series.timeline.label),
    parameters.map((key) => choices(key, `p-${key}`, (series) => series.params[key])),
    toolbar(
      segments("Values", "y", [
        ["", "Linear"],
        ["zero", "From zero"],
        ["log", "Log"],
      ]),
      segments("Spacing", "x", [
        ["", "By commit"],
        ["date", "By date"],
      ]),
    ),
    region(() => charts(history, all, parameters)),
    sourceCard(history.benchmarks[name]),
  ];
}

function charts(history, all, parameters) {
  const on = passes("on");
  const tests = parameters.map((key) => [key, passes(`p-${key}`)]);
  const wanted = (series, except) =>
    on(series.timeline.label) &&
    tests.every(([key, test]) => key === except || test(series.params[key]));
  const chosen = all.filter((series) => wanted(series));
  if (chosen.length === 0) return empty("No results for this choice.");
  const series = chosen.slice(0, MOST_LINES);
  const commits = commitsOf(series);
  const [at, reference] = ["at", "reference"].map((key) =>
    commits.find(({ hash }) => hash === param(key)),
  );
  const changes = chosen.flatMap((one) => one.changes);
  const across = (key) =>
    parameterCard(
      key,
      all.filter((one) => wanted(one, key)),
      at,
      reference,
    );
  return [
    notes([
      ...(chosen.length > MOST_LINES
        ? [`Showing ${MOST_LINES} of ${chosen.length} series. Narrow the choice above.`]
        : []),
      ...history.marked.filter((mark) => series.includes(mark.series)).map((mark) => mark.text),
    ]),
    timelineCard(series, commits, at, reference),
    changes.length > 0 &&
      card(
        { title: "Changes", guide: changesGuide(history) },
        longTable([...CHANGE_COLUMNS, COMMIT_COLUMN], changes),
      ),
    columns(parameters.map(across)),
    card(
      { title: "Measured on" },
      unique(series.map((one) => one.timeline)).map((one) => facts(one.facts)),
    ),
  ];
}

function timelineCard(series, commits, at, reference) {
  const find = (key) => commits.findIndex(({ hash }) => hash === param(key));
  const [first, last] = [
    Math.max(0, find("from")),
    find("to") < 0 ? commits.length - 1 : find("to"),
  ].sort((a, b) => a - b);
  const zoom = (inside) =>
    inside.length > 1 && update({ from: inside[0].hash, to: inside.at(-1).hash });
  const chart = timelinePlot(series, {
    commits: commits.slice(first, last + 1),
    height: 380,
    byDate: param("x") === "date",
    log: param("y") === "log",
    fromZero: param("y") === "zero",
    reference,
    at,
    zoom,
    choose: (commit) => update({ at: commit.hash }),
  });
  const aside = [
    reference &&
      button(`Stop dividing by ${shortHash(reference)}`, () => update({ reference: null })),
    last - first + 1 < commits.length &&
      button("Reset zoom", () => update({ from: null, to: null })),
  ];
  const guide = `${TIMELINE_GUIDE} Drag across the chart or move the sliders to zoom; choose a point for its commit.`;
  return card(
    { title: "Timeline", aside, guide },
    chart,
    commits.length > 2 && zoomStrip(series[0], commits, [first, last], zoom),
    at && chosenCommit(series[0].timeline, commits, at),
  );
}

/** The whole history beneath the chart, with a slider for each end of what is in sight. */
function zoomStrip(series, commits, ends, zoom) {
  const max = commits.length - 1;
  const chosen = () => sliders.map((slider) => slider.valueAsNumber).sort((a, b) => a - b);
  const shade = () => {
    const [first, last] = chosen();
    inSight.style.cssText = `left:${(100 * first) / max}%;right:${100 - (100 * last) / max}%`;
  };
  const onchange = () => zoom(commits.slice(chosen()[0], chosen()[1] + 1));
  const sliders = ["First commit shown", "Last commit shown"].map((label, i) =>
    h("input", {
      type: "range",
      max,
      value: ends[i],
      "aria-label": label,
      "data-focus": label,
      oninput: shade,
      onchange,
    }),
  );
  const inSight = h("span.window");
  shade();
  return h(
    "div.strip",
    series.timeline.commits.length === commits.length && sparkline(series),
    inSight,
    sliders,
  );
}

function chosenCommit({ history, label }, commits, commit) {
  const previous = commits[commits.indexOf(commit) - 1];
  const href =
    previous && historyLink("compare", history, { on: label, a: previous.hash, b: commit.hash });
  return h(
    "div.chosen",
    commitLine(commit),
    h(
      "div.aside",
      button("Use as reference", () => update({ reference: commit.hash })),
      href && h("a", { href }, "Compare with the commit before"),
    ),
  );
}

/** The values along one parameter, at the chosen commit (or the latest) and at the reference. */
function parameterCard(parameter, series, at, reference) {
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
      label: [label, shortHash(commit)].filter(Boolean).join(" at "),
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
