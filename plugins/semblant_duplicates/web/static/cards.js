// One group's copies side by side, with what tells each from the one to keep.

import { button, framed, h, icon, inBytes, named } from "/static/semblant.js";
import { isOpen, present } from "./groups.js";

const STATES = { moved: "Moved away", apart: "Not the same", gone: "Changed or removed since" };

export function cards(group, { onkeep, onpart, onopen }) {
  const { copies, keep } = group;
  const [isActive, here] = [isOpen(group), present(group)];
  const facts = copies.map(factsOf);

  function card(copy, place) {
    const isKept = place === keep && copy.state === "here";
    const none = h("span.no-picture.vertical", icon("picture"));
    const mount = button(
      ".mount",
      () => onopen(place),
      copy.item ? framed(copy.item, null, "large") : none,
    );
    const fact = ([name, value]) => {
      const differs = facts[keep][name] !== value;
      return [h("dt", name), h("dd", differs ? h("mark", value) : value)];
    };
    const keeping = button(".keep", () => onkeep(place), "Keep");
    keeping.ariaPressed = isKept;
    const kept = here.length > 1 ? "To keep" : "Kept";
    const verdict = isKept ? kept : likeness(copy, copies[keep]);
    const parting = button("", () => onpart(place), "Not the same");
    return h(
      `article.copy.${copy.state}${isKept ? ".kept" : ""}`,
      { ariaLabel: copy.id },
      Object.assign(named(`Look closely at ${copy.id}`, mount), { disabled: !copy.item }),
      h("h3", h("bdi", copy.id)),
      h("p.quiet.verdict", STATES[copy.state] ?? verdict),
      h("dl", Object.entries(facts[place]).map(fact)),
      h("div.fate", isActive && here.includes(place) && fate(copy, isKept), reason(copy.note)),
      isActive && here.includes(place) && h("div.row", keeping, parting),
    );
  }

  return copies.map(card);
}

/** The place that a copy is compared with, or -1: the one to keep, and for that the first unlike it. */
export function counterpart(group, place) {
  const { copies, keep } = group;
  const known = present(group).filter((n) => copies[n].kind !== "unconfirmed");
  const unlike = known.filter((n) => copies[n].twin !== copies[place].twin);
  return (known.includes(place) ? unlike.find((n) => place === keep || n === keep) : -1) ?? -1;
}

/** Lays the picture at an address, if there is one, over a card's own. */
export function overlay(card, src) {
  if (!src) return;
  const image = h("img.differences", { src, alt: "", loading: "lazy" });
  image.onerror = () => image.replaceWith(h("span.unaligned", "Differences cannot be shown"));
  card.querySelector(".frame").append(image);
}

/** What a move would do with a copy, and what it has that another lacks. */
function fate({ has, along, stays, note }, isKept) {
  const listed = (heading, texts) =>
    texts.length > 0 &&
    h(
      "ul.row",
      { ariaLabel: heading },
      h("li.quiet", `${heading}:`),
      texts.map((text) => h("li", h("bdi", text))),
    );
  return [
    listed("Has more", has),
    listed("Moves with it", along),
    !isKept && stays && !note && h("p.stays", h("strong", "It stays: "), `${stays}.`),
  ];
}

const reason = (note) => note && h("p.bad.reason.sentence", `${note}.`);

function likeness(copy, kept) {
  if (copy.kind === "unconfirmed") return "Not compared, so it stays";
  return copy.twin === kept.twin ? "The same bytes" : "The same picture";
}

function factsOf({ size, bytes, modified }) {
  return {
    Pixels: size.join(" × "),
    File: inBytes(bytes),
    Changed: modified?.slice(0, 16).replace("T", " ") ?? "–",
  };
}
