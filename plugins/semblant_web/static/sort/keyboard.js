// Sorting with no pointer. instructions.js lists the keys.

import { PILE } from "./sort.js";

export function followKeyboard(table, sort, look, signal) {
  const onkeydown = (event) => {
    const { key, target, shiftKey } = event;
    if (target.closest("dialog, input:not([type=range])") || event.altKey) return;
    const place = table.placeOf(target);
    const letter = (event.ctrlKey || event.metaKey) && key.toLowerCase();
    if (letter === "y" || (letter === "z" && shiftKey)) keepingFocus(table, () => sort.redo());
    else if (letter === "z") keepingFocus(table, () => sort.undo());
    else if (letter) return;
    else if (/^\d$/.test(key)) send(table, place, key === "0" ? PILE : key - 1);
    else if (key === "Escape") table.deselect();
    else if (place === null) return;
    else if (key === " " && shiftKey) table.extendTo(place);
    else if (key === " ") table.toggle(place);
    else if (key === "Enter") look(place);
    else if (key.startsWith("Arrow")) table.focus(neighbour(target, key) ?? target);
    else return;
    event.preventDefault();
  };
  addEventListener("keydown", onkeydown, { signal });
}

function send(table, place, target) {
  const places = table.selected.size || place === null ? [...table.selected] : [place];
  keepingFocus(table, () => table.move(places, target));
}

/** Focus stays at its position in its zone, so that one key after another deals out the pile. */
function keepingFocus(table, action) {
  const tile = document.activeElement.closest(".picture");
  const list = tile?.parentNode;
  const position = tile && [...list.children].indexOf(tile);
  action();
  if (!tile) return;
  const stayed = tile.parentNode === list ? tile : null;
  table.focus(stayed ?? list.children[position] ?? list.lastChild ?? tile);
}

function neighbour(tile, key) {
  if (key === "ArrowLeft") return tile.previousSibling;
  if (key === "ArrowRight") return tile.nextSibling;
  const column = [...tile.parentNode.children].filter((t) => t.offsetLeft === tile.offsetLeft);
  return column[column.indexOf(tile) + (key === "ArrowUp" ? -1 : 1)];
}
