// Reads the arrays that packing.py writes.

const bytes = (text) => Uint8Array.from(atob(text), (letter) => letter.charCodeAt(0));

/** Numbers, with null for each gap. The first letter says how many bytes each has. */
export function unpackFloats(text) {
  const numbers = new (text[0] === "4" ? Float32Array : Float64Array)(bytes(text.slice(1)).buffer);
  return Array.from(numbers, (number) => (Number.isFinite(number) ? number : null));
}

/** The bounds that lie on one side (-1 or 1) of `values`, with null where there is none. */
export function unpackBounds(text, values, side) {
  const codes = bytes(text);
  return values.map((value, i) => {
    if (value === null || !codes[i]) return null;
    return value + (side * Math.abs(value) * (2 ** ((codes[i] - 1) / 20) - 1)) / 1000;
  });
}

/** One number, without unpacking the rest. Four letters hold three bytes. */
export function unpackFloat(text, position) {
  const size = Number(text[0]);
  const group = Math.floor((size * position) / 3);
  const around = new DataView(bytes(text.slice(1 + 4 * group, 17 + 4 * group)).buffer);
  const number = around[`getFloat${8 * size}`](size * position - 3 * group, true);
  return Number.isFinite(number) ? number : null;
}
