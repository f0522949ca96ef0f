import { addressFor, api, h, thumbnail } from "/static/semblant.js";

export default async function smallestScreen({ parameters, signal }) {
  const query = { selection: parameters.get("selection") ?? "" };
  const items = await api("GET", "/example-page", { query, signal });
  const card = (item) => {
    const link = { href: addressFor(item.number, null, item.version), title: item.id };
    return h("div", h("a.tile", link, thumbnail(item)), h("p.quiet", item.size.join(" × ")));
  };
  return h("div.page", h("h1", "Smallest pictures"), h("div.auto-grid", items.map(card)));
}
