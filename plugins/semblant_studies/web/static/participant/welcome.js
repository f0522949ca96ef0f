// The first screen: the instructions, the researcher's questions, and the ways back in.

import { button, field, h, options, reporting, warning } from "/static/basics.js";
import { instructions, TASKS } from "../tasks.js";

export async function welcome(task, visit) {
  const code = task.ask_code && !visit.code && codeInput();
  const onsubmit = reporting(async () => {
    const answers = Object.fromEntries(
      task.questions.map(({ name }) => [name, new FormData(form).get(`answer-${name}`) ?? ""]),
    );
    await visit.start(code ? code.value : visit.code, answers).catch((error) => {
      if (error.status === 409 && code) offerToContinue(back, code.value);
      throw error;
    });
  });
  const form = h(
    "form.stack",
    { onsubmit },
    task.questions.map(question),
    code && field("Your code", code),
    visit.code && h("p", "Your code is ", h("code", visit.code), "."),
    h("div.row", h("button.primary", "Start")),
  );
  const back = !visit.isPreview && !visit.code && (await waysBack(visit));
  document.title = TASKS[task.task].title;
  return h(
    "div.card.welcome",
    visit.isPreview && warning("this is a preview, and nothing that you do here is counted"),
    h("h1", document.title),
    instructions(task),
    form,
    back,
  );
}

// A browser that is shared must not suggest the last person's.
const codeInput = () =>
  h("input", { required: true, maxLength: 64, autocomplete: "off", spellcheck: false });

function question({ name, text, choices, consent }) {
  const properties = { name: `answer-${name}`, autocomplete: "off" };
  if (consent) {
    const box = h("input", { ...properties, type: "checkbox", value: "yes", required: true });
    return h("label.consent.ticked", box, h("span", text));
  }
  if (!choices.length) return field(text, h("input", { ...properties, maxLength: 500 }));
  return field(text, h("select", properties, options([["", "No answer"], ...choices])));
}

async function waysBack(visit) {
  const code = codeInput();
  const onsubmit = reporting(() => visit.resume(code.value));
  const begun = await visit.begunHere();
  const choice = (own) => button("", () => visit.enter(own), `Continue as ${own.code}`);
  return h(
    "details.earlier",
    { open: begun.length > 0 },
    h("summary", "Have you started before?"),
    h("form.row", { onsubmit }, field("Code to continue with", code), h("button", "Continue")),
    begun.length > 0 && [
      h("p.quiet", "These were started in this browser. Choose only your own."),
      h("div.row", begun.map(choice)),
    ],
  );
}

function offerToContinue(details, code) {
  details.open = true;
  details.querySelector("input").value = code;
}
