// A grid of any number of items, with elements only for the rows that are in sight.

import { api, isAbandoned } from "./api.js";
import { fill, h, styled } from "./dom.js";
import { notify } from "./notices.js";

const PAGE = 200;
const PAGES_KEPT = 20;
const GAP = 6;
const SPARE_ROWS = 1;
// Browsers cannot lay out much more. A longer grid scrolls faster instead.
const MAX_HEIGHT = 8_000_000;
// While a scroll bar is being dragged past rows, nothing is fetched for them.
const SETTLE = 80;

export class Grid {
  element = h("div.grid", { tabIndex: 0, role: "group", ariaLabel: "Pictures" }, h("div"));
  #sheet = this.element.firstChild;
  #cells = new Map();
  #pages = new Map();
  #options;
  #first = 0;
  #timer;
  #closing = new AbortController();
  /** For each cell that has a tile, its item as JSON. */
  #shown = new WeakMap();

  /**
   * `query` is the filter for `/api/items`. `tile` makes an element of an item, its index and the
   * grid. `top` is a scroll position to start from.
   */
  constructor({ total, query, tile, signal, top = 0 }) {
    signal = AbortSignal.any([signal, this.#closing.signal]);
    this.#options = { total, query, tile, signal };
    const resizing = new ResizeObserver(() => {
      this.#layOut();
      if (top) [this.element.scrollTop, top] = [top, 0];
    });
    resizing.observe(this.element);
    this.element.addEventListener("scroll", () => this.#layOut(), { passive: true });
    signal.addEventListener("abort", () => resizing.disconnect());
  }

  get length() {
    return this.#options.total;
  }

  async at(index) {
    return (await this.#page(Math.floor(index / PAGE)))[index % PAGE];
  }

  /** For when the collection has changed. Tiles whose items have not stay as they are. */
  refresh(total) {
    this.#options.total = total;
    this.#pages.clear();
    this.#layOut();
  }

  close() {
    this.#closing.abort();
  }

  #layOut() {
    const { clientHeight, scrollTop } = this.element;
    const width = this.#sheet.clientWidth + GAP;
    const columns = Math.max(3, Math.round(width / 150));
    const pitch = width / columns;
    const full = Math.ceil(this.#options.total / columns) * pitch;
    const height = Math.min(full, MAX_HEIGHT);
    const offset =
      scrollTop * (full > height ? (full - clientHeight) / (height - clientHeight) : 1);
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
    cell.remove();
    this.#cells.delete(index);
  }

  #fill() {
    this.#cells.forEach(async (cell, index) => {
      const number = Math.floor(index / PAGE);
      const page = this.#page(number);
      const item = (await page)[index % PAGE];
      const isNew = this.#shown.get(cell) !== JSON.stringify(item);
      if (!isNew || !cell.isConnected || this.#pages.get(number) !== page) return;
      this.#shown.set(cell, JSON.stringify(item));
      fill(cell, item && this.#options.tile(item, index, this));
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
      if (!isAbandoned(error)) notify(error.message);
      return [];
    }
  }
}
