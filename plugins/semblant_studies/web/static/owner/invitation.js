// A study's link, and what it asks of the people who follow it.

import {
  button, confirmed, counted, dialog, field, fill, h, icon, reporting,
} from "/static/semblant.js";
import { TASKS } from "../tasks.js";
import { completionField, wideCard } from "./parts.js";

const LOOPBACK = /^(localhost|127\.[\d.]+|\[::1\])$/;

export function invitationCard({ invitation }, call, refresh) {
  if (!invitation) return null;
  const { open, instructions, completion_url } = invitation;
  const href = `${location.origin}/sort/${invitation.link}`;
  const link = h("input", { readOnly: true, value: href, ariaLabel: "Link for participants" });
  const copy = reporting(async ({ currentTarget }) => {
    link.select();
    // Over plain HTTP, a page at another machine has only the older way.
    if (navigator.clipboard) await navigator.clipboard.writeText(href);
    else document.execCommand("copy");
    fill(currentTarget, icon("check"), "Copied");
  });
  const amend = async (body) => {
    await call("PATCH", "", { body });
    await refresh();
  };
  const toggle = reporting(async () => {
    if (!open || (await mayClose(await call("GET")))) await amend({ open: !open });
  });
  const code = (text) => h("code", text);
  const local = [
    "The link works only on this computer. For others, serve with ",
    code("--host 0.0.0.0"),
  ];
  const carried = ["To give someone a code, add ", code("?code=P01"), " to it. "];
  return wideCard(
    "Invite people",
    h("div.row.link", link, button(".primary", copy, "Copy")),
    h("p.quiet", carried, LOOPBACK.test(location.hostname) && [local, "."]),
    instructions && h("blockquote", instructions),
    h("p.quiet", outline(invitation), completion_url && ` They end at ${completion_url}`),
    h(
      "div.row",
      h("a.button", { href: `${href}?preview`, target: "_blank" }, "Preview"),
      button("", () => editWording(invitation, amend), "Edit the instructions"),
      button("", toggle, open ? "Close the study" : "Reopen the study"),
    ),
  );
}

function mayClose({ participants }) {
  const working = participants.filter(({ state }) => state === "working").length;
  const consequence =
    `The unfinished work of ${counted(working, "person", "people")} is kept, ` +
    "but cannot be handed in unless you reopen it.";
  return !working || confirmed("Close the study?", consequence, "Close it");
}

function outline({ task, items, batch, max_groups, trials, adaptive, ask_code, questions }) {
  const share = batch && batch < items.length ? `${batch} of the` : "all";
  const work =
    task === "sort"
      ? `Each person sorts ${share} ${items.length} pictures into up to ${max_groups} groups`
      : `${TASKS[task].label}: up to ${counted(trials, "trial")} each`;
  const asked = [...(ask_code ? ["code"] : []), ...questions.map(({ name }) => name)];
  return [
    `${work}${adaptive ? ", chosen where the answers so far say least" : ""}.`,
    asked.length > 0 && ` They are asked for: ${asked.join(", ")}.`,
  ];
}

/** The dialog stays until the server has the words, so that a failure loses none. */
function editWording({ instructions, completion_url }, amend) {
  const text = h("textarea", { rows: 8, maxLength: 4000, value: instructions });
  const completion = completionField(completion_url);
  const failure = h("p.sentence.bad.optional", { role: "alert" });
  const save = async (event) => {
    event.preventDefault();
    try {
      await amend({ instructions: text.value, completion_url: completion.control.value });
      text.closest("dialog").close();
    } catch (error) {
      fill(failure, `${error.message}.`);
    }
  };
  const cancel = button("", () => text.closest("dialog").close(), "Cancel");
  dialog(
    "",
    h("h2", "Edit the instructions"),
    h("p.quiet", "People who are at work see the change when they next open the page."),
    field("Instructions for participants", text),
    completion,
    failure,
    h("div.row.end", cancel, h("button.primary", "Save")),
  );
  text.form.onsubmit = save;
}
