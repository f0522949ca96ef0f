// Waiting for work that the server does in the background.

import { fill, h } from "./dom.js";
import { inFull } from "./words.js";

/**
 * Asks `again` until a status has no progress, which is shown in `element` meanwhile. If `again`
 * fails, as when its screen is left, or if the page is closed, the server cancels the job.
 */
export async function finished(status, again, element) {
  const [words, bar] = [h("p", { role: "status" }), h("progress", { ariaLabel: "Progress" })];
  const watching = new AbortController();
  const { signal } = watching;
  try {
    if (status.progress) {
      fill(element, h("div.empty.job", bar, words));
      // It is read to its end, as a browser may hang up on a reply that nothing reads.
      const reply = await fetch(`/api/jobs/${status.job}`, { signal }).catch(() => null);
      reply?.text().catch(() => null);
    }
    // The server holds each reply back for a moment, so this needs no pause.
    for (; status.progress; status = await again(status)) {
      const { task, done, total } = status.progress;
      fill(words, done ? `${task}: ${inFull(done)} of ${inFull(total)}` : `${task}…`);
      if (done) bar.value = done / total;
      else bar.removeAttribute("value");
    }
  } finally {
    watching.abort();
  }
  if (status.error) throw new Error(status.error);
  return status;
}
