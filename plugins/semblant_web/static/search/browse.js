// The first screen: every picture, each a link to a search.

import { button, h, icon, keys, named } from "../basics.js";
import { filterButton, filterChips } from "../filter/controls.js";
import { narrowingOf, valueIn } from "../filter/filter.js";
import { go, memory, rewrite } from "../shared/address.js";
import { browser } from "../shared/browser.js";
import { exportButton } from "../shared/export.js";
import { actions, withSelection } from "../shared/pages.js";
import { thumbnail } from "../shared/pictures.js";
import { openViewer } from "../viewer/viewer.js";
import { floatingKeys } from "./cards.js";
import { fileButton, wordsForm } from "./intake.js";
import { addressFor, addressOf, current } from "./query.js";
import { Ticks } from "./ticks.js";

export default function browseScreen({ collection, signal }) {
  const kept = memory();
  const ticks = new Ticks((kept.ticked ??= []));
  const now = () => current().filter;
  const selection = valueIn(now(), "selection");
  const { filter, count, body, asked } = browser({
    ...narrowingOf(now()),
    selection,
    signal,
    containing: valueIn(now(), "name"),
    top: kept.top,
    tile: (...place) => tile(ticks, ...place),
    onfilter: (name) => {
      const others = now().filter(([key]) => key !== "name");
      rewrite(addressOf({ filter: name ? [...others, ["name", name]] : others }));
    },
  });
  const onscroll = ({ target }) => (kept.top = target.scrollTop);
  // A click can come before the event of the scroll that led to it.
  const onclick = () => (kept.top = body.firstChild.scrollTop);
  body.addEventListener("scroll", onscroll, { capture: true, signal });
  body.addEventListener("click", onclick, { signal });

  const change = (filter) => go(addressOf({ filter }), { ticked: [...kept.ticked] });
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
    wordsForm(collection, "", (text) => go(addressOf({ text, filter: now() }))),
    filterChips(chipped, now, change),
  );
  const hint = keys({ Enter: "search by it", Space: "look closely", X: "select" });
  return h("div.browse.vertical.grows", toolbar, ticks.bar(), body, floatingKeys(hint));
}

/** It is one tab stop, so its two buttons have keys of their own. */
function tile(ticks, item, index, grid) {
  const entries = { length: grid.length, at: async (n) => entryOf(await grid.at(n)) };
  const open = () => openViewer(entries, index);
  const look = named("Look closely", button(".look.overlaid", open, icon("expand")));
  const tick = ticks.buttonFor(item);
  look.tabIndex = tick.tabIndex = -1;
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
