// The screens after the task, or in its place.

import { api, button, counted, empty, h, pause, warning } from "/static/basics.js";
import { saving } from "./bar.js";
import { study } from "./visit.js";

const POLL = 3000;

const yourCode = (code) => code && h("p", "Your code is ", h("strong.code", code));

export function thanks({ code, completion_url, preview }, task, visit, work) {
  const again = preview ? "Preview again" : task.open && "Let the next person start";
  const elsewhere =
    "you had already finished in another window. That is what counts, and it differs from " +
    "what was here. If that is wrong, tell the researcher";
  const onward = { href: completion_url, rel: "noreferrer" };
  return empty(
    "check",
    "Thank you",
    h("p", preview ? "This was a preview, and is not counted." : "Your answers are saved."),
    work?.isDisputed && warning(elsewhere),
    yourCode(code),
    completion_url && h("a.button.primary", onward, "Complete the study"),
    again && button("", () => visit.leave(), again),
  );
}

/** In place of the task, so that nothing can be changed while the server is awaited. */
export function sending(work, show) {
  work.finish().then(() => show(), show);
  const wait = "Please keep this page open until it thanks you.";
  return empty("upload", "Sending your answers", h("p", wait), saving(work));
}

export function closed(work, signal, show) {
  if (work) whenOpen(signal).then(() => signal.aborted || show());
  const moves = work?.unsent > 1 ? counted(work.unsent, "move") : "move";
  const unsent = (work?.unsent > 0 || work?.rival) && `your last ${moves} did not reach it`;
  const loss = unsent || (work?.isFinishing && "your answers were not handed in before that");
  return empty(
    "piles",
    "This study is closed",
    loss && warning(`${loss}. Only this browser can send what is missing, so tell the researcher`),
    h("p", "Whatever you have done is kept, and you can go on if the study is opened again."),
    yourCode(work?.code),
  );
}

async function whenOpen(signal) {
  while (!signal.aborted) {
    await pause(POLL);
    if ((await api("GET", study, { signal }).catch(() => null))?.open) return;
  }
}
