// The form that starts a study.

import {
  api, button, confirmed, counted, field, go, h, Kept, options, reporting, stale,
} from "/static/semblant.js";
import { TASKS } from "../tasks.js";
import { choice, FEWEST } from "./choice.js";
import { backToStudies, completionField, nameInput, studyAddress, ticked } from "./parts.js";
import { questionsEditor } from "./questions.js";

const MOST_AT_ONCE = 500;

export default async function startScreen({ parameters, collection, signal }) {
  const selection = parameters.get("selection") ?? "";
  const kept = new Kept("sessionStorage", `new study of ${collection.name}`);
  const draft = kept.get() ?? {};
  const { chosen, drop, element } = await choice(collection, selection, draft, signal);
  signal.throwIfAborted();
  const [name, task, people] = [nameInput(), taskFields(), peopleFields(draft.consents)];

  const controls = () => [...form.querySelectorAll("input, select, textarea")];
  const held = (control) => (control.type === "checkbox" ? "checked" : "value");
  let isDone = false;
  function keep() {
    const consents = people.read().questions.map(({ consent }) => consent);
    const values = controls().map((control) => control[held(control)]);
    kept.set(isDone ? null : { selection, consents, values, chosen: [...chosen.values()] });
  }
  signal.addEventListener("abort", keep);
  // A phone may drop a page that is out of sight, with no further event.
  for (const type of ["visibilitychange", "pagehide"]) addEventListener(type, keep, { signal });
  const clear = async () => {
    isDone = await confirmed("Clear the form?", "Its words and chosen pictures go.", "Clear");
    if (isDone) go("#/start");
  };

  const onsubmit = reporting(async () => {
    if (chosen.size < FEWEST) {
      throw new Error(`a study needs ${FEWEST} pictures or more; click some, or draw a sample`);
    }
    const changed = await stale([...chosen.values()]);
    if (changed.length) {
      changed.forEach(drop);
      const which = counted(changed.length, "chosen picture");
      throw new Error(`a file has changed, so ${which} had to go; check the rest, and start`);
    }
    const body = { study: name.value, items: [...chosen.keys()], ...task.read(), ...people.read() };
    const { study } = await api("POST", "/studies", { body });
    isDone = true;
    keep();
    go(studyAddress(study));
  });
  const varied = collection.methods.includes("cluster") && " A varied one has few that look alike.";
  const form = h(
    "form.panel.vertical",
    { onsubmit },
    h("div.row.apart", backToStudies(), button(".plain", clear, "Clear the form")),
    h("h1", "New study"),
    h("p.quiet", "Click pictures, or draw a sample.", varied),
    field("Name", name),
    task.elements,
    people.elements,
    h("button.primary", "Start the study"),
  );
  controls().slice(0, draft.values?.length ?? 0).forEach((control, n) => {
    control[held(control)] = draft.values[n];
    for (const type of ["input", "change"]) control.dispatchEvent(new Event(type));
  });
  return h("div.start.grows", form, element);
}

function taskFields() {
  const number = (min, max, more) => h("input", { type: "number", min, max, ...more });
  const task = h("select", options(Object.entries(TASKS).map(([name, { label }]) => [name, label])));
  const instructions = h("textarea", { rows: 4, maxLength: 4000 });
  const groups = number(2, 50, { value: 8, required: true });
  const batch = number(FEWEST, MOST_AT_ONCE, { placeholder: "All" });
  const trials = number(1, MOST_AT_ONCE, { value: 60, required: true });
  const adaptive = h("input", { type: "checkbox" });
  const ofSorts = h("fieldset.row", field("Most groups", groups), field("Pictures each", batch));
  const ofTrials = h("fieldset.row", field("Trials each", trials));
  const adapting = ticked("Ask where the answers so far say least", adaptive);

  let suggested = "";
  const refresh = () => {
    const isSort = task.value === "sort";
    Object.assign(ofSorts, { hidden: !isSort, disabled: !isSort });
    Object.assign(ofTrials, { hidden: isSort, disabled: isSort });
    adapting.hidden = isSort && !batch.value;
  };
  task.onchange = () => {
    const usual = `${TASKS[task.value].suggested} There is no right or wrong answer.`;
    if (instructions.value === suggested) instructions.value = suggested = usual;
    refresh();
  };
  batch.oninput = refresh;
  task.onchange();

  const read = () => ({
    task: task.value,
    instructions: instructions.value,
    adaptive: adaptive.checked && !adapting.hidden,
    ...(ofSorts.hidden
      ? { trials: trials.valueAsNumber }
      : { max_groups: groups.valueAsNumber, batch: batch.valueAsNumber || null }),
  });
  const told = field("Instructions for participants", instructions);
  return { read, elements: [field("Task", task), told, ofSorts, ofTrials, adapting] };
}

function peopleFields(consents) {
  const askCode = h("input", { type: "checkbox" });
  const completion = completionField("");
  const questions = questionsEditor(consents);
  const read = () => ({
    ask_code: askCode.checked,
    completion_url: completion.control.value,
    questions: questions.read(),
  });
  const codes = ticked("Participants type a code that I give them", askCode);
  return { read, elements: [codes, completion, questions.element] };
}
