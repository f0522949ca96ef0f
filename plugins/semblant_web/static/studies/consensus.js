// The groups that follow from everyone's judgements, as pictures.

import { h } from "../shared/dom.js";
import { loadInto } from "../shared/notices.js";
import { pile } from "./parts.js";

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
      return groups.map(({ name, items, without_image }, index) =>
        pile(name ?? `Group ${index + 1}`, items, without_image),
      );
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
