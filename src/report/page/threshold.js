// Moves each panel's threshold, and recounts its rates from the histograms in the page.

/**
 * A share to about three digits, as the terminal shows it. Only none is 0%, and only all is 100%.
 * @param {number} share
 * @returns {string}
 */
function percent(share) {
  const nearestEnd = Math.min(100 * share, 100 - 100 * share);
  if (nearestEnd === 0) return `${100 * share}%`;
  const decimals = (share < 0.5 ? 2 : 0) - Math.floor(Math.log10(nearestEnd) + 1e-6);
  return `${(100 * share).toFixed(Math.min(Math.max(decimals, 1), 12))}%`;
}

/**
 * @param {number[]} counts for each occupied bin, its distance from the one before, and its count
 * @param {number} last
 * @returns {number} the scores in the bins up to `last`
 */
function atMost(counts, last) {
  let accepted = 0;
  for (let at = 0, bin = counts[0]; at + 1 < counts.length && bin <= last; at += 2, bin += counts[at]) {
    accepted += counts[at + 1];
  }
  return accepted;
}

/**
 * @param {ParentNode} parent
 * @param {string} selector
 * @returns {HTMLElement[]}
 */
function all(parent, selector) {
  return [.../** @type {NodeListOf<HTMLElement>} */ (parent.querySelectorAll(selector))];
}

/** @param {HTMLElement} panel */
function animate(panel) {
  const slider = /** @type {HTMLInputElement} */ (all(panel, "input")[0]);
  const [first, last] = [Number(slider.min), Number(slider.max)];
  const rows = all(panel, "[data-counts]").map((row) => ({ row, counts: `${row.dataset.counts}`.split(" ").map(Number) }));

  /** @param {number} wanted */
  function moveTo(wanted) {
    slider.value = `${Math.round(wanted)}`;
    const bin = slider.valueAsNumber;
    const threshold = `${bin / Number(panel.dataset.bins)}`;
    slider.ariaValueText = all(panel, "output")[0].textContent = threshold;
    for (const cursor of all(panel, ".cursor")) cursor.style.left = `${(100 * (bin - first)) / (last - first)}%`;
    for (const { row, counts } of rows) {
      const accepted = atMost(counts, bin);
      all(row, ".accepted")[0].textContent = accepted.toLocaleString("en");
      const share = percent(accepted / Number(row.dataset.trials));
      all(row, ".rate")[0].textContent = accepted === 0 ? "none" : share;
    }
  }

  for (const track of all(panel, ".track")) {
    /** @param {PointerEvent} event */
    const follow = (event) => {
      const { left, width } = track.getBoundingClientRect();
      moveTo(first + ((event.clientX - left) / width) * (last - first));
    };
    track.onpointerdown = (event) => {
      track.setPointerCapture(event.pointerId);
      // A finger that lands on a plot may only be scrolling.
      if (event.pointerType !== "touch") follow(event);
    };
    track.onpointermove = (event) => track.hasPointerCapture(event.pointerId) && follow(event);
  }
  slider.oninput = () => moveTo(slider.valueAsNumber);
  panel.addEventListener("reset", (event) => {
    event.preventDefault();
    moveTo(Number(slider.defaultValue));
  });
  moveTo(slider.valueAsNumber);
}

all(document, ".panel").forEach(animate);
