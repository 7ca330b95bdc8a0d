// The reader's place: landing on a linked passage, keeping it when the width changes, and finding it again after Back.

const UNDER_THE_BAR = 60; // pixels from the top of the window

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

/** The block at the top of the window, and the share of it that has scrolled past. */
function currentPlace(root) {
  for (const block of root.querySelectorAll(":is(h1, h2, h3, p, li, tbody > tr, pre, figure, div.math, svg)")) {
    const { top, bottom, height } = block.getBoundingClientRect();
    if (height && bottom > UNDER_THE_BAR && block.checkVisibility()) return { block, past: (UNDER_THE_BAR - top) / height };
  }
}

function returnTo({ block, past }) {
  const { top, height } = block.getBoundingClientRect();
  scrollBy(0, top + past * height - UNDER_THE_BAR);
}

/** Keep something with this step of the browser's history. */
function remember(things) {
  history.replaceState({ ...history.state, ...things }, "");
}

/** Open the folds and set the sliders as the reader left them, and follow them from now on. */
function rememberControls(root) {
  const folds = [...root.querySelectorAll("details")];
  const sliders = [...root.querySelectorAll("input[type=range]")];
  const { open = [], stops = [] } = history.state ?? {};
  folds.forEach((fold, place) => (fold.open = open[place] ?? fold.open));
  sliders.forEach((slider, place) => (slider.value = stops[place] ?? slider.value));
  sliders[0]?.dispatchEvent(new Event("input", { bubbles: true }));

  let waiting;
  function note() {
    clearTimeout(waiting); // "Show all code" toggles many folds, and browsers limit how often history may change
    waiting = setTimeout(() => remember({ open: folds.map(fold => fold.open), stops: sliders.map(one => one.value) }));
  }
  root.addEventListener("toggle", note, { capture: true });
  root.addEventListener("change", note);
  addEventListener("hashchange", note);
}
