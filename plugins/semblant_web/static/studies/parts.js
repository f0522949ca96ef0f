// What the screens about studies have in common.

import { h } from "../shared/dom.js";
import { icon } from "../shared/icons.js";
import { counted } from "../shared/words.js";

export const studyAddress = (name) => `#/study?${new URLSearchParams({ name })}`;

export const backToStudies = () => h("a.back", { href: "#/studies" }, icon("back"), "Studies");

export function badge({ invitation }) {
  if (invitation?.open) return h("span.badge.good", {}, "Open");
  return h("span.badge", {}, invitation ? "Closed" : "Imported");
}

export function summary({ items, subjects, kind, invitation }) {
  if (invitation) return `${counted(items, "picture")} · ${counted(subjects, "finished sort")}`;
  return `${counted(items, "item")} · ${kind} by ${counted(subjects, "subject")}`;
}

export function card(heading, ...content) {
  return h("section.card", { ariaLabel: heading }, h("h2", {}, heading), content);
}

/** The first cell of each row is its heading. */
export function table(classes, headings, rows) {
  const line = ([first, ...rest]) =>
    h(
      "tr",
      {},
      h("th", { scope: "row" }, first),
      rest.map((cell) => h("td", {}, cell)),
    );
  return h(
    `table${classes}`,
    {},
    h(
      "thead",
      {},
      h(
        "tr",
        {},
        headings.map((heading) => h("th", { scope: "col" }, heading)),
      ),
    ),
    h("tbody", {}, rows.map(line)),
  );
}
