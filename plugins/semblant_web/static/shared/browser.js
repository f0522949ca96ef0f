// The grid, with a field that narrows it by name. It follows the collection as that changes.

import { api } from "./api.js";
import { onChange } from "./changes.js";
import { h, searchField } from "./dom.js";
import { Grid } from "./grid.js";
import { empty, loadInto } from "./notices.js";
import { counted } from "./words.js";

const TYPING_PAUSE = 200;

/** `narrowing` is any more of what `/api/items` takes. `tile` and `top` are as for a `Grid`. */
export function browser({ tile, signal, containing = "", top = 0, onfilter, ...narrowing }) {
  const filter = searchField("Filter by name", containing);
  const count = h("span.quiet.count", { role: "status" });
  const body = h("div.browser.grows");
  const asked = () => ({ ...narrowing, containing: filter.value });
  let grid, loading, timer;

  /** The grid stays in place, and so where it was scrolled to, unless it is to start `afresh`. */
  function show({ afresh = false, top = 0 } = {}) {
    loading?.abort();
    loading = new AbortController();
    if (afresh) grid = grid?.close();
    const query = asked();
    loadInto(body, async () => {
      const counting = { query: { ...query, count: 0 }, signal: either(signal, loading) };
      const { total } = await api("GET", "/items", counting);
      count.textContent = counted(total, "picture");
      if (!total) return nothingLeft(Object.values(narrowing).some(Boolean));
      if (grid?.element.isConnected) grid.refresh(total);
      else grid = new Grid({ total, query, tile, signal, top });
      return grid.element;
    });
  }

  filter.oninput = () => {
    onfilter?.(filter.value);
    clearTimeout(timer);
    timer = setTimeout(() => show({ afresh: true }), TYPING_PAUSE);
  };
  onChange(signal, () => show());
  show({ top });
  return { filter, count, body, asked };
}

const either = (signal, controller) => AbortSignal.any([signal, controller.signal]);

function nothingLeft(isNarrowed) {
  return isNarrowed
    ? empty("filter", "The filter leaves no picture", h("p", "Take a condition away."))
    : empty("picture", "No picture has that name", h("p", "Try a part of a folder's name."));
}
