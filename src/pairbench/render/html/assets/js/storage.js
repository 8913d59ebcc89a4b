// The reader's own choices. A sandboxed page has no storage, and then they last until it closes.

const unsaved = new Map();

export function recall(key) {
  try {
    return unsaved.get(key) ?? JSON.parse(localStorage.getItem(`pairbench:${key}`));
  } catch {
    return null;
  }
}

export function keep(key, value) {
  try {
    localStorage.setItem(`pairbench:${key}`, JSON.stringify(value));
  } catch {
    unsaved.set(key, value);
  }
}

/** Call `react` when another tab changes a choice. */
export const watchOtherTabs = (react) =>
  addEventListener("storage", (event) => event.key?.startsWith("pairbench:") && react());
