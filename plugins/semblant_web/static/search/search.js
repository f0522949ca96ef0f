// The search screen: the query beside one or two columns of hits.

import { api, button, counted, fill, h, icon, named, tool } from "../basics.js";
import { Selection } from "../selection/selection.js";
import { go, memory } from "../shared/address.js";
import { onChange } from "../shared/changes.js";
import { cardKeys, floatingKeys } from "./cards.js";
import { Column } from "./column.js";
import { Marks } from "./marks.js";
import { menus } from "./menus.js";
import { panel } from "./panel.js";
import { addressOf, boxed, current, isByWords, parse, usesViews } from "./query.js";

export default async function searchScreen({ parameters, collection, signal }) {
  const query = parse(parameters);
  const kept = memory();
  const marks = new Marks((kept.marks ??= {}));
  const all = () => columns.flatMap((column) => column.numbers);
  const selection = new Selection({ collection, signal }, all);
  const items = await itemsOf(query, signal);
  // From here on an example is the picture that is shown, even if the address did not say which.
  const examples = [...query.like, ...query.unlike];
  for (const example of examples) example.version ??= items.get(example.image).version;

  /** Marks stay pending, unless they are being used, or were for another box or other words. */
  const change = (changes) => {
    const pending = !(changes.like && changes.unlike) && { marks: { ...kept.marks } };
    go(addressOf({ ...current(), ...changes }), { ...pending, ...selection.carried() });
  };
  // With words, every picture is only an example, which can be taken away.
  const first = !isByWords(query) && query.like[0];
  const onbox = (region) => change(boxed(query, region));
  const subject = first && { item: items.get(first.image), box: first.region, onbox };

  const canTrace = collection.methods.includes("trace");
  const asked = withoutTheGone(query, items);
  const shared = { query: asked, marks, selection, subject, change, canTrace, signal };
  kept.columns ??= query.columns.map(() => ({}));
  const columns = query.columns.map(
    (_, index) => new Column({ ...shared, index }, kept.columns[index]),
  );
  const sections = columns.map((column, index) => {
    const choose = (chosen) =>
      change({ columns: current().columns.map((c, n) => (n === index ? { ...c, ...chosen } : c)) });
    const extra = [column.exportButton(), layoutButton(query, index, collection.views, change)];
    return h(
      "section.column",
      menus({ query, index, collection, change: choose, extra }),
      column.body,
    );
  });
  const refine = () => marks.size && change(marks.appliedTo(query));
  const screen = h(
    "div.search.grows",
    { onkeydown: (event) => void (isRefineKey(event) && refine()) },
    panel({ query, items, subject, collection, change }),
    h("div.results.vertical", changedNote(signal), h("div.columns.grows", sections)),
    h("div.action-bars.vertical", refineBar(marks, refine), selection.bar),
    floatingKeys(cardKeys()),
  );
  Promise.all(columns.map((column) => column.load())).then(() => {
    if (signal.aborted) return;
    // The keyboard goes on from the hit that it was on, or else from the first.
    const isInUse = navigator.userActivation.hasBeenActive && document.activeElement === document.body;
    if (isInUse) columns[Math.max(0, kept.columns.findIndex((own) => "focused" in own))].focus();
    // On a phone it is the whole screen that scrolls.
    keepScrolled([document.querySelector("main"), ...sections], (kept.tops ??= []), signal);
  });
  return screen;
}

/** By its image, each example's item. One that has gone or changed is a blank card. */
async function itemsOf({ like, unlike }, signal) {
  const describe = async ({ image, version }) => {
    const path =
      typeof image === "number" ? `/items/${image}` : `/uploads/${encodeURIComponent(image)}`;
    const query = version && { v: version };
    try {
      return [image, { id: "Your picture", ...(await api("GET", path, { query, signal })) }];
    } catch (error) {
      if (error.status === 404) return [image, { id: "No longer here", isGone: true }];
      if (error.status === 409) {
        return [image, { id: "Its file has changed", isGone: true, hasChanged: true }];
      }
      throw error;
    }
  };
  return new Map(await Promise.all([...like, ...unlike].map(describe)));
}

/** If nothing would be left to search for, the server says what is wrong. */
function withoutTheGone(query, items) {
  const [like, unlike] = [query.like, query.unlike].map((examples) =>
    examples.filter(({ image }) => !items.get(image).isGone),
  );
  return like.length || isByWords(query) ? { ...query, like, unlike } : query;
}

function keepScrolled(elements, tops, signal) {
  elements.forEach((element, n) => {
    if (tops[n]) element.scrollTop = tops[n];
    // A click can come before the event of the scroll that led to it.
    for (const type of ["scroll", "click"]) {
      element.addEventListener(type, () => (tops[n] = element.scrollTop), { signal });
    }
  });
}

/** Hits do not change under the hand of someone who is going through them. */
function changedNote(signal) {
  const again = button("", () => go(location.hash), "Search again");
  const note = h("div.note.row.apart", "The collection has changed since this search.", again);
  const place = h("div", { role: "status" });
  onChange(signal, () => place.hasChildNodes() || fill(place, note));
  return place;
}

function layoutButton(query, index, views, change) {
  const { columns, text } = query;
  if (columns.length > 1) {
    const close = () => change({ columns: columns.toSpliced(index, 1) });
    return tool("Close this column", "close", close);
  }
  const fits = (view) => view.name !== columns[0].view && (text ? view.text : view.default);
  const other = views.find(fits);
  const open = () => change({ columns: [...columns, { view: other?.name ?? "", criterion: "" }] });
  return usesViews(query) && named(
    "Side by side",
    button("", open, icon("columns"), h("span.wide-only", "Side by side")),
  );
}

function refineBar(marks, refine) {
  const count = h("span");
  const bar = h("div.action-bar.floating.inline", count, button(".primary", refine, "Refine"));
  const show = () => {
    bar.hidden = !marks.size;
    fill(count, `${counted(marks.size, "hit")} marked`);
  };
  marks.addEventListener("change", show);
  show();
  return bar;
}

function isRefineKey({ key, target, ctrlKey, metaKey, altKey }) {
  return key.toLowerCase() === "r" && target.closest(".hit") && !(ctrlKey || metaKey || altKey);
}
