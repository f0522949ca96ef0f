// One column of hits: asking for them, and what is said above them.

import { api, button, counted, empty, fill, h, loadInto, reporting, warning } from "../basics.js";
import { conditionsIn, narrowingOf } from "../filter/filter.js";
import { onChange } from "../shared/changes.js";
import { exportButton } from "../shared/export.js";
import { isSame, stale } from "../shared/selection.js";
import { openViewer } from "../viewer/viewer.js";
import { card, markChanged, walkable } from "./cards.js";
import { entryFor } from "./entries.js";
import { CHOICES, isTraced, seeksSources } from "./query.js";

const AT_ONCE = 48;
const MOST = 960;

export class Column {
  body = h("div.stack");
  #context;
  #kept;
  /** By item, the cards that are shown. */
  #cards = new Map();

  /** `subject` is the query's picture as the viewer takes it. `kept` has how many hits are shown. */
  constructor(context, kept) {
    [this.#context, this.#kept] = [context, kept];
    kept.k ??= AT_ONCE;
    walkable(this.body);
    onChange(context.signal, reporting(() => this.#markChanged()));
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
    return exportButton("the hits", async () => {
      const [shown, { hits }] = [[...this.#cards.keys()], await this.#search()];
      if (hits.length === shown.length && hits.every(({ item }, n) => isSame(item, shown[n]))) {
        return ["POST", "/search/export", { body: this.#request() }];
      }
      const [changed] = await this.#markChanged();
      const cause = changed ? `its file has changed: ${changed.id}` : "the collection has changed";
      throw new Error(`${cause}; search again, so that the export has the hits that you see`);
    });
  }

  async #markChanged() {
    const cards = this.#cards;
    const changed = await stale([...cards.keys()]);
    for (const item of changed) markChanged(cards.get(item));
    return changed;
  }

  #request() {
    const { like, unlike, text, part, filter, columns } = this.#context.query;
    const chosen = columns[this.#context.index];
    const choices = Object.fromEntries(["view", ...CHOICES].map((n) => [n, chosen[n] || null]));
    const { k } = this.#kept;
    const sources = this.#context.canTrace && seeksSources(this.#context.query, choices);
    return { like, unlike, text, part, k, sources, ...choices, ...narrowingOf(filter) };
  }

  #search(more = {}, signal = this.#context.signal) {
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

  #content(answer) {
    const { hits, sources, caveats } = answer;
    const { query, marks, subject } = this.#context;
    if (!hits.length) return [caveats.map(warning), noHits(query)];
    const explained = async () => (await this.#search({ explain: true })).hits;
    const entries = hits.map((hit, n) => entryFor(hit, n + 1, { subject, marks, explained }));
    const cards = hits.map((hit, n) => card(hit, n + 1, marks, () => openViewer(entries, n)));
    this.#cards = new Map(hits.map(({ item }, n) => [item, cards[n]]));
    const list = (classes, ariaLabel, shown) =>
      shown.length > 0 && [
        sources > 0 && h("h2", ariaLabel),
        h(`ol.auto-grid${classes}`, { ariaLabel }, shown),
      ];
    const showMore = reporting(() => this.#showMore());
    return [
      caveats.map(warning),
      this.#note(answer),
      list(".hits.sources", sources > 1 ? "Sources" : "Source", cards.slice(0, sources ?? 0)),
      list(".hits", sources === null ? "Hits" : "Look-alikes", cards.slice(sources ?? 0)),
      hits.length === this.#kept.k && hits.length < MOST && button(".more", showMore, "Show more"),
    ];
  }

  #note({ found, sources, indexed, caveats }) {
    const { query, change, canTrace } = this.#context;
    const note = (...content) => h("div.note.row.apart", content);
    const all = counted(indexed, "indexed picture");
    const among = conditionsIn(query.filter).length ? `what the filter leaves of ${all}` : all;
    if (found === false) {
      // Marked pictures are not among the hits, so nothing is known of them here.
      const which =
        query.like.length + query.unlike.length > 1 ? "Apart from those that you marked, no" : "No";
      return note(
        `${which} picture is likely to contain this very part, among ${among}. These only look like it.`,
      );
    }
    if (sources > 0 || query.part || !isTraced(query)) return null;
    const lookAgain = () => change({ part: true, columns: [] });
    const asPart = button("", lookAgain, "Look for it as a small detail");
    if (sources === 0) {
      const verdict = caveats.length ? "No source so far." : "No source found.";
      const said = ` It was looked for among ${among}. These only look like it.`;
      return note(h("p", h("strong", verdict), said), asPart);
    }
    if (!canTrace) return note(asPart);
    const command = h("code", "semblant index --view keypoints/kernel");
    return note(h("p", "Its source was not looked for. That needs ", command), asPart);
  }
}

function noHits({ filter }) {
  const remedy = conditionsIn(filter).length ? "Take a condition away." : "Index more pictures.";
  return empty("picture", "No hits", h("p", remedy));
}
