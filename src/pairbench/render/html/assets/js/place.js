// The reader's place on the page, which must outlast a redraw: focus, scrolling and open folds.

const main = document.getElementById("view");
const FOCUSABLE = "a[href], button, input, select, summary, [tabindex]";
const SCROLLING = ".flames, pre";

// A fold stays open even if a search hides it for a while.
const open = new Set();

const all = (selector) => [...main.querySelectorAll(selector)];

/** The same for an element and for the one that is drawn in its place. */
const identity = (element) =>
  element.dataset.focus ??
  [element.tagName, element.getAttribute("href") ?? element.name ?? "", element.value].join(" ");

const alike = (key) => all(FOCUSABLE).filter((element) => identity(element) === key);

/** Note the place. The function that this returns goes back to it. */
export function notePlace() {
  const focused = document.activeElement;
  const key = focused !== main && main.contains(focused) && identity(focused);
  const [among, order] = [alike(key), all(FOCUSABLE)].map((list) => list.indexOf(focused));
  for (const fold of all("details")) open[fold.open ? "add" : "delete"](fold.dataset.fold);
  const offsets = all(SCROLLING).map((box) => [box.scrollLeft, box.scrollTop]);
  const top = scrollY;
  return () => {
    for (const fold of all("details")) if (open.has(fold.dataset.fold)) fold.unfold();
    all(SCROLLING).forEach((box, i) => {
      if (!offsets[i]) return;
      box.scrollTo(...offsets[i]);
      box.dataset.placed = "yes";
    });
    if (key && document.activeElement !== focused) {
      // A control that has gone, such as "Reset zoom", hands the focus to its neighbour.
      const next = all(FOCUSABLE);
      (alike(key)[among] ?? next[order] ?? next.at(-1))?.focus({ preventScroll: true });
    }
    scrollTo(0, top);
  };
}

export function keepingPlace(redraw) {
  const goBack = notePlace();
  redraw();
  goBack();
}
