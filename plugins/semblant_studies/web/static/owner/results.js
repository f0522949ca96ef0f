// A study's results, of all its subjects or of those with some attributes.

import { empty, fill, h, hasScreen, rewrite } from "/static/semblant.js";
import { agreementCard } from "./agreement.js";
import { consensusCard } from "./consensus.js";
import { learningCard } from "./learning.js";
import { everyone, mapAddress, studyAddress } from "./parts.js";
import { attributesOf } from "./people.js";
import { settlingCard } from "./settling.js";
import { viewsCard } from "./views.js";

const CLICK = 500;

export const included = (study) => everyone(study).filter(({ state }) => state === "included");

/** It is drawn again whenever someone finishes, and what the researcher has chosen stays. */
export function results(call, methods, who) {
  const chosen = { who, by: "", k: null };
  const filter = h("input", { type: "search", value: who });
  const typed = () => filter.value.trim();
  const narrowing = h("label.row", "Only subjects with", filter);
  const links = ["Map", "Export CSV", "Anonymous CSV"].map((label) => h("a.button", label));
  const form = h("form.row.end.whole.filter", narrowing, h("div.row", links));
  const cards = h("div.part");
  const element = h("div.part", form, cards);
  let [latest, asked, views, learning] = [null, [], null, null];
  const ask = (path, query) => {
    asked.push(call("GET", path, { query: { who: chosen.who, ...query } }));
    return asked.at(-1);
  };

  // The links and learning follow the field as it is typed, since a tap need not leave it.
  const follow = () => {
    aim(links, latest.name, typed());
    learning?.narrow(typed());
  };
  const apply = () => {
    if (!element.isConnected) return;
    chosen.who = typed();
    rewrite(studyAddress(latest.name, chosen.who));
    draw(latest);
  };
  form.onsubmit = (event) => event.preventDefault();
  filter.oninput = follow;
  // A press elsewhere leaves the field, and what is pressed must stay in place until it is let go.
  filter.onchange = () => (document.body.matches(":active") ? setTimeout(apply, CLICK) : apply());

  return (study) => {
    latest = study;
    // While many people finish, the server is not asked for more than it can work out.
    Promise.allSettled(asked).then(() => {
      if (latest !== study) return;
      learning = null;
      draw(study);
    });
    return element;
  };

  function draw(study) {
    const people = included(study);
    const differs = (name) => new Set(people.map(({ attributes }) => attributes[name])).size > 1;
    const attributes = attributesOf(people).filter(differs);
    asked = [];
    form.hidden = !people.length;
    narrowing.hidden = !attributes.length && !typed();
    if (attributes.length) filter.placeholder = example(people, attributes[0]);
    fill(cards, people.length ? all(study, attributes) : none());
    follow();
  }

  function all(study, attributes) {
    const hasPictures = study.cover.length > 0;
    views = hasPictures && viewsCard(ask);
    if (views) learning ??= learningCard(study, call, () => views.reload());
    return [
      agreementCard(study, ask, attributes, chosen),
      settlingCard(study, ask),
      views && [views.element, learning.element],
      methods.includes("cluster") && consensusCard(study, ask, chosen),
    ];
  }
}

function aim([map, ...exports], name, who) {
  map.hidden = !hasScreen("/map");
  map.href = mapAddress(name, who);
  exports.forEach((link, n) => {
    link.href = `/api/study/judgements?${new URLSearchParams({ name, who, anonymous: n > 0 })}`;
    link.download = `${name}${who && " (filtered)"}.csv`;
  });
}

function example(people, name) {
  const { attributes } = people.find(({ attributes }) => Object.hasOwn(attributes, name));
  return `${name} == ${JSON.stringify(attributes[name])}`;
}

function none() {
  const why = h("p", "They appear here once someone has finished, and is not left out.");
  return h("div.card.whole", empty("piles", "No results yet", why));
}
