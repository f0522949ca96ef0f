// One column of hits, under the choices that ranked them.

import { api } from "../shared/api.js";
import { button, field, h } from "../shared/dom.js";
import { empty, loadInto } from "../shared/notices.js";
import { framed } from "../shared/pictures.js";
import { shortName } from "../shared/words.js";
import { addressFor, CHOICES } from "./query.js";

const AT_ONCE = 48;
const MOST = 960;
const NOT_FOUND = "No hit is likely to contain this very part. These only look like it.";

/** `change` is given the choices that have changed. `extra` goes beside their menus. */
export function column({ query, index, views, stages, marks, change, extra, signal }) {
  const chosen = query.columns[index];
  const { view } = chosen;
  const { like, unlike, text, part } = query;
  const usable = views.filter((each) => each.text || !text);
  const body = h("div.hits-body");

  const show = (k) =>
    loadInto(body, async () => {
      const choices = ["view", ...CHOICES].map((name) => [name, chosen[name] || null]);
      const asked = { like, unlike, text, part, k, ...Object.fromEntries(choices) };
      const { hits, found } = await api("POST", "/search", { body: asked, signal });
      if (!hits.length) return empty("picture", "No hits", h("p", {}, "Index more pictures."));
      return [
        found === false && h("p.quiet", {}, NOT_FOUND),
        h(
          "ol.hits",
          { ariaLabel: "Hits" },
          hits.map((hit, n) => card(hit, n + 1, marks)),
        ),
        hits.length === k && k < MOST && button(".more", () => show(k + AT_ONCE), "Show more"),
      ];
    });
  show(AT_ONCE);

  const names = usable.map(({ name }) => name);
  const use = !like.length
    ? "text"
    : part || like.some(({ region }) => region)
      ? "parts"
      : "default";
  const criteria = criteriaOf(views.filter((each) => (view ? each.name === view : each[use])));
  const offered = (kind) =>
    stages[kind].filter((stage) => use !== "parts" || !stage.needs_scale).map(({ name }) => name);
  const choice = (label, name, options, reset = {}) =>
    field(
      label,
      menu(`${name}-${index}`, options, chosen[name], (value) =>
        change({ ...reset, [name]: value }),
      ),
    );
  const menus = [
    choice("View", "view", names, { criterion: "" }),
    choice("Criterion", "criterion", criteria),
  ];
  const hasFeedback = like.length + unlike.length + Boolean(text) > 1 || chosen.feedback;
  const pipeline = h(
    "details.stages",
    { open: Boolean(chosen.fusion || chosen.feedback || chosen.reranker) },
    h("summary", {}, "Fusion and re-ranking"),
    h(
      "div.row",
      {},
      choice("Fusion", "fusion", offered("fusion")),
      Boolean(hasFeedback) && choice("Feedback", "feedback", offered("feedback")),
      choice("Re-ranker", "reranker", ["none", ...offered("reranker")]),
    ),
  );
  return h("section.column", {}, h("div.menus", {}, menus, extra), pipeline, body);
}

/** Those that all of some views can take. */
function criteriaOf(views) {
  return (views[0]?.criteria ?? []).filter((name) => views.every((v) => v.criteria.includes(name)));
}

function menu(id, names, chosen, onchoose) {
  const options = [...new Set(["", ...names, chosen])].map((name) =>
    h("option", { value: name, selected: name === chosen }, shortName(name, names) || "Default"),
  );
  return h("select", { id, onchange: (event) => onchoose(event.target.value) }, options);
}

function card(hit, rank, marks) {
  const { item, box, distance, contains, verdict } = hit;
  const badge = contains ? "Contains it" : verdict === "source" && "Source";
  const title = `${item.id}\nDistance ${distance.toPrecision(4)}`;
  return h(
    "li.hit",
    {},
    h("a.mount", { href: addressFor(item.number), title }, framed(item, box)),
    h("span.rank", {}, rank),
    badge && h("span.contains", {}, badge),
    h("div.caption", {}, h("span.name", { title }, h("bdi", {}, item.id)), marks.buttonsFor(hit)),
  );
}
