// The wording of each task.

import { counted, h } from "/static/basics.js";

const SAVED = "Every answer is saved, so you can stop and come back.";
const BACK = ["Backspace", "take an answer back"];

export const TASKS = {
  sort: {
    title: "Sort the pictures",
    steps: ({ pictures, max_groups }) => [
      `Drag the ${counted(pictures, "picture")} into groups. You can make up to ${max_groups}.`,
      "To move several at once, click or tap each, then drag them or choose + in a group.",
      "You may name the groups. Every move is saved, so you can stop and come back.",
    ],
    keys: [
      ["Arrows", "go from picture to picture"],
      ["Space", "select"],
      ["1, 2, …", "move to the group of that number"],
      ["0", "put back"],
      ["Enter", "look closer"],
      ["Ctrl+Z", "undo"],
    ],
  },
  triplet: {
    title: "Compare the pictures",
    question: "Which is more like the one above?",
    steps: ({ trials }) => [
      `You will see up to ${counted(trials, "set")} of three pictures.`,
      "Click or tap whichever of the lower two is more like the one above.",
      SAVED,
    ],
    keys: [["← →", "choose"], ["1 2", "choose"], BACK],
  },
  "odd-one-out": {
    title: "Find the odd one out",
    question: "Which is the odd one out?",
    steps: ({ trials }) => [
      `You will see up to ${counted(trials, "set")} of three pictures.`,
      "Click or tap the one that is least like the other two.",
      SAVED,
    ],
    keys: [["← ↓ →", "choose"], ["1 2 3", "choose"], BACK],
  },
  rating: {
    title: "Rate the pictures",
    question: "How alike are these two?",
    steps: ({ trials }) => [
      `You will see up to ${counted(trials, "pair")} of pictures.`,
      "Say how alike they are, from 1 for not at all to 7 for very alike.",
      SAVED,
    ],
    keys: [["1–7", "rate"], BACK],
  },
};

/** The researcher's words, and then how the task works. */
export function instructions(task) {
  const { steps, keys } = TASKS[task.task];
  const step = (text) => h("li", {}, text);
  const key = ([name, action]) => h("span", {}, h("kbd", {}, name), ` ${action}`);
  return [
    task.instructions && h("blockquote", {}, task.instructions),
    h("ol.steps", {}, steps(task).map(step)),
    h("p.keys.quiet.wide-only", {}, keys.map(key)),
  ];
}
