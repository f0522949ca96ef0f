// The choices that rank a column's hits: its view, its criterion and its stages.

import { field, h, options, shortName } from "../basics.js";

/** `change` is given the choices that have changed. `extra` goes beside their menus. */
export function menus({ query, index, collection: { views, stages }, change, extra }) {
  const chosen = query.columns[index];
  const { like, unlike, text, part } = query;
  const isForPart = part || like.some(({ region }) => region);
  const use = !like.length ? "text" : isForPart ? "parts" : "default";
  const used = views.filter((view) => (chosen.view ? view.name === chosen.view : view[use]));
  const usable = views.filter((view) => view.text || !text).map(({ name }) => name);
  const offered = (kind) =>
    stages[kind].filter((stage) => !(isForPart && stage.needs_scale)).map(({ name }) => name);
  const choice = (label, name, names, reset = {}) => {
    const onchange = ({ target }) => change({ ...reset, [name]: target.value });
    const labelled = (value) => [value, shortName(value, names) || "Default"];
    const choices = options([...new Set(["", ...names, chosen[name]])].map(labelled), chosen[name]);
    return field(label, h("select", { id: `${name}-${index}`, onchange }, choices));
  };

  const hasFeedback = like.length + unlike.length + Boolean(text) > 1 || chosen.feedback;
  const steps = [
    choice("Fusion", "fusion", offered("fusion")),
    Boolean(hasFeedback) && choice("Feedback", "feedback", offered("feedback")),
    choice("Re-ranker", "reranker", ["none", ...offered("reranker")]),
  ];
  const pipeline = h(
    "details.stages",
    { open: Boolean(chosen.fusion || chosen.feedback || chosen.reranker) },
    h("summary", "Fusion and re-ranking"),
    h("div.row", steps),
  );
  const view = choice("View", "view", usable, { criterion: "" });
  const criterion = choice("Criterion", "criterion", criteriaOf(used));
  return [h("div.menus", view, criterion, h("div.row", extra)), pipeline];
}

/** Those that all of some views can take. */
function criteriaOf(views) {
  return (views[0]?.criteria ?? []).filter((name) => views.every((v) => v.criteria.includes(name)));
}
