// The list of studies.

import { api, empty, h, icon, thumbnail } from "/static/semblant.js";
import { badge, studyAddress, summary } from "./parts.js";

export default async function listScreen({ signal }) {
  const studies = await api("GET", "/studies", { signal });
  const start = h(
    "div.row",
    h("a.button", { href: "#/import" }, icon("upload"), "Import"),
    h("a.button.primary", { href: "#/start" }, icon("plus"), "New study"),
  );
  if (!studies.length) {
    const why =
      "Ask people to sort, compare or rate some pictures. Then see how far they agree, " +
      "and learn a view that searches the way they judge.";
    return empty("piles", "No studies yet", h("p", why), start);
  }
  return h(
    "div.page",
    h("div.row.apart", h("h1", "Studies"), start),
    h("div.studies.auto-grid", studies.map(card)),
  );
}

function card(study) {
  const cover = study.cover.map((item) => h("span.tile", thumbnail(item)));
  return h(
    "a.card",
    { href: studyAddress(study.name) },
    h("div.cover", { ariaHidden: "true" }, cover.length ? cover : icon("piles")),
    h("div.inline.apart", h("h2.clipped", study.name), badge(study)),
    h("p.quiet", summary(study)),
  );
}
