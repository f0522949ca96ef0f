import { api } from "./api.js";

const AT_ONCE = 1000;
const MOST_KEPT = 20;

/** By key, the numbers of the last few selections. */
const selections = new Map();

/** Gives the key under which the server keeps some items' numbers, as in `#/?selection=KEY`. */
export async function select(numbers) {
  const items = [...numbers];
  const { key } = await api("POST", "/selections", { body: { items } });
  selections.delete(key);
  if (selections.set(key, items).size > MOST_KEPT) selections.delete(selections.keys().next().value);
  return key;
}

/** A server that has been started again has forgotten them. The same numbers get the same key. */
export const selectAgain = () => Promise.all([...selections.values()].map(select));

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
