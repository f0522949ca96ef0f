// Mouse, pen and touch: a click selects, a double click looks closer, and a drag moves.

import { h, styled } from "/static/basics.js";

const SHORTEST_DRAG = 8;
// In milliseconds, as in sort.css. A finger that has rested so long drags, whichever way it goes.
const HOLD = 300;
const EDGE = 28;
const SCROLL_STEP = 10;

export function followPointer(table, look) {
  const onPicture = (action) => (event) => {
    const place = table.placeOf(event.target);
    if (place !== null) action(place, event);
  };
  table.element.onpointerdown = onPicture((place, down) => {
    if (down.button === 0 && down.isPrimary) press(table, place, down);
  });
  // Unlike `touch-action`, this can be settled after the finger is down.
  const stopScrolling = (event) => document.querySelector(".ghost") && event.preventDefault();
  table.element.addEventListener("touchmove", stopScrolling, { passive: false });
  table.element.oncontextmenu = onPicture((place, event) => event.preventDefault());
  table.element.ondblclick = onPicture(look);
  // A screen reader clicks with no pointer.
  table.element.onclick = onPicture((place, { detail }) => detail === 0 && table.toggle(place));
}

function press(table, place, down) {
  const pressed = new AbortController();
  const on = (type, handler) =>
    addEventListener(type, (event) => event.pointerId === down.pointerId && handler(event), {
      signal: pressed.signal,
    });
  let drag = null;
  on("pointermove", (move) => {
    const distance = Math.hypot(move.clientX - down.clientX, move.clientY - down.clientY);
    if (!drag && distance >= SHORTEST_DRAG) {
      if (isSwipe(down, move)) return pressed.abort();
      drag = new Drag(table, place, pressed.signal);
    }
    drag?.moveTo(move);
  });
  on("pointercancel", () => pressed.abort());
  on("pointerup", (up) => {
    pressed.abort();
    if (drag) return drag.drop();
    if (up.shiftKey) table.extendTo(place);
    else table.toggle(place);
    table.focus(table.tiles[place]);
  });
}

/** Whether a finger has set off at once, and within 30° of the way that its pane scrolls. */
function isSwipe(down, move) {
  const pane = down.target.closest(".overflows");
  if (!pane || down.pointerType === "mouse" || move.timeStamp - down.timeStamp > HOLD) return false;
  const [x, y] = [move.clientX - down.clientX, move.clientY - down.clientY].map(Math.abs);
  return (pane.scrollWidth > pane.clientWidth ? x : y) > 0.87 * Math.hypot(x, y);
}

class Drag {
  #table;
  #places;
  #ghost;
  #zone = null;
  #point = null;

  constructor(table, place, signal) {
    [this.#table, this.#places] = [table, table.along(place)];
    const count = this.#places.length > 1 && h("span", this.#places.length);
    this.#ghost = h("div.ghost", table.tiles[place].firstChild.cloneNode(), count);
    document.body.append(this.#ghost);
    const lift = (on) => this.#places.forEach((p) => table.tiles[p].classList.toggle("lifted", on));
    lift(true);
    const scrolling = setInterval(() => this.#scrollAtEdge(), 16);
    signal.onabort = () => {
      clearInterval(scrolling);
      lift(false);
      this.#ghost.remove();
      this.#zone?.classList.remove("target");
    };
  }

  moveTo({ clientX, clientY }) {
    this.#point = { clientX, clientY };
    styled(this.#ghost, { translate: `${clientX}px ${clientY}px` });
    this.#zone?.classList.remove("target");
    this.#zone = document.elementFromPoint(clientX, clientY)?.closest(".zone");
    this.#zone?.classList.add("target");
  }

  drop() {
    if (this.#zone) this.#table.move(this.#places, Number(this.#zone.dataset.index));
  }

  /** So that a group that is out of sight can be reached. */
  #scrollAtEdge() {
    const { groups } = this.#table;
    const { left, top, bottom } = groups.getBoundingClientRect();
    const { clientX: x, clientY: y } = this.#point;
    if (x < left || y < top || (y > top + EDGE && y < bottom - EDGE)) return;
    groups.scrollTop += y < top + EDGE ? -SCROLL_STEP : SCROLL_STEP;
    this.moveTo(this.#point);
  }
}
