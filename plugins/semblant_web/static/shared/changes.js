// News that the collection has changed, or that the server is back, for whatever follows that.

const news = new EventTarget();

/** `listener` is given the collection as it is now. */
export function onChange(signal, listener) {
  news.addEventListener("change", ({ detail }) => listener(detail), { signal });
}

/** For what failed to load. It is called once, when the server next answers after having been away. */
export function onReturn(listener) {
  news.addEventListener("return", listener, { once: true });
}

export function announce(type, detail) {
  news.dispatchEvent(new CustomEvent(type, { detail }));
}
