// A differential flame graph. Its boxes are buttons, so they stay text and work by keyboard.

import { fill, h } from "report/dom.js";
import { formatValue } from "report/format.js";
import { button, segments, toolbar } from "report/parts/controls.js";
import { badge, mark } from "report/parts/verdict.js";
import { param, region, update } from "report/route.js";

export const FLAMES_GUIDE =
  "Each box is a function, beneath its caller and as wide as its time. A striped box with a triangle changed its own time by more than the noise. Choose a box to zoom in; arrow keys move.";

const WIDTHS = {
  both: (frame) => frame.base + frame.head,
  base: (frame) => frame.base,
  head: (frame) => frame.head,
};
// Of the graph's width: a narrower box waits for a zoom.
const NARROWEST = 0.002;

export function flameGraph(profile) {
  const [zoomKey, widthKey] = [`zoom${profile.index}`, `widths${profile.index}`];
  const root = growTree(profile);
  const zoomTo = (frame) => update({ [zoomKey]: frame.index });
  const choices = [
    ["both", "Both sides"],
    ["base", profile.sides.base],
    ["head", profile.sides.head],
  ];
  const key = h("div.flame-key", badge("worse", "more own time"), badge("better", "less own time"));
  const graph = region(() => {
    const width = Object.hasOwn(WIDTHS, param(widthKey)) ? WIDTHS[param(widthKey)] : WIDTHS.both;
    const wanted = root.frames.find((frame) => `${frame.index}` === param(zoomKey));
    const top = wanted && width(wanted) > 0 ? wanted : root;
    return [
      drawBoxes(profile, layOut(top, width), top, zoomTo),
      top !== root &&
        h(
          "p",
          button("Zoom out", () => zoomTo(root)),
        ),
    ];
  });
  return [toolbar(segments("Widths", widthKey, choices), key), graph];
}

function growTree(profile) {
  const root = {
    function: { name: "one call of the benchmark" },
    base: 0,
    head: 0,
    depth: 0,
    children: [],
  };
  root.frames = profile.frames.map((frame, index) => ({ ...frame, index, children: [] }));
  for (const frame of root.frames) {
    const parent = root.frames[frame.parent] ?? root;
    Object.assign(frame, {
      parent,
      depth: parent.depth + 1,
      function: profile.functions[frame.function],
    });
    parent.children.push(frame);
  }
  for (const side of ["base", "head"])
    root[side] = root.children.reduce((sum, frame) => sum + frame[side], 0);
  return root;
}

/** `top` and its callers fill the width. The order is the same whichever side gives the widths. */
function layOut(top, width) {
  const boxes = [];
  for (let frame = top.parent; frame; frame = frame.parent)
    boxes.unshift({ frame, left: 0, share: 1 });
  const place = (frame, left) => {
    const share = width(frame) / width(top);
    if (!(share >= NARROWEST)) return;
    boxes.push({ frame, left, share });
    for (const child of frame.children.toSorted((a, b) => WIDTHS.both(b) - WIDTHS.both(a))) {
      place(child, left);
      left += width(child) / width(top);
    }
  };
  place(top, 0);
  return boxes;
}

function drawBoxes(profile, boxes, top, zoomTo) {
  const detail = h("div.flame-detail", { "aria-live": "polite" });
  const show = (frame) => fill(detail, describe(frame, profile));
  for (const box of boxes) {
    const { frame, left, share } = box;
    const attributes = {
      type: "button",
      style: `left: ${100 * left}%; width: ${100 * share}%; top: ${rows(frame.depth)}`,
      tabindex: frame === top ? 0 : -1,
      "data-verdict": frame.verdict,
      "data-focus": `frame ${profile.index} ${frame.index}`,
      onclick: () => zoomTo(frame),
      onpointerenter: () => show(frame),
      onfocus: () => show(frame),
      onkeydown: (event) => step(event, box, boxes),
    };
    const [, owner, name] = frame.function.name.match(/^(\w[\w.<>]*\.(?=\D))?(.*)$/s);
    const label = [
      frame.verdict && mark(frame.verdict),
      owner && h("span.owner", owner),
      name,
      frame.verdict && h("b", frame.change),
    ];
    box.element = h(
      frame.depth < top.depth ? "button.flame.above-zoom" : "button.flame",
      attributes,
      h("span", label),
    );
  }
  show(top);
  const height = rows(1 + Math.max(0, ...boxes.map(({ frame }) => frame.depth)));
  const stack = h(
    "div",
    { style: `height: ${height}` },
    boxes.map((box) => box.element),
  );
  const graph = h("div.flames", { role: "group", "aria-label": "Flame graph" }, stack);
  // By then it is on the page, and a redraw has put its scrolling back.
  queueMicrotask(() => {
    if (top.parent) reveal(graph, top);
    else if (!graph.dataset.placed) reveal(graph, mainCause(profile, boxes));
  });
  return [graph, detail];
}

/** The style sheet gives a row's height, which is greater for a finger. */
function rows(count) {
  return `calc(${count} * var(--row))`;
}

/** The widest box of the first function that stands out. */
function mainCause({ functions }, boxes) {
  const marked = boxes.map(({ frame }) => frame).filter((frame) => frame.verdict);
  const rank = (frame) => functions.indexOf(frame.function);
  return marked.sort((a, b) => rank(a) - rank(b) || WIDTHS.both(b) - WIDTHS.both(a))[0];
}

/** Scroll the graph, and not the page, until the frame's row shows. */
function reveal(graph, frame) {
  const row = parseFloat(getComputedStyle(graph).getPropertyValue("--row"));
  const offset = frame ? row * frame.depth - graph.scrollTop : 0;
  if (offset < 0 || offset + row > graph.clientHeight) graph.scrollTop += offset - 2 * row;
}

function step(event, box, boxes) {
  const row = boxes.filter(({ frame }) => frame.depth === box.frame.depth);
  const moves = {
    ArrowLeft: () => row[row.indexOf(box) - 1],
    ArrowRight: () => row[row.indexOf(box) + 1],
    ArrowUp: () => boxes.find(({ frame }) => frame === box.frame.parent),
    ArrowDown: () => boxes.find(({ frame }) => frame.parent === box.frame),
  };
  if (!Object.hasOwn(moves, event.key)) return;
  event.preventDefault();
  moves[event.key]()?.element.focus();
}

function describe(frame, { sides }) {
  const { name, place, why, verdict } = frame.function;
  // Compiled code has a tree of its own, and its time is already in that of its Python callers.
  const parts = frame.parent ? [frame] : frame.children.filter((each) => !each.function.native);
  const seconds = (side) => parts.reduce((sum, each) => sum + each[side], 0);
  const total = (side) => `${formatValue(seconds(side), "seconds")} on ${sides[side]}`;
  const own =
    frame.parent &&
    ` Own time here: ${frame.change}${verdict ? "" : ", which does not stand out"}.`;
  return [
    h("div", h("b", name), place && h("code", place)),
    h("div", `Profiled, with its callees: ${total("base")}, ${total("head")}.`, own),
    why && h("div", why),
  ];
}
