// The groups that follow from everyone's judgements, as pictures.

import { addressFor } from "../search/query.js";
import { h } from "../shared/dom.js";
import { loadInto } from "../shared/notices.js";
import { thumbnail } from "../shared/pictures.js";
import { counted } from "../shared/words.js";

// Sorts say how many groups people make. Ratings and triplets do not.
const GROUPS_OF_RATINGS = 8;

export function consensusCard({ kind, items }, call) {
  const body = h("div.consensus");
  const count = h("input", { type: "number", min: 2, max: items, required: true });
  let latest;
  const show = (k) =>
    loadInto(body, async () => {
      latest = call("GET", "/consensus", { query: k && { k } });
      await latest;
      const { groups } = await latest; // A later request, if one has been made meanwhile.
      count.value = groups.length;
      return groups.map(group);
    });
  count.onchange = () => count.reportValidity() && show(count.value);
  show(kind === "sorts" ? undefined : Math.min(GROUPS_OF_RATINGS, items));
  const heading = [h("h2", {}, "Consensus groups"), h("label.row.quiet", {}, "Groups", count)];
  return h(
    "section.card.whole",
    { ariaLabel: "Consensus groups" },
    h("div.row.apart", {}, heading),
    body,
  );
}

function group({ name, items, without_image }, index) {
  const tile = (item) =>
    h("a.tile", { href: addressFor(item.number), title: item.id }, thumbnail(item));
  const size = h("span.quiet", {}, counted(items.length + without_image.length, "item"));
  return h(
    "section",
    {},
    h("h3.row", {}, h("span", {}, name ?? `Group ${index + 1}`), size),
    h("div.tiles", {}, items.map(tile)),
    h(
      "div.row",
      {},
      without_image.map((id) => h("span.badge", {}, id)),
    ),
  );
}
