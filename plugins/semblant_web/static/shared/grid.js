// A grid of any number of items, with elements only for the rows that are in sight.

import { api, isAbandoned } from "./api.js";
import { h, styled } from "./dom.js";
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

  /** `tile` makes an item's element. `top` is a scroll position to start from. */
  constructor({ total, containing, tile, signal, top = 0 }) {
    this.#options = { total, containing, tile, signal };
    const resizing = new ResizeObserver(() => {
      this.#layOut();
      if (top) [this.element.scrollTop, top] = [top, 0];
    });
    resizing.observe(this.element);
    this.element.addEventListener("scroll", () => this.#layOut(), { passive: true });
    signal.addEventListener("abort", () => resizing.disconnect());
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
      if (cell.firstChild) return;
      const item = (await this.#page(Math.floor(index / PAGE)))[index % PAGE];
      if (item && cell.isConnected && !cell.firstChild) cell.append(this.#options.tile(item));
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
    const { containing, signal } = this.#options;
    const query = { start: number * PAGE, count: PAGE, containing };
    try {
      return (await api("GET", "/items", { query, signal })).items;
    } catch (error) {
      this.#pages.delete(number);
      if (!isAbandoned(error)) notify(error.message);
      return [];
    }
  }
}
