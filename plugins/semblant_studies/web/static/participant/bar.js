// The bar above any task.

import { button, confirmed, dialog, fill, h, tool } from "/static/basics.js";
import { instructions } from "../tasks.js";

const STATES = { saved: "Saved", saving: "Saving…", waiting: "Offline. Your moves are kept." };

/** `work` has its `progress` in words, and says whether it `isComplete`. */
export function bar(work, { task, visit, onfinish }, ...tools) {
  const progress = h("strong", { role: "status" });
  following(work, "change", () => fill(progress, work.progress));
  const who = h("span.quiet.who", work.isPreview ? "Preview" : ["Code ", h("code", work.code)]);
  return h(
    "header.top.bar",
    h("div.standing", progress, who, saving(work)),
    h("div.row.tools", tools, helpButton(task)),
    h("div.row", pauseButton(work, visit), finishButton(work, onfinish)),
  );
}

/** Calls `update` now, and at each event. */
export function following(source, type, update) {
  source.addEventListener(type, update);
  update();
}

export function saving({ saver }) {
  const element = h("span.quiet.saving");
  const show = () => (fill(element, STATES[saver.state]).dataset.state = saver.state);
  following(saver, "change", show);
  return element;
}

export function finishButton(work, onfinish) {
  const finish = async () => {
    if (await confirmed("Finish?", "You cannot change anything afterwards.", "Yes, finish")) {
      onfinish();
    }
  };
  const element = button(".primary", finish, "Finish");
  following(work, "change", () => (element.disabled = !work.isComplete));
  return element;
}

function helpButton(task) {
  const close = () => h("div.row.end", h("button.primary", "Close"));
  const show = () => dialog("", h("h2", "Instructions"), instructions(task), close());
  return tool("Instructions", "help", show);
}

function pauseButton(work, visit) {
  const stop = async () => {
    const where = work.saver.state === "saved" ? "in any browser" : "in this browser";
    const how = `To continue, open the link ${where} and give your code, ${work.code}.`;
    if (await confirmed("Stop for now?", how, "Stop")) visit.leave();
  };
  return !work.isPreview && button("", stop, "Pause");
}
