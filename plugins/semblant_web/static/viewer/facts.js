// What the viewer says of an item: its file, and its fields.

import { api } from "../shared/api.js";
import { button, fill, h } from "../shared/dom.js";
import { icon } from "../shared/icons.js";
import { inBytes } from "../shared/words.js";

const AWAY = "Its file is away, or has changed since it was indexed.";

export async function facts(item, signal) {
  const { path, original, fields } = await api("GET", `/items/${item.number}/details`, { signal });
  const shownPath = h("p.path", {}, path);
  const copy = button("", null, icon("copy"), "Copy path");
  copy.onclick = () => {
    // The Clipboard API is not there over plain HTTP, as on a laboratory's network.
    getSelection().selectAllChildren(shownPath);
    if (document.execCommand("copy")) fill(copy, icon("check"), "Copied");
  };
  const download = h("a.button", { href: original, download: "" }, icon("download"), "Download");
  const file = path
    ? [shownPath, !original && h("p.quiet", {}, AWAY), h("div.row", {}, copy, original && download)]
    : h("p.quiet", {}, "It was added with no file.");
  return [
    h("section", {}, h("h3", {}, "File"), file),
    Object.keys(fields).length > 0 && h("section", {}, h("h3", {}, "Fields"), fieldList(fields)),
  ];
}

function fieldList(fields) {
  const written = (name, value) =>
    name === "bytes"
      ? inBytes(value)
      : [value]
          .flat()
          .join(", ")
          .replace(/^(\d{4}-\d\d-\d\d)T(?=\d\d:\d\d:\d\d$)/, "$1 ");
  const pair = ([name, value]) => [h("dt", {}, name), h("dd", {}, written(name, value))];
  return h("dl", {}, Object.entries(fields).map(pair));
}
