// The first screen: every picture, each a link to a search.

import { api, button, h, icon, keys, named } from "../basics.js";
import { filterButton, filterChips } from "../filter/controls.js";
import { narrowingOf, valueIn } from "../filter/filter.js";
import { Selection } from "../selection/selection.js";
import { go, memory, rewrite } from "../shared/address.js";
import { browser } from "../shared/browser.js";
import { exportButton } from "../shared/export.js";
import { actions, withSelection } from "../shared/pages.js";
import { thumbnail } from "../shared/pictures.js";
import { openViewer } from "../viewer/viewer.js";
import { floatingKeys } from "./cards.js";
import { fileButton, wordsForm } from "./intake.js";
import { addressFor, addressOf, current } from "./query.js";

/** Where the grid was last left, for a link that leads back to it. */
let last = {};

export default function browseScreen({ collection, signal }) {
  const kept = (memory().grid ??= last.address === addressNow() ? { ...last.kept } : {});
  last = { address: addressNow(), kept };
  const all = () => api("GET", "/items/numbers", { query: asked() });
  const ticks = new Selection({ collection, signal }, all);
  const now = () => current().filter;
  const selection = valueIn(now(), "selection");
  const { filter, count, body, asked } = browser({
    ...narrowingOf(now()),
    selection,
    signal,
    containing: valueIn(now(), "name"),
    kept,
    tile: (...place) => tile(ticks, ...place),
    onfilter: (name) => {
      const others = now().filter(([key]) => key !== "name");
      rewrite(addressOf({ filter: name ? [...others, ["name", name]] : others }));
      last.address = addressNow();
    },
  });

  const change = (filter) => go(addressOf({ filter }), ticks.carried());
  const chipped = now().filter(([key]) => key !== "name");
  const action = ({ label, path }) => h("a.button", { href: withSelection(path, selection) }, label);
  const toolbar = h(
    "div.toolbar.row",
    filter,
    filterButton(now, change),
    count,
    h("span.quiet.hint.wide-only", "Click a picture, or drop or paste your own."),
    selection && actions.map(action),
    exportButton("these pictures", () => ["GET", "/items/export", { query: asked() }]),
    fileButton(),
    wordsForm(collection, (words) => go(addressOf({ ...words, filter: now() }))),
    filterChips(chipped, now, change),
  );
  const hint = keys({ Arrows: "move", Enter: "search by it", Space: "look closely", X: "select" });
  return h("div.browse.vertical.grows", toolbar, body, ticks.bar, floatingKeys(hint));
}

const addressNow = () => addressOf({ filter: current().filter });

/** It takes the focus as a whole, so its two buttons have keys of their own. */
function tile(ticks, item, index, grid) {
  const entries = {
    get length() {
      return grid.length;
    },
    at: async (n) => entryOf(await grid.at(n)),
    indexOf: ({ item }) => grid.indexOf(item),
  };
  const open = () => openViewer(entries, index);
  const look = named("Look closely", button(".look.overlaid", open, icon("expand")));
  const tick = ticks.tick(item);
  look.tabIndex = -1;
  const onkeydown = (event) => {
    const pressed = { " ": look, x: tick }[event.key.toLowerCase()];
    if (!pressed || event.ctrlKey || event.metaKey) return;
    event.preventDefault();
    if (!event.repeat) pressed.click();
  };
  const link = { href: addressFor(item.number, null, item.version), title: item.id, onkeydown };
  return h("div.tile-box", h("a.tile", link, thumbnail(item)), tick, look);
}

const entryOf = (item) => item && { item };
