// What is being searched for: its picture, its words, and what it is more and less like.

import { api } from "../shared/api.js";
import { button, h, named } from "../shared/dom.js";
import { icon } from "../shared/icons.js";
import { framed } from "../shared/pictures.js";
import { fileButton, wordsForm } from "./intake.js";
import { regionPicker } from "./region.js";

/** `change` is given the parts of the query that are to differ. */
export async function panel({ query, collection, change, signal }) {
  const images = [...query.like, ...query.unlike].map(({ image }) => image);
  const described = await Promise.all(images.map((image) => describe(image, signal)));
  const items = new Map(images.map((image, n) => [image, described[n]]));
  const [first, ...others] = query.like;

  const chips = (heading, kind, examples, skipped) => {
    const chip = ({ image, region }, n) => {
      const remove = () => change({ [kind]: query[kind].toSpliced(n + skipped, 1) });
      const content = [framed(items.get(image), region), icon("close")];
      return named(`Remove ${items.get(image).id}`, button(".chip.mount", remove, content));
    };
    const list = h(`div.chips.${kind}`, {}, examples.map(chip));
    return examples.length > 0 && h("section", {}, h("h2", {}, heading), list);
  };
  return h(
    "aside.panel",
    { ariaLabel: "Query" },
    h("div.row.apart", {}, h("a.back", { href: "#/" }, icon("back"), "All pictures"), fileButton()),
    wordsForm(collection, query.text, (text) => change(withWords(text, query, collection))),
    first && subject(items.get(first.image), query, change),
    chips("More like", "like", others, 1),
    chips("Less like", "unlike", query.unlike, 0),
  );
}

function subject(item, { like, unlike, part, columns }, change) {
  const { image, region } = like[0];
  // The other examples' boxes were found for the old one.
  const unboxed = (examples) => examples.map((example) => ({ image: example.image }));
  // Parts and wholes have different stages, so those that were chosen for one are dropped.
  const plain = columns.map(({ view, criterion }) => ({ view, criterion }));
  const choose = (region) =>
    change({
      like: unboxed(like).with(0, { image, region }),
      unlike: unboxed(unlike),
      part: false,
      columns: Boolean(region) === Boolean(like[0].region) ? columns : plain,
    });
  const onchange = ({ target }) => change({ part: target.checked, columns: plain });
  const isPart = h("input", { id: "part", type: "checkbox", checked: part, onchange });
  const whole = [
    h("p.quiet", {}, "Drag a box on the picture to search for that part."),
    typeof image === "string" &&
      h("label.row", {}, isPart, "It is a part of what I am looking for"),
  ];
  const boxed = h(
    "div.row.apart",
    {},
    h("span.quiet", {}, region && `A part, ${region[2]} × ${region[3]} pixels`),
    button("", () => choose(null), "Use the whole picture"),
  );
  return h(
    "section",
    {},
    h("div.stage", {}, regionPicker(item, region, choose)),
    h("h1.name", { title: item.id }, h("bdi", {}, item.id)),
    item.picture && (region ? boxed : whole),
  );
}

/** A view that cannot take words gives way to the default. */
function withWords(text, { columns }, { views }) {
  const takesWords = ({ view }) => views.some(({ name, text }) => text && name === view);
  const fitted = (column) => (takesWords(column) ? column : { view: "", criterion: "" });
  return { text, columns: text ? columns.map(fitted) : columns };
}

/** One that has gone is shown as a blank card, and the search says what is wrong. */
async function describe(image, signal) {
  const isItem = typeof image === "number";
  const path = isItem ? `/items/${image}` : `/uploads/${encodeURIComponent(image)}`;
  try {
    return { id: "Your picture", ...(await api("GET", path, { signal })) };
  } catch (error) {
    if (error.status === 404) return { id: "No longer here" };
    throw error;
  }
}
