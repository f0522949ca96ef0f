// The wording of each task. The owner sees its `label` and its `suggested` instructions.

import { counted, h, keys } from "/static/basics.js";

const SAVED = "Every answer is saved, so you can stop and come back.";
const BY_TOUCH = [
  "Swipe to see more pictures. If a drag scrolls instead, hold the picture for a moment first.",
  "Where the groups are small cards, tap one to see all of it, or to name it.",
];
const BACK = ["Backspace", "take an answer back"];

export const TASKS = {
  sort: {
    label: "Sort into groups",
    suggested: "Put pictures that seem alike to you into the same group.",
    title: "Sort the pictures",
    steps: ({ pictures, max_groups }) => [
      `Drag the ${counted(pictures, "picture")} into groups. You can make up to ${max_groups}.`,
      "To move several at once, click or tap each, then drag them or choose + in a group.",
      ...(matchMedia("(any-pointer: coarse)").matches ? BY_TOUCH : []),
      "You may name the groups. Every move is saved, so you can stop and come back.",
    ],
    uses: [
      ["Arrows", "go from picture to picture"],
      ["Space", "select"],
      ["1, 2, …", "move to the group of that number"],
      ["0", "put back"],
      ["Enter", "look closer"],
      ["Ctrl+Z", "undo"],
    ],
  },
  triplet: {
    label: "Which is more alike",
    suggested: "Choose the picture that seems to you more like the one above.",
    title: "Compare the pictures",
    question: "Which is more like the one above?",
    steps: ({ trials }) => [
      `You will see up to ${counted(trials, "set")} of three pictures.`,
      "Click or tap whichever of the lower two is more like the one above.",
      SAVED,
    ],
    uses: [["← →", "choose"], ["1 2", "choose"], BACK],
  },
  "odd-one-out": {
    label: "Odd one out",
    suggested: "Choose the picture that seems to you least like the others.",
    title: "Find the odd one out",
    question: "Which is the odd one out?",
    steps: ({ trials }) => [
      `You will see up to ${counted(trials, "set")} of three pictures.`,
      "Click or tap the one that is least like the other two.",
      SAVED,
    ],
    uses: [["← ↓ →", "choose"], ["1 2 3", "choose"], BACK],
  },
  rating: {
    label: "Rate pairs",
    suggested: "Rate how alike each pair of pictures seems to you.",
    title: "Rate the pictures",
    question: "How alike are these two?",
    steps: ({ trials }) => [
      `You will see up to ${counted(trials, "pair")} of pictures.`,
      "Say how alike they are, from 1 for not at all to 7 for very alike.",
      SAVED,
    ],
    uses: [["1–7", "rate"], BACK],
  },
};

/** The researcher's words, and then how the task works. */
export function instructions(task) {
  const { steps, uses } = TASKS[task.task];
  const step = (text) => h("li", text);
  return [
    task.instructions && h("blockquote", task.instructions),
    h("ol.steps", steps(task).map(step)),
    keys(uses),
  ];
}
