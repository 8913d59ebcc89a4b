// All of a view's state lives in the address, as #/view?key=value, so every view has a link.

import { fill, h } from "report/dom.js";

let regions = [];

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
}

/** Change the address and draw the regions again. The keyboard's focus stays where it was. */
export function update(values) {
  remember(values);
  const focused = document.activeElement?.dataset.focus;
  for (const draw of regions) draw();
  if (focused) {
    document.querySelector(`[data-focus="${CSS.escape(focused)}"]`)?.focus({ preventScroll: true });
  }
}

/** The part of a view that depends on its controls. */
export function region(content) {
  const element = h("div.stack");
  const draw = () => fill(element, content());
  regions.push(draw);
  return draw();
}

export function forgetRegions() {
  regions = [];
}
