// What a sort and a run of trials have in common: each move is kept in the browser and then sent.

import { api, h, Kept, pause } from "/static/basics.js";
import { Saver } from "./saver.js";

const RETRY = 2000;
const WINDOW = Math.random().toString(36).slice(2);
// This window's own drafts, since another one may write over them in the browser's storage.
const drafts = new Map();

const isAlike = (...states) =>
  new Set(states.map((state) => JSON.stringify({ ...state, moves: 0 }))).size === 1;

/** It fires "change" after each move, and when a picture turns out to be missing. */
export class Work extends EventTarget {
  /** What the server is sent: the number of `moves`, and where they have led. */
  state;
  /** What only the browser keeps. */
  local = { past: [], isFinishing: false };
  /** The server's state, if another window saved that while this one went its own way. */
  rival = null;
  /** Whether the server's state has been handed in. */
  isFinished;
  #path;
  #saved;
  #draft;
  #asking = null;

  /** `saved` is the server's state, which it takes at `route`. */
  constructor({ path, code, missing, preview, finished, window: savedBy }, saved, route = "") {
    super();
    [this.#path, this.#saved, this.state, this.isFinished] = [path, saved, saved, finished];
    [this.code, this.missing, this.isPreview] = [code, new Set(missing), preview];
    this.saver = new Saver(`${path}${route}?after=${saved.moves}&window=${WINDOW}`);
    this.saver.addEventListener("change", () => this.#noteSaved());
    this.#draft = new Kept("localStorage", path);
    const draft = drafts.get(path) ?? this.#draft.get();
    if (!draft) return;
    const { past, isFinishing, after, writer, ...state } = draft;
    const follows = state.moves > saved.moves && (after === saved.moves || writer === savedBy);
    const isOnlyBehind = state.moves === after && !isFinishing;
    if (isAlike(state, saved)) {
      this.local = { past, isFinishing };
    } else if (!isOnlyBehind) {
      [this.state, this.local] = [state, { past, isFinishing }];
      if (finished || !follows) this.rival = saved;
    }
  }

  /** How many moves were made here that the server lacks. */
  get unsent() {
    return this.rival ? 0 : this.state.moves - this.#saved.moves;
  }

  /** Whether it takes the person to choose between this state and its `rival`. */
  get isDisputed() {
    return this.rival !== null;
  }

  /** Goes on from this state or from its `rival`. A subclass says how the two are `combined`. */
  choose(kept) {
    const [state, local] = this.combined(kept, kept === this.rival ? this.state : this.rival);
    this.state = { moves: this.rival.moves + (isAlike(state, this.rival) ? 0 : 1), ...state };
    this.rival = null;
    this.#keep({ ...local, isFinishing: false });
  }

  /** So that this window's state can be handed in after all, in place of its `rival`. */
  reopen() {
    return api("POST", `${this.#path}/reopen`, { query: { moves: this.rival.moves } });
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
    await this.saver.post(`${this.#path}/finish?moves=${this.state.moves}`);
    this.#write(null);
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

  #noteSaved() {
    const isLatest = drafts.get(this.#path)?.moves === this.state.moves;
    if (this.saver.state !== "saved" || !isLatest) return;
    this.#saved = this.state;
    this.#keep();
  }

  #keep(local) {
    Object.assign(this.local, local);
    this.#write({ ...this.state, ...this.local, after: this.#saved.moves, writer: WINDOW });
  }

  #write(draft) {
    drafts.set(this.#path, draft);
    this.#draft.set(draft);
  }
}
