// The grid, with a field that narrows it by name. It follows the collection as that changes.

import { api } from "./api.js";
import { onChange } from "./changes.js";
import { h, searchField } from "./dom.js";
import { Grid } from "./grid.js";
import { empty, loadInto } from "./notices.js";
import { counted } from "./words.js";

const TYPING_PAUSE = 200;

/** `narrowing` is any more of what `/api/items` takes. `tile` and `kept` are as for a `Grid`. */
export function browser({ tile, signal, containing = "", kept = {}, onfilter, ...narrowing }) {
  const filter = searchField("Filter by name", containing);
  const count = h("span.quiet.count", { role: "status" });
  const body = h("div.browser.grows");
  const asked = () => ({ ...narrowing, containing: filter.value });
  let grid, loading, timer;

  /** The grid stays in place, and so where it was scrolled to, unless it is to start `afresh`. */
  function show({ afresh = false } = {}) {
    loading?.abort();
    const asking = AbortSignal.any([signal, (loading = new AbortController()).signal]);
    if (afresh) {
      grid = grid?.close();
      Object.assign(kept, { top: 0, focused: undefined });
    }
    const query = asked();
    loadInto(body, async () => {
      const counting = { query: { ...query, count: 0 }, signal: asking };
      const { total } = await api("GET", "/items", counting);
      count.textContent = counted(total, "picture");
      if (!total) return nothingLeft(Object.values(narrowing).some(Boolean));
      if (grid?.element.isConnected) grid.refresh(total);
      else grid = new Grid({ total, query, tile, signal, kept });
      return grid.element;
    });
  }

  filter.oninput = () => {
    onfilter?.(filter.value);
    clearTimeout(timer);
    timer = setTimeout(() => show({ afresh: true }), TYPING_PAUSE);
  };
  onChange(signal, () => show());
  show();
  return { filter, count, body, asked };
}

function nothingLeft(isNarrowed) {
  return isNarrowed
    ? empty("filter", "The filter leaves no picture", h("p", "Take a condition away."))
    : empty("picture", "No picture has that name", h("p", "Try a part of a folder's name."));
}
