// The groups of one search. Actions are sent in order while the owner goes on to the next group.

import { api } from "../shared/api.js";
import { notify } from "../shared/notices.js";
import { counted } from "../shared/words.js";

const AT_ONCE = 200;

/** The places of the copies that are still in a group. */
export const present = ({ copies }) => [...copies.keys()].filter((n) => copies[n].state === "here");

export const isOpen = (group) => !group.isPending && present(group).length > 1;

/** The copies that a move would take. */
export const spare = (group) =>
  present(group)
    .filter((place) => place !== group.keep && group.copies[place].kind !== "unconfirmed")
    .map((place) => group.copies[place]);

export class Groups {
  #key;
  #onchange;
  #waiting = [];
  #isSending = false;
  /** For each action that can be undone, its groups. */
  #history = [];

  /** `onchange` is given the groups that have changed. */
  constructor({ key, groups }, onchange) {
    [this.#key, this.all, this.#onchange] = [key, groups.map(withKeeper), onchange];
  }

  get isBusy() {
    return this.#isSending;
  }

  /** The groups that `undo` would change if it were given none. */
  get latest() {
    return this.#history.at(-1);
  }

  address(route) {
    return `/duplicates/${this.#key}/${route}`;
  }

  move(groups) {
    this.#history.push(groups);
    this.#send("moves", groups, ({ number, keep }) => ({ group: number, place: keep }));
  }

  part(group, place) {
    this.#history.push([group]);
    this.#send("verdicts", [group], () => ({ group: group.number, place }));
  }

  undo(groups = this.latest) {
    // Each of the groups loses its last action, and only that.
    const left = new Set(groups);
    const earlier = this.#history.toReversed().map((own) => own.filter((g) => !left.delete(g)));
    this.#history = earlier.filter((own) => own.length).reverse();
    this.#send("undo", groups, ({ number }) => number);
  }

  async #send(route, groups, partOf) {
    for (const group of groups) {
      group.isPending = true;
      this.#waiting.push({ route, group, part: partOf(group) });
    }
    this.#onchange(groups);
    if (this.#isSending) return;
    this.#isSending = true;
    while (this.#waiting.length) await this.#carryOut(this.#nextBatch());
    this.#isSending = false;
  }

  /** All that has come while the server was busy goes in one request, if it is of one kind. */
  #nextBatch() {
    const [{ route }] = this.#waiting;
    const numbers = new Set();
    const isNew = ({ group }) => numbers.size < numbers.add(group.number).size;
    const end = this.#waiting.findIndex((each) => each.route !== route || !isNew(each));
    return this.#waiting.splice(0, Math.min(end < 0 ? Infinity : end, AT_ONCE));
  }

  async #carryOut(batch) {
    const [groups, body] = [batch.map(({ group }) => group), batch.map(({ part }) => part)];
    try {
      const replies = await api("POST", this.address(batch[0].route), { body });
      for (const reply of replies) Object.assign(this.all[reply.number], withKeeper(reply));
      const noted = groups.filter(({ copies }) => copies.some(isLeft));
      if (noted.length) notify(leftIn(noted));
    } catch (error) {
      notify(error.message);
    }
    for (const group of groups) {
      group.isPending = this.#waiting.some((each) => each.group === group);
    }
    // An action that failed, or moved nothing, leaves nothing to undo.
    const done = this.#history.map((own) => own.filter((g) => g.isPending || g.can_undo));
    this.#history = done.filter((own) => own.length);
    this.#onchange(groups);
  }
}

const isLeft = ({ note, kind }) => note && kind !== "unconfirmed";

function leftIn(groups) {
  const [{ number, copies }] = groups;
  const { id, note } = copies.find(isLeft);
  const more =
    groups.length > 1 ? `. The list marks ${counted(groups.length, "group")} like it` : "";
  return `in group ${number + 1}, ${id} stays where it is: ${note}${more}`;
}

/** The one to keep may have left the collection since. */
function withKeeper(group) {
  const places = present(group);
  return { ...group, keep: places.includes(group.keep) ? group.keep : (places[0] ?? group.keep) };
}
