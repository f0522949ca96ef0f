// What the screens about studies have in common.

import {
  addressFor, counted, field, figure, h, icon, loaded, thumbnail,
} from "/static/semblant.js";
import { meter } from "./figures.js";

export const everyone = ({ participants, imported }) => [...participants, ...imported];

export const studyAddress = (name, who) =>
  `#/study?${new URLSearchParams({ name, ...(who && { who }) })}`;

export const mapAddress = (study, who) =>
  `#/map?${new URLSearchParams({ study, ...(who && { who }) })}`;

export const backToStudies = () => h("a.back", { href: "#/studies" }, icon("back"), "Studies");

export function badge({ invitation }) {
  if (invitation?.open) return h("span.badge.good", "Open");
  return h("span.badge", invitation ? "Closed" : "Imported");
}

export function summary({ items, subjects, kind, invitation }) {
  const judged = subjects ? `${kind} by ${counted(subjects, "subject")}` : `no ${kind} yet`;
  return `${counted(items, invitation ? "picture" : "item")} · ${judged}`;
}

export function ticked(label, checkbox) {
  return h("label.ticked", checkbox, h("span", label));
}

/** The form is not sent until the control's value passes `rule`, and it says `remedy`. */
export function checked(control, remedy, rule = /\S/) {
  const check = () => control.setCustomValidity(rule.test(control.value) ? "" : remedy);
  control.addEventListener("input", check);
  check();
  return control;
}

export const nameInput = () => checked(h("input", { maxLength: 80 }), "Give the study a name.");

export function completionField(value) {
  const placeholder = "https://example.org/done?id={code}";
  const input = h("input", { type: "url", maxLength: 1000, value, placeholder });
  checked(input, "Give a link that starts with https://, or none.", /^(https?:\/\/\S+)?$/);
  return field("Link to offer at the end", input);
}

export function tiles(items) {
  const tile = (item) => {
    const href = addressFor(item.number, null, item.version);
    return h("a.tile", { href, title: item.id }, thumbnail(item));
  };
  return h("div.tiles.auto-grid", items.map(tile));
}

/** A named group of items, and of the ids of those that have no image. */
export function pile(name, items, ids) {
  const size = h("span.quiet", counted(items.length + ids.length, "item"));
  return h(
    "section.vertical",
    h("h3.row", h("span", name), size),
    tiles(items),
    h("div.row", ids.map((id) => h("span.badge", id))),
  );
}

/** Each request has an element of its own in `slot`, so that a late answer replaces nothing. */
export function loadLatest(slot, load) {
  slot.replaceChildren(loaded(load));
}

export function card(heading, ...content) {
  return h("section.card", { ariaLabel: heading }, h("h2", heading), content);
}

export function wideCard(heading, ...content) {
  const element = card(heading, content);
  element.classList.add("whole");
  return element;
}

/** A figure for each subject, from `[subject, value]`, folded away under a summary. */
export function bySubject(summary, measure, values) {
  const rows = values.map(([subject, value]) => [subject, meter(value), figure(value, 3)]);
  const list = h("div.scrolls", table(".bars", ["Subject", "", measure], rows));
  return h("details", h("summary", summary), list);
}

/** The first cell of each row is its heading. */
export function table(classes, headings, rows) {
  const line = ([first, ...rest]) =>
    h("tr", h("th", { scope: "row" }, first), rest.map((cell) => h("td", cell)));
  const head = h("tr", headings.map((heading) => h("th", { scope: "col" }, heading)));
  return h(`table${classes}`, h("thead", head), h("tbody", rows.map(line)));
}
