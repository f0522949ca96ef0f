// The grid, with a field that narrows it by name.

import { api } from "./api.js";
import { h } from "./dom.js";
import { Grid } from "./grid.js";
import { empty, loadInto } from "./notices.js";
import { counted } from "./words.js";

const TYPING_PAUSE = 200;

export function browser({ tile, signal, containing = "", top = 0, onfilter = () => {} }) {
  const hint = "Filter by name";
  const filter = h("input", {
    type: "search",
    placeholder: hint,
    ariaLabel: hint,
    value: containing,
  });
  const count = h("span.quiet.count", { role: "status" });
  const body = h("div.browser");
  let shown, timer;

  function show(top) {
    shown?.abort();
    shown = new AbortController();
    const options = { containing: filter.value, signal: AbortSignal.any([signal, shown.signal]) };
    loadInto(body, async () => {
      const query = { count: 0, containing: options.containing };
      const { total } = await api("GET", "/items", { query, signal: options.signal });
      count.textContent = counted(total, "picture");
      if (total) return new Grid({ ...options, total, tile, top }).element;
      return empty(
        "picture",
        "No picture has that name",
        h("p", {}, "Try a part of a folder's name."),
      );
    });
  }

  filter.oninput = () => {
    onfilter(filter.value);
    clearTimeout(timer);
    timer = setTimeout(show, TYPING_PAUSE);
  };
  show(top);
  return { filter, count, body };
}
