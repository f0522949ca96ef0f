// The map screen: the collection in a view, or a study by its consensus or in a view.

import {
  api, button, counted, exportButton, figure, fill, finished, go, h, icon, loadInto, memory,
  onChange, options, reporting, rewrite, Selection, shortName, warning,
} from "/static/semblant.js";
import { explorer } from "./explorer.js";

const MAPPERS = { tsne: "t-SNE: neighbours", mds: "MDS: distances" };
const EXPORTS = {
  about: "Each item's coordinates, or a figure of the whole map.",
  formats: { csv: "Table (CSV)", png: "PNG", pdf: "PDF" },
};

export default async function mapScreen({ parameters, collection, signal }) {
  const [study, who, view] = ["study", "who", "view"].map((name) => parameters.get(name));
  const mapper = parameters.get("mapper") ?? (study ? "mds" : "tsne");
  const remembered = memory();
  const selection = new Selection({ collection, signal });

  const reload = (address) => go(address, selection.carried());
  function menu(parameter, label, chosen, choices, apply = reload) {
    const onchange = ({ target }) => {
      if (target.value) parameters.set(parameter, target.value);
      else parameters.delete(parameter);
      apply(`#/map?${parameters}`);
    };
    const properties = { id: `map-${parameter}`, ariaLabel: label, onchange };
    return h("select", properties, options(choices, chosen));
  }

  const names = collection.views.map(({ name }) => name);
  const views = names.map((name) => [name, shortName(name, names)]);
  const mappers = await api("GET", "/maps/mappers", { signal });
  const colourBy = () => (parameters.get("colour") ? { colour_by: parameters.get("colour") } : {});
  let recolour;
  const colour = menu("colour", "Colour by", "", [], (address) => (rewrite(address), recolour?.()));
  async function offerColours() {
    const fields = (await api("GET", "/fields", { signal })).filter(({ items }) => items);
    const chosen = parameters.get("colour") || "folder";
    const all = new Set(["folder", "label", ...fields.map(({ name }) => name), chosen]);
    const choices = [["", "No colours"], ...[...all].map((name) => [name, `Colour: ${name}`])];
    fill(colour, options(choices, parameters.get("colour")));
  }
  await offerColours();
  onChange(signal, reporting(() => (recolour?.(), offerColours())));
  const summary = h("span.quiet", { role: "status" });
  const update = button("", () => go(location.hash), "The collection has changed. Update");
  update.hidden = true;
  onChange(signal, () => (update.hidden = false));
  const toolbar = h(
    "div.toolbar.row",
    study && h("a.back", { href: `#/study?name=${encodeURIComponent(study)}` }, icon("back"), study),
    menu("view", "View", view ?? "", [["", study ? "Consensus" : "Default views"], ...views]),
    menu("mapper", "Layout", mapper, mappers.map((name) => [name, MAPPERS[name] ?? name])),
    colour,
    summary,
    update,
  );

  const body = h("div.job-body.stack.close.grows");
  loadInto(body, async () => {
    // It is not given up with the screen, as only `finished` can have the job cancelled.
    const started = await api("POST", "/maps", { body: { study, who, view, mapper } });
    const again = ({ key }) => api("GET", `/maps/${key}`, { signal });
    const { key, layout } = await finished(started, again, body);
    const facts = [
      counted(layout.numbers.length, study ? "item" : "picture"),
      study && who && `subjects with ${who}`,
      `stress ${figure(layout.stress)}`,
      layout.accuracy !== null && `obeys ${figure(100 * layout.accuracy, 0)}% of the triplets`,
    ];
    fill(summary, facts.filter(Boolean).join(" · "));
    const exported = () => ["GET", `/maps/${key}/export`, { query: colourBy() }];
    toolbar.append(exportButton("the map", exported, EXPORTS));
    if (remembered.key !== key) Object.assign(remembered, { key, camera: {} });
    const shown = explorer(layout, remembered.camera, selection, signal);
    const colours = (signal) =>
      colourBy().colour_by && api("GET", `/maps/${key}/colours`, { query: colourBy(), signal });
    recolour = () => shown.recolour(colours);
    await recolour();
    return [layout.warnings.map(warning), shown.elements];
  });
  return h("div.browse.vertical.grows.map", toolbar, body);
}
