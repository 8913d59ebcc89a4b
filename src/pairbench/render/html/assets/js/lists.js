// Small helpers for lists.

export const unique = (items) => [...new Set(items)];

/** A Map from each key to its items, in the order first seen. */
export function groupBy(items, keyOf) {
  const groups = new Map();
  for (const item of items) {
    const key = keyOf(item);
    if (!groups.has(key)) groups.set(key, []);
    groups.get(key).push(item);
  }
  return groups;
}

/** The least and the greatest of the finite numbers, or `fallback` if there are none. */
export function extent(numbers, fallback = [0, 1]) {
  let [low, high] = [Infinity, -Infinity];
  for (const number of numbers) {
    if (Number.isFinite(number)) [low, high] = [Math.min(low, number), Math.max(high, number)];
  }
  return low <= high ? [low, high] : fallback;
}
