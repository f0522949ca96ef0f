// A study's link, and the people who have followed it.

import { button, fill, h } from "../shared/dom.js";
import { icon } from "../shared/icons.js";
import { reporting } from "../shared/notices.js";
import { card, table } from "./parts.js";

const LOOPBACK = /^(localhost|127\.[\d.]+|\[::1\])$/;

export function invitationCard({ invitation }, call, refresh) {
  if (!invitation) return null;
  const { open, instructions, max_groups } = invitation;
  const href = `${location.origin}/sort/${invitation.link}`;
  const link = h("input", { readOnly: true, value: href, ariaLabel: "Link for participants" });
  const copy = reporting(async ({ currentTarget }) => {
    link.select();
    // Over plain HTTP, a page at another machine has only the older way.
    if (navigator.clipboard) await navigator.clipboard.writeText(href);
    else document.execCommand("copy");
    fill(currentTarget, icon("check"), "Copied");
  });
  const toggle = reporting(async () => {
    await call("PATCH", "", { body: { open: !open } });
    await refresh();
  });
  const command = h("code", {}, "--host 0.0.0.0");
  return card(
    "Invite people",
    h("div.row.link", {}, link, button(".primary", copy, "Copy")),
    LOOPBACK.test(location.hostname) &&
      h(
        "p.quiet",
        {},
        "This link works only on this computer. For others, serve with ",
        command,
        ".",
      ),
    instructions && h("blockquote", {}, instructions),
    h(
      "div.row.apart",
      {},
      h("span.quiet", {}, `Up to ${max_groups} groups`),
      h(
        "div.row",
        {},
        h("a.button", { href, target: "_blank" }, "Open the link"),
        button("", toggle, open ? "Close the study" : "Reopen the study"),
      ),
    ),
  );
}

export function participantsCard({ invitation, participants, items }) {
  if (!invitation) return null;
  if (!participants.length)
    return card("Participants", h("p.empty", {}, "Nobody has started yet."));
  const rows = participants.map(({ subject, placed, finished }) => [
    subject,
    h("progress", { max: items, value: placed, ariaLabel: subject }),
    finished ? h("span.badge.good", {}, "Finished") : `${placed} of ${items}`,
  ]);
  const done = participants.filter(({ finished }) => finished).length;
  const headings = ["Subject", "Sorted", `${done} of ${participants.length} done`];
  return card("Participants", h("div.scrolls", {}, table(".bars", headings, rows)));
}
