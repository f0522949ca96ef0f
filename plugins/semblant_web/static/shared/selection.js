import { api } from "./api.js";

/** Gives the key under which the server keeps some items' numbers, as in `#/?selection=KEY`. */
export async function select(numbers) {
  return (await api("POST", "/selections", { body: { items: [...numbers] } })).key;
}
