// Whose work this tab shows.
//
// The key is in the history's entry, so a reload goes straight on. It is not in the address, which
// people pass on, and the entry's address is not the link, which the next person may open here.

import { api } from "../shared/api.js";
import { Kept } from "./kept.js";

const link = location.pathname.split("/").at(-1);
export const study = `/sorting/${link}`;

const AT_WORK = "#at-work";
const CODE_PARAMETERS = ["code", "PROLIFIC_PID"];

export class Visit {
  isPreview = new URLSearchParams(location.search).has("preview");
  #onchange;
  // People may not have noted a code that was made for them.
  #begun = new Kept("localStorage", study);
  // An earlier release kept a single key there, and each tab's own here.
  #begunInTab = new Kept("sessionStorage", study);

  constructor(onchange) {
    this.#onchange = onchange;
  }

  /** The code that the link carries, if any. */
  get code() {
    const parameters = new URLSearchParams(location.search);
    return CODE_PARAMETERS.map((name) => parameters.get(name)).find(Boolean) ?? null;
  }

  /** This person's work as the server has it, or null if they have not started. */
  async load() {
    if (location.hash === AT_WORK && history.state) return this.#own(history.state);
    const found = this.code && !this.isPreview && (await orNull(this.#find(this.code)));
    if (!found) return null;
    this.#hold(found);
    return this.#own(found);
  }

  /** The unfinished work of those whose codes were made in this browser. */
  async begunHere() {
    const all = await Promise.all(this.#begunKeys.map((key) => this.#own({ key })));
    const unfinished = all.filter((own) => own && !own.finished);
    this.#begun.set(unfinished.map(({ key }) => key));
    return unfinished;
  }

  async start(code, answers) {
    if (this.isPreview) return this.enter(await api("POST", `/previews/${link}`));
    // The holder of the link's code may have started in another window, or lost the reply.
    const found = this.code && (await orNull(this.#find(this.code)));
    if (found) return this.enter(found);
    const started = await api("POST", `${study}/sorts`, { body: { code, answers } });
    if (code === null) this.#begun.set([...this.#begunKeys, started.key]);
    return this.enter(started);
  }

  async resume(code) {
    return this.enter(await this.#find(code));
  }

  enter(found) {
    this.#hold(found);
    return this.#onchange();
  }

  leave() {
    history.replaceState(null, "", this.#address);
    return this.#onchange();
  }

  get #address() {
    return location.pathname + (this.isPreview ? "?preview" : "");
  }

  get #begunKeys() {
    return [...new Set([this.#begunInTab, this.#begun].flatMap((kept) => kept.get() ?? []))];
  }

  #hold({ key, code, completion_url }) {
    history.replaceState({ key, code, completion_url }, "", this.#address + AT_WORK);
  }

  #find(code) {
    return api("POST", `${study}/resume`, { body: { code } });
  }

  /** Work that is found by its code comes with no key once it is finished. */
  async #own(found) {
    if (!found.key) return { ...found, finished: true };
    const path = `${study}/sorts/${found.key}`;
    const own = await orNull(api("GET", path));
    return own && { ...own, key: found.key, path };
  }
}

function orNull(request) {
  return request.catch((error) => {
    if (error.status === 404) return null;
    throw error;
  });
}
