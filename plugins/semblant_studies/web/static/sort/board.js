// The sorting screen: the table, and its tools in the bar.

import { dialog, h, icon, named, tool } from "/static/basics.js";
import { bar, following } from "../participant/bar.js";
import { fit } from "./fit.js";
import { followKeyboard } from "./keyboard.js";
import { followPointer } from "./pointer.js";
import { Table } from "./table.js";

const SMALL = matchMedia("(width < 760px) or (height < 500px)");
// On a small screen, more pictures or groups than these have no room to be shown in full.
const [FEW_PICTURES, FEW_GROUPS] = [24, 6];
// Where they must scroll anyway, pictures stay large enough to be judged.
const LEAST_WHEN_CROWDED = 60;

export function boardScreen(sort, page) {
  const { signal } = page;
  const table = new Table(sort);
  const look = (place) => {
    const image = h("img", { src: sort.pictureAt(place, "large"), alt: `Picture ${place + 1}` });
    dialog(".closer", named("Close", h("button", image, icon("close"))));
  };
  followPointer(table, look);
  followKeyboard(table, sort, look, signal);

  const tools = [history(sort), lookButton(table, look), zoom(sort, table, page)];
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

function zoom(sort, table, { task, signal }) {
  const slider = named("Zoom", h("input", { type: "range", min: 1, max: 4, step: 0.25, value: 1 }));
  const hasMany = sort.places.length > FEW_PICTURES || task.max_groups > FEW_GROUPS;
  const refit = () => {
    const isCrowded = hasMany && SMALL.matches;
    table.arrange(isCrowded);
    for (const pane of table.element.children) {
      fit(pane, slider.valueAsNumber, isCrowded ? LEAST_WHEN_CROWDED : 0);
    }
  };
  const resizing = new ResizeObserver(() => {
    refit();
    // It is first called as the board appears, and then keys work at once.
    if (document.activeElement === document.body) table.enter();
  });
  resizing.observe(table.element);
  signal.addEventListener("abort", () => resizing.disconnect());
  sort.addEventListener("change", refit);
  table.addEventListener("review", refit);
  slider.oninput = refit;
  return h("label.inline.quiet.zoom", "Zoom", slider);
}
