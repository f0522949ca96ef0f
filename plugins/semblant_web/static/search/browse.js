// The first screen: every picture, each a link to a search.

import { browser } from "../shared/browser.js";
import { h } from "../shared/dom.js";
import { thumbnail } from "../shared/pictures.js";
import { fileButton, wordsForm } from "./intake.js";
import { addressFor, addressOf } from "./query.js";

export function browseScreen({ parameters, collection, signal }) {
  const { filter, count, body } = browser({
    signal,
    containing: parameters.get("name") ?? "",
    top: history.state?.top,
    tile: (item) => h("a.tile", { href: addressFor(item.number), title: item.id }, thumbnail(item)),
    onfilter: (name) => history.replaceState(null, "", `#/?${new URLSearchParams({ name })}`),
  });
  // So that Back returns to the picture that was clicked.
  body.onclick = () => history.replaceState({ top: body.firstChild.scrollTop }, "");
  const hint = h("span.quiet.hint.wide-only", {}, "Click a picture, or drop or paste your own.");
  const words = wordsForm(collection, "", (text) => (location.hash = addressOf({ text })));
  return h("div.browse", {}, h("div.toolbar", {}, filter, count, hint, fileButton(), words), body);
}
