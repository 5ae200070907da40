// Keeps a poll from moving the control that the operator is about to click.

/** @type {Element | null} */
let aimedAt = null;
/** @type {Element | null} A control that was just clicked may move, since the operator waits for what follows. */
let clicked = null;

/** @param {Event} event */
function controlOf(event) {
  return event.target instanceof Element ? event.target.closest("main button, main a") : null;
}

addEventListener("pointermove", (event) => {
  const control = controlOf(event);
  if (control !== clicked) clicked = null;
  aimedAt = clicked ? null : control;
});
addEventListener("click", (event) => {
  clicked = controlOf(event);
  aimedAt = null;
});
for (const sign of ["keydown", "blur", "hashchange"]) {
  addEventListener(sign, () => (aimedAt = null));
}

/**
 * Draws, and if that has moved the control under the pointer, draws the old way again before anything is painted.
 * @param {() => void} draw
 * @param {() => void} drawAsBefore
 * @returns {boolean} Whether the new drawing stays.
 */
export function drawSteadily(draw, drawAsBefore) {
  const control = aimedAt?.matches(":hover") ? aimedAt : null;
  const before = control?.getBoundingClientRect();
  draw();
  if (!control?.isConnected || !before) return true;
  const after = control.getBoundingClientRect();
  if (after.top === before.top && after.left === before.left) return true;
  drawAsBefore();
  return false;
}
