// Choosing a study's pictures: a sample, the grid, or one after the other.

import {
  api, browser, button, choose, counted, fill, h, icon, reporting, thumbnail,
} from "/static/semblant.js";

export const FEWEST = 3;
const USUAL = 100;
const MOST = 5000;
const PAGE = 1000;

/**
 * `chosen` maps numbers to items, and is kept up to date. A `selection` narrows what is offered,
 * and is taken too, unless the `draft` has had it.
 */
export async function choice(collection, selection, draft, signal) {
  const chosen = new Map(draft.chosen?.map((item) => [item.number, item]));
  const tabs = {
    all: button("", () => show("all"), "All"),
    chosen: button("", () => show("chosen")),
  };
  const tray = h("div.tray.auto-grid", { role: "group", ariaLabel: "Chosen pictures" });
  const { filter, body, asked } = browser({ tile, signal, selection });

  function tile(item) {
    const mark = h("span.tick.overlaid", icon("check"));
    const element = button(".tile.choice", () => toggle(item), thumbnail(item), mark);
    const { number, id, picture } = item;
    const state = { ariaPressed: chosen.has(number), disabled: !picture };
    return Object.assign(element, { title: id, value: number, ...state });
  }

  function toggle(item) {
    if (!chosen.delete(item.number)) chosen.set(item.number, item);
    refresh();
  }

  function refresh() {
    fill(tabs.chosen, `Chosen (${chosen.size})`);
    for (const each of [body, tray].flatMap((part) => [...part.querySelectorAll(".choice")])) {
      each.ariaPressed = chosen.has(Number(each.value));
    }
  }

  function show(tab) {
    for (const [name, each] of Object.entries(tabs)) each.ariaPressed = name === tab;
    [body.hidden, tray.hidden] = [tab !== "all", tab !== "chosen"];
    const none = h("p.empty", "Draw a sample, or click pictures under All.");
    fill(tray, chosen.size ? [...chosen.values()].map(tile) : none);
    refresh();
  }

  const value = Math.max(FEWEST, Math.min(USUAL, collection.images));
  const count = h("input", { type: "number", min: FEWEST, max: MOST, required: true, value });
  const draw = (method) =>
    reporting(async () => {
      if (!count.reportValidity()) return;
      const fate = chosen.size ? await addOrReplace(chosen.size) : "add";
      if (!fate) return;
      const without = fate === "add" ? [...chosen.keys()] : [];
      const sample = { ...asked(), method, count: count.valueAsNumber, without };
      const items = await api("POST", "/samples", { body: sample, signal });
      if (fate === "replace") chosen.clear();
      take(items);
    });
  const takeAll = reporting(async () => {
    const items = await listed(asked(), signal);
    if (!items) throw new Error(`a study can have ${counted(MOST, "picture")}; draw a sample`);
    take(items);
  });

  function take(items) {
    for (const item of items) if (item.picture) chosen.set(item.number, item);
    show(chosen.size ? "chosen" : "all");
  }

  filter.addEventListener("input", () => show("all"));
  const brought = selection && selection !== draft.selection && (await listed(asked(), signal));
  const fate = brought && (chosen.size ? await addOrReplace(chosen.size) : "add");
  if (fate === "replace") chosen.clear();
  take(fate ? brought : []);

  const sampler = h(
    "div.row.sampler",
    h("label.row", "Draw", count),
    button("", draw("random"), "At random"),
    collection.methods.includes("cluster") && button("", draw("varied"), "Varied"),
    button("", takeAll, "Take all"),
  );
  const toolbar = h("div.toolbar.row", h("div.inline.toggles", tabs.all, tabs.chosen), filter, sampler);
  return { chosen, drop: toggle, element: h("div.browse.vertical.grows", toolbar, body, tray) };
}

/** "add", "replace", or nothing if the question is dismissed. */
function addOrReplace(count) {
  const question = `You have chosen ${counted(count, "picture")}`;
  const choices = [["Replace", "replace"], ["Add", "add", ".primary"]];
  return choose(question, "Are the new ones to be added, or to take their place?", ...choices);
}

/** The items that a query finds, or null if they are too many. */
async function listed(query, signal) {
  const found = [];
  for (let start = 0; ; start += PAGE) {
    const page = await api("GET", "/items", { query: { ...query, start, count: PAGE }, signal });
    if (page.total > MOST) return null;
    found.push(...page.items);
    if (start + PAGE >= page.total) return found;
  }
}
