// The search screen: the query beside one or two columns of hits.

import { button, fill, h, named } from "../shared/dom.js";
import { icon } from "../shared/icons.js";
import { counted } from "../shared/words.js";
import { column } from "./column.js";
import { Marks } from "./marks.js";
import { panel } from "./panel.js";
import { addressOf, current, parse } from "./query.js";

export async function searchScreen({ parameters, collection, signal }) {
  const query = parse(parameters);
  const marks = new Marks();
  const change = (changes) => {
    location.hash = addressOf(marks.appliedTo({ ...query, ...changes }));
  };
  const columns = query.columns.map((_, index) =>
    column({
      query,
      index,
      marks,
      signal,
      views: collection.views,
      stages: collection.stages,
      change: (chosen) =>
        change({ columns: current().columns.map((c, n) => (n === index ? { ...c, ...chosen } : c)) }),
      extra: layoutButton(query, index, collection.views, change),
    }),
  );
  return h(
    "div.search",
    {},
    await panel({ query, collection, change, signal }),
    h("div.columns", {}, columns),
    refineBar(marks, () => change({})),
  );
}

function layoutButton({ columns, text }, index, views, change) {
  if (columns.length > 1) {
    const close = () => change({ columns: columns.toSpliced(index, 1) });
    return named("Close this column", button(".square", close, icon("close")));
  }
  const fits = (view) => view.name !== columns[0].view && (text ? view.text : view.default);
  const other = views.find(fits);
  const open = () => change({ columns: [...columns, { view: other?.name ?? "", criterion: "" }] });
  return named(
    "Side by side",
    button("", open, icon("columns"), h("span.wide-only", {}, "Side by side")),
  );
}

function refineBar(marks, refine) {
  const count = h("span");
  const bar = h("div.refine", { hidden: true }, count, button(".primary", refine, "Refine"));
  marks.addEventListener("change", () => {
    bar.hidden = !marks.size;
    fill(count, `${counted(marks.size, "hit")} marked`);
  });
  return bar;
}
