// Hits as cards. All of a column's are one tab stop, and the arrow keys go between them.

import { button, h, icon, keys, named } from "../basics.js";
import { framed, showOutlines, showWords } from "../shared/pictures.js";
import { addressFor } from "./query.js";

const VERDICTS = { source: "Source", related: "Related" };
const CONTROLS = { "+": ".like", "=": ".like", "-": ".unlike", s: ".search-by", x: ".tick" };

export const cardKeys = () =>
  keys({ Arrows: "move", Enter: "look", "+ −": "mark", R: "refine", S: "search by it", X: "select" });

export const floatingKeys = (line) => h("div.floating-keys.floating.wide-only", line);

export const isConfirmed = ({ contains, verdict }) => Boolean(contains) || verdict === "source";

export function card(hit, rank, { marks, selection }, open) {
  const { item, box, contains, located, verdict, overlap, words } = hit;
  const badge = contains ? "Contains it" : VERDICTS[verdict];
  const frame = framed(item, box, overlap ? "large" : "small");
  showOutlines(frame, overlap ? [overlap.in_item] : []);
  showWords(frame, words, item.size ?? []);
  const picture = named(`Look closely at ${item.id}`, button(".mount", open, frame));
  const href = addressFor(item.number, null, item.version);
  const searchBy = h("a.search-by.overlaid", { href }, icon("search"));
  const name = h("span.name.clipped", { title: item.id }, h("bdi", item.id));
  const element = h(
    isConfirmed(hit) ? "li.hit" : located ? "li.hit.object" : "li.hit.guess",
    picture,
    h("span.rank.overlaid", rank),
    badge && h("span.contains.overlaid", badge),
    selection.tick(item),
    named("Search by this", searchBy),
    h("div.caption.inline.apart", name, marks.buttonsFor(hit)),
  );
  for (const control of element.querySelectorAll("a, button")) control.tabIndex = -1;
  return element;
}

export function markChanged(card) {
  card.querySelector(".contains")?.remove();
  card.append(h("span.contains.overlaid.changed", "Its file has changed"));
}

/** `kept.focused` is kept up to date. */
export function walkable(body, kept) {
  const pictures = () => [...body.querySelectorAll(".hit > .mount")];
  body.addEventListener("focusin", ({ target }) => {
    const hit = target.closest(".hit");
    if (!hit) return;
    kept.focused = pictures().indexOf(hit.firstChild);
    for (const each of pictures()) each.tabIndex = each === hit.firstChild ? 0 : -1;
  });
  body.onkeydown = (event) => {
    const hit = event.target.closest(".hit");
    if (!hit || event.ctrlKey || event.metaKey || event.altKey) return;
    const control = CONTROLS[event.key.toLowerCase()];
    if (/^(Arrow|Home|End)/.test(event.key)) next(pictures(), hit.firstChild, event.key)?.focus();
    else if (!control) return;
    else if (!event.repeat) hit.querySelector(control).click();
    event.preventDefault();
  };
}

function next(all, from, key) {
  const place = all.indexOf(from);
  const inOrder = { ArrowLeft: place - 1, ArrowRight: place + 1, Home: 0, End: all.length - 1 };
  if (key in inOrder) return all[inOrder[key]];
  const ahead = key === "ArrowUp" ? all.slice(0, place).reverse() : all.slice(place + 1);
  const { left, top } = from.getBoundingClientRect();
  const box = (each) => each.getBoundingClientRect();
  const nearest = ahead.find((each) => box(each).top !== top);
  const row = ahead.filter((each) => nearest && box(each).top === box(nearest).top);
  return row.sort((a, b) => Math.abs(box(a).left - left) - Math.abs(box(b).left - left))[0];
}
