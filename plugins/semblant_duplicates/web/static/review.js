// Going through the groups, one after another.

import {
  button, confirmed, counted, fill, h, icon, inBytes, inFull, keys, shortcuts, sized, tool,
  viewItems,
} from "/static/semblant.js";
import { cards, counterpart, overlay } from "./cards.js";
import { compare } from "./compare.js";
import { Groups, failure, isOpen, isToDo, present, spare } from "./groups.js";
import { list } from "./list.js";

const KEYS = {
  "↑ ↓": "group",
  "← →": "choose",
  Enter: "keep it, move the others",
  N: "it is not the same",
  U: "undo",
  D: "differences",
  V: "compare",
};
// Groups that are only passed through are not compared.
const SETTLE = 150;

export class Review {
  element;
  /** What the toolbar shows of it. */
  summary = h("span.quiet", { role: "status" });
  moveAll = button("", () => this.#moveAll(), "Move all");
  #groups;
  #onmoved;
  #folder;
  #state;
  #list;
  #timer;
  #heading = h("h2", { ariaLive: "polite" });
  #cards = h("div.copies.grows");
  #buttons = {
    previous: tool("Previous group", "back", () => this.#step(-1)),
    next: tool("Next group", "forward", () => this.#step(1)),
    differences: button("", () => this.#toggleDifferences(), "Differences"),
    compare: tool("Compare", "zoom", () => this.#open()),
    undo: button(".once", () => this.#undo(), icon("undo"), "Undo"),
    move: button(".primary.once", () => this.#move()),
  };
  #legend = h("p.quiet.colours", h("span.differs", "differs"), h("span.lacked", "only here"));

  /** `state` has the `number` of the group in sight and `hidesDifferences`, and is kept up to date. */
  constructor(found, state, onmoved, signal) {
    [this.#folder, this.#state, this.#onmoved] = [found.folder, state, onmoved];
    this.#groups = new Groups(found, (changed) => this.#refresh(changed));
    this.#list = list(this.#groups.all, (number) => this.#show(number));
    const { previous, next, differences, compare, undo, move } = this.#buttons;
    const steps = h("div.inline", previous, this.#heading, next);
    const header = h("header.row.apart", steps, h("div.inline", this.#legend, differences, compare));
    const footer = h("footer.inline.apart", keys(KEYS), h("div.inline.end", undo, move));
    const section = h("section.grows", header, this.#cards, footer);
    this.element = h("div.review.grows", this.#list.element, section);

    const actions = {
      arrowup: () => this.#step(-1),
      arrowdown: () => this.#step(1),
      arrowleft: () => this.#choose(-1),
      arrowright: () => this.#choose(1),
      enter: () => this.#move(),
      n: () => this.#part(this.#group.keep),
      u: () => this.#undo(),
      d: () => this.#toggleDifferences(),
      v: () => this.#open(),
    };
    const waiting = (key) => !["arrowup", "arrowdown"].includes(key) && this.#group.reply;
    shortcuts(actions, { settling: ["enter", "n"], waiting, signal });
    // Actions that wait their turn go on in another screen, but not in a closed page.
    addEventListener("beforeunload", (e) => this.#groups.isBusy && e.preventDefault(), { signal });
    signal.addEventListener("abort", () => clearTimeout(this.#timer));
    this.#show(state.number ?? Math.max(this.#groups.all.findIndex(isToDo), 0));
    this.#refresh([]);
  }

  get #group() {
    return this.#groups.all[this.#state.number];
  }

  #refresh(changed) {
    changed.forEach(this.#list.refresh);
    const { all } = this.#groups;
    const [open, copies] = [all.filter(isToDo), all.flatMap((group) => group.copies)];
    const bytes = open.flatMap(spare).reduce((sum, copy) => sum + copy.bytes, 0);
    const left = `${inFull(open.length)} of ${counted(all.length, "group")} to go`;
    const failed = copies.filter(failure).length;
    let done = `All groups are done${failed ? `, but ${counted(failed, "file")} did not move` : ""}`;
    if (all.some(({ isPending }) => isPending)) done = "Working…";
    fill(this.summary, open.length ? [left, bytes > 0 && ` · ${inBytes(bytes)} in copies`] : done);
    this.moveAll.disabled = !open.flatMap(spare).length;
    this.#onmoved(copies.some(({ state }) => state === "moved"));
    if (changed.includes(this.#group)) this.#show(this.#state.number);
    this.#buttons.undo.disabled = !this.#toUndo();
  }

  #show(number) {
    const isSame = number === this.#state.number;
    this.#list.mark((this.#state.number = number));
    const [group, { length }] = [this.#group, this.#groups.all];
    const { previous, next, differences, undo, move } = this.#buttons;
    const count = counted(group.copies.length, "file");
    fill(this.#heading, `${inFull(number + 1)} of ${inFull(length)} `, h("span.quiet", count));
    [previous.ariaDisabled, next.ariaDisabled] = [number === 0, number === length - 1];
    differences.ariaPressed = !(this.#legend.hidden = Boolean(this.#state.hidesDifferences));
    const copies = isOpen(group) ? spare(group) : [];
    const otherwise = isToDo(group) ? "Keep all" : "Nothing to move";
    fill(move, copies.length ? `Move ${files(copies)} away` : otherwise);
    move.ariaDisabled = !(copies.length || isToDo(group));
    undo.disabled = !this.#toUndo();

    const [hadFocus, { scrollLeft }] = [this.#cards.contains(document.activeElement), this.#cards];
    const actions = {
      onkeep: (place) => this.#keep(place),
      onpart: (place) => this.#part(place),
      onopen: (place) => this.#open(place),
    };
    fill(this.#cards, cards(group, actions)).scrollLeft = isSame ? scrollLeft : 0;
    if (hadFocus) move.focus();
    clearTimeout(this.#timer);
    this.#timer = setTimeout(() => this.#settle(), SETTLE);
  }

  /** Marks the differences, and fetches what the next group needs. */
  #settle() {
    const layerOf = (group, place) => {
      const other = this.#state.hidesDifferences ? -1 : counterpart(group, place);
      return other >= 0 && this.#address("differences", group, place, other);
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

  #address(route, { number }, place, other) {
    return `/api${this.#groups.address(route)}?group=${number}&place=${place}&other=${other}`;
  }

  #nextOpen() {
    const { all } = this.#groups;
    const { number } = this.#state;
    return [...all.slice(number + 1), ...all.slice(0, number)].find(isToDo);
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
    if (this.#buttons.move.ariaDisabled !== "true") this.#groups.move([this.#group]);
    this.#advance();
  }

  async #moveAll() {
    await Promise.all(this.#groups.all.map(({ reply }) => reply));
    const groups = this.#groups.all.filter(isToDo);
    const copies = groups.flatMap(spare);
    const line = ({ id, along }) =>
      h("span", h("bdi", id), along.length > 0 && h("span.quiet", ` with ${along.join(", ")}`));
    const consequence = [
      `Each group keeps the one that is marked. These go to ${this.#folder}, and you can undo it.`,
      h("span.leaving", { tabIndex: 0 }, copies.map(line)),
    ];
    if (await confirmed(`Move ${files(copies)} away?`, consequence, "Move")) this.#groups.move(groups);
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

  #open(place = this.#group.keep) {
    const [group, places] = [this.#group, present(this.#group)];
    const aligned = (frame, other) => this.#address("aligned", group, frame, other);
    if (places.length > 1 && places.includes(place)) compare(group, place, aligned);
    else if (group.copies[place].item) viewItems([group.copies[place].item], 0);
  }
}

function files(copies) {
  const others = copies.flatMap(({ along }) => along).length;
  const more = others ? ` and ${counted(others, "other file")}` : "";
  return counted(copies.length, "copy", "copies") + more;
}
