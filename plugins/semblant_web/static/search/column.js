// One column of hits: asking for them, and what is said above them.

import { conditionsIn, narrowingOf } from "../filter/filter.js";
import { api } from "../shared/api.js";
import { button, fill, h } from "../shared/dom.js";
import { empty, loadInto, reporting, warning } from "../shared/notices.js";
import { openViewer } from "../viewer/viewer.js";
import { card, walkable } from "./cards.js";
import { entryFor } from "./entries.js";
import { exportButton } from "./export.js";
import { CHOICES, isTraced } from "./query.js";

const AT_ONCE = 48;
const MOST = 960;

export class Column {
  body = h("div.hits-body");
  #options;
  #kept;

  /** `subject` is the query's picture as the viewer takes it. `kept` has how many hits are shown. */
  constructor({ query, index, marks, subject, change, signal }, kept) {
    this.#options = { query, index, marks, subject, change, signal };
    this.#kept = kept;
    kept.k ??= AT_ONCE;
    walkable(this.body);
  }

  /** Gives the hits, once they are shown. */
  async load() {
    let hits = [];
    await loadInto(this.body, async () => {
      const found = await this.#search();
      hits = found.hits;
      return this.#content(found);
    });
    return hits;
  }

  exportButton() {
    return exportButton("the hits", () => ["POST", "/search/export", { body: this.#request() }]);
  }

  #request() {
    const { like, unlike, text, part, filter, columns } = this.#options.query;
    const chosen = columns[this.#options.index];
    const choices = Object.fromEntries(["view", ...CHOICES].map((n) => [n, chosen[n] || null]));
    const { k } = this.#kept;
    return { like, unlike, text, part, k, sources: true, ...choices, ...narrowingOf(filter) };
  }

  #search(more = {}, signal = this.#options.signal) {
    return api("POST", "/search", { body: { ...this.#request(), ...more }, signal });
  }

  /** If it fails, the hits that are there stay. */
  async #showMore() {
    const shown = this.#kept.k;
    const found = await this.#search({ k: shown + AT_ONCE });
    this.#kept.k += AT_ONCE;
    fill(this.body, this.#content(found));
    this.body.querySelectorAll(".hit > .mount")[shown]?.focus({ preventScroll: true });
  }

  #content({ hits, found, sources, caveats }) {
    const { query, marks, subject } = this.#options;
    if (!hits.length) return noHits(query);
    const explained = async () => (await this.#search({ explain: true })).hits;
    const entries = hits.map((hit, n) => entryFor(hit, n + 1, { subject, marks, explained }));
    const cards = hits.map((hit, n) => card(hit, n + 1, marks, () => openViewer(entries, n)));
    const list = (classes, ariaLabel, shown) =>
      shown.length > 0 && [
        sources > 0 && h("h2", {}, ariaLabel),
        h(`ol${classes}`, { ariaLabel }, shown),
      ];
    const showMore = reporting(() => this.#showMore());
    return [
      caveats.map(warning),
      this.#note(found, sources),
      list(".hits.sources", sources > 1 ? "Sources" : "Source", cards.slice(0, sources ?? 0)),
      list(".hits", sources === null ? "Hits" : "Look-alikes", cards.slice(sources ?? 0)),
      hits.length === this.#kept.k && hits.length < MOST && button(".more", showMore, "Show more"),
    ];
  }

  #note(found, sources) {
    const { query, change } = this.#options;
    const note = (...content) => h("div.note", {}, content);
    const among = conditionsIn(query.filter).length
      ? "that the filter leaves"
      : "of the collection";
    if (found === false) {
      // Marked pictures are not among the hits, so nothing is known of them here.
      const which =
        query.like.length + query.unlike.length > 1 ? "Apart from those that you marked, no" : "No";
      return note(`${which} picture is likely to contain this very part. These only look like it.`);
    }
    if (sources > 0 || query.part || !isTraced(query)) return null;
    const lookAgain = () => change({ part: true, columns: [] });
    const asPart = button("", lookAgain, "Look for it as a small detail");
    if (sources === 0) {
      const said = ` It was not traced to any picture ${among}. These only look like it.`;
      return note(h("p", {}, h("strong", {}, "No source found."), said), asPart);
    }
    const command = h("code", {}, "semblant index --view keypoints/kernel");
    return note(h("p", {}, "Its source was not looked for. That needs ", command), asPart);
  }
}

function noHits({ filter }) {
  const remedy = conditionsIn(filter).length ? "Take a condition away." : "Index more pictures.";
  return empty("picture", "No hits", h("p", {}, remedy));
}
