// Hits that have been marked as more or less like the query, and not yet searched with.

import { button, h, icon, named } from "../basics.js";

export class Marks extends EventTarget {
  #marks;

  /** The object of `marks`, by item number, is kept up to date. */
  constructor(marks) {
    super();
    this.#marks = marks;
  }

  get size() {
    return Object.keys(this.#marks).length;
  }

  /** A hit's two buttons. They follow the same item's in another column. */
  buttonsFor({ item, box, contains, located }) {
    // A box that is only a guess is not what the person judged.
    const region = (contains || located) && item.picture ? box : null;
    const toggle = (kind, label, symbol) => {
      const mark = () => this.#marks[item.number];
      const isOn = () => mark()?.kind === kind && mark().version === item.version;
      const element = button(`.square.${kind}`, null, icon(symbol));
      const show = () => (element.ariaPressed = isOn());
      element.onclick = () => {
        if (isOn()) delete this.#marks[item.number];
        else this.#marks[item.number] = { kind, region, version: item.version };
        this.dispatchEvent(new Event("change"));
      };
      this.addEventListener("change", show);
      show();
      return named(label, element);
    };
    const more = toggle("like", "More like this", "plus");
    return h("span.marks", more, toggle("unlike", "Less like this", "minus"));
  }

  appliedTo(query) {
    // An example whose file has changed can come back as a hit, and be marked as it is now.
    const unmarked = (examples) => examples.filter(({ image }) => !(image in this.#marks));
    const refined = { like: unmarked(query.like), unlike: unmarked(query.unlike) };
    for (const [number, { kind, ...seen }] of Object.entries(this.#marks)) {
      refined[kind].push({ image: Number(number), ...seen });
    }
    return refined;
  }
}
