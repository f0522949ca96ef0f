// The collection's views, ranked by how well they agree with a study.

import { h } from "../shared/dom.js";
import { figure, shortName } from "../shared/words.js";
import { pValue, meter, MEASURES, percent } from "./figures.js";
import { loadLatest, table, wideCard } from "./parts.js";

export function viewsCard(ask) {
  const slot = h("div");
  const reload = () => loadLatest(slot, async () => ranking(await ask("/views")));
  reload();
  return { element: wideCard("Views", slot), reload };
}

function ranking(views) {
  const { measure, people } = views[0];
  const isKnown = (name) => views.some((row) => row[name] !== null);
  const others = Object.keys(MEASURES).filter((name) => name !== measure && isKnown(name));
  const names = views.map(({ view }) => view);
  const label = (view) => (view === "default" ? "Default" : shortName(view, names));
  const rows = views.map((row) => [
    [label(row.view), row.trained && " *"],
    meter(row[measure]),
    figure(row[measure]),
    row.low !== null && `${figure(row.low)} to ${figure(row.high)}`,
    row.p !== null && pValue(row.p),
    ...others.map((name) => figure(row[name])),
    percent(row.of_ceiling),
  ]);
  if (people !== null) rows.unshift(["People", meter(people, ".people"), figure(people)]);
  const heading = (name) => MEASURES[name].heading;
  const headings = ["View", "", heading(measure), "95% interval", "p", ...others.map(heading)];
  return [
    h("div.scrolls", {}, table(".bars", [...headings, "Of the ceiling"], rows)),
    h(
      "p.quiet",
      {},
      [measure, ...others].map((name) => `${MEASURES[name].meaning} `),
      "p tests each view against the best. ",
      "The share is of the way from chance to the noise ceiling's lower bound",
      views.some((row) => row.of_ceiling > 1) && ", which a view can pass if few judged the same",
      ".",
    ),
    views.some((row) => row.trained) &&
      h("p.quiet", {}, "* Learned from this study or its pictures, which flatters it."),
  ];
}
