// Sends the latest state of someone's work until the server has it.

import { api, pause } from "/static/basics.js";

const RETRY = 1000;
const TIMEOUT = 15_000;

// 408 and 429 are a proxy's ways of asking for another try.
const isRefusal = ({ status }) => status >= 400 && status < 500 && ![408, 429].includes(status);

/** It fires "change" with its state, and "refused" with the server's `error`. */
export class Saver extends EventTarget {
  /** "saved", "saving", or "waiting" for the server to come back. */
  state = "saved";
  #path;
  #unsaved = null;
  #sending = Promise.resolve();

  constructor(path) {
    super();
    this.#path = path;
  }

  save(body) {
    const isIdle = !this.#unsaved;
    this.#unsaved = body;
    if (!isIdle) return;
    this.#sending = this.#send();
    this.#sending.catch((error) => this.dispatchEvent(new ErrorEvent("refused", { error })));
  }

  /** Once all is saved. It fails if that or this is refused. */
  async post(path) {
    await this.#sending;
    await this.#insist(() => this.#request("POST", path));
  }

  async #send() {
    this.#become("saving");
    while (this.#unsaved) {
      let body;
      await this.#insist(() => this.#request("PUT", this.#path, (body = this.#unsaved)));
      if (this.#unsaved === body) this.#unsaved = null;
    }
    this.#become("saved");
  }

  async #insist(attempt) {
    for (;;) {
      try {
        return await attempt();
      } catch (error) {
        if (isRefusal(error)) throw error;
        this.#become("waiting");
        await pause(RETRY);
      }
    }
  }

  #request(method, path, body) {
    return api(method, path, { body, signal: AbortSignal.timeout(TIMEOUT) });
  }

  #become(state) {
    this.state = state;
    this.dispatchEvent(new Event("change"));
  }
}
