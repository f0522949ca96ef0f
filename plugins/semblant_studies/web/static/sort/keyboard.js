// Sorting with no pointer. tasks.js lists the keys.

import { PILE } from "./sort.js";

// How long a digit waits for another, where the two could be a group's number.
const TYPING_PAUSE = 800;

export function followKeyboard(table, sort, look, signal) {
  const number = new GroupNumber(table, sort);
  const onkeydown = (event) => {
    const { key, shiftKey } = event;
    if (event.target.closest("dialog, input:not([type=range])") || event.altKey) return;
    const letter = (event.ctrlKey || event.metaKey) && key.toLowerCase();
    const isDigit = !letter && /^\d$/.test(key);
    // Some layouts need Shift for a digit. Any other key ends a number, and Enter does no more.
    if (key === "Shift" || (!isDigit && number.end() && key === "Enter")) return;
    const target = document.activeElement;
    const place = table.placeOf(target);
    if (isDigit) number.type(Number(key));
    else if (letter === "y" || (letter === "z" && shiftKey)) keepingFocus(table, () => sort.redo());
    else if (letter === "z") keepingFocus(table, () => sort.undo());
    else if (letter) return;
    else if (key === "Escape") table.deselect();
    else if (place === null && key.startsWith("Arrow") && !target.matches("input")) table.enter();
    else if (place === null) return;
    else if (key === " " && shiftKey) table.extendTo(place);
    else if (key === " ") table.toggle(place);
    else if (key === "Enter") look(place);
    else if (key.startsWith("Arrow")) table.focus(neighbour(target, key) ?? target);
    else return;
    event.preventDefault();
  };
  addEventListener("keydown", onkeydown, { signal });
  addEventListener("pointerdown", () => number.end(), { signal, capture: true });
}

/** A group's number as it is typed. The pictures move as soon as it can be no other group's. */
class GroupNumber {
  #table;
  #sort;
  #typed = null;
  #timer;

  constructor(table, sort) {
    [this.#table, this.#sort] = [table, sort];
  }

  type(digit) {
    const groups = this.#sort.slots.length;
    if (this.#typed * 10 + digit > groups) this.end();
    this.#typed = this.#typed * 10 + digit;
    if (!this.#typed || this.#typed * 10 > groups) return this.end();
    this.#table.aimAt(this.#typed - 1);
    this.#timer = setTimeout(() => this.end(), TYPING_PAUSE);
  }

  /** Whether a number was being typed. */
  end() {
    const [table, typed] = [this.#table, this.#typed];
    if (typed === null) return false;
    clearTimeout(this.#timer);
    this.#typed = null;
    table.aimAt();
    const place = table.placeOf(document.activeElement);
    const places = table.selected.size || place === null ? [...table.selected] : [place];
    keepingFocus(table, () => table.move(places, typed ? typed - 1 : PILE));
    return true;
  }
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
