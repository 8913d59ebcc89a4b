// What the search box looks through: all that a row shows, and what its own page adds in words.

import { formatDate } from "report/format.js";
import { param } from "report/route.js";

/** A test for items whose `wordsOf(item)` hold every word of the query, in any case. */
export function searching(wordsOf) {
  const wanted = (param("q") ?? "").toLowerCase().split(/\s+/).filter(Boolean);
  if (wanted.length === 0) return () => true;
  return (item) => {
    const text = wordsOf(item).flat(Infinity).filter(Boolean).join(" ").toLowerCase();
    return wanted.every((word) => text.includes(word));
  };
}

/** With and without the quotes of a string, as both are shown. */
const paramWords = ({ params }) =>
  Object.entries(params).map(([name, label]) => [
    `${name}=${label}`,
    `${name}=${label.replace(/^'(.+)'$/, "$1")}`,
  ]);

const commitWords = (commit) =>
  commit && [commit.hash, commit.subject, commit.tags, formatDate(commit.date)];

/** For a change or a failure: every commit that it may lie at. */
function rangeWords({ series, range, blame, recovered }) {
  const [last, first] = range;
  const inside = series.timeline.history.commits.slice(last.order + 1, first.order + 1);
  return [blame, last.hash, inside.map(commitWords), commitWords(first), recovered?.hash];
}

export const caseWords = (item) => [
  [item.id, item.run.benchmarks[item.name]?.title, paramWords(item), item.env],
  [item.verdict, Object.values(item.text), item.remarks, item.failures, item.touched],
];

export const seriesWords = (series) => {
  const { history, key } = series.timeline;
  return [series.id, history.benchmarks[series.name]?.title, paramWords(series), key];
};

export const stepWords = (change) => [
  [change.verdict, change.shape === "drift" && "drift", change.recovered && "undone"],
  [Object.values(change.text), change.correction, rangeWords(change)],
];

export const failureWords = (failure) => [failure.text, "failed", rangeWords(failure)];
