// The ways that the page tells a person something.

import { isAbandoned } from "./api.js";
import { onReturn } from "./changes.js";
import { fill, h } from "./dom.js";
import { icon, tool } from "./icons.js";

const sentence = (message) => h("p.sentence", String(message).replace(/(?<!\?)$/, "."));

const SHOWN_FOR = 10_000;

const notices = document.getElementById("notices");

export function notify(message) {
  const close = tool("Dismiss", "close", () => notice.remove(), ".plain");
  const notice = h("div.notice.inline", sentence(message), close);
  setTimeout(show(notice), SHOWN_FOR);
}

/** Says what is being done, until the promise of it is settled. */
export function meanwhile(doing, promise) {
  return promise.finally(show(h("div.notice.busy.inline", h("p", `${doing}…`))));
}

/** Gives a function that takes it away. A modal dialog covers and disables all that is outside it. */
function show(notice) {
  const place = () => {
    const top = [...document.querySelectorAll("dialog:modal")].at(-1);
    top?.addEventListener("close", place, { once: true });
    if (notices.parentElement !== (top ?? document.body)) (top ?? document.body).append(notices);
  };
  place();
  fill(notices, notice);
  return () => notice.remove();
}

/** A handler that reports its errors, and whose button waits for it. Its form is not sent. */
export function reporting(handler) {
  return async (event) => {
    if (event?.type === "submit") event.preventDefault();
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
  return h("div.warning", icon("warning"), sentence(message));
}

/** Stands in for content that there is none of. */
export function empty(symbol, heading, ...rest) {
  return h("div.empty", icon(symbol), h("h2", heading), rest);
}

/** Fills `element` with what `load` gives, or with why it failed, until the server is back. */
export async function loadInto(element, load) {
  element.ariaBusy = "true";
  try {
    const content = await load();
    // An element that is put back in loses its focus, and how far it was scrolled.
    if (content !== element.firstChild) fill(element, content);
  } catch (error) {
    if (isAbandoned(error)) return;
    const said = warning(error.message);
    fill(element, said);
    if (error.status === 0) onReturn(() => said.isConnected && loadInto(element, load));
  }
  element.ariaBusy = "false";
}

/** Shows a dialog until it is closed, and gives the value of the button that closed it. */
export function dialog(classes, ...content) {
  const element = h(`dialog${classes}`, h("form", { method: "dialog" }, content));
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

/** Gives the value of the choice, or "". Each is `[label, value, classes]`, and "Cancel" is added. */
export function choose(question, content, ...choices) {
  const choice = ([label, value = "", classes = ""]) => h(`button${classes}`, { value }, label);
  const buttons = h("div.row.end", [["Cancel"], ...choices].map(choice));
  return dialog("", h("h2", question), h("p", content), buttons);
}

export async function confirmed(question, consequence, action, classes = ".primary") {
  return Boolean(await choose(question, consequence, [action, "yes", classes]));
}

/** How far some work has come. With no `total`, that is unknown. */
export function progressBar({ task, done, total }) {
  return h("progress", { ariaLabel: task, ...(total && { max: total, value: done }) });
}

/** An element that fills itself with what `load` gives. That is handed the element. */
export function loaded(load, element = h("div.stack")) {
  loadInto(element, () => load(element));
  return element;
}
