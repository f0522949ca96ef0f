// A participant's page: the welcome, the task, and thanks.

import { api, fill, ignoreRepeats, loadInto, notify, pause } from "/static/basics.js";
import { choiceScreen } from "./participant/choice.js";
import { closed, sending, thanks } from "./participant/endings.js";
import { study, Visit } from "./participant/visit.js";
import { welcome } from "./participant/welcome.js";
import { boardScreen } from "./sort/board.js";
import { Sort } from "./sort/sort.js";
import { Answers } from "./trials/answers.js";
import { trialsScreen } from "./trials/screen.js";

const RETRY = 2000;
const main = document.querySelector("main");
const visit = new Visit(show);
let shown = new AbortController();

/** Ends the last screen, and gives the signal that will end the next. */
function nextSignal() {
  shown.abort();
  return (shown = new AbortController()).signal;
}

/** Draws the page afresh from what the server has. `refusal` is the error that called for it. */
function show(refusal) {
  const signal = nextSignal();
  return loadInto(main, async () => {
    try {
      return await screen(signal, refusal);
    } catch (error) {
      const isOutage = error.status === 0 || error.status >= 500;
      if (isOutage) pause(RETRY).then(() => signal.aborted || show(refusal));
      throw error;
    }
  });
}

async function screen(signal, refusal) {
  const task = await api("GET", study, { signal });
  const own = await visit.load();
  // A screen that has been left must not take up anyone's work.
  signal.throwIfAborted();
  const work = own?.key && new (task.task === "sort" ? Sort : Answers)(own, task);
  const isOpen = task.open || visit.isPreview;
  if (isOpen && work?.isDisputed) return choiceScreen(work, () => show());
  if (own?.finished) return thanks(own, task, visit, work);
  if (!isOpen) return closed(work, signal, show);
  if (work?.rival) work.choose(work.state);
  if (refusal) notify(refusal.message);
  if (!work) return welcome(task, visit);

  work.saver.addEventListener("refused", ({ error }) => show(error), { signal });
  work.begin(refusal);
  const finish = () => {
    nextSignal();
    return sending(work, show);
  };
  if (work.isFinishing) return finish();
  const page = { task, signal, visit, onfinish: () => fill(main, finish()) };
  return task.task === "sort" ? boardScreen(work, page) : trialsScreen(work, page);
}

ignoreRepeats();
addEventListener("popstate", () => show());
// Back can bring a whole page out of the browser's cache, with the last person's work on it.
addEventListener("pageshow", ({ persisted }) => {
  if (!persisted) return;
  fill(main);
  show();
});
show();
