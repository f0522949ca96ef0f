// Starting a search from outside the collection: a dropped, pasted or chosen file, or words.

import { api, button, h, icon, meanwhile, named, notify, reporting, searchField } from "../basics.js";
import { go } from "../shared/address.js";
import { addressFor, current, WORDS } from "./query.js";

const LABELS = { unlike_text: "Not", ocr: "Text" };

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
  const label = h("span.wide-only.long-label", "Search by a file");
  return [named("Search by a file", button("", () => input.click(), icon("upload"), label)), input];
}

/** An input for each kind of words that can be sought. `query` is the present one, if any. */
export function wordsForm({ views, ocr }, onsearch, query) {
  const takesText = views.some((view) => view.text);
  const isAdded = query?.like.length && !query.text;
  const hints = {
    text: takesText && (isAdded ? "Add words to the picture" : "Search by words"),
    unlike_text: takesText && query && "Words to avoid",
    ocr: ocr && "Words in the picture",
  };
  const inputs = WORDS.filter((name) => hints[name]).map((name) =>
    Object.assign(searchField(hints[name], query?.[name] ?? ""), { name, id: `words-${name}` }),
  );
  const onsubmit = reporting(() => {
    // A keyboard on the screen would cover the answer.
    if (matchMedia("(pointer: coarse)").matches) document.activeElement.blur();
    onsearch(Object.fromEntries(inputs.map(({ name, value }) => [name, value.trim()])));
  });
  const [submit, [first, ...others]] = [h("button.primary", "Search"), inputs];
  // Once there are words in it, its hint no longer says what an input is for.
  const labelled = (input) => h("label.inline", h("span.quiet", LABELS[input.name]), input);
  const controls = query ? [first, submit, others.map(labelled)] : [inputs, submit];
  return inputs.length > 0 && h("form.words.row", { role: "search", onsubmit }, controls);
}

let reading;

const searchBy = reporting(async ([file, ...others]) => {
  reading?.abort();
  go(await meanwhile("Reading your picture", addressOfFile(file, (reading = new AbortController()))));
  if (others.length) notify(`only ${file.name} is searched by; give one picture at a time`);
});

async function addressOfFile(file, { signal }) {
  // The server refuses it too, but a browser may not read a reply while it is still sending.
  const limit = (await api("GET", "/collection", { signal })).max_upload;
  if (file.size > limit) {
    throw new Error(`that is over the limit of ${limit / 1e6} MB; use a smaller picture`);
  }
  const sought = current().like[0]?.image;
  const wasForgotten = typeof sought === "string" && !(await isKept(sought));
  const { key } = await api("POST", "/uploads", { body: file, signal });
  // One that the server had forgotten takes its place again in the search that is on the screen.
  return wasForgotten && key === sought ? location.hash : addressFor(key);
}

function isKept(key) {
  return api("GET", `/uploads/${encodeURIComponent(key)}`).then(Boolean, () => false);
}
