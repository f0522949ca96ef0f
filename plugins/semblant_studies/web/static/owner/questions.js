// The researcher's own questions, which participants answer before they start.

import { button, field, h, icon, tool } from "/static/semblant.js";
import { checked } from "./parts.js";

const [MOST, MOST_CHOICES, LONGEST_CHOICE] = [10, 20, 80];
const CONSENT = "I have read the instructions, and agree to take part.";

/** It starts with one for each of `consents`, which says whether that is a consent. */
export function questionsEditor(consents = []) {
  const readers = new Map();
  const list = h("div.stack");
  const add = (consent) => () => {
    const { element, read } = question(consent, () => {
      readers.delete(element);
      refresh();
    });
    readers.set(element, read);
    refresh();
    element.querySelector("textarea").focus();
  };
  const adders = h(
    "div.row",
    button("", add(true), icon("plus"), "Consent"),
    button("", add(false), icon("plus"), "Question"),
  );
  const refresh = () => {
    list.replaceChildren(...readers.keys(), adders);
    adders.hidden = readers.size >= MOST;
  };
  refresh();
  for (const consent of consents) add(consent)();
  return { element: list, read: () => [...readers.values()].map((read) => read()) };
}

function question(consent, onremove) {
  const text = h("textarea", { rows: 2, required: true, maxLength: 4000 });
  const name = h("input", { required: true, maxLength: 40, placeholder: "age_group" });
  if (consent) [text.value, name.value] = [CONSENT, "consent"];
  const choices = h("textarea", { rows: 2, placeholder: "None allows any answer" });
  const listed = () => choices.value.split("\n").map((line) => line.trim()).filter(Boolean);
  const fit = () => listed().length <= MOST_CHOICES && listed().every((c) => c.length <= LONGEST_CHOICE);
  checked(text, "Write the question, or remove it.");
  checked(name, "Start with a letter, and use only letters, digits and _.", /^[a-z]\w*$/i);
  checked(choices, `Give up to ${MOST_CHOICES} choices of up to ${LONGEST_CHOICE} letters.`, { test: fit });
  const read = () => ({ name: name.value, text: text.value, choices: listed(), consent });
  const element = h(
    "fieldset.stack.question",
    tool("Remove this question", "close", onremove, ".plain"),
    field(consent ? "What they must agree to" : "Question", text),
    !consent && field("Choices, one on each line", choices),
    field("Column in the results", name),
  );
  return { element, read };
}
