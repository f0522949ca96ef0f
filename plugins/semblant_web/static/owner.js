// The owner's page. The address says which screen is shown, and all that is on it.

import { api, counted, empty, fill, h, ignoreRepeats, loadInto } from "./basics.js";
import { acceptFiles } from "./search/intake.js";
import { announce, onChange } from "./shared/changes.js";
import { hasScreen, screens } from "./shared/pages.js";
import { watchStatus } from "./status.js";

const menu = Map.groupBy(Object.keys(screens), (path) => screens[path].menu);
const links = [...menu].map(([name, [first]]) => h("a", { href: `#${first}` }, name));
let visit = new AbortController();
let revision;

async function show() {
  visit.abort();
  const { signal } = (visit = new AbortController());
  const [path, query] = location.hash.slice(1).split("?");
  const { script, menu, needsItems } = screens[hasScreen(path) ? path : "/"];
  for (const link of links) link.ariaCurrent = link.text === menu ? "page" : null;
  const focused = document.activeElement.id;
  const main = document.querySelector("main");
  await loadInto(main, async () => {
    const collection = await overview(signal);
    if (needsItems && !collection.images) {
      onChange(signal, show);
      return noImages();
    }
    const { default: screen } = await import(`/static/${script}`);
    signal.throwIfAborted();
    const content = await screen({ parameters: new URLSearchParams(query), collection, signal });
    signal.throwIfAborted();
    return content;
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
  const command = h("code", "semblant index FOLDER");
  const hint = h("p", "Pictures appear here as they are indexed, as by ", command, ".");
  return empty("picture", "The collection is empty", hint);
}

fill(document.querySelector("nav"), links);
addEventListener("hashchange", show);
ignoreRepeats();
acceptFiles();
show();
watchStatus(document.getElementById("status"), async (latest) => {
  if (latest !== revision) announce("change", await overview());
});
