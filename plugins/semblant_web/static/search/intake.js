// Starting a search from outside the collection: a dropped, pasted or chosen file, or words.

import { api, button, h, icon, notify, reporting, searchField } from "../basics.js";
import { go } from "../shared/address.js";
import { addressFor, current } from "./query.js";

export function acceptFiles() {
  const hasFiles = (event) => event.dataTransfer.types.includes("Files");
  const showTarget = (shown) => document.body.classList.toggle("dropping", shown);
  addEventListener("dragover", (event) => {
    event.preventDefault();
    showTarget(hasFiles(event));
  });
  addEventListener("dragleave", (event) => event.relatedTarget || showTarget(false));
  addEventListener("drop", (event) => {
    event.preventDefault();
    showTarget(false);
    if (hasFiles(event)) searchBy(event.dataTransfer.files);
    else notify("that is not a file; save or copy the picture, then drop or paste it");
  });
  addEventListener("paste", ({ clipboardData: { files } }) => files.length && searchBy(files));
}

export function fileButton() {
  const input = h("input", { type: "file", hidden: true });
  input.onchange = async () => {
    if (input.files.length) await searchBy(input.files);
    input.value = "";
  };
  return [button("", () => input.click(), icon("upload"), "Search by a file"), input];
}

/** Nothing, unless a view can be searched by words. */
export function wordsForm(collection, value, onsearch, hint) {
  if (!collection.views.some((view) => view.text)) return null;
  const input = Object.assign(searchField(hint || "Search by words", value), { id: "words" });
  const onsubmit = reporting(() => onsearch(input.value.trim()));
  return h("form.words.inline", { role: "search", onsubmit }, input, h("button.primary", "Search"));
}

const searchBy = reporting(async ([file, ...others]) => {
  if (others.length) notify(`only ${file.name} is searched by; give one picture at a time`);
  // The server refuses it too, but a browser may not read a reply while it is still sending.
  const limit = (await api("GET", "/collection")).max_upload;
  if (file.size > limit) {
    throw new Error(`that is over the limit of ${limit / 1e6} MB; use a smaller picture`);
  }
  const sought = current().like[0]?.image;
  const wasForgotten = typeof sought === "string" && !(await isKept(sought));
  const { key } = await api("POST", "/uploads", { body: file });
  // One that the server had forgotten takes its place again in the search that is on the screen.
  go(wasForgotten && key === sought ? location.hash : addressFor(key));
});

function isKept(key) {
  return api("GET", `/uploads/${encodeURIComponent(key)}`).then(Boolean, () => false);
}
