// A query and its address: #/search?like=17_40_30_120_90&like=52&unlike=8&view=yuv/histogram
// `seen=17_3fa2c41b09de` gives the version that an item had when it was chosen.

import { filterIn } from "../filter/filter.js";

/** What a column may choose, besides its view. */
export const CHOICES = ["criterion", "fusion", "feedback", "reranker", "varied"];
/** What a picture shows, what it does not, and what is written in it. */
export const WORDS = ["text", "unlike_text", "ocr"];

export function parse(parameters) {
  const chosen = (n) =>
    Object.fromEntries(CHOICES.map((name) => [name, parameters.getAll(name)[n] ?? ""]));
  const views = parameters.has("view") ? parameters.getAll("view") : [""];
  const versions = new Map(parameters.getAll("seen").map((text) => text.split("_")));
  const examples = (kind) => parameters.getAll(kind).map((text) => parseExample(text, versions));
  return {
    like: examples("like"),
    unlike: examples("unlike"),
    ...Object.fromEntries(WORDS.map((name) => [name, parameters.get(name) ?? ""])),
    part: parameters.has("part"),
    filter: filterIn(parameters),
    columns: views.slice(0, 2).map((view, n) => ({ view, ...chosen(n) })),
  };
}

export function addressOf({ like = [], unlike = [], part, filter = [], columns = [], ...words }) {
  const isGrid = !like.length && !isByWords(words);
  if (isGrid) return filter.length ? `#/?${new URLSearchParams(filter)}` : "#/";
  const parameters = new URLSearchParams();
  for (const example of like) parameters.append("like", written(example));
  for (const example of unlike) parameters.append("unlike", written(example));
  for (const { image, version } of [...like, ...unlike]) {
    if (version) parameters.append("seen", `${image}_${version}`);
  }
  for (const name of WORDS) if (words[name]) parameters.set(name, words[name]);
  if (part) parameters.set("part", "1");
  const used = CHOICES.filter((name) => columns.some((column) => column[name]));
  if (columns.length > 1 || columns[0]?.view || used.length) {
    for (const column of columns) {
      for (const name of new Set(["view", "criterion", ...used])) {
        parameters.append(name, column[name] ?? "");
      }
    }
  }
  for (const pair of filter) parameters.append(...pair);
  return `#/search?${parameters}`;
}

export const isByWords = ({ text, ocr }) => Boolean(text || ocr);

/** Words in pictures alone are sought in no view, so there is nothing to choose or to explain. */
export const usesViews = ({ like, text }) => Boolean(like.length || text);

/** The query in the address, which is ahead of the page while that loads. */
export function current() {
  return parse(new URLSearchParams(location.hash.split("?")[1]));
}

/** A new search by one picture, under the same filter. Only an item takes on the views that are chosen. */
export function addressFor(image, region, version) {
  const { like, part, filter, columns, ...words } = current();
  const isSameKind = !isByWords(words) && Boolean(region) === Boolean(part || like[0]?.region);
  const kept = typeof image === "number" && isSameKind ? columns : [];
  return addressOf({ like: [{ image, region, version }], filter, columns: kept });
}

/** What changes in a query when its picture gets another box, or none. */
export function boxed({ like, unlike, part, columns }, region) {
  // The other examples' boxes were found for the old one.
  const unboxed = (examples) => examples.map((example) => ({ ...example, region: null }));
  // Parts and wholes have different stages, so those that were chosen for one are dropped.
  const plain = columns.map(({ view, criterion }) => ({ view, criterion }));
  return {
    like: unboxed(like).with(0, { ...like[0], region }),
    unlike: unboxed(unlike),
    part: false,
    columns: Boolean(region) === Boolean(part || like[0].region) ? columns : plain,
  };
}

/** Whether it starts from a whole dropped picture, whose sources are then looked for. */
export function isTraced({ like: [first], ocr }) {
  return typeof first?.image === "string" && !first.region && !ocr;
}

/** Whether the server can put a query's sources first, in a column with these choices. */
export function seeksSources(query, choices) {
  const isRegion = query.like[0]?.region && !isByWords(query);
  return isTraced(query) || Boolean(isRegion && !Object.keys(choices).length);
}

/** An image is an item's number, or an upload's key. */
function parseExample(text, versions) {
  const [image, ...box] = text.split("_");
  const region = box.length ? box.map(Number) : null;
  return {
    image: /^\d+$/.test(image) ? Number(image) : image,
    region,
    version: versions.get(image),
  };
}

function written({ image, region }) {
  return [image, ...(region ?? [])].join("_");
}
