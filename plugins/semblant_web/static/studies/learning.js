// Learning a view from a study: the button, its progress, and whether it helped.

import { addressOf } from "../search/query.js";
import { pause } from "../shared/api.js";
import { button, fill, h } from "../shared/dom.js";
import { reporting, warning } from "../shared/notices.js";
import { counted, figure } from "../shared/words.js";
import { card, table } from "./parts.js";

const POLL = 400;
const VERDICTS = new Map([
  [
    true,
    "On pictures that were held out, its distances follow people's better than the default's.",
  ],
  [
    false,
    "On pictures that were held out, it did no better than the default. More sorts may help.",
  ],
  [null, "There were too few pictures to hold any out, so whether it helped is not known."],
]);

export function learningCard(study, call, onlearned) {
  const body = h("div.stack");
  const follow = (method) =>
    reporting(async () => {
      let status = await call(method, "/learning");
      const isFresh = method === "POST" || status.progress;
      while (status.progress) {
        fill(body, running(status.progress));
        await pause(POLL);
        status = await call("GET", "/learning");
      }
      fill(body, resting(status, study, follow("POST")));
      if (isFresh && !status.error) onlearned();
    });
  follow("GET")();
  return card("Learn a view", body);
}

function running({ task, done, total }) {
  const bar = h("progress", { ariaLabel: task, ...(total && { max: total, value: done }) });
  return [
    h("p", { role: "status" }, total ? `${task}: ${done} of ${total} steps` : `${task}…`),
    bar,
  ];
}

function resting({ error, outcome }, { cover }, learn) {
  if (!outcome) {
    const offer = "A learned view searches the whole collection the way that these people judge.";
    const start = button(".primary", learn, "Learn a view");
    return [error && warning(error), h("p.quiet", {}, offer), h("div.row", {}, start)];
  }
  const { view, subjects, figures, helped } = outcome;
  const columns = [
    { view, criterion: "" },
    { view: "", criterion: "" },
  ];
  const href = addressOf({
    like: cover.slice(0, 1).map(({ number }) => ({ image: number })),
    columns,
  });
  const search = h("a.button.primary", { href }, "Search with it");
  return [
    error && warning(error),
    h(
      "p",
      {},
      h("strong", {}, view),
      ` is learned from ${counted(subjects, "subject")}. `,
      VERDICTS.get(helped),
    ),
    changes(figures),
    h("p.quiet", {}, "Before and after. r is the correlation with people's distances."),
    h("div.row", {}, search, button("", learn, "Learn again")),
  ];
}

function changes(figures) {
  const measures = ["kappa", "accuracy", "r"].filter((name) => `${name}_after` in figures[0]);
  const change = (row) => (name) => [
    h("span.quiet", {}, `${figure(row[`${name}_before`])} → `),
    figure(row[`${name}_after`]),
  ];
  const rows = figures.map((row) => [h("p.sentence", {}, row.on), ...measures.map(change(row))]);
  return table(".figures", ["Measured on", ...measures], rows);
}
