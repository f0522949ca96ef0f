// The collection's views, ranked by how well they agree with a study.

import { figure, h, shortName } from "/static/semblant.js";
import { headingOf, meaningOf, MEASURES, meter, percent, pValue } from "./figures.js";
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
  const columns = [
    ["low", "95% interval", ({ low, high }) => `${figure(low)} to ${figure(high)}`],
    ["p", "p", ({ p }) => pValue(p)],
    ...others.map((name) => [name, headingOf(name), (row) => figure(row[name])]),
    ["of_ceiling", "Of the ceiling", ({ of_ceiling }) => percent(of_ceiling)],
  ].filter(([name]) => isKnown(name));
  const rows = views.map((row) => [
    [label(row.view), row.trained && " *"],
    meter(row[measure]),
    figure(row[measure]),
    ...columns.map(([name, , written]) => row[name] !== null && written(row)),
  ]);
  if (people !== null) rows.unshift(["People", meter(people, ".people"), figure(people)]);
  const headings = ["View", "", headingOf(measure), ...columns.map(([, text]) => text)];
  const reasons = [...new Set(views.flatMap(({ absent }) => absent))];
  return [
    h("div.scrolls", table(".bars", headings, rows)),
    h(
      "p.quiet",
      [measure, ...others].map((name) => `${meaningOf(name)} `),
      isKnown("p") && "p tests each view against the best. ",
      isKnown("of_ceiling") && [
        "The share is of the way from chance to the noise ceiling's lower bound",
        views.some((row) => row.of_ceiling > 1) && ", which a view can pass if few judged the same",
        ".",
      ],
    ),
    reasons.length > 0 && h("p.quiet", reasons.join(" ")),
    views.some((row) => row.trained) &&
      h("p.quiet", "* Learned from this study or its pictures, which flatters it."),
  ];
}
