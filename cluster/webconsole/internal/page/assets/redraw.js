// Decides when the page is drawn.

/** @type {() => void} */
let draw;
let pressed = false;

/**
 * Sets what draws the page. Nothing is drawn while a pointer is down, or the button under it could move
 * or go before the click is complete.
 * @param {() => void} drawPage
 * @returns {void}
 */
export function drawWith(drawPage) {
  draw = drawPage;
  addEventListener('pointerdown', (event) => {
    // A select's list and the context menu keep the release to themselves.
    pressed = event.button === 0 && !(event.target instanceof HTMLSelectElement);
  }, true);
  for (const type of ['pointerup', 'pointercancel', 'contextmenu', 'keydown']) addEventListener(type, release, true);
  addEventListener('blur', release);
}

/** @returns {void} */
function release() {
  if (!pressed) return;
  // The click follows the release, and must find the page as it was.
  setTimeout(() => {
    pressed = false;
    draw();
  });
}

/** @returns {void} */
export function redraw() {
  if (!pressed) draw();
}
