// The form that starts a study.

import { api } from "../shared/api.js";
import { field, h } from "../shared/dom.js";
import { reporting } from "../shared/notices.js";
import { choice, FEWEST } from "./choice.js";
import { backToStudies, studyAddress } from "./parts.js";

const INSTRUCTIONS =
  "Put pictures that seem alike to you into the same group. There is no right or wrong answer.";

export function startScreen({ collection, signal }) {
  const { chosen, element } = choice(collection, signal);
  const name = h("input", { required: true, maxLength: 80 });
  const instructions = h("textarea", { rows: 5, maxLength: 4000, value: INSTRUCTIONS });
  const limit = h("input", { type: "number", min: 2, max: 50, value: 8, required: true });

  const onsubmit = reporting(async (event) => {
    event.preventDefault();
    if (chosen.size < FEWEST) {
      throw new Error(`a study needs ${FEWEST} pictures or more; click some, or draw a sample`);
    }
    const body = {
      study: name.value,
      instructions: instructions.value,
      max_groups: limit.valueAsNumber,
      items: [...chosen.keys()],
    };
    location.hash = studyAddress((await api("POST", "/studies", { body })).study);
  });
  const form = h(
    "form.panel",
    { onsubmit },
    backToStudies(),
    h("h1", {}, "New study"),
    h(
      "p.quiet",
      {},
      "Click the pictures to be sorted, or draw a sample. A varied one has few that look alike.",
    ),
    field("Name", name),
    field("Instructions for participants", instructions),
    field("Most groups", limit),
    h("button.primary", {}, "Start the study"),
  );
  return h("div.start", {}, form, element);
}
