// A query and its address: #/search?like=17_40_30_120_90&like=52&unlike=8&view=yuv/histogram

/** What a column may choose, besides its view. */
export const CHOICES = ["criterion", "fusion", "feedback", "reranker"];

export function parse(parameters) {
  const chosen = (n) =>
    Object.fromEntries(CHOICES.map((name) => [name, parameters.getAll(name)[n] ?? ""]));
  const views = parameters.has("view") ? parameters.getAll("view") : [""];
  return {
    like: parameters.getAll("like").map(parseExample),
    unlike: parameters.getAll("unlike").map(parseExample),
    text: parameters.get("text") ?? "",
    part: parameters.has("part"),
    columns: views.slice(0, 2).map((view, n) => ({ view, ...chosen(n) })),
  };
}

export function addressOf({ like = [], unlike = [], text, part, columns = [] }) {
  if (!like.length && !text) return "#/";
  const parameters = new URLSearchParams();
  for (const example of like) parameters.append("like", written(example));
  for (const example of unlike) parameters.append("unlike", written(example));
  if (text) parameters.set("text", text);
  if (part) parameters.set("part", "1");
  const used = CHOICES.filter((name) => columns.some((column) => column[name]));
  if (columns.length > 1 || columns[0]?.view || used.length) {
    for (const column of columns) {
      for (const name of new Set(["view", "criterion", ...used])) {
        parameters.append(name, column[name] ?? "");
      }
    }
  }
  return `#/search?${parameters}`;
}

/** The query in the address, which is ahead of the page while that loads. */
export function current() {
  return parse(new URLSearchParams(location.hash.split("?")[1]));
}

/** A new search by one picture, with the views that are chosen now. */
export function addressFor(image) {
  const { columns, text } = current();
  return addressOf({ like: [{ image }], columns: text ? [] : columns });
}

/** An image is an item's number, or an upload's key. */
function parseExample(text) {
  const [image, ...box] = text.split("_");
  const region = box.length ? box.map(Number) : null;
  return { image: /^\d+$/.test(image) ? Number(image) : image, region };
}

function written({ image, region }) {
  return [image, ...(region ?? [])].join("_");
}
