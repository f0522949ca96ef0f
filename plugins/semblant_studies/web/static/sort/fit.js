// Pictures are as large as they can be while all of them are in sight.

import { styled } from "/static/basics.js";

// Few sizes, so that pictures seldom shift under the hand. The last can still be tapped.
const SIDES = [168, 144, 124, 108, 96, 86, 76, 68, 60, 54, 48, 42, 36];

/** They shrink to `least`, and `zoom` enlarges them from there. Then the pane scrolls. */
export function fit(pane, zoom, least) {
  const { scrollLeft, scrollTop } = pane;
  const overflowsAt = (side) => {
    styled(pane, { "--side": `${side}px` });
    return pane.scrollHeight > pane.clientHeight || pane.scrollWidth > pane.clientWidth;
  };
  const last = SIDES.findLastIndex((side) => side >= least);
  // Each try lays the pane out, so start from the size that fitted last.
  let step = Math.min(pane.dataset.step ?? 0, last);
  while (step > 0 && !overflowsAt(SIDES[step - 1])) step--;
  while (step < last && overflowsAt(SIDES[step])) step++;
  pane.dataset.step = step;
  pane.classList.toggle("overflows", overflowsAt(Math.round(SIDES[step] * zoom)));
  pane.scrollTo(scrollLeft, scrollTop);
}
