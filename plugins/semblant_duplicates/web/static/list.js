// Every group in a line, with what has become of it.

import { button, counted, fill, h, thumbnail } from "/static/semblant.js";
import { failure, isToDo, spare } from "./groups.js";

/** The lines are not stops for the Tab key, as the arrow keys go through them. */
export function list(groups, onchoose) {
  const lines = groups.map(({ number }) => button(".plain", () => onchoose(number)));
  let current;

  function refresh(group) {
    const { number, copies, keep } = group;
    const line = lines[number];
    const [cover] = [copies[keep], ...copies].flatMap(({ item }) => item ?? []);
    const name = h("bdi.clipped", copies[keep].id);
    const words = h("span.lines", name, h("span.quiet.clipped", summary(group)));
    fill(line, h("span.tile", cover && thumbnail(cover)), words).tabIndex = -1;
    line.classList.toggle("done", !isToDo(group));
    line.classList.toggle("noted", copies.some(({ note }) => note));
  }

  function mark(number) {
    if (current) current.ariaCurrent = null;
    current = Object.assign(lines[number], { ariaCurrent: "true" });
    current.scrollIntoView({ block: "nearest" });
  }

  groups.forEach(refresh);
  return {
    element: h("div.groups.wide-only", { role: "group", ariaLabel: "Groups" }, lines),
    refresh,
    mark,
  };
}

function summary(group) {
  const { copies, isPending } = group;
  const count = (state) => copies.filter((copy) => copy.state === state).length;
  if (isPending) return "Working…";
  const failed = copies.filter(failure).length;
  const done = [
    count("moved") && `${count("moved")} moved`,
    count("apart") && "not the same",
    failed && `${failed} not moved`,
  ];
  const all = group.is_settled ? " kept" : spare(group).length ? "" : " stay";
  return done.filter(Boolean).join(", ") || counted(count("here"), "file") + all;
}
