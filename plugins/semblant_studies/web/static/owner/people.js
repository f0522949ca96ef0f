// Everyone who has started a study or was imported into it.

import { button, counted, fill, h, reporting } from "/static/semblant.js";
import { everyone, table, wideCard } from "./parts.js";
import { showPerson } from "./person.js";

// These have a place of their own in the table, or none.
const BUILT_IN = ["code", "started", "finished", "scale"];
const STARTED = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "short" });

/** It is one element throughout, so that a change keeps its scrolling and its focus. */
export function peopleCard(call, refresh) {
  const [tally, list] = [h("p.quiet", { role: "status" }), h("div.scrolls.optional")];
  const element = wideCard("People", tally, list);
  return (study) => {
    const { id } = document.activeElement;
    const people = everyone(study);
    fill(tally, people.length ? standing(study) : "Nobody has started yet.");
    fill(list, people.length > 0 && peopleTable(people, study, call, refresh));
    if (id) document.getElementById(id)?.focus({ preventScroll: true });
    return element;
  };
}

/** The names of what is known about these people, besides what every participant has. */
export function attributesOf(people) {
  const names = new Set(people.flatMap(({ attributes }) => Object.keys(attributes)));
  return [...names].filter((name) => !BUILT_IN.includes(name));
}

function standing(study) {
  const { participants, imported, invitation, seen, items } = study;
  const count = (state) => everyone(study).filter((person) => person.state === state).length;
  const done = participants.filter(({ finished }) => finished).length;
  const started = participants.length - count("removed");
  const parts = [
    started && `${done} of ${started} done`,
    imported.length && `${imported.length} imported`,
    ...["left out", "removed"].map((state) => count(state) && `${count(state)} ${state}`),
    invitation && seen && seen < items && `${seen} of ${counted(items, "picture")} judged so far`,
  ];
  return parts.filter(Boolean).join(" · ");
}

function peopleTable(people, study, call, refresh) {
  const names = attributesOf(people);
  const isTimed = study.participants.length > 0;
  const row = (person) => {
    const { id, subject, attributes } = person;
    const look = button(".plain.person", () => showPerson(person, study, call, refresh), subject);
    const code = attributes.code !== subject && attributes.code;
    return [
      [Object.assign(look, { id: `look-${id}` }), code && h("code", code)],
      progress(person),
      inclusion(person, call, refresh),
      ...(isTimed ? times(attributes) : []),
      ...names.map((name) => attributes[name]),
    ];
  };
  const timed = isTimed ? ["Started", "Minutes"] : [];
  return table(".people", ["Subject", "State", "In results", ...timed, ...names], people.map(row));
}

function progress({ id, state, placed, total }) {
  if (state === "working") return `${placed} of ${total}`;
  if (state !== "included") return h("span.badge.sentence", state);
  return h("span.badge.good", id.startsWith("subject:") ? "Imported" : "Finished");
}

function times({ started, finished }) {
  const [from, to] = [Date.parse(started), Date.parse(finished)];
  return [from ? STARTED.format(from) : "", to >= from ? ((to - from) / 60_000).toFixed(1) : ""];
}

function inclusion({ id, subject, state, finished }, call, refresh) {
  if (!finished) return null;
  const checked = state === "included";
  const box = h("input", { type: "checkbox", id: `include-${id}`, checked });
  box.ariaLabel = `Include ${subject}`;
  box.onchange = reporting(async () => {
    const change = call("PATCH", "/person", { query: { id }, body: { left_out: !box.checked } });
    await change.catch((error) => {
      box.checked = checked;
      throw error;
    });
    await refresh();
  });
  return box;
}
