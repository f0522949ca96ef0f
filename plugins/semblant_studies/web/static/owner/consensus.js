// The groups that follow from everyone's judgements, as pictures.

import { figure, h } from "/static/semblant.js";
import { bySubject, loadLatest, mapAddress, pile } from "./parts.js";

// Sorts say how many groups people make. Ratings and triplets do not.
const GROUPS_OF_RATINGS = 8;

export function consensusCard({ name, kind, seen }, ask, chosen) {
  const slot = h("div");
  const count = h("input", { type: "number", min: 2, max: seen, required: true });
  const show = (k) =>
    loadLatest(slot, async (body) => {
      const consensus = await ask("/consensus", k && { k });
      if (body.parentNode) count.value = consensus.groups.length;
      return [withSubjects(consensus), h("div.consensus.auto-grid", consensus.groups.map(group))];
    });
  count.onchange = () => count.reportValidity() && show((chosen.k = count.value));
  show(chosen.k ?? (kind === "sorts" ? null : Math.min(GROUPS_OF_RATINGS, seen)));
  const map = h("a.button", { href: mapAddress(name, chosen.who) }, "Show as a map");
  const tools = h("div.row", h("label.row.quiet", "Groups", count), map);
  return h(
    "section.card.whole",
    { ariaLabel: "Consensus groups" },
    h("div.row.apart", h("h2", "Consensus groups"), tools),
    slot,
  );
}

function group({ name, items, without_image }, index) {
  return pile(name ?? `Group ${index + 1}`, items, without_image);
}

function withSubjects({ kappa, by_subject }) {
  if (kappa === null) return null;
  const ranked = Object.entries(by_subject).sort(([, a], [, b]) => b - a);
  return bySubject(`Kappa with each subject: ${figure(kappa, 3)} on average`, "Kappa", ranked);
}
