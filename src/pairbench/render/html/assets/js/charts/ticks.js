// Round numbers for axes.

/** About `count` round numbers from `low` to `high`. */
export function linearTicks(low, high, count = 5) {
  const rough = (high - low) / count;
  if (!(rough > 0)) return [];
  const power = 10 ** Math.floor(Math.log10(rough));
  const step = power * [1, 2, 5, 10].find((factor) => factor * power >= rough * 0.8);
  const first = Math.ceil(low / step);
  const length = Math.floor(high / step) - first + 1;
  return Array.from({ length }, (_, i) => (first + i) * step || 0);
}

/** The same for a logarithmic axis. Over a short range they are evenly spaced values. */
export function logTicks(low, high, count = 5) {
  if (high / low < 5) return linearTicks(low, high, count);
  const decades = Math.log10(high / low);
  const factors = decades > count / 2 ? [1] : [1, 2, 5];
  const ticks = [];
  const stride = Math.ceil(decades / (count + 1));
  for (let power = Math.floor(Math.log10(low)); 10 ** power <= high; power += stride) {
    ticks.push(...factors.map((factor) => factor * 10 ** power));
  }
  return ticks.filter((tick) => tick >= low && tick <= high);
}

/** How values map to an axis. Charts hand uPlot mapped values, on a plain linear scale. */
export const LINEAR = { to: (value) => value, from: (place) => place, ticks: linearTicks };
export const LOG = {
  to: (value) => (value > 0 ? Math.log(value) : null),
  from: Math.exp,
  ticks: logTicks,
};
