// The sorting screen: the table, and its tools in the bar.

import { dialog, h, icon, named, tool } from "/static/basics.js";
import { bar, following } from "../participant/bar.js";
import { fit } from "./fit.js";
import { followKeyboard } from "./keyboard.js";
import { followPointer } from "./pointer.js";
import { Table } from "./table.js";

export function boardScreen(sort, page) {
  const { signal } = page;
  const table = new Table(sort);
  const look = (place) => {
    const image = h("img", { src: sort.pictureAt(place, "large"), alt: `Picture ${place + 1}` });
    dialog(".closer", named("Close", h("button", image, icon("close"))));
  };
  followPointer(table, look);
  followKeyboard(table, sort, look, signal);

  const tools = [history(sort), lookButton(table, look), zoom(sort, table, signal)];
  return h("div.board.vertical.grows", bar(sort, page, tools), table.element);
}

function history(sort) {
  const undo = tool("Undo", "undo", () => sort.undo());
  const redo = tool("Redo", "redo", () => sort.redo());
  const show = () => ([undo.disabled, redo.disabled] = [!sort.canUndo, !sort.canRedo]);
  following(sort, "change", show);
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
  return h("label.inline.quiet.zoom", "Zoom", slider);
}
