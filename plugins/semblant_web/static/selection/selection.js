// Some items that a person has chosen, on any screen. It is kept with the step of the history.

import { api, button, icon, named, notify, reporting } from "../basics.js";
import { memory } from "../shared/address.js";
import { onChange } from "../shared/changes.js";
import { isSame, select, stale } from "../shared/items.js";
import { actionBar } from "./actions.js";

/** It sends "change". An item needs only its `number`; with a `version` it is that very picture. */
export class Selection extends EventTarget {
  #kept = memory();
  #items = new Map(this.#kept.selected?.map((item) => [item.number, item]));

  /** It takes what a screen is given. `all` may give the numbers for a button that selects all. */
  constructor({ collection, signal }, all) {
    super();
    /** The actions, which float over the screen while anything is selected. */
    this.bar = actionBar(this, collection, all);
    onChange(signal, reporting(() => this.#dropStale()));
  }

  get items() {
    return [...this.#items.values()];
  }

  has(item) {
    const own = this.#items.get(item.number);
    return Boolean(own) && (!own.version || !item.version || isSame(item, own));
  }

  add(items) {
    for (const { number, version, id } of items) this.#items.set(number, { number, version, id });
    this.#changed();
  }

  remove(items = this.items) {
    for (const { number } of items) this.#items.delete(number);
    this.#changed();
  }

  /** For `go`, to take the selection along to another address. */
  carried() {
    return { selected: this.items };
  }

  /** A button for the corner of an item's picture. */
  tick(item) {
    const toggle = () => (this.has(item) ? this.remove([item]) : this.add([item]));
    const state = { item, ariaPressed: this.has(item), tabIndex: -1 };
    return Object.assign(named("Select", button(".tick.overlaid", toggle, icon("check"))), state);
  }

  /** The server's key for it. Nothing is done with a picture that took a selected one's place. */
  async key() {
    if (await this.#dropStale()) throw new DOMException("The person has been told", "AbortError");
    return select(this.#items.keys());
  }

  async #dropStale() {
    if (!this.#items.size) return false;
    const { items } = this;
    const selection = await select(this.#items.keys());
    const left = new Set(await api("GET", "/items/numbers", { query: { selection } }));
    const changed = new Set(await stale(items.filter(({ version }) => version)));
    const lost = items.filter((item) => changed.has(item) || !left.has(item.number));
    if (!lost.length) return false;
    this.remove(lost);
    const more = lost.length > 1 ? `, as are ${lost.length - 1} more` : "";
    const which = `${lost[0].id ?? "a picture"} is no longer selected${more}`;
    notify(`its file has changed or gone, so ${which}; check the selection`);
    return true;
  }

  #changed() {
    this.#kept.selected = this.items;
    for (const each of document.querySelectorAll(".tick")) each.ariaPressed = this.has(each.item);
    this.dispatchEvent(new Event("change"));
  }
}
