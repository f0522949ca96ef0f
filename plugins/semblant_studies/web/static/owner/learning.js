// Learning a view from a study: the button, its progress, and whether it helped.

import {
  addressOf, button, counted, figure, fill, h, pause, progressBar, reporting, warning,
} from "/static/semblant.js";
import { showExplanation } from "./explanation.js";
import { headingOf, MEASURES } from "./figures.js";
import { table, wideCard } from "./parts.js";

const POLL = 400;
const VERDICTS = {
  true: "On pictures that were held out, its distances follow people's better than the default's.",
  false: "On pictures that were held out, it did no better than the default. More subjects may help.",
  null: "Too few pictures were held out to tell a gain from chance. It may not have helped.",
};

/** `narrow` sets the filter of the subjects whom it will learn from. */
export function learningCard(study, call, onlearned) {
  const source = h("span");
  let who = "";
  const narrow = (filter) =>
    fill(source, (who = filter) ? ["the subjects with ", h("code", who)] : "all the subjects");
  const body = h("div.stack");
  const follow = (method) =>
    reporting(async () => {
      const query = method === "POST" && { who };
      let status = await call(method, "/learning", { query });
      const isFresh = method === "POST" || status.progress;
      while (status.progress) {
        fill(body, running(status.progress));
        await pause(POLL);
        status = await call("GET", "/learning");
      }
      fill(body, resting(status, study, source, follow("POST")));
      if (isFresh && !status.error) onlearned();
    });
  follow("GET")();
  return { element: wideCard("Learn a view", body), narrow };
}

function running({ task, done, total }) {
  const said = total ? `${task}: ${done} of ${total} steps` : `${task}…`;
  return [h("p", { role: "status" }, said), progressBar({ task, done, total })];
}

function resting({ error, outcome, views }, study, source, learn) {
  const offer = "A learned view searches the whole collection the way that these people judge.";
  const fate = outcome && ", in place of the view above";
  const line = (view) => learned(view, study);
  const isOwn = ({ view }) => view === outcome?.view;
  const again = button(outcome ? "" : ".primary", learn, outcome ? "Learn again" : "Learn a view");
  return [
    error && warning(error),
    views.filter(isOwn).map(line),
    outcome ? report(outcome) : h("p.quiet", offer),
    h("div.row", again, h("span.quiet", "From ", source, fate)),
    views.filter((view) => !isOwn(view)).map(line),
  ];
}

function learned({ view, out_of_date }, { cover }) {
  const columns = [view, ""].map((name) => ({ view: name, criterion: "" }));
  const href = addressOf({ like: [{ image: cover[0].number }], columns });
  const title = "The study's subjects or judgements have changed since it was learned.";
  const mark = out_of_date && h("span.badge.warns", { title }, "Out of date");
  const uses = [
    button("", () => showExplanation(view), "What it has learned"),
    h("a.button", { href }, "Search with it"),
  ];
  return h("div.row.apart", h("div.row", h("strong", view), mark), h("div.row", uses));
}

function report({ subjects, who, figures, helped }) {
  const measures = Object.keys(MEASURES).filter((name) => `${name}_after` in figures[0]);
  const change = (row) => (name) => [
    h("span.quiet", `${figure(row[`${name}_before`])} → `),
    figure(row[`${name}_after`]),
  ];
  const rows = figures.map((row) => [h("p.sentence", row.on), ...measures.map(change(row))]);
  const source = [counted(subjects, "subject"), who && [" with ", h("code", who)]];
  const headings = ["Before and after, on", ...measures.map((name) => headingOf(name))];
  return [
    h("p", "It was learned from ", source, ". ", VERDICTS[helped]),
    h("div.scrolls", table(".figures", headings, rows)),
  ];
}
