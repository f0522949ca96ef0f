// The keys of a screen on which things are settled one after another, faster than the server replies.

// In milliseconds. Nobody takes in the next thing so soon, so the key has bounced.
const BOUNCE = 250;

/**
 * `actions` has a function for each key, by its name in lower case. Ctrl+Z counts as "u". Those of
 * `settling` act once, however they are held or bounce. While `waiting(key)` gives a promise, keys
 * are kept, and then act in order.
 */
export function shortcuts(actions, { settling = [], waiting = () => null, signal }) {
  const typed = [];
  let last = {};

  async function act(key) {
    if (typed.push(key) > 1) return;
    try {
      for (; typed.length; typed.shift()) {
        while (waiting(typed[0])) await waiting(typed[0]);
        if (!signal.aborted) actions[typed[0]]();
      }
    } finally {
      typed.length = 0;
    }
  }

  function onkeydown(event) {
    const { target, timeStamp, repeat, ctrlKey, metaKey, altKey } = event;
    let key = event.key.toLowerCase();
    if (ctrlKey || metaKey) key = key === "z" && "u";
    if (altKey || !Object.hasOwn(actions, key) || document.querySelector("dialog[open]")) return;
    const hasBounced = key === last.key && timeStamp - last.timeStamp < BOUNCE;
    last = { key, timeStamp };
    const isControls = key === "enter" && target.closest("button:not(.once), a, summary");
    if (isControls || target.closest("input, select, textarea")) return;
    if (hasBounced && settling.includes(key)) return event.preventDefault();
    if (key === "enter" && target.closest("button")) return;
    event.preventDefault();
    if (repeat && !key.startsWith("arrow")) return;
    target.blur();
    act(key);
  }

  // Enter presses a button that Tab has led to, and not one that was merely clicked before.
  const onclick = ({ detail, target }) => detail && target.closest("button, a")?.blur();
  if (document.activeElement.matches("a:not(:focus-visible)")) document.activeElement.blur();
  addEventListener("click", onclick, { signal, capture: true });
  addEventListener("keydown", onkeydown, { signal });
}
