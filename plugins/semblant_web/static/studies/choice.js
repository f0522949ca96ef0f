// Choosing a study's pictures: a sample, the grid, or one after the other.

import { api } from "../shared/api.js";
import { browser } from "../shared/browser.js";
import { button, fill, h } from "../shared/dom.js";
import { icon } from "../shared/icons.js";
import { reporting } from "../shared/notices.js";
import { thumbnail } from "../shared/pictures.js";

export const FEWEST = 3;
const USUAL = 100;
const MOST = 500;

/** `chosen` maps numbers to items, and is kept up to date. */
export function choice(collection, signal) {
  const chosen = new Map();
  const tabs = {
    all: button("", () => show("all"), "All"),
    chosen: button("", () => show("chosen")),
  };
  const tray = h("div.tray", { role: "group", ariaLabel: "Chosen pictures" });
  const { filter, body } = browser({ tile, signal });

  function tile(item) {
    const element = button(".tile.choice", () => toggle(item), thumbnail(item), icon("check"));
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
    const none = h("p.empty", {}, "Draw a sample, or click pictures under All.");
    fill(tray, chosen.size ? [...chosen.values()].map(tile) : none);
    refresh();
  }

  const value = Math.max(FEWEST, Math.min(USUAL, collection.images));
  const count = h("input", { type: "number", min: FEWEST, max: MOST, required: true, value });
  const draw = (method) =>
    reporting(async () => {
      if (!count.reportValidity()) return;
      const asked = { method, count: count.valueAsNumber, containing: filter.value };
      const items = await api("POST", "/samples", { body: asked, signal });
      chosen.clear();
      for (const item of items) chosen.set(item.number, item);
      show("chosen");
    });
  filter.addEventListener("input", () => show("all"));
  show("all");

  const sampler = h(
    "div.row.sampler",
    {},
    h("label.row", {}, "Draw", count),
    button("", draw("random"), "At random"),
    button("", draw("varied"), "Varied"),
  );
  const toolbar = h("div.toolbar", {}, h("div.tabs", {}, tabs.all, tabs.chosen), filter, sampler);
  return { chosen, element: h("div.browse", {}, toolbar, body, tray) };
}
