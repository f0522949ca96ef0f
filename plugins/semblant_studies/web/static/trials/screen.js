// One trial after another, each answered by a key or a tap.

import { button, empty, fill, h, pause, tool } from "/static/basics.js";
import { bar, finishButton, following } from "../participant/bar.js";
import { TASKS } from "../tasks.js";

// Trials whose pictures are fetched early, so that none is waited for.
const AHEAD = 8;
// A blank between trials shows that the answer was taken. It outlasts a double click, tap or key.
const BLANK = 500;
const ARROWS = { 2: ["ArrowLeft", "ArrowRight"], 3: ["ArrowLeft", "ArrowDown", "ArrowRight"] };

export function trialsScreen(answers, page) {
  const { task } = page.task;
  const stage = h("div.stage.centred.grows");
  const undo = tool("Undo", "undo", () => answers.undo());
  const images = new Map();
  const imageAt = (place) =>
    images.get(place) ?? images.set(place, answers.image(place)).get(place);
  let [shown, turns] = [null, 0];

  following(answers, "change", async () => {
    undo.disabled = !answers.canUndo;
    const { left } = answers;
    if (left[0] === shown) return;
    shown = left[0];
    const turn = ++turns;
    const [pictures = []] = left.slice(0, AHEAD).map((each) => answers.placesOf(each).map(imageAt));
    fill(stage).ariaBusy = "true";
    await Promise.all([pause(BLANK), ...pictures.map(loaded)]);
    if (turn !== turns) return;
    const give = (answer) => () => answers.give(answer);
    const next = answers.isComplete ? allAnswered(answers, page) : trial(task, pictures, give);
    fill(stage, next).ariaBusy = "false";
  });

  const onkeydown = (event) => {
    const { key, target, repeat, altKey, ctrlKey, metaKey } = event;
    if (target.closest("dialog") || repeat || altKey) return;
    const options = stage.querySelectorAll(".option");
    const option = options[key - 1] ?? options[ARROWS[options.length]?.indexOf(key)];
    if (ctrlKey || metaKey ? key === "z" : key === "Backspace") answers.undo();
    else if (option && !ctrlKey && !metaKey) option.click();
    else return;
    event.preventDefault();
  };
  addEventListener("keydown", onkeydown, { signal: page.signal });
  return h("div.board.vertical.grows", bar(answers, page, undo), stage);
}

function loaded(image) {
  if (image.complete && image.naturalWidth) return null;
  return new Promise((done) => image.addEventListener("load", done, { once: true }));
}

function trial(task, pictures, give) {
  const still = (image) => h("div.still", image);
  const option = (first) => (image, n) =>
    Object.assign(button(".option.still", give(first + n), image, h("kbd", n + 1)), {
      ariaLabel: `Picture ${n + 1}`,
    });
  const question = h("h1", TASKS[task].question);
  const line = (...children) => h("div.line", children);
  if (task === "odd-one-out") return h("div.trial", question, line(pictures.map(option(0))));
  if (task === "triplet") {
    const [reference, ...options] = pictures;
    return h("div.trial.tall", line(still(reference)), question, line(options.map(option(1))));
  }
  const steps = [1, 2, 3, 4, 5, 6, 7].map((step) => button(".option", give(step), step));
  const ends = h("div.row.apart.quiet", h("span", "Not at all"), h("span", "Very alike"));
  const scale = h("div.scale", h("div.line", steps), ends);
  return h("div.trial", question, line(pictures.map(still)), scale);
}

function allAnswered(answers, { onfinish }) {
  const how = h("p", "Finish to hand in your answers.");
  return empty("check", "That was the last one", how, finishButton(answers, onfinish));
}
