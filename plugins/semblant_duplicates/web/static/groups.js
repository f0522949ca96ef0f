// The groups of one search. Actions are sent in order while the owner goes on to the next group.

import { api, inFull, notify } from "/static/semblant.js";

/** The places of the copies that are still in a group. */
export const present = ({ copies }) => [...copies.keys()].filter((n) => copies[n].state === "here");

/** Whether there is a choice left in it, even if that has been made. */
export const isOpen = (group) => !group.isPending && present(group).length > 1;

export const isToDo = (group) => isOpen(group) && !group.is_settled;

/** Why a copy that was to move has not. */
export const failure = ({ note, kind }) => kind !== "unconfirmed" && note;

/** The places of the copies that a move would take. */
const leaving = (group) => present(group).filter((n) => n !== group.keep && !group.copies[n].stays);

export const spare = (group) => leaving(group).map((place) => group.copies[place]);

/** A request about some places of a group. The server does no more than was `shown`. */
function asShown(group, place, places) {
  const shown = Object.fromEntries(places.map((n) => [n, group.copies[n].along]));
  return { group: group.number, place, shown };
}

export class Groups {
  #key;
  #onchange;
  #sent = Promise.resolve();
  /** For each action that can be undone, its groups. */
  #history = [];

  /** `onchange` is given the groups that have changed. */
  constructor({ key, groups }, onchange) {
    [this.#key, this.all, this.#onchange] = [key, groups, onchange];
  }

  get isBusy() {
    return this.all.some(({ reply }) => reply);
  }

  /** The groups that `undo` would change if it were given none. */
  get latest() {
    return this.#history.at(-1);
  }

  address(route) {
    return `/duplicates/${this.#key}/${route}`;
  }

  keep(group, place) {
    group.keep = place;
    this.#send("keeps", [group], () => ({ group: group.number, place }));
  }

  /** Moves what the groups show, once the server has answered what was asked of them before. */
  move(groups) {
    this.#history.push(groups);
    this.#send("moves", groups, (group) => asShown(group, group.keep, leaving(group)));
  }

  part(group, place) {
    this.#history.push([group]);
    this.#send("verdicts", [group], () => asShown(group, place, present(group)));
  }

  undo(groups = this.latest) {
    // Each of the groups loses its last action, and only that.
    const left = new Set(groups);
    const earlier = this.#history.toReversed().map((own) => own.filter((g) => !left.delete(g)));
    this.#history = earlier.filter((own) => own.length).reverse();
    this.#send("undo", groups, ({ number }) => number);
  }

  /** A group has the promise of its last `reply` until that has come. */
  #send(route, groups, partOf) {
    const reply = (this.#sent = this.#sent.then(async () => {
      for (const now of await this.#carryOut(route, groups, groups.map(partOf))) {
        const group = this.all[now.number];
        // A later choice of the one to keep stands, though its own reply is still to come.
        Object.assign(group, now, group.reply !== reply && { keep: group.keep });
      }
      for (const group of groups.filter((own) => own.reply === reply)) {
        Object.assign(group, { reply: null, isPending: false });
      }
      // An action that failed leaves nothing to undo.
      const done = this.#history.map((own) => own.filter((g) => g.isPending || g.can_undo));
      this.#history = done.filter((own) => own.length);
      this.#onchange(groups);
    }));
    for (const group of groups) Object.assign(group, { reply, isPending: route !== "keeps" });
    this.#onchange(groups);
  }

  async #carryOut(route, groups, body) {
    try {
      const replies = await api("POST", this.address(route), { body });
      const failed = replies.flatMap(({ copies }) => copies.filter(failure));
      const others = failed.length > 1 ? `, as do ${inFull(failed.length - 1)} more` : "";
      if (failed.length) notify(`the file ${failed[0].id} stays${others}: ${failed[0].note}`);
      return replies;
    } catch (error) {
      notify(error.message);
    }
    // The refusal may come of what another tab or program has done.
    const { found } = await api("GET", "/duplicates").catch(() => ({}));
    return found?.key === this.#key ? groups.map(({ number }) => found.groups[number]) : [];
  }
}
