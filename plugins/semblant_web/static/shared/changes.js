// News that the collection has changed, for the screens that follow it.

const changes = new EventTarget();

/** `listener` is given the collection as it is now. */
export function onChange(signal, listener) {
  changes.addEventListener("change", ({ detail }) => listener(detail), { signal });
}

export function announce(collection) {
  changes.dispatchEvent(new CustomEvent("change", { detail: collection }));
}
