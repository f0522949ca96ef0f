// What is being searched for: its picture, its words, and what it is more and less like.

import { button, counted, h, icon, named, tool } from "../basics.js";
import { filterButton, filterChips } from "../filter/controls.js";
import { conditionsIn } from "../filter/filter.js";
import { framed } from "../shared/pictures.js";
import { boxKeys, drawOn } from "../shared/region.js";
import { openViewer } from "../viewer/viewer.js";
import { fileButton, wordsForm } from "./intake.js";
import { addressOf } from "./query.js";

/** `items` has each example's by its image. `change` is given the parts of the query that differ. */
export function panel({ query, items, subject, collection, change }) {
  const { filter, part } = query;
  const chips = (heading, kind, skipped) => {
    const chip = ({ image, region }, n) => {
      const remove = () => change({ [kind]: query[kind].toSpliced(n + skipped, 1) });
      const content = [framed(items.get(image), region), icon("close")];
      return named(`Remove ${items.get(image).id}`, button(".chip.mount", remove, content));
    };
    const examples = query[kind].slice(skipped);
    const list = h(`div.chips.auto-grid.${kind}`, examples.map(chip));
    return examples.length > 0 && h("section.stack.close", h("h2", heading), list);
  };
  const changed = [...items.values()].filter(({ hasChanged }) => hasChanged).length;
  const gone = [...items.values()].filter(({ isGone }) => isGone).length - changed;
  const leftOut = `${counted(gone, "picture is", "pictures are")} no longer here, and left out.`;
  const filtering = [() => filter, (filter) => change({ filter })];
  const back = h("a.back", { href: addressOf({ filter }) }, icon("back"), "All pictures");
  const onwords = (words) => change(withWords(words, query, collection));
  const examples = [chips("More like", "like", subject ? 1 : 0), chips("Less like", "unlike", 0)];
  return h(
    "aside.panel.vertical",
    { ariaLabel: "Query" },
    h("div.inline", back, filterButton(...filtering), fileButton()),
    subject && subjectSection(subject, part),
    wordsForm(collection, onwords, query),
    h("div.examples.optional", examples),
    changed > 0 && changedNote(changed, query, items, change),
    gone > 0 && gone < items.size && h("p.note", leftOut),
    filterChips(conditionsIn(filter), ...filtering),
  );
}

function changedNote(count, { like, unlike }, items, change) {
  const said =
    count > 1
      ? `The files of ${count} pictures have changed, so they are left out.`
      : "One picture is left out. Its file has changed since you chose it.";
  // A box was drawn on the old picture, and means nothing on the new.
  const asNow = (examples) =>
    examples.map((e) => (items.get(e.image).hasChanged ? { image: e.image } : e));
  const onclick = () => change({ like: asNow(like), unlike: asNow(unlike) });
  return h("div.note.row.apart", said, button("", onclick, "Use what is there now"));
}

function subjectSection(subject, part) {
  const { item, box, onbox } = subject;
  const frame = framed(item, box, "large");
  const name = h("h1.name.clipped", { title: item.id }, h("bdi", item.id));
  if (!item.picture) return h("section.subject", h("div.stage.centred", frame), name);

  Object.assign(drawOn(frame, item.size, box, onbox), { id: "region" });
  const look = tool("Look closely at the query", "expand", () => openViewer([subject], 0));
  // A finger scrolls here, and draws in the viewer, where there is room.
  const inViewer = () => openViewer([{ ...subject, isDrawing: true }], 0);
  const draw = button(".touch-only", inViewer, icon("box"), "Draw a box");
  const said = box ? `A part, ${box[2]} × ${box[3]} pixels` : "A detail of a larger picture";
  const whole = button("", () => onbox(null), "Use the whole picture");
  const hint = h("p.quiet.mouse-only", "Drag a box on the picture to search for that part.");
  const about = box || part ? [h("span.quiet.mouse-only", said), draw, whole] : [hint, draw];
  return h(
    "section.subject",
    h("div.stage.centred", frame),
    h("div.stack.close", h("div.inline.apart", name, look), h("div.row.apart", about), boxKeys()),
  );
}

/** Words are added to a picture. Other words start afresh, as the marks were for the old ones. */
function withWords(words, query, { views }) {
  const takesWords = ({ view }) => views.some(({ name, text }) => text && name === view);
  const fitted = (column) => (takesWords(column) ? column : { varied: column.varied });
  const differs = (name) => words[name] && query[name] && words[name] !== query[name];
  return {
    ...words,
    columns: words.text || words.unlike_text ? query.columns.map(fitted) : query.columns,
    ...(["text", "ocr"].some(differs) && { like: [], unlike: [], part: false }),
  };
}
