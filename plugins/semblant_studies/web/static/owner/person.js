// What one person judged, in a dialog.

import { confirmed, counted, dialog, h, loaded, reporting, thumbnail } from "/static/semblant.js";
import { pile } from "./parts.js";

export async function showPerson(person, study, call, refresh) {
  const { id, subject, state, attributes } = person;
  const body = loaded(async () => {
    const judged = await call("GET", "/person", { query: { id } });
    if (!judged.total) return h("p.empty", "Nothing has been judged yet.");
    return study.kind === "sorts" ? sort(judged) : trials(judged, taskOf(person, study));
  });
  const facts = Object.entries(attributes).map(([name, value]) => `${name}: ${value}`);
  const buttons = [h("button", { value: "erase" }, "Erase"), h("button", { autofocus: true }, "Close")];
  const heading = h("h2", subject, state === "working" && " (unfinished)");
  const top = h("div.row.apart", heading, h("div.row", buttons));
  const choice = await dialog(".judged", top, h("p.quiet", facts.join(" · ")), body);
  if (choice === "erase") await reporting(() => erase(person, call, refresh))();
}

async function erase({ id, subject }, call, refresh) {
  const consequence =
    "Their judgements, answers and code will be lost for good. " +
    "To keep them but leave them out of the results, untick them in the list instead.";
  if (!(await confirmed(`Erase ${subject}?`, consequence, "Erase", ".danger"))) return;
  await call("DELETE", "/person", { query: { id } });
  await refresh();
}

function taskOf(person, { kind, invitation, participants }) {
  if (participants.some(({ id }) => id === person.id)) return invitation.task;
  return kind === "triplets" ? "triplet" : "rating";
}

function sort({ judgements, items }) {
  const piles = [...Map.groupBy(judgements, ({ value }) => value)].map(([name, members]) => {
    const ids = members.map((judgement) => judgement.items[0]);
    const lacking = ids.filter((id) => !Object.hasOwn(items, id));
    return pile(name, ids.filter((id) => !lacking.includes(id)).map((id) => items[id]), lacking);
  });
  return h("div.consensus.auto-grid", piles);
}

const KEYS = {
  triplet: {
    chosen: 1,
    text: "Each is a picture, the one that was found more like it, and the other.",
  },
  "odd-one-out": { chosen: 2, text: "The last of each three was the odd one out." },
  rating: { text: "Each pair has its rating beside it." },
};

function trials({ judgements, items, total }, task) {
  const { chosen, text } = KEYS[task];
  const tile = (id, n) =>
    h(`span.tile${n === chosen ? ".chosen" : ""}`, { title: id }, thumbnail(items[id] ?? { id }));
  const rating = (value) => task === "rating" && h("strong", Number(value.toPrecision(3)));
  const trial = ({ items, value }) => h("div", items.map(tile), rating(value));
  const part = judgements.length < total && `The first ${judgements.length} of `;
  return [
    h("p.quiet", part, `${counted(total, "trial")}. ${text}`),
    h("div.answered.auto-grid", judgements.map(trial)),
  ];
}
