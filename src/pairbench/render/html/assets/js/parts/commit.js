// A commit's hash, linked where Python gave it an address.

import { h } from "report/dom.js";
import { formatCount, formatDate, shortHash } from "report/format.js";

export function commitHash(commit) {
  const hash = h("code", { title: commit.subject }, shortHash(commit));
  return commit.url
    ? h("a", { href: commit.url, target: "_blank", rel: "noreferrer" }, hash)
    : hash;
}

export const commitLine = (commit) =>
  h(
    "span.commit",
    commitHash(commit),
    commit.tags?.map((tag) => h("span.tag", tag)),
    commit.subject && h("span.subject", commit.subject),
    h("time", formatDate(commit.date)),
  );

/** For a change or a failure: its commit where the parent was measured, and otherwise the range. */
export const blameHashes = ({ named, range }) =>
  named
    ? commitHash(range[1])
    : h("span.range", commitHash(range[0]), "..", h("wbr"), commitHash(range[1]));

/** A range has no subject, which would point at one of its commits. */
export const blameLine = (where) =>
  where.named
    ? commitLine(where.range[1])
    : h(
        "span.commit",
        blameHashes(where),
        where.suspects > 0 && h("span", `somewhere in ${formatCount(where.suspects, "commit")}`),
        h("time", formatDate(where.range[1].date)),
      );

export const commitText = (commit) =>
  [shortHash(commit), formatDate(commit.date), ...commit.tags, commit.subject?.slice(0, 60)]
    .filter(Boolean)
    .join("  ");
