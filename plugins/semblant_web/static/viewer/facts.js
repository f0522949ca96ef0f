// What the viewer says of an item: its file, and its fields.

import { api, button, download, fill, h, icon, inBytes, reporting } from "../basics.js";

const AWAY = "Its file is away, or has changed since it was indexed.";

export const detailsOf = (item, signal) =>
  api("GET", `/items/${item.number}/details`, { query: { v: item.version }, signal });

export function facts(item, { path, original, fields, place, container }) {
  const [route, query] = [`/items/${item.number}`, { v: item.version }];
  const shownPath = h("p.path", path);
  const copy = button("", null, icon("copy"), "Copy path");
  copy.onclick = () => {
    // The Clipboard API is not there over plain HTTP, as on a laboratory's network.
    getSelection().selectAllChildren(shownPath);
    if (document.execCommand("copy")) fill(copy, icon("check"), "Copied");
  };
  // Left to the browser, a refusal would be a failed download with no reason.
  const onclick = reporting((event) => {
    event.preventDefault();
    return download("GET", `${route}/original`, { query });
  });
  const saving = container ? "Download picture" : "Download";
  const save = h("a.button.once", { href: original, onclick }, icon("download"), saving);
  const part = place.page ? `Page ${place.page}` : "time" in place && `At ${clock(place.time)}`;
  const href = place.page ? `${container}#page=${place.page}` : `${container}#t=${place.time}`;
  const open = h("a.button", { href, target: "_blank" }, icon("expand"), "Open the file");
  const file = path
    ? [shownPath, !original && h("p.quiet", AWAY), h("div.row", copy, original && save)]
    : h("p.quiet", "It was added with no file.");
  return [
    part && h("section.stack.close", h("h3", part), container && h("div.row", open)),
    h("section.stack.close", h("h3", "File"), file),
    Object.keys(fields).length > 0 && h("section.stack.close", h("h3", "Fields"), fieldList(fields)),
  ];
}

function clock(seconds) {
  const [minutes, rest] = [Math.floor(seconds / 60), Math.floor(seconds % 60)];
  const padded = (number) => String(number).padStart(2, "0");
  return `${Math.floor(minutes / 60)}:${padded(minutes % 60)}:${padded(rest)}`;
}

function fieldList(fields) {
  const written = (name, value) =>
    name === "bytes"
      ? inBytes(value)
      : [value]
          .flat()
          .join(", ")
          .replace(/^(\d{4}-\d\d-\d\d)T(?=\d\d:\d\d:\d\d$)/, "$1 ");
  const pair = ([name, value]) => [h("dt", name), h("dd", written(name, value))];
  return h("dl", Object.entries(fields).map(pair));
}
