// A grid of any number of items, with elements only for the rows that are in sight. It is one tab
// stop, and the arrow keys go between its tiles.

import { api, isAbandoned } from "./api.js";
import { onReturn } from "./changes.js";
import { clamp, fill, h, styled } from "./dom.js";
import { notify } from "./notices.js";

const PAGE = 200;
const PAGES_KEPT = 20;
const GAP = 6;
const SPARE_ROWS = 1;
// Browsers cannot lay out much more. A longer grid scrolls faster instead.
const MAX_HEIGHT = 8_000_000;
// While a scroll bar is being dragged past rows, nothing is fetched for them.
const SETTLE = 80;
// Below the tile that has the focus, for what floats at the foot of the screen.
const ROOM_BELOW = 80;

export class Grid {
  element = h("div.grid", { tabIndex: -1, role: "group", ariaLabel: "Pictures" }, h("div"));
  #sheet = this.element.firstChild;
  #cells = new Map();
  #pages = new Map();
  #options;
  #first = 0;
  #shape;
  #timer;
  #closing = new AbortController();
  /** For each cell that has a tile, its item as JSON. */
  #shown = new WeakMap();

  /**
   * `query` is the filter for `/api/items`. `tile` makes an element of an item, its index and the
   * grid. `kept` has the scroll position `top` and the index that is `focused`, and is kept up to date.
   */
  constructor({ total, query, tile, signal, kept }) {
    signal = AbortSignal.any([signal, this.#closing.signal]);
    this.#options = { total, query, tile, signal, kept };
    let start = { ...kept };
    const resizing = new ResizeObserver(() => {
      this.#layOut();
      if (start.top) this.element.scrollTop = start.top;
      if (start.focused >= 0 && document.activeElement === document.body) this.#holdFocus();
      start = {};
    });
    resizing.observe(this.element);
    this.element.addEventListener("scroll", () => this.#layOut(), { passive: true });
    // A click can come before the event of the scroll that led to it.
    for (const type of ["scroll", "click"]) {
      this.element.addEventListener(type, () => (kept.top = this.element.scrollTop), { signal });
    }
    this.element.addEventListener("focusin", ({ target }) => {
      for (const [index, cell] of this.#cells) if (cell.contains(target)) kept.focused = index;
      this.#placeFocus();
    });
    this.element.onkeydown = (event) => this.#press(event);
    signal.addEventListener("abort", () => resizing.disconnect());
  }

  get length() {
    return this.#options.total;
  }

  async at(index) {
    return (await this.#page(Math.floor(index / PAGE)))[index % PAGE];
  }

  /** Where an item is now. One that has gone is half way between those around it. */
  async indexOf({ number }) {
    const { query, signal } = this.#options;
    const numbers = await api("GET", "/items/numbers", { query, signal });
    this.refresh(numbers.length);
    const index = numbers.indexOf(number);
    return index < 0 ? numbers.filter((other) => other < number).length - 0.5 : index;
  }

  /** For when the collection has changed. Tiles whose items have not stay as they are. */
  refresh(total) {
    this.#options.total = total;
    if (this.#options.kept.focused >= total) this.#options.kept.focused = total - 1;
    this.#pages.clear();
    this.#layOut();
  }

  close() {
    this.#closing.abort();
  }

  #press(event) {
    const { columns, pitch, speed } = this.#shape;
    const { kept, total } = this.#options;
    const { clientHeight, scrollTop } = this.element;
    const page = columns * Math.max(1, Math.floor(clientHeight / pitch));
    const step = {
      ArrowLeft: -1, ArrowRight: 1, ArrowUp: -columns, ArrowDown: columns,
      PageUp: -page, PageDown: page, Home: -total, End: total,
    }[event.key];
    if (!step || event.altKey || event.metaKey) return;
    event.preventDefault();
    const index = (kept.focused ?? 0) + step;
    if (event.key !== "ArrowUp" || index >= 0) kept.focused = clamp(index, 0, total - 1);
    const top = Math.floor(kept.focused / columns) * pitch;
    const least = top + pitch + ROOM_BELOW - clientHeight;
    this.element.scrollTop = clamp(scrollTop * speed, least, top) / speed;
    this.#layOut();
    this.#holdFocus();
  }

  /** The grid itself has the focus for as long as the tile that is to have it is not there. */
  #holdFocus() {
    this.element.focus({ preventScroll: true });
    this.#placeFocus();
  }

  #placeFocus() {
    const tileIn = (cell) => cell?.querySelector("a, button:enabled");
    const tiles = [...this.#sheet.children].map(tileIn).filter(Boolean);
    const focused = tileIn(this.#cells.get(this.#options.kept.focused));
    for (const tile of tiles) tile.tabIndex = tile === (focused ?? tiles[0]) ? 0 : -1;
    if (document.activeElement === this.element) focused?.focus({ preventScroll: true });
  }

  #layOut() {
    const { clientHeight, scrollTop } = this.element;
    const width = this.#sheet.clientWidth + GAP;
    const columns = Math.max(3, Math.round(width / 150));
    const pitch = width / columns;
    const full = Math.ceil(this.#options.total / columns) * pitch;
    const height = Math.min(full, MAX_HEIGHT);
    const speed = full > height ? (full - clientHeight) / (height - clientHeight) : 1;
    const offset = scrollTop * speed;
    this.#shape = { columns, pitch, speed };
    styled(this.#sheet, { height: `${height}px`, "--side": `${pitch - GAP}px` });

    const first = Math.max(0, Math.floor(offset / pitch) - SPARE_ROWS) * columns;
    const lastRow = Math.ceil((offset + clientHeight) / pitch) + SPARE_ROWS;
    const end = Math.min(this.#options.total, lastRow * columns);
    for (const index of this.#cells.keys()) if (index < first || index >= end) this.#drop(index);
    for (let index = first; index < end; index++) {
      styled(this.#cells.get(index) ?? this.#add(index), {
        left: `${(index % columns) * pitch}px`,
        top: `${Math.floor(index / columns) * pitch + (scrollTop - offset)}px`,
      });
    }

    const hasLeapt = Math.abs(first - this.#first) > end - first;
    this.#first = first;
    clearTimeout(this.#timer);
    this.#timer = setTimeout(() => this.#fill(), hasLeapt ? SETTLE : 0);
  }

  /** Cells stay in order, for the Tab key and for screen readers. */
  #add(index) {
    const cell = h("div.cell");
    const before = this.#cells.get(index - 1);
    if (before) before.after(cell);
    else this.#sheet.prepend(cell);
    this.#cells.set(index, cell);
    return cell;
  }

  #drop(index) {
    const cell = this.#cells.get(index);
    cell.querySelector("img")?.removeAttribute("src"); // This cancels its request.
    const hadFocus = cell.contains(document.activeElement);
    this.#cells.delete(index);
    cell.remove();
    if (hadFocus) this.#holdFocus();
  }

  #fill() {
    this.#cells.forEach(async (cell, index) => {
      const number = Math.floor(index / PAGE);
      const page = this.#page(number);
      const item = (await page)[index % PAGE];
      const isNew = this.#shown.get(cell) !== JSON.stringify(item);
      if (!isNew || !cell.isConnected || this.#pages.get(number) !== page) return;
      this.#shown.set(cell, JSON.stringify(item));
      const hadFocus = cell.contains(document.activeElement);
      fill(cell, item && this.#options.tile(item, index, this));
      if (hadFocus) this.#holdFocus();
      else this.#placeFocus();
    });
  }

  #page(number) {
    if (!this.#pages.has(number)) {
      if (this.#pages.size >= PAGES_KEPT) this.#pages.delete(this.#pages.keys().next().value);
      this.#pages.set(number, this.#fetch(number));
    }
    return this.#pages.get(number);
  }

  async #fetch(number) {
    const { signal } = this.#options;
    const query = { ...this.#options.query, start: number * PAGE, count: PAGE };
    try {
      return (await api("GET", "/items", { query, signal })).items;
    } catch (error) {
      this.#pages.delete(number);
      if (error.status === 0) onReturn(() => this.#fill());
      else if (!isAbandoned(error)) notify(error.message);
      return [];
    }
  }
}
