// A commit's hash, linked where Python gave it an address.

import { h } from "report/dom.js";
import { formatDate, shortHash } from "report/format.js";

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

export const commitText = (commit) =>
  [shortHash(commit), formatDate(commit.date), ...commit.tags, commit.subject?.slice(0, 60)]
    .filter(Boolean)
    .join("  ");
