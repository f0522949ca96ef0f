// The choices that rank a column's hits: its view, its criterion and its stages.

import { field, h, options, shortName } from "../basics.js";
import { usesViews } from "./query.js";

/** `change` is given the choices that have changed. `extra` goes beside their menus. */
export function menus({ query, index, collection: { views, stages }, change, extra }) {
  const chosen = query.columns[index];
  const { like, unlike, part } = query;
  const text = query.text || query.unlike_text;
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
  const onchange = ({ target }) => change({ varied: target.checked ? "1" : "" });
  const checked = Boolean(chosen.varied);
  const tick = h("input", { type: "checkbox", id: `varied-${index}`, checked, onchange });
  const varied = h("label.ticked", { title: "Move repeats of a better hit back" }, tick, "Varied");
  // A search for a part has distances on the common scale only if it is for objects.
  const canVary = !isForPart || (!chosen.view && views.some(({ name }) => name.endsWith("/regions")));
  const more = h("div.more-menus.apart", pipeline, (canVary || checked) && varied);
  return [h("div.menus", usesViews(query) && [view, criterion], h("div.row", extra)), usesViews(query) && more];
}

/** Those that all of some views can take. */
function criteriaOf(views) {
  return (views[0]?.criteria ?? []).filter((name) => views.every((v) => v.criteria.includes(name)));
}
