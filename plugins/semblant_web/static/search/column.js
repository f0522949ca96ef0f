// One column of hits: asking for them, and what is said above them.

import { api, button, counted, empty, fill, h, loadInto, reporting, warning } from "../basics.js";
import { conditionsIn, narrowingOf } from "../filter/filter.js";
import { onChange } from "../shared/changes.js";
import { exportButton } from "../shared/export.js";
import { isSame, stale } from "../shared/items.js";
import { showOutlines } from "../shared/pictures.js";
import { openViewer } from "../viewer/viewer.js";
import { card, isConfirmed, markChanged, walkable } from "./cards.js";
import { entryFor } from "./entries.js";
import { isTraced, seeksSources, usesViews } from "./query.js";

const AT_ONCE = 48;
const MOST = 960;

export class Column {
  body = h("div.stack");
  #context;
  #kept;
  /** By item, the cards that are shown. */
  #cards = new Map();

  /** `subject` is the query's picture as the viewer takes it. `kept` has `k` and `focused`. */
  constructor(context, kept) {
    [this.#context, this.#kept] = [context, kept];
    kept.k ??= AT_ONCE;
    walkable(this.body, kept);
    onChange(context.signal, reporting(() => this.#markChanged()));
  }

  get numbers() {
    return [...this.#cards.keys()].map(({ number }) => number);
  }

  load() {
    return loadInto(this.body, async () => this.#content(await this.#search()));
  }

  focus(index = this.#kept.focused ?? 0) {
    this.body.querySelectorAll(".hit > .mount")[index]?.focus({ preventScroll: true });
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
    const { filter, columns, ...query } = this.#context.query;
    const { varied, ...chosen } = usesViews(query) ? columns[this.#context.index] : {};
    const choices = Object.fromEntries(Object.entries(chosen).filter(([, value]) => value));
    const sources = this.#context.canTrace && seeksSources(query, choices);
    const options = { k: this.#kept.k, sources, varied: Boolean(varied) };
    return { ...query, ...choices, ...narrowingOf(filter), ...options };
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
    this.focus(shown);
  }

  #content(answer) {
    const { hits, caveats } = answer;
    const { query, marks, subject, index } = this.#context;
    if (!hits.length) return [caveats.map(warning), noHits(query)];
    const groups = Object.entries(grouped(answer)).filter(([, own]) => own.length);
    const inOrder = groups.flatMap(([, own]) => own);
    const rankOf = (hit) => hits.indexOf(hit) + 1;
    const explained = async () => (await this.#search({ explain: usesViews(query) })).hits;
    const entries = inOrder.map((hit) => entryFor(hit, rankOf(hit), { subject, marks, explained }));
    const open = (hit) => () => openViewer(entries, inOrder.indexOf(hit));
    const cards = hits.map((hit, n) => card(hit, n + 1, this.#context, open(hit)));
    const cardOf = (hit) => cards[hits.indexOf(hit)];
    this.#cards = new Map(hits.map((hit) => [hit.item, cardOf(hit)]));
    cardOf(inOrder[0]).firstChild.tabIndex = 0;

    const outlines = hits.filter(({ overlap, verdict }) => overlap && verdict === "source");
    const frame = index === 0 && document.querySelector("#region:not(:has(.outlines))");
    if (frame) showOutlines(frame, outlines.map(({ overlap }) => overlap.in_query));
    const list = ([ariaLabel, own]) => [
      (groups.length > 1 || own[0].located || own[0].overlap) && h("h2", ariaLabel),
      h(`ol.auto-grid.hits${own[0] === outlines[0] ? ".sources" : ""}`, { ariaLabel }, own.map(cardOf)),
    ];
    const showMore = reporting(() => this.#showMore());
    return [
      caveats.map(warning),
      this.#note(answer),
      groups.map(list),
      hits.length === this.#kept.k && hits.length < MOST && button(".more", showMore, "Show more"),
    ];
  }

  #note({ hits, found, sources, indexed, caveats }) {
    const { query, change, canTrace } = this.#context;
    const note = (...content) => h("div.note.row.apart", content);
    const all = counted(indexed, "indexed picture");
    const among = conditionsIn(query.filter).length ? `what the filter leaves of ${all}` : all;
    const isRefined = query.like.length + query.unlike.length > 1;
    if (found === false) {
      // Marked pictures are not among the hits, so nothing is known of them here.
      const which = isRefined ? "Apart from those that you marked, no" : "No";
      const rest = hits[0].located ? "" : " These only look like it.";
      return note(`${which} picture is likely to contain this very part, among ${among}.${rest}`);
    }
    if (sources > 0 || query.part || isRefined || query.text || !isTraced(query)) return null;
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

/** By heading: the hits that hold the query's own pixels, apart from those that are only like it. */
function grouped({ hits, sources }) {
  const others = hits.slice(sources ?? 0);
  const traced = { [sources > 1 ? "Sources" : "Source"]: hits.slice(0, sources ?? 0) };
  const heading = sources === null ? "Hits" : "Look-alikes";
  if (!others.some(({ located }) => located)) return { ...traced, [heading]: others };
  return {
    ...traced,
    "The same pixels": others.filter(isConfirmed),
    "The object in other pictures": others.filter((hit) => !isConfirmed(hit)),
  };
}

function noHits({ filter, ocr }) {
  const remedy = ocr ? "No picture has those words. Try fewer." : "Index more pictures.";
  const isNarrowed = conditionsIn(filter).length > 0;
  return empty("picture", "No hits", h("p", isNarrowed ? "Take a condition away." : remedy));
}
