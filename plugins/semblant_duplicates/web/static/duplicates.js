// The screen for duplicates: the search, and then its groups.

import {
  api, button, confirmed, counted, dialog, empty, finished, go, h, loadInto, memory, notify,
  options, reporting, warning,
} from "/static/semblant.js";
import { Review } from "./review.js";

const RULES = {
  best: "Keep the best",
  largest: "Keep the largest",
  smallest: "Keep the smallest",
  oldest: "Keep the oldest",
  newest: "Keep the newest",
  shortest: "Keep the shortest path",
};

export default async function duplicatesScreen({ signal }) {
  const remembered = memory();
  const ask = () => api("GET", "/duplicates", { signal });
  const search = (keep) => api("POST", "/duplicates", { body: { keep } });
  let status = await ask();
  if (!(status.progress || status.error || status.found)) status = await search(status.keep);

  const again = reporting(async () => {
    await search(rule.value);
    go(location.hash);
  });
  const rules = options(Object.entries(RULES), status.keep);
  // At once, or the menu would name one rule while the copies that move follow another.
  const rule = h("select", { ariaLabel: "Which to keep", onchange: again }, rules);
  const toolbar = h("div.toolbar.row", rule, button("", again, "Search again"), verdicts(again));

  const body = h("div.job-body.stack.close.grows");
  loadInto(body, async () => {
    const { found } = await finished(status, ask, body);
    if (remembered.key !== found.key) Object.assign(remembered, { key: found.key, review: {} });
    const back = putBack(found);
    const onmoved = (hasMoved) => (back.hidden = !(hasMoved || found.has_moved));
    onmoved(false);
    const review = found.groups.length > 0 && new Review(found, remembered.review, onmoved, signal);
    const tools = [back, review && review.moveAll];
    toolbar.append(...[review && review.summary, h("div.row.end", tools)].filter(Boolean));
    const where = ["Nothing is deleted. Copies go to ", h("bdi", found.folder)];
    return [
      found.is_stale && warning("the collection has changed since this search; search again"),
      found.unchecked > 0 &&
        warning(`${counted(found.unchecked, "item")} could not be compared, and may have copies`),
      review ? review.element : none(found),
      review && h("p.quiet.where", where),
    ];
  });
  return h("div.browse.vertical.grows.cleanup.toggles", toolbar, body);
}

function none({ unchecked, is_stale }) {
  return unchecked || is_stale
    ? empty("warning", "None found among those compared")
    : empty("check", "No duplicates", h("p", "Each picture is there once."));
}

/** Lists the pairs that were parted, in any search. Those that are taken back need a new one. */
function verdicts(searchAgain) {
  const onclick = reporting(async () => {
    let hasChanged = false;
    const line = (pair) => {
      const forget = reporting(async () => {
        await api("POST", "/duplicates/verdicts/forget", { body: pair });
        hasChanged = true;
        row.remove();
      });
      const names = h("p", h("bdi", pair[0]), h("span.quiet", " and "), h("bdi", pair[1]));
      const row = h("div.inline.apart", names, button(".once", forget, "Take back"));
      return row;
    };
    const lines = (await api("GET", "/duplicates/verdicts")).map(line);
    const content = lines.length ? h("div.leaving", lines) : h("p", "There are none yet.");
    await dialog("", h("h2", "Not the same"), content, h("div.row.end", h("button", "Close")));
    if (hasChanged) await searchAgain();
  });
  return button("", onclick, "Verdicts");
}

/** Also for files that were moved before this search, which Undo does not know of. */
function putBack({ key, folder }) {
  const onclick = reporting(async () => {
    const consequence = `Every file that was moved to ${folder} returns to where it was.`;
    if (!(await confirmed("Put all copies back?", consequence, "Put back"))) return;
    const left = await api("POST", `/duplicates/${key}/put-back`);
    if (left.length) notify(`${counted(left.length, "file")} did not return, such as ${left[0]}`);
    go(location.hash);
  });
  return button("", onclick, "Put all back");
}
