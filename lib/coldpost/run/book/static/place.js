// The reader's place: landing on a linked passage, keeping it when the width changes, and finding it again after Back.

const UNDER_THE_BAR = 60; // pixels from the top of the window
const BLOCKS = "article :is(h1, h2, h3, p, li, tbody > tr, pre, figure, div.math, svg)";
const PAUSE = 300; // milliseconds without scrolling, since browsers limit how often the history may change

let lastPlace; // where the reader was, at the width that the text was last fitted to

/** Unfold what the address points at, and bring it into view. Typesetting has moved it since the browser did so. */
function land() {
  const target = document.querySelector(":target");
  if (!target) return;
  const fold = target.closest("details");
  if (fold) fold.open = true;
  target.scrollIntoView({ block: target.matches("figcaption") ? "end" : "start" }); // a caption's figure is above it
  const word = target.querySelector("mark");
  if (word?.getBoundingClientRect().bottom > innerHeight) word.scrollIntoView({ block: "center" });
}

/** Which block is at the top of the window, and the share of it that has scrolled past. It holds at any width. */
function currentPlace() {
  for (const [index, block] of document.querySelectorAll(BLOCKS).entries()) {
    const { top, bottom, height } = block.getBoundingClientRect();
    const shown = height && !block.closest("details:not([open])");
    if (shown && bottom > UNDER_THE_BAR) return { index, past: (UNDER_THE_BAR - top) / height, atTop: !scrollY };
  }
}

function returnTo({ index, past, atTop }) {
  const box = document.querySelectorAll(BLOCKS)[index]?.getBoundingClientRect();
  if (atTop) scrollTo(0, 0);
  else if (box) scrollBy(0, box.top + past * box.height - UNDER_THE_BAR);
}

/** Go to where the reader was, if they have been at this step of the history before, or else to what it points at. */
function arrive() {
  if (history.state?.place) returnTo(history.state.place);
  else land();
}

/** Keep something with this step of the browser's history. */
function remember(things) {
  history.replaceState({ ...history.state, ...things }, "");
}

/** A function that does `work` once, when calls to it have stopped for `pause` milliseconds. */
function debounced(work, pause) {
  let waiting;
  return () => {
    clearTimeout(waiting);
    waiting = setTimeout(work, pause);
  };
}

/** Note the reader's place as they scroll and before they leave, but not while the text awaits a new width. */
function followPlace(isFitted) {
  const note = () => remember({ place: lastPlace });
  const noteSoon = debounced(note, PAUSE);
  addEventListener("scroll", () => {
    if (!isFitted()) return;
    lastPlace = currentPlace();
    noteSoon();
  });
  for (const leaving of ["click", "submit"]) addEventListener(leaving, () => isFitted() && note());
}

/** Open the folds and set the sliders as the reader left them, and follow them from now on. */
function rememberControls(root) {
  const folds = [...root.querySelectorAll("details")];
  const sliders = [...root.querySelectorAll("input[type=range]")];
  const { open = [], stops = [] } = history.state ?? {};
  folds.forEach((fold, place) => (fold.open = open[place] ?? fold.open));
  sliders.forEach((slider, place) => (slider.value = stops[place] ?? slider.value));
  sliders[0]?.dispatchEvent(new Event("input", { bubbles: true }));

  const settings = () => ({ open: folds.map(fold => fold.open), stops: sliders.map(one => one.value) });
  const note = debounced(() => remember(settings()), 0); // "Show all code" toggles many folds at once
  root.addEventListener("toggle", note, { capture: true });
  root.addEventListener("change", note);
  addEventListener("hashchange", note);
}
