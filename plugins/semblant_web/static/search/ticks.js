// Pictures that have been ticked in the grid, and what can be done with them.

import { go } from "../shared/address.js";
import { button, fill, h, named } from "../shared/dom.js";
import { icon } from "../shared/icons.js";
import { reporting } from "../shared/notices.js";
import { select } from "../shared/selection.js";
import { exportButton } from "./export.js";
import { addressOf } from "./query.js";

export const studyAddress = (selection) => `#/start?${new URLSearchParams({ selection })}`;

export class Ticks {
  #numbers;
  #count = h("span");
  #bar = h("div.action-bar", { role: "group", ariaLabel: "Selection" });

  /** The array of `numbers` is kept up to date. */
  constructor(numbers) {
    this.#numbers = numbers;
  }

  buttonFor({ number }) {
    const toggle = () => {
      const place = this.#numbers.indexOf(number);
      if (place < 0) this.#numbers.push(number);
      else this.#numbers.splice(place, 1);
      this.#show();
    };
    const state = { value: number, ariaPressed: this.#numbers.includes(number) };
    return Object.assign(named("Select", button(".tick", toggle, icon("check"))), state);
  }

  bar() {
    const to = (address) => reporting(async () => go(address(await select(this.#numbers))));
    const only = (key) => addressOf({ filter: [["selection", key]] });
    const request = async () => {
      return ["GET", "/items/export", { query: { selection: await select(this.#numbers) } }];
    };
    const clear = () => {
      this.#numbers.length = 0;
      this.#show();
    };
    this.#show();
    return fill(
      this.#bar,
      this.#count,
      button("", to(only), "Show"),
      button("", to(studyAddress), "Study"),
      exportButton("the selection", request),
      named("Clear the selection", button(".square.plain", clear, icon("close"))),
    );
  }

  #show() {
    this.#bar.hidden = !this.#numbers.length;
    fill(this.#count, `${this.#numbers.length.toLocaleString("en")} selected`);
    for (const each of document.querySelectorAll(".tick")) {
      each.ariaPressed = this.#numbers.includes(Number(each.value));
    }
  }
}
