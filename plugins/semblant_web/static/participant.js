// A participant's page: the instructions, the board, and thanks.

import { api } from "./shared/api.js";
import { button, h } from "./shared/dom.js";
import { empty, loadInto, reporting } from "./shared/notices.js";
import { boardScreen } from "./sort/board.js";
import { instructions } from "./sort/instructions.js";
import { Kept } from "./sort/kept.js";
import { Sort } from "./sort/sort.js";

const study = `/sorting/${location.pathname.split("/").at(-1)}`;
// The key stays out of the address, so that passing that on shows nobody's sort. A reload goes
// straight on; a new tab asks, since another person may be at the same computer.
const inTab = new Kept("sessionStorage", study);
const inBrowser = new Kept("localStorage", study);

let visit = new AbortController();

function show() {
  visit.abort();
  const { signal } = (visit = new AbortController());
  return loadInto(document.querySelector("main"), async () => {
    const task = await api("GET", study);
    const sort = await load(inTab.get(), task);
    if (sort?.finished) return thanks(task);
    if (!task.open)
      return empty("piles", "This study is closed", h("p", {}, "Thank you for coming."));
    if (sort) return boardScreen({ sort, task, signal, reload: show });
    return welcome(task, await load(inBrowser.get(), task));
  });
}

async function load(key, task) {
  try {
    return key && (await Sort.load(`${study}/sorts/${key}`, task));
  } catch (error) {
    if (error.status === 404) return null;
    throw error;
  }
}

function enter(key) {
  inTab.set(key);
  inBrowser.set(key);
  return show();
}

function welcome(task, earlier) {
  const start = reporting(async () => enter((await api("POST", `${study}/sorts`)).key));
  const resume = () => enter(inBrowser.get());
  const choices =
    earlier && !earlier.finished
      ? [button(".primary", resume, "Continue my sort"), button("", start, "I am someone else")]
      : button(".primary", start, "Start");
  const heading = h("h1", {}, "Sort the pictures");
  return h("div.card.welcome", {}, heading, instructions(task), h("div.row", {}, choices));
}

function thanks(task) {
  const next = task.open && button("", () => enter(null), "Let the next person sort");
  return empty(
    "check",
    "Thank you",
    h("p", {}, "Your sort is saved. You can close this page."),
    next,
  );
}

show();
