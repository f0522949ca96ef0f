// One participant's groups and their history.

import { Work } from "../participant/work.js";

/** In place of a group's index: the pictures that are in none. */
export const PILE = -1;
const UNDO_STEPS = 100;

export class Sort extends Work {
  #maxGroups;
  #future = [];
  #naming = {};

  constructor(own, task) {
    super(own, own.arrangement);
    [this.places, this.#maxGroups] = [[...Array(own.pictures).keys()], task.max_groups];
  }

  get groups() {
    return this.state.groups;
  }

  get pile() {
    const placed = new Set(this.groups.flatMap((group) => group.pictures));
    return this.shown(this.places).filter((place) => !placed.has(place));
  }

  /** The groups and, within the limit, an empty one after them. None ever changes its number. */
  get slots() {
    const hasRoom = this.groups.length < this.#maxGroups;
    const isFull = this.groups.every((group) => group.pictures.length);
    return hasRoom && isFull ? [...this.groups, { name: "", pictures: [] }] : this.groups;
  }

  get progress() {
    const total = this.shown(this.places).length;
    return `${total - this.pile.length} of ${total} sorted`;
  }

  get isComplete() {
    return !this.pile.length;
  }

  get canUndo() {
    return this.local.past.length > 0;
  }

  get canRedo() {
    return this.#future.length > 0;
  }

  /** Those of `places` that have a picture. */
  shown(places) {
    return places.filter((place) => !this.missing.has(place));
  }

  move(places, target) {
    const there = target === PILE ? this.pile : this.slots[target]?.pictures;
    const moving = there ? places.filter((place) => !there.includes(place)) : [];
    if (!moving.length) return;
    this.#edit(({ name, pictures }, index) => ({
      name,
      pictures:
        index === target ? [...pictures, ...moving] : pictures.filter((p) => !moving.includes(p)),
    }));
  }

  /** The letters of one name are one step to undo. */
  rename(target, name) {
    const isSameStep = this.#naming.target === target && this.#naming.state === this.state;
    const past = isSameStep ? this.local.past : undefined;
    this.#edit((group, index) => (index === target ? { ...group, name } : group), past);
    this.#naming = { target, state: this.state };
  }

  /** Two sorts cannot be merged, so the other is put where Undo finds it. */
  combined({ groups }, other) {
    return [{ groups }, { past: [...this.local.past, other.groups] }];
  }

  undo() {
    if (!this.canUndo) return;
    this.#future.push(this.groups);
    const { past } = this.local;
    this.commit({ groups: past.at(-1) }, { past: past.slice(0, -1) });
  }

  redo() {
    if (this.canRedo) this.#advance(this.#future.pop());
  }

  #edit(change, past) {
    const groups = this.slots.map(change);
    const last = groups.findLastIndex(({ name, pictures }) => name || pictures.length);
    this.#future = [];
    this.#advance(groups.slice(0, last + 1), past);
  }

  #advance(groups, past = [...this.local.past, this.groups].slice(-UNDO_STEPS)) {
    this.commit({ groups }, { past });
  }
}
