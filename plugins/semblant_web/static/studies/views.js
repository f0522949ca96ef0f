// The collection's views, ranked by how well they agree with a study.

import { h } from "../shared/dom.js";
import { loadInto } from "../shared/notices.js";
import { figure, shortName } from "../shared/words.js";
import { card, table } from "./parts.js";

export function viewsCard(call) {
  const body = h("div.stack");
  const reload = () => loadInto(body, async () => ranking(await call("GET", "/views")));
  reload();
  return { element: card("Views", body), reload };
}

function ranking(views) {
  const { people, kappa } = views[0];
  // Only sorts have a kappa.
  const measure = kappa === null ? "r" : "kappa";
  const bar = (classes, label, value) => [
    label,
    h(`progress${classes}`, { value: Math.max(value ?? 0, 0), ariaHidden: "true" }),
    figure(value),
  ];
  const names = views.map(({ view }) => view);
  const label = (view) => (view === "default" ? "Default" : shortName(view, names));
  const rows = views.map((row) => bar("", [label(row.view), row.trained && " *"], row[measure]));
  if (people !== null) rows.unshift(bar(".people", "People", people));
  const meaning = {
    kappa: "Each view is clustered, and its groups are compared with each person's.",
    r: "r is the correlation of a view's distances with people's.",
  };
  return [
    table(".bars", ["View", "", measure], rows),
    h("p.quiet", {}, meaning[measure]),
    views.some((row) => row.trained) &&
      h("p.quiet", {}, "* Learned from this study, which flatters it."),
  ];
}
