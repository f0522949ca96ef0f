import { api } from "./api.js";

const AT_ONCE = 1000;

/** Gives the key under which the server keeps some items' numbers, as in `#/?selection=KEY`. */
export async function select(numbers) {
  return (await api("POST", "/selections", { body: { items: [...numbers] } })).key;
}

export const isSame = (item, other) =>
  item.number === other?.number && item.version === other.version;

/** Those of some items that have changed or left the collection since they were shown. */
export async function stale(items) {
  const now = new Map();
  for (let start = 0; start < items.length; start += AT_ONCE) {
    const body = items.slice(start, start + AT_ONCE).map(({ number }) => number);
    for (const item of await api("POST", "/items/lookup", { body })) now.set(item.number, item);
  }
  return items.filter((item) => !isSame(item, now.get(item.number)));
}
