import { download } from "./api.js";
import { button, h, named } from "./dom.js";
import { icon } from "./icons.js";
import { dialog, reporting } from "./notices.js";

const LIST = {
  about: "A list, with each picture's path and fields.",
  formats: { csv: "Table (CSV)", json: "JSON", paths: "Paths only" },
};

/** `request` gives the method, path and options of the route that lists `what`. */
export function exportButton(what, request, { about, formats } = LIST) {
  const onclick = reporting(async () => {
    const choices = Object.entries(formats).map(([value, name]) => h("button", { value }, name));
    const buttons = h("div.row.end", choices, h("button.plain", "Cancel"));
    const format = await dialog("", h("h2", `Export ${what}`), h("p", about), buttons);
    if (!format) return;
    const [method, path, { query, body }] = await request();
    await download(method, path, { query: { ...query, format }, body });
  });
  const label = h("span.wide-only", "Export");
  return named(`Export ${what}`, button("", onclick, icon("list"), label));
}
