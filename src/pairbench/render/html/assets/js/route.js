// All of a view's state lives in the address, as #/view?key=value, so every view has a link.

import { fill, h } from "report/dom.js";
import { keepingPlace } from "report/place.js";

let regions = [];

/** The view that is drawn, and for each view the address at which it was last seen. */
export const trail = { address: null, last: new Map() };

export function current() {
  const [, view = "", query = ""] = location.hash.match(/^#\/([^?]*)\??(.*)$/) ?? [];
  return { view, params: new URLSearchParams(query) };
}

export const param = (key) => current().params.get(key);
export const params = (key) => current().params.getAll(key);

/** The address of a view. A list repeats its key, and an empty value is left out. */
export function link(view, values = {}, query = new URLSearchParams()) {
  for (const [key, value] of Object.entries(values)) {
    query.delete(key);
    for (const item of [value].flat()) {
      if (item != null && item !== "" && item !== false) query.append(key, item);
    }
  }
  const text = query.toString();
  return `#/${view}${text && "?"}${text}`;
}

/** Change the address without drawing anything again. */
export function remember(values) {
  const { view, params } = current();
  history.replaceState(null, "", link(view, values, params));
  noteAddress();
}

export function noteAddress() {
  const { view } = current();
  trail.address = location.hash;
  // Deleting first keeps the most recent view at the end.
  trail.last.delete(view);
  trail.last.set(view, location.hash);
}

/**
 * The way back to the latest seen of `views`, with its search and order. `key` and `index` say
 * which run or folder it must be about.
 */
export function wayBack(views, key, index) {
  const about = (address) => Number(new URLSearchParams(address.split("?")[1]).get(key)) === index;
  const seen = [...trail.last].findLast(
    ([view, address]) => views.includes(view) && about(address),
  );
  const [view, href] = seen ?? [views[0], link(views[0], { [key]: index || null })];
  return { view, href };
}

/** Change the address and draw the regions again. The reader's place is kept. */
export function update(values) {
  remember(values);
  keepingPlace(() => regions.forEach((draw) => draw()));
}

/** Call `draw` now, and after each change of a control. */
export function onUpdate(draw) {
  regions.push(draw);
  return draw();
}

/** The part of a view that depends on its controls. */
export function region(content) {
  const element = h("div.stack");
  return onUpdate(() => fill(element, content()));
}

export function forgetRegions() {
  regions = [];
}
