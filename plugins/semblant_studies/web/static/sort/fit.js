// Pictures are as large as they can be while all of them are in sight.

import { styled } from "/static/basics.js";

// Few sizes, so that pictures seldom shift under the hand. The last can still be tapped.
const SIDES = [168, 144, 124, 108, 96, 86, 76, 68, 60, 54, 48, 42, 36];

/** `zoom` enlarges them from there, and then the pane scrolls. */
export function fit(pane, zoom) {
  const { scrollTop } = pane;
  const overflowsAt = (side) => {
    styled(pane, { "--side": `${side}px` });
    return pane.scrollHeight > pane.clientHeight;
  };
  // Each try lays the pane out, so start from the size that fitted last.
  let step = Number(pane.dataset.step ?? 0);
  while (step > 0 && !overflowsAt(SIDES[step - 1])) step--;
  while (step < SIDES.length - 1 && overflowsAt(SIDES[step])) step++;
  pane.dataset.step = step;
  pane.classList.toggle("overflows", overflowsAt(Math.round(SIDES[step] * zoom)));
  pane.scrollTop = scrollTop;
}
