// One study: its link and participants, kept up to date, and its results.

import {
  api, button, confirmed, counted, fill, h, pause, reporting, warning,
} from "/static/semblant.js";
import { invitationCard } from "./invitation.js";
import { backToStudies, badge, everyone, summary } from "./parts.js";
import { peopleCard } from "./people.js";
import { included, results } from "./results.js";

const POLL = 3000;

export default async function studyScreen({ parameters, collection, signal }) {
  const name = parameters.get("name") ?? "";
  const call = (method, path = "", { query, body } = {}) =>
    api(method, `/study${path}`, { query: { name, ...query }, body, signal });
  const refresh = async () => show(await call("GET"));

  // A part is drawn again only when what it shows has changed, so that focus and scrolling stay.
  const parts = [
    part(
      (study) => [summary(study), study.invitation?.open, losses(study)],
      (study) => heading(study, call),
    ),
    part(
      ({ invitation }) => ({ ...invitation, joined: 0 }),
      (study) => invitationCard(study, call, refresh),
    ),
    part((study) => [everyone(study), study.seen], peopleCard(call, refresh)),
    part(included, results(call, collection.methods, parameters.get("who") ?? "")),
  ];
  const show = (study) => parts.forEach(({ update }) => update(study));

  await refresh();
  const stale = h("div.whole.stale.optional", { role: "alert" });
  keepUp(refresh, stale, signal);
  return h("div.page.study", stale, parts.map(({ element }) => element));
}

function part(stateOf, draw) {
  const element = h("div.part");
  let shown = null;
  const update = (study) => {
    const state = JSON.stringify(stateOf(study));
    if (state === shown) return;
    shown = state;
    const content = draw(study);
    if (content !== element.firstChild) fill(element, content);
  };
  return { element, update };
}

async function keepUp(refresh, stale, signal) {
  while (!signal.aborted) {
    await pause(POLL);
    if (document.hidden) continue;
    const failure = await refresh().catch((error) => error);
    // That the server does not answer at all is said at the top of every screen.
    fill(stale, failure?.status > 0 && warning(`${failure.message}. What follows is from before`));
  }
}

function heading(study, call) {
  const { name } = study;
  const remove = reporting(async () => {
    if (!(await confirmed(`Remove ${name}?`, losses(study), "Remove", ".danger"))) return;
    await call("DELETE");
    location.hash = "#/studies";
  });
  const title = h("div.row", h("h1", name), badge(study));
  return h(
    "header.row.apart.whole",
    h("div", backToStudies(), title, h("p.quiet", summary(study))),
    button("", remove, "Remove"),
  );
}

/** What removing a study would cost. */
function losses(study) {
  const people = (test) => everyone(study).filter(test).length;
  const [done, working] = [people((p) => p.finished), people((p) => p.state === "working")];
  const them = (count) => counted(count, "person", "people");
  return [
    done && `What ${them(done)} judged will be lost for good.`,
    working && `The work in progress of ${them(working)} will be lost${done ? " too" : ""}.`,
    study.invitation && "Its link will stop working.",
  ]
    .filter(Boolean)
    .join(" ");
}
