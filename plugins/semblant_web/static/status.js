// The strip under the owner's top bar: how indexing is going, and whether the server answers.

import { api, fill, h, inFull, pause, progressBar, tool, warning } from "./basics.js";
import { announce } from "./shared/changes.js";
import { selectAgain } from "./shared/items.js";

const BETWEEN_LOOKS = 1500;

/** Asks the server for as long as the page is open. `onrevision` is given each answer's. */
export async function watchStatus(strip, onrevision) {
  let shown, known;
  const show = (key, content) => key !== shown && fill(strip, content()) && (shown = key);
  for (; ; await pause(BETWEEN_LOOKS)) {
    if (document.hidden) continue;
    try {
      const { server, revision, indexing } = await api("GET", "/status");
      if (known !== undefined && known !== server) await selectAgain().then(() => announce("return"));
      known = server;
      await onrevision(revision);
      show(JSON.stringify(indexing), () => indexing && indexingRun(indexing, strip));
    } catch (error) {
      known = null;
      show(error.message, () => warning(error.message));
    }
  }
}

function indexingRun({ task, done, total, error, notes }, strip) {
  if (error) return warning(error);
  if (task) {
    const count = total ? `${inFull(done)} of ${inFull(total)}` : "";
    const bar = progressBar({ task, done, total });
    return h("div.indexing.inline", h("strong", task), bar, h("span.quiet", count));
  }
  const close = tool("Dismiss", "close", () => fill(strip), ".plain");
  const said = h("p.quiet", `Indexing has finished. ${notes.join(" ")}`);
  return notes.length > 0 && h("div.indexing.inline", said, close);
}
