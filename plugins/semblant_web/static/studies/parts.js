// What the screens about studies have in common.

import { addressFor } from "../search/query.js";
import { field, h } from "../shared/dom.js";
import { icon } from "../shared/icons.js";
import { thumbnail } from "../shared/pictures.js";
import { counted } from "../shared/words.js";

const ANY_ANSWER = "There is no right or wrong answer.";

/** Which are adaptive unless the researcher says otherwise follows benchmarks/adaptive.py. */
export const TASKS = {
  sort: {
    label: "Sort into groups",
    instructions: `Put pictures that seem alike to you into the same group. ${ANY_ANSWER}`,
    isAdaptive: false,
  },
  triplet: {
    label: "Which is more alike",
    instructions: `Choose the picture that seems to you more like the one above. ${ANY_ANSWER}`,
    isAdaptive: false,
  },
  "odd-one-out": {
    label: "Odd one out",
    instructions: `Choose the picture that seems to you least like the others. ${ANY_ANSWER}`,
    isAdaptive: false,
  },
  rating: {
    label: "Rate pairs",
    instructions: `Rate how alike each pair of pictures seems to you. ${ANY_ANSWER}`,
    isAdaptive: false,
  },
};

export const everyone = ({ participants, imported }) => [...participants, ...imported];

export const studyAddress = (name) => `#/study?${new URLSearchParams({ name })}`;

export const backToStudies = () => h("a.back", { href: "#/studies" }, icon("back"), "Studies");

export function badge({ invitation }) {
  if (invitation?.open) return h("span.badge.good", {}, "Open");
  return h("span.badge", {}, invitation ? "Closed" : "Imported");
}

export function summary({ items, subjects, kind, invitation }) {
  const judged = subjects ? `${kind} by ${counted(subjects, "subject")}` : `no ${kind} yet`;
  return `${counted(items, invitation ? "picture" : "item")} · ${judged}`;
}

export function ticked(label, checkbox) {
  return h("label.ticked", {}, checkbox, h("span", {}, label));
}

export function completionField(value) {
  const properties = { type: "url", pattern: "https?://\\S+", maxLength: 1000, value };
  const placeholder = "https://example.org/done?id={code}";
  return field("Link to offer at the end", h("input", { ...properties, placeholder }));
}

/** A named group of items, and of the ids of those that have no image. */
export function pile(name, items, ids = []) {
  const tile = (item) =>
    h("a.tile", { href: addressFor(item.number), title: item.id }, thumbnail(item));
  const size = h("span.quiet", {}, counted(items.length + ids.length, "item"));
  return h(
    "section",
    {},
    h("h3.row", {}, h("span", {}, name), size),
    h("div.tiles", {}, items.map(tile)),
    h(
      "div.row",
      {},
      ids.map((id) => h("span.badge", {}, id)),
    ),
  );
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
