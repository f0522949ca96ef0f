// A picture as large as the window allows, over a screen that stays as it is.

import { button, fill, h, icon, inFull, keys, loaded, tool } from "../basics.js";
import { addressFor } from "../search/query.js";
import { go, showOverlay } from "../shared/address.js";
import { onChange } from "../shared/changes.js";
import { boxKeys } from "../shared/region.js";
import { detailsOf, facts } from "./facts.js";
import { Pane } from "./pane.js";
import { playerAt } from "./player.js";

const ZOOM_STEP = 1.6;
const PAN = { ArrowLeft: [80, 0], ArrowRight: [-80, 0], ArrowUp: [0, 80], ArrowDown: [0, -80] };
const PANORAMA = 2.2;

/**
 * Shows the entry at `index`, and resolves once it is closed. `entries` needs only `length`, and an
 * `at` that may give a promise. If they change with the collection, `indexOf` gives an entry's new
 * place, which is a fraction if it has gone. An entry is what a `Pane` takes, and may also have:
 *   query    another such entry, to go beside it
 *   aligned  the address of the query as it lies in the item
 *   isDrawing  whether it starts with "Draw a box" on
 *   actions  a function that gives more buttons
 *   why      a function of a signal, which gives a section on why it is a hit
 */
export function openViewer(entries, index) {
  return new Viewer(entries).open(index);
}

/** The same, for items with nothing more to show. */
export const viewItems = (items, index) => openViewer(items.map((item) => ({ item })), index);

class Viewer {
  #entries;
  #index;
  #panes = [];
  #visit = new AbortController();
  #drawing = null;
  #player = null;

