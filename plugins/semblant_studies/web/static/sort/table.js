// The pile and the groups as elements, and which pictures are selected.

import { button, fill, h, icon, named, styled } from "/static/basics.js";
import { PILE } from "./sort.js";

export class Table extends EventTarget {
  selected = new Set();
  #sort;
  #zones = [];
  #anchor = null;
  #isReviewing = false;

  constructor(sort) {
    super();
    this.#sort = sort;
    this.tiles = sort.places.map((place) => this.#tile(place));
    this.pile = this.#zone(PILE, h("h2", "To sort"));
    this.pile.lastChild.before(button(".resume", () => this.#review(false), "Back to sorting"));
    this.groups = h("div.groups.pane");
    this.element = h("div.table.grows", h("div.pile.pane", this.pile), this.groups);
    sort.addEventListener("change", () => this.#draw());
    this.#draw();
  }

  /** The place of the picture that an element is in, if it is in one. */
  placeOf(element) {
    const place = this.tiles.indexOf(element.closest(".picture"));
    return place < 0 ? null : place;
  }

  /** What an action on one picture applies to: the selection, if the picture is in it. */
  along(place) {
    return this.selected.has(place) ? [...this.selected] : [place];
  }

  toggle(place) {
    if (!this.selected.delete(place)) this.selected.add(place);
    this.#anchor = place;
    this.#showSelection();
  }

  /** Selects from the last picture that was toggled to this one, if they lie together. */
  extendTo(place) {
    const row = [...this.tiles[place].parentNode.children];
    const ends = [this.#anchor, place].map((each) => row.indexOf(this.tiles[each]));
    if (ends[0] < 0) return this.toggle(place);
    for (const tile of row.slice(Math.min(...ends), Math.max(...ends) + 1)) {
      this.selected.add(this.placeOf(tile));
    }
    this.#showSelection();
  }

  deselect() {
    this.selected.clear();
    this.#showSelection();
  }

  move(places, target) {
    if (target >= this.#zones.length) return;
    const isSeen = (place) => this.tiles[place].querySelector("img:not(.blank)");
    this.#sort.move(places.filter(isSeen), target);
    this.deselect();
  }

  /** Marks the group that pictures are about to go to; with no index, none. */
  aimAt(index) {
    this.#zones.forEach((zone, n) => zone.classList.toggle("target", n === index));
  }

  /** A zone is one stop for the Tab key, at the picture that last had focus there. */
  focus(tile) {
    for (const other of tile.parentNode.children) other.tabIndex = other === tile ? 0 : -1;
    tile.focus();
  }

  /** Gives the focus to the first zone that shows a picture. */
  enter() {
    const stops = [...this.element.querySelectorAll(".picture[tabindex='0']")];
    stops.find((tile) => tile.offsetParent)?.focus({ preventScroll: true });
  }

  /** On a crowded screen, either the groups are small cards or the pile is folded away. */
  arrange(isCrowded) {
    const hasPile = this.#sort.pile.length > 0;
    this.#isReviewing &&= isCrowded && hasPile;
    this.element.classList.toggle("cards", isCrowded && hasPile && !this.#isReviewing);
    this.element.classList.toggle("folded", !hasPile || this.#isReviewing);
  }

  #review(isOn, zone) {
    this.#isReviewing = isOn;
    this.deselect();
    this.dispatchEvent(new Event("review"));
    this.enter();
    zone?.scrollIntoView();
  }

  #tile(place) {
    const image = !this.#sort.missing.has(place) && this.#sort.image(place);
    const ariaLabel = `Picture ${place + 1}`;
    return h("div.picture", { role: "option", ariaLabel, ariaSelected: false }, image);
  }

  #zone(index, ...heading) {
    const ariaLabel = index === PILE ? "To sort" : `Group ${index + 1}`;
    const list = h("div.pictures", { role: "listbox", ariaMultiSelectable: true, ariaLabel });
    const moveHere = () => this.move([...this.selected], index);
    const [label, symbol] = index === PILE ? ["Put back", "undo"] : ["Move here", "plus"];
    const here = named(label, button(".here", moveHere, icon(symbol), h("span", label)));
    const header = h("header.inline", heading, h("span.quiet.size"), here);
    const zone = h("section.zone.vertical", header, list);
    zone.dataset.index = index;
    return zone;
  }

  #group(index) {
    const name = h("input", { maxLength: 60, ariaLabel: `Name of group ${index + 1}` });
    name.placeholder = "Add a name";
    // At each letter, since a finger that drags a picture does not leave the field.
    name.oninput = () => this.#sort.rename(index, name.value);
    const open = named(`Open group ${index + 1}`, button(".open", () => this.#review(true, zone)));
    const zone = this.#zone(index, h("kbd", index + 1), name, open);
    return zone;
  }

  #draw() {
    const { slots, pile } = this.#sort;
    for (const zone of this.#zones.splice(slots.length)) zone.remove();
    slots.forEach(({ name, pictures }, index) => {
      const zone = (this.#zones[index] ??= this.groups.appendChild(this.#group(index)));
      const field = zone.querySelector("input");
      if (field.value !== name) field.value = name;
      // About twice as wide as high.
      styled(zone, { "--across": Math.ceil(Math.sqrt(2 * pictures.length)) });
      this.#lay(zone, this.#sort.shown(pictures));
    });
    this.#lay(this.pile, pile);
  }

  #lay(zone, places) {
    const [list, tiles] = [zone.lastChild, places.map((place) => this.tiles[place])];
    const isMoved = (tile, n) => tile !== list.children[n];
    if (tiles.length !== list.children.length || tiles.some(isMoved)) {
      fill(list, tiles);
      tiles.forEach((tile, n) => (tile.tabIndex = n ? -1 : 0));
    }
    fill(zone.querySelector(".size"), places.length || "");
  }

  #showSelection() {
    this.tiles.forEach((tile, place) => (tile.ariaSelected = this.selected.has(place)));
    this.element.classList.toggle("selecting", this.selected.size > 0);
    this.dispatchEvent(new Event("select"));
  }
}
