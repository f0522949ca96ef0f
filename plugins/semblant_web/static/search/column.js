// One column of hits, under the view and criterion that ranked them.

import { api } from "../shared/api.js";
import { button, field, h } from "../shared/dom.js";
import { empty, loadInto } from "../shared/notices.js";
import { framed } from "../shared/pictures.js";
import { shortName } from "../shared/words.js";
import { addressFor } from "./query.js";

const AT_ONCE = 48;
const MOST = 960;
const NOT_FOUND = "No hit is likely to contain this very part. These only look like it.";

/** `change` is given the column's new view and criterion. `extra` goes beside their menus. */
export function column({ query, index, views, marks, change, extra, signal }) {
  const { view, criterion } = query.columns[index];
  const { like, unlike, text, part } = query;
  const usable = views.filter((each) => each.text || !text);
  const body = h("div.hits-body");

  const show = (k) =>
    loadInto(body, async () => {
      const asked = {
        like,
        unlike,
        text,
        part,
        k,
        view: view || null,
        criterion: criterion || null,
      };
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
  const menus = [
    field(
      "View",
      menu(`view-${index}`, names, view, (view) => change({ view, criterion: "" })),
    ),
    field(
      "Criterion",
      menu(`criterion-${index}`, criteria, criterion, (criterion) => change({ view, criterion })),
    ),
  ];
  return h("section.column", {}, h("div.menus", {}, menus, extra), body);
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
  const { item, box, distance, contains } = hit;
  const title = `${item.id}\nDistance ${distance.toPrecision(4)}`;
  return h(
    "li.hit",
    {},
    h("a.mount", { href: addressFor(item.number), title }, framed(item, box)),
    h("span.rank", {}, rank),
    contains && h("span.contains", {}, "Contains it"),
    h("div.caption", {}, h("span.name", { title }, h("bdi", {}, item.id)), marks.buttonsFor(hit)),
  );
}
