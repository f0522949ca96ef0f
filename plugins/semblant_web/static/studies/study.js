// One study: its link and participants, kept up to date, and its results.

import { api, pause } from "../shared/api.js";
import { button, fill, h } from "../shared/dom.js";
import { confirmed, empty, reporting } from "../shared/notices.js";
import { counted } from "../shared/words.js";
import { agreementCard } from "./agreement.js";
import { consensusCard } from "./consensus.js";
import { invitationCard, participantsCard } from "./invitation.js";
import { learningCard } from "./learning.js";
import { backToStudies, badge, summary } from "./parts.js";
import { viewsCard } from "./views.js";

const POLL = 3000;

export async function studyScreen({ parameters, signal }) {
  const name = parameters.get("name") ?? "";
  const call = (method, path = "", { query, body } = {}) =>
    api(method, `/study${path}`, { query: { name, ...query }, body, signal });
  const refresh = async () => show(await call("GET"));

  // A part is drawn again only when what it shows has changed, so that focus and scrolling stay.
  const parts = [
    part(
      ({ subjects, invitation }) => [subjects, invitation?.open],
      (study) => heading(study, call),
    ),
    part(
      ({ invitation }) => invitation?.open,
      (study) => invitationCard(study, call, refresh),
    ),
    part(({ participants }) => participants, participantsCard),
    part(
      ({ subjects }) => subjects,
      (study) => results(study, call),
    ),
  ];
  const show = (study) => parts.forEach(({ update }) => update(study));

  await refresh();
  keepUp(refresh, signal);
  return h(
    "div.page.study",
    {},
    parts.map(({ element }) => element),
  );
}

function part(stateOf, draw) {
  const element = h("div.part");
  let shown = null;
  const update = (study) => {
    const state = JSON.stringify(stateOf(study));
    if (state !== shown) fill(element, draw(study));
    shown = state;
  };
  return { element, update };
}

async function keepUp(refresh, signal) {
  while (!signal.aborted) {
    await pause(POLL);
    // A poll that fails leaves the last figures up, and the next one tries again.
    if (!document.hidden) await refresh().catch(() => {});
  }
}

function heading(study, call) {
  const href = `/api/study/judgements?${new URLSearchParams({ name: study.name })}`;
  const remove = reporting(async () => {
    const loss = `What ${counted(study.subjects, "person", "people")} judged will be lost for good.`;
    const consequence = study.subjects ? loss : "Its link will stop working.";
    if (!(await confirmed(`Remove ${study.name}?`, consequence, "Remove", ".danger"))) return;
    await call("DELETE");
    location.hash = "#/studies";
  });
  const title = h("div.row", {}, h("h1", {}, study.name), badge(study));
  const download = h("a.button", { href, download: `${study.name}.csv` }, "Export CSV");
  return h(
    "header.row.apart.whole",
    {},
    h("div", {}, backToStudies(), title, h("p.quiet", {}, summary(study))),
    h("div.row", {}, study.subjects > 0 && download, button("", remove, "Remove")),
  );
}

function results(study, call) {
  if (!study.subjects) {
    const why = h("p", {}, "They appear here when the first participant has finished.");
    return h("div.card.whole", {}, empty("piles", "No results yet", why));
  }
  const views = viewsCard(call);
  return [
    study.kind === "sorts" && agreementCard(study, call),
    h("div.stack", {}, views.element, learningCard(study, call, views.reload)),
    consensusCard(study, call),
  ];
}
