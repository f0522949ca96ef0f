// The ways that the page tells a person something.

import { isAbandoned } from "./api.js";
import { button, fill, h, named } from "./dom.js";
import { icon } from "./icons.js";

const SHOWN_FOR = 10_000;

export function notify(message) {
  const close = named(
    "Dismiss",
    button(".plain.square", () => notice.remove(), icon("close")),
  );
  const notice = h("div.notice", {}, h("p.sentence", {}, `${message}.`), close);
  fill(document.getElementById("notices"), notice);
  setTimeout(() => notice.remove(), SHOWN_FOR);
}

/** An event handler that reports its errors, and whose button waits until it is done. */
export function reporting(handler) {
  return async (event) => {
    const pressed = event?.submitter ?? event?.currentTarget;
    const waiting = pressed instanceof HTMLButtonElement ? pressed : {};
    if (waiting.ariaBusy === "true") return event.preventDefault();
    waiting.ariaBusy = "true";
    try {
      await handler(event);
    } catch (error) {
      if (!isAbandoned(error)) notify(error.message);
    } finally {
      waiting.ariaBusy = "false";
    }
  };
}

export function warning(message) {
  return h("div.warning", {}, icon("warning"), h("p.sentence", {}, `${message}.`));
}

/** Stands in for content that there is none of. */
export function empty(symbol, heading, ...rest) {
  return h("div.empty", {}, icon(symbol), h("h2", {}, heading), rest);
}

/** Fills `element` with what `load` gives, or with why it failed. */
export async function loadInto(element, load) {
  element.ariaBusy = "true";
  try {
    const content = await load();
    // An element that is put back in loses its focus, and how far it was scrolled.
    if (content !== element.firstChild) fill(element, content);
  } catch (error) {
    if (isAbandoned(error)) return;
    fill(element, warning(error.message));
  }
  element.ariaBusy = "false";
}

/** Shows a dialog until it is closed, and gives the value of the button that closed it. */
export function dialog(classes, ...content) {
  const element = h(`dialog${classes}`, {}, h("form", { method: "dialog" }, content));
  element.addEventListener("click", ({ target }) => target === element && element.close());
  document.body.append(element);
  element.showModal();
  // It belongs to the screen, which Back or a link may leave.
  addEventListener("hashchange", () => element.close(), { once: true });
  return new Promise((resolve) => {
    element.onclose = () => {
      element.remove();
      resolve(element.returnValue);
    };
  });
}

export async function confirmed(question, consequence, action, classes = ".primary") {
  const choices = [h("button", {}, "Cancel"), h(`button${classes}`, { value: "yes" }, action)];
  const content = [h("h2", {}, question), h("p", {}, consequence), h("div.row.end", {}, choices)];
  return (await dialog("", content)) === "yes";
}
