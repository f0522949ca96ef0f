// One participant's groups and their history. It fires "change" after each move.

import { api } from "../shared/api.js";
import { Kept } from "./kept.js";
import { Saver } from "./saver.js";

/** In place of a group's index: the pictures that are in none. */
export const PILE = -1;
const UNDO_STEPS = 100;

export class Sort extends EventTarget {
  #path;
  #task;
  #draft;
  #moves;
  #past = [];
  #future = [];

  static async load(path, task) {
    return new Sort(path, task, await api("GET", path));
  }

  constructor(path, task, { arrangement, finished }) {
    super();
    [this.#path, this.#task, this.finished] = [path, task, finished];
    [this.groups, this.#moves] = [arrangement.groups, arrangement.moves];
    this.saver = new Saver(path);
    // The browser's copy has the history, and any moves made while the server was away.
    this.#draft = new Kept("localStorage", path);
    const draft = this.#draft.get();
    if (!finished && draft && draft.moves >= this.#moves) {
      [this.groups, this.#moves, this.#past] = [draft.groups, draft.moves, draft.past];
      if (draft.moves > arrangement.moves) this.#save();
      else this.groups = arrangement.groups;
    }
  }

  get pile() {
    const placed = new Set(this.groups.flatMap((group) => group.pictures));
    return [...Array(this.#task.pictures).keys()].filter((place) => !placed.has(place));
  }

  /** The groups and, within the limit, an empty one after them. None ever changes its number. */
  get slots() {
    const hasRoom = this.groups.length < this.#task.max_groups;
    const isFull = this.groups.every((group) => group.pictures.length);
    return hasRoom && isFull ? [...this.groups, { name: "", pictures: [] }] : this.groups;
  }

  get canUndo() {
    return this.#past.length > 0;
  }

  get canRedo() {
    return this.#future.length > 0;
  }

  pictureAt(place, size = "small") {
    return `/api${this.#path}/pictures/${place}?size=${size}`;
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

  rename(target, name) {
    if (name === this.slots[target].name) return;
    this.#edit((group, index) => (index === target ? { ...group, name } : group));
  }

  undo() {
    if (!this.canUndo) return;
    this.#future.push(this.groups);
    this.#become(this.#past.pop());
  }

  redo() {
    if (!this.canRedo) return;
    this.#past.push(this.groups);
    this.#become(this.#future.pop());
  }

  async finish() {
    await this.saver.settled;
    await api("POST", `${this.#path}/finish`);
    this.forgetDraft();
  }

  forgetDraft() {
    this.#draft.set(null);
  }

  #edit(change) {
    const groups = this.slots.map(change);
    const last = groups.findLastIndex(({ name, pictures }) => name || pictures.length);
    [this.#past, this.#future] = [[...this.#past, this.groups].slice(-UNDO_STEPS), []];
    this.#become(groups.slice(0, last + 1));
  }

  #become(groups) {
    this.groups = groups;
    this.#moves += 1;
    this.#draft.set({ groups, moves: this.#moves, past: this.#past });
    this.#save();
    this.dispatchEvent(new Event("change"));
  }

  #save() {
    this.saver.save({ moves: this.#moves, groups: this.groups });
  }
}
