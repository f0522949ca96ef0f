// What a learned view has learned, in a dialog.

import { api, dialog, h, loaded, shortName } from "/static/semblant.js";
import { meter, percent } from "./figures.js";
import { table, tiles } from "./parts.js";

export function showExplanation(view) {
  const body = loaded(() => api("GET", "/study/explanation", { query: { view } }).then(explained));
  const heading = h("h2", `What ${view} has learned`);
  dialog(".judged", h("div.row.apart", heading, h("button", "Close")), body);
}

function explained({ shares, axes }) {
  const names = Object.keys(shares);
  const rows = names.map((name) => [
    shortName(name, names),
    meter(shares[name]),
    percent(shares[name]),
  ]);
  const axis = ({ share, low, high }, index) => [
    h("h3.row", `Axis ${index + 1}`, h("span.quiet", `${percent(share)} of the spread`)),
    h("div.axis", tiles(low), h("span.quiet", "↔"), tiles(high.toReversed())),
  ];
  return [
    table(".bars", ["It leans on", "", "Share"], rows),
    h(
      "p.quiet",
      "A share is of how far the distances move when that view's features are shuffled.",
    ),
    axes.map(axis),
  ];
}