  #name = h("h2.name.clipped");
  #place = h("span.quiet", { role: "status" });
  #stage = h("div.panes.grows");
  #keys = h("div.viewer-keys.row");
  #side = h("aside.vertical", { ariaLabel: "About the picture" });
  #buttons = {
    previous: tool("Previous", "back", () => this.#step(-1)),
    next: tool("Next", "forward", () => this.#step(1)),
    out: tool("Zoom out", "zoomOut", () => this.#zoom(1 / ZOOM_STEP)),
    in: tool("Zoom in", "zoom", () => this.#zoom(ZOOM_STEP)),
    box: button("", () => this.#draw(!this.#drawing), icon("box"), "Draw a box"),
    flick: button("", () => this.#flick(), icon("flick"), "Flick"),
    video: button("", () => this.#play(), icon("play"), "Video"),
  };
  #dialog = h("dialog.viewer", { ariaLabel: "Viewer", tabIndex: -1 });

  constructor(entries) {
    this.#entries = entries;
    const { previous, next, out, in: closer, box, flick, video } = this.#buttons;
    const close = tool("Close", "close", () => this.#dialog.close());
    const steps = entries.length > 1 && h("div.inline", previous, this.#place, next);
    const tools = h("div.inline", video, flick, box, out, closer);
    const header = h("header.inline.toggles", this.#name, steps, tools, close);
    fill(this.#dialog, header, h("div.pictures.vertical", this.#stage, this.#keys), this.#side);
    this.#dialog.onkeydown = (event) => this.#press(event);
  }

  async open(index) {
    await this.#show(index);
    await showOverlay(this.#dialog);
    this.#visit.abort();
  }

  async #show(index) {
    this.#visit.abort();
    const { signal } = (this.#visit = new AbortController());
    const entry = await this.#entries.at((this.#index = index));
    if (signal.aborted || !entry) return;
    const { item, query, aligned } = entry;
    const searchBy = (region) => go(addressFor(item.number, region, item.version));

    const pane = new Pane({ onbox: searchBy, label: query && "Hit", ...entry });
    const beside = query && new Pane({ label: "Query", closeTo: query.box, ...query });
    this.#panes = beside ? [beside, pane] : [pane];
    if (aligned) pane.overlay(h("img.aligned", { src: aligned, alt: "The query, aligned" }));
    // What had the focus may be about to go, and the keys would go with it.
    if (!document.activeElement.closest(".viewer header")) this.#dialog.focus();
    fill(this.#stage, this.#panes.map(({ element }) => element));
    this.#stage.classList.toggle("pair", Boolean(aligned));
    this.#stage.classList.toggle("panorama", item.size?.[0] > PANORAMA * item.size?.[1]);

    fill(this.#name, h("bdi", item.id));
    this.#moveTo(index);
    onChange(signal, async () => {
      const now = await Promise.resolve(this.#entries.indexOf?.(entry)).catch(() => null);
      if (!signal.aborted) this.#moveTo(now ?? index);
    });
    this.#buttons.flick.hidden = !aligned;
    this.#buttons.box.hidden = !item.picture;
    this.#buttons.video.hidden = true;
    this.#player = null;
    this.#flick(false);
    this.#draw(Boolean(entry.isDrawing));

    const search = button(".primary", () => searchBy(null), icon("search"), "Search by this");
    const isItem = item.number !== undefined;
    const about = async () => {
      const details = await detailsOf(item, signal);
      if (details.container && "time" in details.place) this.#addPlayer(details, entry, signal);
      return facts(item, details);
    };
    this.#side.hidden = !isItem;
    fill(
      this.#side,
      isItem && [h("div.row.apart", search, entry.actions?.()), loaded(about)],
      entry.why && loaded(() => entry.why(signal)),
    );
  }

  /** The frame stays until the video can be shown, and in front if something is marked on it. */
  async #addPlayer({ container, place }, { box, words }, signal) {
    const player = await playerAt(container, place.time, signal);
    if (signal.aborted) return;
    this.#panes.at(-1).element.append((this.#player = player));
    this.#buttons.video.hidden = false;
    this.#play(!(box || words?.length || this.#drawing));
  }

  /** Shows the video in front of its frame, or the frame again. */
  #play(isOn = this.#player?.hidden) {
    if (!this.#player) return;
    this.#player.hidden = !isOn;
    this.#buttons.video.ariaPressed = isOn;
    if (!isOn) this.#player.pause();
  }

  #moveTo(index) {
    const { length } = this.#entries;
    this.#index = index;
    fill(this.#place, `${Number.isInteger(index) ? inFull(index + 1) : "–"} of ${inFull(length)}`);
    this.#buttons.previous.ariaDisabled = index <= 0;
    this.#buttons.next.ariaDisabled = index >= length - 1;
  }

  #step(by) {
    const index = (by > 0 ? Math.floor(this.#index) : Math.ceil(this.#index)) + by;
    if (index >= 0 && index < this.#entries.length) this.#show(index);
  }

  #zoom(factor) {
    this.#play(false);
    this.#panes.at(-1).zoomBy(factor);
  }

  #flick(isOn = this.#buttons.flick.ariaPressed !== "true") {
    const { flick } = this.#buttons;
    flick.ariaPressed = isOn &&= !flick.hidden;
    if (isOn) this.#play(false);
    this.#stage.classList.toggle("flicked", isOn);
    const label = this.#panes.at(-1).element.querySelector(".label");
    if (!flick.hidden) fill(label, isOn ? "Query, aligned" : "Hit");
  }

  #draw(isOn) {
    this.#drawing?.abort();
    this.#drawing = isOn ? new AbortController() : null;
    this.#buttons.box.ariaPressed = isOn;
    if (isOn) this.#play(false);
    if (isOn) for (const pane of this.#panes) pane.draw(this.#drawing.signal);
    const usual = {
      ...(this.#entries.length > 1 && { "← →": "previous and next" }),
      "+ − 0": "zoom",
      "Shift+arrows": "move",
      B: "draw a box",
      ...(!this.#buttons.flick.hidden && { F: "flick between the two, aligned" }),
      Esc: "close",
    };
    const drag = h("span.quiet", "Drag round the part to search for.");
    fill(this.#keys, isOn ? [drag, boxKeys()] : keys(usual));
  }

  #press(event) {
    const { key, shiftKey, ctrlKey, metaKey, altKey, defaultPrevented, target } = event;
    if (key === "Escape" && this.#drawing) this.#draw(false);
    else if (defaultPrevented || ctrlKey || metaKey || altKey || target === this.#player) return;
    else if (shiftKey && key in PAN) this.#panes.at(-1).moveBy(PAN[key]);
    else if (key === "ArrowLeft" || key === "ArrowRight") this.#step(key === "ArrowLeft" ? -1 : 1);
    else if (key === "+" || key === "=") this.#zoom(ZOOM_STEP);
    else if (key === "-") this.#zoom(1 / ZOOM_STEP);
    else if (key === "0") this.#zoom(0);
    else if (event.repeat) return;
    else if (key.toLowerCase() === "b") this.#draw(!this.#drawing);
    else if (key.toLowerCase() === "f") this.#flick();
    else return;
    event.preventDefault();
  }
}
