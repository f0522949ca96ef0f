// Going to an address, and what each step of the browser's history remembers besides its address.

import { Kept } from "./kept.js";

const MOST_SAVED = 50;

const saved = new Kept("sessionStorage", "memories");
const memories = new Map(saved.get());
let carried;
let overlay = { left: Promise.resolve() };

addEventListener("pagehide", () => saved.set([...memories].slice(-MOST_SAVED)));

/** The screen is loaded even if it is the present one. A new step starts with `memory`. */
export function go(address, memory) {
  carried = memory;
  if (new URL(address, location.href).href === location.href) {
    dispatchEvent(new HashChangeEvent("hashchange"));
  } else if (history.state?.isOverlay) location.replace(address);
  else location.assign(address);
}

/** Changes the address of the present step, and leaves the screen as it is. */
export function rewrite(address) {
  history.replaceState(history.state, "", address);
}

/** An object for plain values, which is the same when Back or a reload returns to this step. */
export function memory() {
  if (!memories.has(history.state?.step)) {
    history.replaceState({ step: Math.random() }, "");
    memories.set(history.state.step, carried ?? {});
  }
  carried = undefined;
  return memories.get(history.state.step);
}

/** Shows a dialog as a step of its own, so that Back closes it. It resolves once that is closed. */
export async function showOverlay(dialog) {
  if (overlay.dialog?.open) return;
  // One that has just been closed must first have left the history.
  overlay = { dialog, left: overlay.left.then(() => showAsAStep(dialog)) };
  await overlay.left;
}

async function showAsAStep(dialog) {
  history.pushState({ ...history.state, isOverlay: true }, "");
  const open = new AbortController();
  for (const type of ["popstate", "hashchange"]) {
    addEventListener(type, () => dialog.close(), { signal: open.signal });
  }
  document.body.append(dialog);
  dialog.showModal();
  dialog.focus();
  await next("close", dialog);
  open.abort();
  dialog.remove();
  if (history.state?.isOverlay) {
    history.back();
    await next("popstate", window);
  }
}

function next(type, target) {
  return new Promise((resolve) => target.addEventListener(type, resolve, { once: true }));
}
