// What a study can ask of its participants.

const ANY_ANSWER = "There is no right or wrong answer.";

export const TASKS = {
  sort: {
    label: "Sort into groups",
    instructions: `Put pictures that seem alike to you into the same group. ${ANY_ANSWER}`,
  },
  triplet: {
    label: "Which is more alike",
    instructions: `Choose the picture that seems to you more like the one above. ${ANY_ANSWER}`,
  },
  "odd-one-out": {
    label: "Odd one out",
    instructions: `Choose the picture that seems to you least like the others. ${ANY_ANSWER}`,
  },
  rating: {
    label: "Rate pairs",
    instructions: `Rate how alike each pair of pictures seems to you. ${ANY_ANSWER}`,
  },
};
