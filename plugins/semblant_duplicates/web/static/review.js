// Going through the groups, one after another.

import {
  button, confirmed, counted, fill, h, icon, inBytes, inFull, keys, sized, tool, viewItems,
} from "/static/semblant.js";
import { cards, counterpart, overlay } from "./cards.js";
import { Groups, isOpen, present, spare } from "./groups.js";
import { list } from "./list.js";

const KEYS = {
  "↑ ↓": "group",
  "← →": "choose",
  Enter: "keep it, move the others",
  N: "it is not the same",
  U: "undo",
  D: "differences",
  V: "look closely",
};
// Groups that are only passed through are not compared.
const SETTLE = 150;
// Nobody takes in a new group so soon, so the key has bounced.
const BOUNCE = 250;

export class Review {
  element;
  /** What the toolbar shows of it. */
  summary = h("span.quiet", { role: "status" });
  moveAll = button("", () => this.#moveAll(), "Move all");
  #groups;
  #folder;
  #state;
  #list;
  #timer;
  #lastKey = {};
  #heading = h("h2", { ariaLive: "polite" });
  #cards = h("div.copies.grows");
  #buttons = {
    previous: tool("Previous group", "back", () => this.#step(-1)),
    next: tool("Next group", "forward", () => this.#step(1)),
    differences: button("", () => this.#toggleDifferences(), "Differences"),
    undo: button(".once", () => this.#undo(), icon("undo"), "Undo"),
    move: button(".primary.once", () => this.#move()),
  };
  #legend = h("p.quiet.colours", h("span.differs", "differs"), h("span.lacked", "only here"));

  /** `state` has the `number` of the group in sight and `hidesDifferences`, and is kept up to date. */
  constructor(found, state, signal) {
    [this.#folder, this.#state] = [found.folder, state];
    this.#groups = new Groups(found, (changed) => this.#refresh(changed));
    this.#list = list(this.#groups.all, (number) => this.#show(number));
    const { previous, next, differences, undo, move } = this.#buttons;
    const steps = h("div.row", previous, this.#heading, next);
    const header = h("header.row.apart", steps, h("div.row", this.#legend, differences));
    const footer = h("footer.inline.apart", keys(KEYS), h("div.row.end", undo, move));
    const section = h("section.vertical.grows", header, this.#cards, footer);
    this.element = h("div.review.grows", this.#list.element, section);

    addEventListener("keydown", (event) => this.#press(event), { signal });
    // Actions that wait their turn go on in another screen, but not in a closed page.
    addEventListener("beforeunload", (e) => this.#groups.isBusy && e.preventDefault(), { signal });
    signal.addEventListener("abort", () => clearTimeout(this.#timer));
    this.#show(state.number ?? Math.max(this.#groups.all.findIndex(isOpen), 0));
    this.#refresh([]);
  }

  get #group() {
    return this.#groups.all[this.#state.number];
  }

  #refresh(changed) {
    changed.forEach(this.#list.refresh);
    const { all } = this.#groups;
    const open = all.filter((group) => isOpen(group) && spare(group).length);
    const bytes = open.flatMap(spare).reduce((sum, copy) => sum + copy.bytes, 0);
    const left = `${inFull(open.length)} of ${counted(all.length, "group")} to go`;
    let done = all.some(isOpen) ? "Nothing more to move" : "All groups are done";
    if (all.some(({ isPending }) => isPending)) done = "Working…";
    fill(this.summary, open.length ? `${left} · ${inBytes(bytes)} in copies` : done);
    this.moveAll.disabled = !open.length;
    if (changed.includes(this.#group)) this.#show(this.#state.number);
    this.#buttons.undo.disabled = !this.#toUndo();
  }

  #show(number) {
    this.#list.mark((this.#state.number = number));
    const [group, { length }] = [this.#group, this.#groups.all];
    const { previous, next, differences, undo, move } = this.#buttons;
    fill(this.#heading, `${inFull(number + 1)} of ${inFull(length)}`);
    [previous.ariaDisabled, next.ariaDisabled] = [number === 0, number === length - 1];
    differences.ariaPressed = !(this.#legend.hidden = Boolean(this.#state.hidesDifferences));
    const copies = isOpen(group) ? spare(group) : [];
    fill(move, copies.length ? `Move ${files(copies)} away` : "Nothing to move");
    move.ariaDisabled = !copies.length;
    undo.disabled = !this.#toUndo();

    const hadFocus = this.#cards.contains(document.activeElement);
    const actions = {
      onkeep: (place) => this.#keep(place),
      onpart: (place) => this.#part(place),
      onopen: (place) => this.#open(place),
    };
    fill(this.#cards, cards(group, actions));
    if (hadFocus) move.focus();
    clearTimeout(this.#timer);
    this.#timer = setTimeout(() => this.#settle(), SETTLE);
  }

  /** Marks the differences, and fetches what the next group needs. */
  #settle() {
    const layerOf = (group, place) => {
      const other = this.#state.hidesDifferences ? -1 : counterpart(group, place);
      const query = new URLSearchParams({ group: group.number, place, other });
      return other >= 0 && `/api${this.#groups.address("differences")}?${query}`;
    };
    [...this.#cards.children].forEach((card, place) => overlay(card, layerOf(this.#group, place)));
    const coming = this.#nextOpen();
    for (const place of coming ? present(coming).slice(0, 4) : []) {
      const { picture } = coming.copies[place].item;
      for (const src of [picture && sized(picture, "large"), layerOf(coming, place)]) {
        if (src) h("img", { src, fetchPriority: "low" });
      }
    }
  }

  #nextOpen() {
    const { all } = this.#groups;
    const { number } = this.#state;
    return [...all.slice(number + 1), ...all.slice(0, number)].find(isOpen);
  }

  #advance() {
    this.#show(this.#nextOpen()?.number ?? this.#state.number);
  }

  #step(by) {
    if (this.#groups.all[this.#state.number + by]) this.#show(this.#state.number + by);
  }

  #keep(place) {
    if (!isOpen(this.#group) || place === undefined) return;
    this.#groups.keep(this.#group, place);
    this.#cards.children[place].scrollIntoView({ block: "nearest" });
  }

  #choose(by) {
    const places = present(this.#group);
    this.#keep(places[places.indexOf(this.#group.keep) + by]);
  }

  #move() {
    if (isOpen(this.#group) && spare(this.#group).length) this.#groups.mover([this.#group])();
    this.#advance();
  }

  async #moveAll() {
    const groups = this.#groups.all.filter((group) => isOpen(group) && spare(group).length);
    const [copies, move] = [groups.flatMap(spare), this.#groups.mover(groups)];
    const line = ({ id, along }) =>
      h("span", h("bdi", id), along.length > 0 && h("span.quiet", ` with ${along.join(", ")}`));
    const consequence = [
      `Each group keeps the one that is marked. These go to ${this.#folder}, and you can undo it.`,
      h("span.leaving", { tabIndex: 0 }, copies.map(line)),
    ];
    if (await confirmed(`Move ${files(copies)} away?`, consequence, "Move")) move();
  }

  #part(place) {
    const group = this.#group;
    if (!isOpen(group)) return;
    const isLast = present(group).length === 2;
    this.#groups.part(group, place);
    if (isLast) this.#advance();
  }

  /** The group in sight if something was done there, or else those of the last action. */
  #toUndo() {
    const [group, { latest }] = [this.#group, this.#groups];
    return group.can_undo && !group.isPending && !latest?.includes(group) ? [group] : latest;
  }

  #undo() {
    const groups = this.#toUndo();
    if (!groups) return;
    this.#groups.undo(groups);
    this.#show(groups[0].number);
  }

  #toggleDifferences() {
    this.#state.hidesDifferences = !this.#state.hidesDifferences;
    this.#show(this.#state.number);
  }

  #open(place) {
    const { copies } = this.#group;
    const shown = copies.filter(({ item }) => item);
    const index = shown.indexOf(copies[place]);
    if (index >= 0) viewItems(shown.map(({ item }) => item), index);
  }

  #press(event) {
    const { target, timeStamp, repeat, ctrlKey, metaKey, altKey } = event;
    const key = event.key.toLowerCase();
    const hasBounced = key === this.#lastKey.key && timeStamp - this.#lastKey.timeStamp < BOUNCE;
    this.#lastKey = { key, timeStamp };
    const isUndo = ctrlKey || metaKey ? key === "z" : key === "u";
    const isTaken = target.closest(key === "enter" ? "button:not(.groups *), a, select" : "select");
    if (document.querySelector("dialog[open]") || altKey) return;
    const settles = key === "n" || (key === "enter" && (!isTaken || target.matches(".once")));
    if (hasBounced && settles) return event.preventDefault();
    if (isTaken) return;
    if ((ctrlKey || metaKey) && !isUndo) return;
    if (key === "arrowup" || key === "arrowdown") this.#step(key === "arrowup" ? -1 : 1);
    else if (key === "arrowleft" || key === "arrowright")
      this.#choose(key === "arrowleft" ? -1 : 1);
    // A key that is held down must not run through groups unseen.
    else if (repeat) return;
    else if (key === "enter") this.#move();
    else if (isUndo) this.#undo();
    else if (key === "n") this.#part(this.#group.keep);
    else if (key === "d") this.#toggleDifferences();
    else if (key === "v") this.#open(this.#group.keep);
    else return;
    event.preventDefault();
    // Enter now belongs to the group, and not to a link or button that was used before.
    document.activeElement.blur();
  }
}

function files(copies) {
  const others = copies.flatMap(({ along }) => along).length;
  const more = others ? ` and ${counted(others, "other file")}` : "";
  return counted(copies.length, "copy", "copies") + more;
}
