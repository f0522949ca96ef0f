// Waiting for work that the server does in the background.

import { fill, h } from "./dom.js";
import { inFull } from "./words.js";

/** Asks `again` until a status has no progress, which is shown in `element` meanwhile. */
export async function finished(status, again, element) {
  const [words, bar] = [h("p", { role: "status" }), h("progress", { ariaLabel: "Progress" })];
  if (status.progress) fill(element, h("div.empty.job", bar, words));
  // The server holds each reply back for a moment, so this needs no pause.
  for (; status.progress; status = await again(status)) {
    const { task, done, total } = status.progress;
    fill(words, done ? `${task}: ${inFull(done)} of ${inFull(total)}` : `${task}…`);
    if (done) bar.value = done / total;
    else bar.removeAttribute("value");
  }
  if (status.error) throw new Error(status.error);
  return status;
}
