// What a sort and a run of trials have in common: each move is kept in the browser and then sent.

import { api, pause } from "../shared/api.js";
import { h } from "../shared/dom.js";
import { Kept } from "./kept.js";
import { Saver } from "./saver.js";

const RETRY = 2000;

/** It fires "change" after each move, and when a picture turns out to be missing. */
export class Work extends EventTarget {
  /** What the server is sent: the number of `moves`, and where they have led. */
  state;
  /** What only the browser keeps. */
  local = { past: [], isFinishing: false };
  #path;
  #saved;
  #draft;
  #asking = null;

  /** `saved` is the server's state, which it takes at `route`. */
  constructor({ path, code, missing, preview }, saved, route = "") {
    super();
    [this.#path, this.#saved, this.state] = [path, saved, saved];
    [this.code, this.missing, this.isPreview] = [code, new Set(missing), preview];
    this.saver = new Saver(path + route);
    this.#draft = new Kept("localStorage", path);
    const { past, isFinishing, ...state } = this.#draft.get() ?? {};
    if (state.moves > saved.moves || JSON.stringify(state) === JSON.stringify(saved)) {
      [this.state, this.local] = [state, { past, isFinishing }];
    }
  }

  /** How many moves were made here that the server lacked when the page was drawn. */
  get unsent() {
    return this.state.moves - this.#saved.moves;
  }

  get isFinishing() {
    return this.local.isFinishing;
  }

  /** Sends those moves. After a `refusal`, nothing that would be refused again is tried. */
  begin(refusal) {
    if (refusal && refusal.status !== 409) this.state = this.#saved;
    if (refusal) this.#keep({ isFinishing: false });
    if (this.unsent) this.saver.save(this.state);
  }

  commit(state, local) {
    this.state = { moves: this.state.moves + 1, ...state };
    this.#keep(local);
    this.saver.save(this.state);
    this.dispatchEvent(new Event("change"));
  }

  /** It waits for the server, and a reload meanwhile carries on from here. */
  async finish() {
    this.#keep({ isFinishing: true });
    await this.saver.post(`${this.#path}/finish`);
    this.#draft.set(null);
  }

  pictureAt(place, size = "small") {
    return `/api${this.#path}/pictures/${place}?size=${size}`;
  }

  /** It has the class "blank" while it is tried again, until it loads or is found missing. */
  image(place) {
    const image = h("img", { src: this.pictureAt(place), alt: "", draggable: false });
    image.onload = () => image.classList.remove("blank");
    image.onerror = async () => {
      image.classList.add("blank");
      await (this.#asking ??= this.#askWhatIsMissing());
      if (this.missing.has(place)) return;
      await pause(RETRY);
      image.src = this.pictureAt(place);
    };
    return image;
  }

  async #askWhatIsMissing() {
    const { missing = [] } = await api("GET", this.#path).catch(() => ({}));
    this.#asking = null;
    if (missing.length <= this.missing.size) return;
    this.missing = new Set(missing);
    this.dispatchEvent(new Event("change"));
  }

  #keep(local) {
    Object.assign(this.local, local);
    this.#draft.set({ ...this.state, ...this.local });
  }
}
