import { h } from "../shared/dom.js";
import { counted } from "../shared/words.js";

const KEYS = [
  ["Arrows", "go from picture to picture"],
  ["Space", "select"],
  ["1–9", "move to that group"],
  ["0", "put back"],
  ["Enter", "look closer"],
  ["Ctrl+Z", "undo"],
];

/** The owner's words, and then how the board works. */
export function instructions({ instructions, pictures, max_groups }) {
  const steps = [
    `Drag the ${counted(pictures, "picture")} into groups. You can make up to ${max_groups}.`,
    "To move several at once, click or tap each, then drag them or choose Move here.",
    "You may name the groups. Every move is saved, so you can stop and come back.",
  ];
  const keys = KEYS.map(([key, action]) => h("span", {}, h("kbd", {}, key), ` ${action}`));
  return [
    instructions && h("blockquote", {}, instructions),
    h(
      "ol.steps",
      {},
      steps.map((step) => h("li", {}, step)),
    ),
    h("p.keys.quiet.wide-only", {}, keys),
  ];
}
