// Small bitmaps of the items in sight. What has gone out of sight again is never fetched.

import { api, isAbandoned } from "/static/semblant.js";

const SIDE = 160;
const KEPT = 1500;
const AT_ONCE = 4;
const ASKED_AT_ONCE = 500;

export class Thumbnails {
  /** By number: `{ item, bitmap }`. The bitmap is undefined until it has come, and null if it will not. */
  #known = new Map();
  #wanted = [];
  #isAsking = false;
  #loading = new Set();
  #signal;
  #onload;

  constructor(signal, onload) {
    [this.#signal, this.#onload] = [signal, onload];
    signal.addEventListener("abort", () => this.#release());
  }

  /** A frame may still be drawn after this, and a closed bitmap cannot be. */
  #release() {
    for (const entry of this.#known.values()) {
      entry.bitmap?.close();
      entry.bitmap = null;
    }
  }

  get(number) {
    return this.#known.get(number);
  }

  want(numbers) {
    this.#wanted = numbers;
    const spare = this.#known.size - Math.max(KEPT, numbers.length);
    if (spare > 0) this.#forget(spare);
    this.#ask();
    this.#loadSome();
  }

  #forget(count) {
    const wanted = new Set(this.#wanted);
    for (const number of [...this.#known.keys()].filter((n) => !wanted.has(n)).slice(0, count)) {
      this.#known.get(number).bitmap?.close();
      this.#known.delete(number);
    }
  }

  async #ask() {
    const body = this.#wanted.filter((number) => !this.#known.has(number)).slice(0, ASKED_AT_ONCE);
    if (this.#isAsking || !body.length) return;
    this.#isAsking = true;
    try {
      const items = await api("POST", "/items/lookup", { body, signal: this.#signal });
      for (const number of body) this.#known.set(number, { bitmap: null });
      for (const item of items) this.#known.set(item.number, { item });
      this.#onload();
    } catch {
      // The dots still show, and the next move of the map asks again.
    } finally {
      this.#isAsking = false;
    }
  }

  #loadSome() {
    for (const entry of this.#wanted.map((number) => this.#known.get(number))) {
      if (this.#loading.size >= AT_ONCE) return;
      if (entry && entry.bitmap === undefined && !this.#loading.has(entry)) this.#load(entry);
    }
  }

  async #load(entry) {
    this.#loading.add(entry);
    try {
      entry.bitmap = await bitmapOf(entry.item, this.#signal);
    } catch (error) {
      if (isAbandoned(error)) return;
      entry.bitmap = null;
    }
    this.#loading.delete(entry);
    this.#loadSome();
    this.#onload();
  }
}

async function bitmapOf({ picture, size }, signal) {
  if (!picture) return null;
  const blob = await (await fetch(picture, { signal })).blob();
  const [resizeWidth, resizeHeight] = size.map((side) =>
    Math.ceil((SIDE * side) / Math.max(...size)),
  );
  return createImageBitmap(blob, { resizeWidth, resizeHeight, resizeQuality: "medium" });
}
