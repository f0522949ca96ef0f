// The owner's page. The address says which screen is shown, and all that is on it.

import { duplicatesScreen } from "./duplicates/duplicates.js";
import { mapScreen } from "./map/map.js";
import { browseScreen } from "./search/browse.js";
import { acceptFiles } from "./search/intake.js";
import { searchScreen } from "./search/search.js";
import { api } from "./shared/api.js";
import { announce, onChange } from "./shared/changes.js";
import { h } from "./shared/dom.js";
import { empty, loadInto } from "./shared/notices.js";
import { ignoreRepeats } from "./shared/repeats.js";
import { counted } from "./shared/words.js";
import { watchStatus } from "./status.js";
import { importScreen } from "./studies/import.js";
import { listScreen } from "./studies/list.js";
import { startScreen } from "./studies/start.js";
import { studyScreen } from "./studies/study.js";

const SCREENS = new Map([
  ["/", { section: "search", screen: browseScreen, needsImages: true }],
  ["/search", { section: "search", screen: searchScreen, needsImages: true }],
  ["/map", { section: "map", screen: mapScreen }],
  ["/duplicates", { section: "duplicates", screen: duplicatesScreen, needsImages: true }],
  ["/studies", { section: "studies", screen: listScreen }],
  ["/start", { section: "studies", screen: startScreen, needsImages: true }],
  ["/import", { section: "studies", screen: importScreen }],
  ["/study", { section: "studies", screen: studyScreen }],
]);

let visit = new AbortController();
let revision;

async function show() {
  visit.abort();
  const { signal } = (visit = new AbortController());
  const [path, query] = location.hash.slice(1).split("?");
  const { section, screen, needsImages } = SCREENS.get(path) ?? SCREENS.get("/");
  for (const link of document.querySelectorAll("nav a")) {
    link.ariaCurrent = link.dataset.section === section ? "page" : null;
  }
  const focused = document.activeElement.id;
  const main = document.querySelector("main");
  await loadInto(main, async () => {
    const collection = await overview(signal);
    if (needsImages && !collection.images) {
      onChange(signal, show);
      return noImages();
    }
    return screen({ parameters: new URLSearchParams(query), collection, signal });
  });
  if (signal.aborted) return;
  main.scrollTop = 0;
  if (focused) document.getElementById(focused)?.focus();
}

async function overview(signal) {
  const collection = await api("GET", "/collection", { signal });
  const summary = `${collection.name} · ${counted(collection.images, "picture")}`;
  document.getElementById("collection").textContent = summary;
  document.title = `${collection.name} · Semblant`;
  revision = collection.revision;
  return collection;
}

function noImages() {
  const command = h("code", {}, "semblant index FOLDER");
  const hint = h("p", {}, "Pictures appear here as they are indexed, as by ", command, ".");
  return empty("picture", "The collection is empty", hint);
}

addEventListener("hashchange", show);
ignoreRepeats();
acceptFiles();
show();
watchStatus(document.getElementById("status"), async (latest) => {
  if (latest !== revision) announce(await overview());
});
