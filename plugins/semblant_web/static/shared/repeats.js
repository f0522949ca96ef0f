// A double-click or a held key is one action. Its repeats would act on whatever the first brought up.

const DOUBLE_CLICK = 500;
// In pixels, which a finger may stray between two taps.
const NEAR = 12;

/** A control that stays in place can still be clicked twice, unless it has the class "once". */
export function ignoreRepeats() {
  let first = {};

  function onclick(event) {
    const { detail, timeStamp, clientX, clientY } = event;
    const control = event.target.closest("button, a, summary, dialog");
    // A click by a key or a script has no count.
    if (!detail) return;
    // Not every browser counts taps.
    const isNear = Math.hypot(clientX - first.clientX, clientY - first.clientY) < NEAR;
    const isSecond = detail > 1 || (isNear && timeStamp - first.timeStamp < DOUBLE_CLICK);
    if (isSecond && control && (control !== first.control || control.matches(".once"))) drop(event);
    else first = { control, timeStamp, clientX, clientY };
  }

  function onkeydown(event) {
    if (event.repeat && event.key === "Enter" && !event.target.matches("textarea")) drop(event);
  }

  addEventListener("click", onclick, { capture: true });
  addEventListener("keydown", onkeydown, { capture: true });
}

function drop(event) {
  event.preventDefault();
  event.stopImmediatePropagation();
}
