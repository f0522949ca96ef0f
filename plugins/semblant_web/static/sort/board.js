// The sorting screen: the table, and the bar above it.

import { button, fill, h, named } from "../shared/dom.js";
import { icon } from "../shared/icons.js";
import { confirmed, dialog, notify, reporting } from "../shared/notices.js";
import { fit } from "./fit.js";
import { instructions } from "./instructions.js";
import { followKeyboard } from "./keyboard.js";
import { followPointer } from "./pointer.js";
import { Table } from "./table.js";

const STATES = {
  saved: "Saved",
  saving: "Saving…",
  waiting: "Offline. Your moves are kept.",
  refused: "Not saved",
};

/** `reload` shows the page afresh, from what the server has. */
export function boardScreen({ sort, task, signal, reload }) {
  const table = new Table(sort, task.pictures);
  const look = (place) => {
    const image = h("img", { src: sort.pictureAt(place, "large"), alt: `Picture ${place + 1}` });
    dialog(".closer", named("Close", h("button", {}, image, icon("close"))));
  };
  followPointer(table, look);
  followKeyboard(table, sort, look, signal);
  // A name counts once its field is left, so leave it before the page goes.
  addEventListener("beforeunload", () => document.activeElement.blur(), { signal });

  const bar = h(
    "header.top.bar",
    {},
    h("div.standing", {}, progress(sort, task), saving(sort, reload)),
    h("div.row.tools", {}, history(sort), lookButton(table, look), zoom(sort, table, signal)),
    h("div.row", {}, helpButton(task), finishButton(sort, reload)),
  );
  return h("div.board", {}, bar, table.element);
}

/** Calls `update` now, and at each event. */
function following(source, type, update) {
  source.addEventListener(type, update);
  update();
}

function tool(label, symbol, onclick) {
  return named(label, button(".square", onclick, icon(symbol)));
}

function progress(sort, { pictures }) {
  const element = h("strong", { role: "status" });
  following(sort, "change", () =>
    fill(element, `${pictures - sort.pile.length} of ${pictures} sorted`),
  );
  return element;
}

function saving(sort, reload) {
  const element = h("span.quiet.saving");
  const { saver } = sort;
  following(saver, "change", () => {
    fill(element, STATES[saver.state]).dataset.state = saver.state;
    if (saver.state !== "refused") return;
    sort.forgetDraft();
    notify(saver.error.message);
    reload();
  });
  return element;
}

function history(sort) {
  const undo = tool("Undo", "undo", () => sort.undo());
  const redo = tool("Redo", "redo", () => sort.redo());
  following(
    sort,
    "change",
    () => ([undo.disabled, redo.disabled] = [!sort.canUndo, !sort.canRedo]),
  );
  return [undo, redo];
}

function lookButton(table, look) {
  const element = tool("Look closer", "zoom", () => look([...table.selected].at(-1)));
  following(table, "select", () => (element.disabled = !table.selected.size));
  return element;
}

function zoom(sort, table, signal) {
  const slider = named("Zoom", h("input", { type: "range", min: 1, max: 4, step: 0.25, value: 1 }));
  const refit = () =>
    [...table.element.children].forEach((pane) => fit(pane, slider.valueAsNumber));
  const resizing = new ResizeObserver(refit);
  resizing.observe(table.element);
  signal.addEventListener("abort", () => resizing.disconnect());
  sort.addEventListener("change", refit);
  slider.oninput = refit;
  return h("label.row.quiet.zoom", {}, "Zoom", slider);
}

function helpButton(task) {
  const close = () => h("div.row.end", {}, h("button.primary", {}, "Close"));
  const show = () => dialog("", h("h2", {}, "Instructions"), instructions(task), close());
  return tool("Instructions", "help", show);
}

function finishButton(sort, reload) {
  const finish = reporting(async () => {
    if (!(await confirmed("Finish your sort?", "You cannot change it afterwards.", "Yes, finish")))
      return;
    await sort.finish();
    await reload();
  });
  const element = button(".primary", finish, "Finish");
  following(sort, "change", () => (element.disabled = sort.pile.length > 0));
  return element;
}
