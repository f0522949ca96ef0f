// Pictures that have been ticked in the grid, and what can be done with them.

import { button, fill, h, icon, inFull, named, reporting, tool } from "../basics.js";
import { go } from "../shared/address.js";
import { exportButton } from "../shared/export.js";
import { actions, withSelection } from "../shared/pages.js";
import { isSame, select, stale } from "../shared/selection.js";

export class Ticks {
  #items;
  #count = h("span");
  #bar = h("div.action-bar.floating.row", { role: "group", ariaLabel: "Selection" });

  /** The array of `items` is kept up to date. */
  constructor(items) {
    this.#items = items;
  }

  buttonFor({ number, version, id }) {
    const item = { number, version, id };
    const toggle = () => {
      const isOn = this.#has(item);
      this.#drop([item]);
      if (!isOn) this.#items.push(item);
      this.#show();
    };
    const state = { item, ariaPressed: this.#has(item) };
    return Object.assign(named("Select", button(".tick.overlaid", toggle, icon("check"))), state);
  }

  bar() {
    const to = (path) => reporting(async () => go(withSelection(path, await this.#select())));
    const request = () =>
      this.#select().then((selection) => ["GET", "/items/export", { query: { selection } }]);
    const clear = () => {
      this.#items.length = 0;
      this.#show();
    };
    this.#show();
    return fill(
      this.#bar,
      this.#count,
      button("", to("/"), "Show"),
      actions.map(({ short, path }) => button("", to(path), short)),
      exportButton("the selection", request),
      tool("Clear the selection", "close", clear, ".plain"),
    );
  }

  /** A tick was for the picture that was shown, and does not pass to one that took its place. */
  async #select() {
    const changed = await stale(this.#items);
    if (!changed.length) return select(this.#items.map(({ number }) => number));
    this.#drop(changed);
    this.#show();
    const more = changed.length > 1 ? `, as are ${changed.length - 1} more` : "";
    throw new Error(
      `its file has changed or gone, so ${changed[0].id} is no longer selected${more}; check the selection, and try again`,
    );
  }

  #has(item) {
    return this.#items.some((each) => isSame(item, each));
  }

  #drop(items) {
    const numbers = new Set(items.map(({ number }) => number));
    this.#items.splice(0, Infinity, ...this.#items.filter(({ number }) => !numbers.has(number)));
  }

  #show() {
    this.#bar.hidden = !this.#items.length;
    fill(this.#count, `${inFull(this.#items.length)} selected`);
    for (const each of document.querySelectorAll(".tick")) each.ariaPressed = this.#has(each.item);
  }
}
