// The researcher's own questions, which participants answer before they start.

import { button, field, h, icon, tool } from "/static/semblant.js";

const MOST = 10;
const CONSENT = "I have read the instructions, and agree to take part.";

export function questionsEditor() {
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
  return { element: list, read: () => [...readers.values()].map((read) => read()) };
}

function question(consent, onremove) {
  const text = h("textarea", { rows: 2, required: true, maxLength: 4000 });
  const name = h("input", {
    required: true,
    pattern: "[A-Za-z]\\w{0,39}",
    placeholder: "age_group",
  });
  name.title = "A letter, and then letters, digits and _";
  if (consent) [text.value, name.value] = [CONSENT, "consent"];
  const choices = h("textarea", { rows: 2, placeholder: "None allows any answer" });
  const read = () => ({
    name: name.value,
    text: text.value,
    choices: choices.value.split("\n").filter((line) => line.trim()),
    consent,
  });
  const element = h(
    "fieldset.stack.question",
    tool("Remove this question", "close", onremove, ".plain"),
    field(consent ? "What they must agree to" : "Question", text),
    !consent && field("Choices, one on each line", choices),
    field("Column in the results", name),
  );
  return { element, read };
}
