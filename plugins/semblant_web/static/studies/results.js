// A study's results, of all its subjects or of those with some attributes.

import { fill, h } from "../shared/dom.js";
import { empty } from "../shared/notices.js";
import { agreementCard } from "./agreement.js";
import { consensusCard } from "./consensus.js";
import { learningCard } from "./learning.js";
import { everyone } from "./parts.js";
import { attributesOf } from "./people.js";
import { settlingCard } from "./settling.js";
import { viewsCard } from "./views.js";

export const included = (study) => everyone(study).filter(({ state }) => state === "included");

/** It is drawn again whenever someone finishes, and what the researcher has chosen stays. */
export function results(call) {
  const chosen = { who: "", by: "", k: null };
  const filter = h("input", { type: "search" });
  const form = h("form.row.whole.filter", {}, h("label.row", {}, "Only subjects with", filter));
  const cards = h("div.part");
  const element = h("div.part", {}, form, cards);
  let [latest, asked] = [null, []];
  const ask = (path, query) => {
    asked.push(call("GET", path, { query: { who: chosen.who, ...query } }));
    return asked.at(-1);
  };
  form.onsubmit = (event) => event.preventDefault();
  filter.onchange = () => {
    chosen.who = filter.value.trim();
    draw(latest);
  };

  return (study) => {
    latest = study;
    // While many people finish, the server is not asked for more than it can work out.
    Promise.allSettled(asked).then(() => latest === study && draw(study));
    return element;
  };

  function draw(study) {
    const people = included(study);
    const differs = (name) => new Set(people.map(({ attributes }) => attributes[name])).size > 1;
    const attributes = attributesOf(people).filter(differs);
    asked = [];
    form.hidden = !attributes.length;
    if (form.hidden) chosen.who = filter.value = "";
    else filter.placeholder = example(people, attributes[0]);
    fill(cards, people.length ? all(study, attributes) : none());
  }

  function all(study, attributes) {
    const hasPictures = study.cover.length > 0;
    const views = hasPictures && viewsCard(ask);
    return [
      agreementCard(study, ask, attributes, chosen),
      settlingCard(study, ask),
      views && [views.element, learningCard(study, call, views.reload)],
      consensusCard(study, ask, chosen),
    ];
  }
}

function example(people, name) {
  const { attributes } = people.find(({ attributes }) => Object.hasOwn(attributes, name));
  return `${name} == ${JSON.stringify(attributes[name])}`;
}

function none() {
  const why = h("p", {}, "They appear here once someone has finished, and is not left out.");
  return h("div.card.whole", {}, empty("piles", "No results yet", why));
}
