// The groups of one search. Actions are sent in order while the owner goes on to the next group.

import { api, counted, notify } from "/static/semblant.js";

const AT_ONCE = 200;

/** The places of the copies that are still in a group. */
export const present = ({ copies }) => [...copies.keys()].filter((n) => copies[n].state === "here");

export const isOpen = (group) => !group.isPending && present(group).length > 1;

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
  #waiting = [];
  #isSending = false;
  /** For each action that can be undone, its groups. */
  #history = [];

  /** `onchange` is given the groups that have changed. */
  constructor({ key, groups }, onchange) {
    [this.#key, this.all, this.#onchange] = [key, groups, onchange];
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

  /** What stays and what goes along depends on the choice, and is unknown until the server says. */
  keep(group, place) {
    group.keep = place;
    for (const copy of group.copies) {
      const stays = copy.kind === "unconfirmed" ? copy.stays : null;
      Object.assign(copy, { has: [], along: [], stays });
    }
    this.#send("keeps", [group], () => ({ group: group.number, place }));
  }

  /** Gives a function that moves what the groups show now, whatever they show by then. */
  mover(groups) {
    const asked = new Map(groups.map((own) => [own, asShown(own, own.keep, leaving(own))]));
    return () => {
      this.#history.push(groups);
      this.#send("moves", groups, (group) => asked.get(group));
    };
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

  async #send(route, groups, partOf) {
    for (const group of groups) {
      group.isPending ||= route !== "keeps";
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
    let replies;
    try {
      replies = await api("POST", this.address(batch[0].route), { body });
      const noted = replies.filter(({ copies }) => copies.some(isLeft));
      if (noted.length) notify(leftIn(noted));
    } catch (error) {
      notify(error.message);
      replies = await this.#asTheyAre(groups);
    }
    const waits = (group, isChoice) =>
      this.#waiting.some((each) => each.group === group && (each.route === "keeps") === isChoice);
    for (const reply of replies) {
      // It would take back a later choice, whose own reply is still to come.
      if (!waits(this.all[reply.number], true)) Object.assign(this.all[reply.number], reply);
    }
    for (const group of groups) group.isPending = waits(group, false);
    // An action that failed, or moved nothing, leaves nothing to undo.
    const done = this.#history.map((own) => own.filter((g) => g.isPending || g.can_undo));
    this.#history = done.filter((own) => own.length);
    this.#onchange(groups);
  }

  /** After a refusal, which may come of what another tab or program has done. */
  async #asTheyAre(groups) {
    const { found } = await api("GET", "/duplicates").catch(() => ({}));
    return found?.key === this.#key ? groups.map(({ number }) => found.groups[number]) : [];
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
