// Sends the latest arrangement until the server has it. It fires "change" with its state.

import { api, pause } from "../shared/api.js";

const RETRY = 1000;
const PATIENCE = 15_000;

export class Saver extends EventTarget {
  /** "saved", "saving", "waiting" for the server to come back, or "refused" with an `error`. */
  state = "saved";
  settled = Promise.resolve();
  #path;
  #unsaved = null;

  constructor(path) {
    super();
    this.#path = path;
  }

  save(arrangement) {
    const isIdle = !this.#unsaved;
    this.#unsaved = arrangement;
    if (isIdle) this.settled = this.#send();
  }

  async #send() {
    this.#become("saving");
    while (this.#unsaved) {
      const body = this.#unsaved;
      try {
        await api("PUT", this.#path, { body, signal: AbortSignal.timeout(PATIENCE) });
        if (this.#unsaved === body) this.#unsaved = null;
      } catch (error) {
        if (error.status >= 400 && error.status < 500) {
          [this.#unsaved, this.error] = [null, error];
          return this.#become("refused");
        }
        this.#become("waiting");
        await pause(RETRY);
      }
    }
    this.#become("saved");
  }

  #become(state) {
    this.state = state;
    this.dispatchEvent(new Event("change"));
  }
}
