// A hit as the viewer shows it: beside the query, and with why it is a hit.

import { h, shortName } from "../basics.js";
import { isSame } from "../shared/items.js";
import { isConfirmed } from "./cards.js";

/** `explained` gives the same hits again, with each view's share in them. */
export function entryFor(hit, rank, { subject, marks, explained }) {
  const { item, box, words, located, overlap } = hit;
  const isGuess = !(isConfirmed(hit) || located);
  return {
    item,
    box,
    words,
    isGuess,
    outline: overlap?.in_item,
    aligned: overlap?.aligned,
    query: subject && { ...subject, ...(overlap && { outline: overlap.in_query, isGuess }) },
    actions: () => marks.buttonsFor(hit),
    why: async () => {
      const { shares } = (await explained()).find((each) => isSame(item, each.item)) ?? {};
      const distance =
        hit.distance === null ? "" : `, at a distance of ${hit.distance.toPrecision(3)}`;
      return h(
        "section.stack.close",
        h("h3", "Why it is a hit"),
        h("p", reasonFor(hit)),
        h("p.quiet", `Rank ${rank}${distance}.`, shares && " Each view's share in the likeness:"),
        shares && shareList(shares),
      );
    },
  };
}

function reasonFor({ box, words, contains, located, verdict, overlap }) {
  const mirrored = overlap?.mirrored ? " The query shows it mirrored." : "";
  if (verdict === "source")
    return `It is a source: shapes and pixels agree where the two overlap.${mirrored}`;
  if (verdict === "related")
    return `Only a part of it agrees, so it may not be the source.${mirrored}`;
  if (contains) return "It very likely contains this very part, in the box.";
  if (located) return "It shows a like object, in or near the box.";
  if (words.length) return "It has the words, where they are marked.";
  return box
    ? "It looks like the part. The dashed box is the closest place."
    : "It looks like the query.";
}

function shareList(shares) {
  const names = Object.keys(shares);
  const row = ([name, value]) => [
    h("dt", { title: name }, shortName(name, names)),
    h("dd.share", h("progress", { value, ariaHidden: true }), `${Math.round(100 * value)}%`),
  ];
  const ranked = Object.entries(shares).sort((a, b) => b[1] - a[1]);
  return h("dl", ranked.map(row));
}
