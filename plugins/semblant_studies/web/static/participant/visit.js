// Whose work this tab shows.
//
// The tab keeps the key of the last person who came, so a reload goes straight on. The address has
// only a mark of that visit: people pass addresses on, and Back leads to those of earlier people.

import { api, Kept } from "/static/basics.js";

const link = location.pathname.split("/").at(-1);
export const study = `/sorting/${link}`;

const AT_WORK = "#at-work";
const CODE_PARAMETERS = ["code", "PROLIFIC_PID"];

export class Visit {
  isPreview = new URLSearchParams(location.search).has("preview");
  #onchange;
  // People may not have noted a code that was made for them.
  #begun = new Kept("localStorage", study);
  #tab = new Kept("sessionStorage", `${study}/visit`);

  constructor(onchange) {
    this.#onchange = onchange;
  }

  /** The code that this person's link carried, if any. */
  get code() {
    if (location.hash.startsWith(AT_WORK)) return this.#held.linkCode ?? null;
    const parameters = new URLSearchParams(location.search);
    return CODE_PARAMETERS.map((name) => parameters.get(name)).find(Boolean) ?? null;
  }

  /** This person's work as the server has it, or null if they have not started. */
  async load() {
    if (location.hash.startsWith(AT_WORK)) {
      return location.hash === this.#held.mark ? this.#own(this.#held) : null;
    }
    this.#tab.set({ linkCode: this.code });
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
    return this.#begun.get() ?? [];
  }

  /** The history's entry serves where storage is switched off, but a failed reload loses it. */
  get #held() {
    return this.#tab.get() ?? history.state ?? {};
  }

  #hold({ key, code, completion_url }) {
    const mark = `${AT_WORK}-${Date.now().toString(36)}`;
    this.#tab.set({ key, code, completion_url, mark, linkCode: this.code });
    history.replaceState(this.#held, "", this.#address + mark);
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
