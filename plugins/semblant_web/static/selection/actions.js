// What can be done with a selection.

import {
  api, button, counted, dialog, field, fill, h, icon, inFull, named, notify, options, reporting,
  tool,
} from "../basics.js";
import { addressOf } from "../search/query.js";
import { go } from "../shared/address.js";
import { exportButton } from "../shared/export.js";
import { actions, withSelection } from "../shared/pages.js";

// These two are the server's limits.
const [MOST_EXAMPLES, MOST_ZIPPED] = [50, 10_000];
const DATASETS = {
  coco: "COCO", yolo: "YOLO", voc: "Pascal VOC", folders: "A folder for each label",
  huggingface: "Hugging Face", parquet: "Parquet",
};

export function actionBar(selection, { methods }, all) {
  const action = (name, symbol, act) => {
    const onclick = reporting(() => act(selection, methods));
    return named(name, button("", onclick, icon(symbol), h("span.wide-only", name)));
  };
  const to = (path) => reporting(async () => go(withSelection(path, await selection.key())));
  const listed = async () => ["GET", "/items/export", { query: { selection: await selection.key() } }];
  const selectAll = async () => selection.add((await all()).map((number) => ({ number })));
  const count = h("strong", { role: "status" });
  const bar = h(
    "div.action-bar.selection.floating.row",
    { role: "group", ariaLabel: "Selection" },
    count,
    all && button(".plain", reporting(selectAll), "All"),
    button("", to("/"), "Show"),
    actions.map(({ short, path }) => button("", to(path), short)),
    h(
      "div.inline",
      action("Search by these", "search", searchBy),
      methods.includes("tags") && action("Tag", "tag", tag),
      exportButton("the selection", listed),
      action("Download", "download", download),
      tool("Clear the selection", "close", () => selection.remove(), ".plain"),
    ),
  );
  const show = () => {
    bar.hidden = !selection.items.length;
    fill(count, `${inFull(selection.items.length)} selected`);
  };
  selection.addEventListener("change", show);
  // The selection is still being made.
  queueMicrotask(show);
  return bar;
}

async function searchBy(selection) {
  await selection.key();
  const { items } = selection;
  const count = Math.min(items.length, MOST_EXAMPLES);
  const spread = Array.from({ length: count }, (_, n) => items[Math.floor((n * items.length) / count)]);
  if (count < items.length) notify(`a search takes ${count} pictures, so some stand for the rest`);
  go(addressOf({ like: spread.map(({ number, version }) => ({ image: number, version })) }));
}

async function tag(selection) {
  const known = (await api("GET", "/fields")).find(({ name }) => name === "tags")?.values ?? [];
  const input = h("input", { required: true, maxLength: 200, autocapitalize: "none" });
  input.setAttribute("list", "known-tags");
  const content = [field("Tag", input), h("datalist", { id: "known-tags" }, options(known))];
  const answer = await asked(`Tag ${amount(selection)}`, content, "Add", "Remove");
  if (!answer) return;
  const body = { tag: input.value, selection: await selection.key(), remove: answer === "Remove" };
  const { changed } = await api("POST", "/tags", { body });
  const done = body.remove ? "removed from" : "added to";
  notify(`the tag “${body.tag}” was ${done} ${counted(changed, "picture")}`);
}

async function download(selection, methods) {
  const limit = `a zip holds up to ${counted(MOST_ZIPPED, "picture")}`;
  if (selection.items.length > MOST_ZIPPED) throw new Error(`${limit}; select fewer`);
  const sets = Object.entries(DATASETS).map(([value, name]) => [value, `Dataset: ${name}`]);
  const form = h("select", options([["", "The files as they are"], ...sets]));
  const about = h("p.quiet.sentence", `${limit}. Its notes.txt names anything that is left out.`);
  const content = [methods.includes("export_dataset") && field("As", form), about];
  if (!(await asked(`Download ${amount(selection)}`, content, "Download a zip"))) return;
  // The browser then writes it to disk as it comes, and the page stays.
  const query = new URLSearchParams({ selection: await selection.key(), dataset: form.value });
  location.assign(`/api/items/zip?${query}`);
}

const amount = ({ items }) => counted(items.length, "picture");

/** Gives the label of the button that was chosen. Enter chooses the first. */
function asked(heading, content, first, ...others) {
  const choice = (value) => h(value === first ? "button.primary" : "button", { value }, value);
  const cancel = h("button.plain", { formNoValidate: true }, "Cancel");
  const buttons = h("div.row.end", [first, ...others].map(choice), cancel);
  return dialog("", h("h2", heading), content, buttons);
}
