// Drawing on a chart in the units of its data: bands, rules, points and labels.

import { svg } from "report/dom.js";
import { colour } from "report/theme.js";

// Outlines of radius about 1, shared by the canvas and the legend.
const OUTLINES = {
  circle: "M-1 0a1 1 0 1 0 2 0a1 1 0 1 0 -2 0",
  square: "M-.9-.9h1.8v1.8h-1.8z",
  up: "M0-1.3L1.25 .9H-1.25z",
  down: "M0 1.3L1.25-.9H-1.25z",
  diamond: "M0-1.3L1.3 0 0 1.3-1.3 0z",
  cross: "M-1.2-.8l.4-.4 .8 .8 .8-.8 .4 .4-.8 .8 .8 .8-.4 .4-.8-.8-.8 .8-.4-.4 .8-.8z",
};
const PATHS = Object.fromEntries(Object.entries(OUTLINES).map(([k, d]) => [k, new Path2D(d)]));

export function shapeIcon({ colour: name, dash = [], shape, width }) {
  const ink = `var(--${name})`;
  const stroke = {
    x1: -12,
    x2: 12,
    stroke: ink,
    "stroke-width": 2,
    "stroke-dasharray": dash.join(" "),
  };
  return svg(
    "svg.key",
    { viewBox: "-12 -6 24 12", "aria-hidden": "true" },
    width !== 0 && svg("line", stroke),
    shape && svg("path", { d: OUTLINES[shape], fill: ink, transform: "scale(3.5)" }),
  );
}

/** A null x or y stands for the edge of the chart. Lengths are in CSS pixels. */
export class Pen {
  #inks = new Map();
  #labelled = [];

  constructor(chart, scale) {
    Object.assign(this, { chart, scale, context: chart.ctx });
    const { left, top, width, height } = chart.bbox;
    const [x, y, w, h] = [left, top, width, height].map((length) => length / uPlot.pxRatio);
    Object.assign(this, { left: x, top: y, right: x + w, bottom: y + h, width: w });
  }

  use(steps) {
    this.context.save();
    this.context.scale(uPlot.pxRatio, uPlot.pxRatio);
    this.context.beginPath();
    this.context.rect(this.left, 0, this.width, this.bottom);
    this.context.clip();
    for (const step of steps) step?.(this);
    this.context.restore();
  }

  holds(x) {
    return x >= this.chart.scales.x.min && x <= this.chart.scales.x.max;
  }

  box([x1, x2], [y1, y2], { colour, alpha }) {
    const [left, bottom] = [this.#x(x1, this.left), this.#y(y1, this.bottom)];
    this.#ink(colour, alpha);
    this.context.fillRect(
      left,
      bottom,
      this.#x(x2, this.right) - left,
      this.#y(y2, this.top) - bottom,
    );
  }

  rule([x1, x2], [y1, y2], { colour, alpha, width = 1, dash = [] }) {
    this.#ink(colour, alpha);
    this.context.lineWidth = width;
    this.context.setLineDash(dash);
    this.context.beginPath();
    this.context.moveTo(this.#x(x1, this.left), this.#y(y1, this.bottom));
    this.context.lineTo(this.#x(x2, this.right), this.#y(y2, this.top));
    this.context.stroke();
  }

  point(x, y, style, radius) {
    if (y !== null && this.scale.to(y) !== null) this.#shape(this.#x(x), this.#y(y), style, radius);
  }

  /** A mark at the foot of the chart, for what has no value. */
  foot(x, style) {
    this.#shape(this.#x(x), this.bottom - 7, style, 4);
  }

  /** Text above the chart or at its foot, unless an earlier label is in the way. */
  label(x, text, { colour, foot = false }) {
    if (!this.holds(x)) return;
    this.context.font = `${foot ? 400 : 600} 11px ${getComputedStyle(document.body).fontFamily}`;
    const width = this.context.measureText(text).width + 8;
    const left = Math.min(
      this.right - width,
      Math.max(this.left, this.#x(x) - (foot ? 0 : width / 2)),
    );
    const crowds = (other) =>
      other.foot === foot && left < other.right && left + width > other.left;
    if (this.#labelled.some(crowds)) return;
    this.#labelled.push({ foot, left, right: left + width });
    this.#ink(colour);
    Object.assign(this.context, { textAlign: "left", textBaseline: "bottom" });
    this.context.fillText(text, left + 4, (foot ? this.bottom : this.top) - 4);
  }

  #shape(left, top, { colour, shape }, radius) {
    this.#ink(colour);
    this.context.save();
    this.context.transform(radius, 0, 0, radius, left, top);
    this.context.fill(PATHS[shape]);
    this.context.restore();
  }

  #x(x, edge) {
    return x === null ? edge : this.left + this.chart.valToPos(x, "x");
  }

  #y(y, edge) {
    if (y === null) return edge;
    const place = this.top + this.chart.valToPos(this.scale.to(y) ?? -Infinity, "y");
    return Math.min(this.bottom, Math.max(this.top, place));
  }

  #ink(name, alpha = 1) {
    if (!this.#inks.has(name)) this.#inks.set(name, colour(name));
    this.context.fillStyle = this.context.strokeStyle = this.#inks.get(name);
    this.context.globalAlpha = alpha;
  }
}

export const EDGES = [null, null];

/** The threshold's band around a ratio of 1. */
export function drawThreshold(pen, threshold) {
  pen.box(EDGES, [1 / (1 + threshold), 1 + threshold], { colour: "muted", alpha: 0.14 });
  pen.rule(EDGES, [1, 1], { colour: "muted" });
}
