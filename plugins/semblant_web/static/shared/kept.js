/** A value in the browser's storage. Where that is switched off, it lasts as long as the page. */
export class Kept {
  #storage;
  #name;
  #value = null;

  constructor(storage, name) {
    [this.#storage, this.#name] = [storage, name];
  }

  get() {
    try {
      return JSON.parse(window[this.#storage].getItem(this.#name)) ?? this.#value;
    } catch {
      return this.#value;
    }
  }

  set(value) {
    this.#value = value;
    try {
      if (value === null) window[this.#storage].removeItem(this.#name);
      else window[this.#storage].setItem(this.#name, JSON.stringify(value));
    } catch {
      // The server's copy is the one that counts.
    }
  }
}
