// One group's copies side by side, with what tells each from the one to keep.

import { button, framed, h, icon, inBytes, named } from "/static/semblant.js";
import { isOpen, present } from "./groups.js";

const STATES = { moved: "Moved away", apart: "Not the same", gone: "Changed or removed since" };

export function cards(group, { onkeep, onpart, onopen }) {
  const { copies, keep } = group;
  const [isActive, here] = [isOpen(group), present(group)];
  const facts = copies.map(factsOf);
  const told = Object.keys(facts[0]).filter((name) => facts.some((own) => own[name]));

  function card(copy, place) {
    const isKept = place === keep && copy.state === "here";
    const none = h("span.no-picture.vertical", icon("picture"));
    const mount = button(
      ".mount",
      () => onopen(place),
      copy.item ? framed(copy.item, null, "large") : none,
    );
    const fact = (name) => {
      const value = facts[place][name] || "–";
      // Companions are named after their picture, so their names always differ.
      const differs = name !== "Companions" && facts[keep][name] !== facts[place][name];
      return [h("dt", name), h("dd", h(differs ? "mark" : "bdi", value))];
    };
    const keeping = button(".keep", () => onkeep(place), "Keep");
    keeping.ariaPressed = isKept;
    const kept = here.length > 1 ? "To keep" : "Kept";
    const verdict = isKept ? kept : likeness(copy, copies[keep]);
    const parting = button("", () => onpart(place), "Not the same");
    const canAct = isActive && here.includes(place);
    const about = h(
      "div.about.vertical",
      h("h3", h("bdi", copy.id)),
      h("p.quiet.verdict", STATES[copy.state] ?? verdict),
      h("div.fate", reason(copy.note), canAct && !group.reply && fate(copy, isKept)),
      h("dl", told.map(fact)),
      canAct && h("div.inline", keeping, parting),
    );
    Object.assign(named(`Look closely at ${copy.id}`, mount), { disabled: !copy.item });
    const selector = `article.copy.${copy.state}${isKept ? ".kept" : ""}`;
    return h(selector, { ariaLabel: copy.id }, mount, about);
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
    h("p", { ariaLabel: heading }, h("span.quiet", `${heading}: `), h("bdi", texts.join(", ")));
  const leaves = !isKept && !stays;
  return [
    listed(leaves ? "Would be lost" : "Has more", has),
    leaves && !has.length && h("p.quiet", "Nothing would be lost."),
    listed("Moves with it", along),
    !isKept && stays && !note && h("p.stays", h("strong", "It stays: "), `${stays}.`),
  ];
}

const reason = (note) => note && h("p.bad.reason.sentence", `${note}.`);

function likeness(copy, kept) {
  if (copy.kind === "unconfirmed") return "Not compared, so it stays";
  return copy.twin === kept.twin ? "The same bytes" : "The same picture";
}

function factsOf({ size, bytes, modified, companions, fields }) {
  const { format, taken, camera, place, latitude, longitude } = fields;
  const minute = (time) => time?.slice(0, 16).replace("T", " ");
  const position = latitude && [latitude, longitude].map((n) => Number(n).toFixed(4)).join(", ");
  return {
    Pixels: size.join(" × "),
    File: [format?.toUpperCase(), inBytes(bytes)].filter(Boolean).join(", "),
    Taken: minute(taken),
    Camera: camera,
    Place: place ?? position,
    Companions: companions.join(", "),
    Changed: minute(modified),
  };
}
