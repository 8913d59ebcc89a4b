// The reader's own choices. A sandboxed page has no storage, and then they last until it closes.

const memory = new Map();

export function recall(key) {
  try {
    return memory.get(key) ?? JSON.parse(localStorage.getItem(`pairbench:${key}`));
  } catch {
    return null;
  }
}

export function keep(key, value) {
  memory.set(key, value);
  try {
    localStorage.setItem(`pairbench:${key}`, JSON.stringify(value));
  } catch {
    // `memory` holds it.
  }
}
