// Two copies as large as the window allows: side by side or flicked, with one zoom for both.

import { Pane, button, fill, h, icon, keys, showOverlay, tool } from "/static/semblant.js";
import { present } from "./groups.js";

const ZOOM_STEP = 1.6;
const PAN = { ArrowLeft: [80, 0], ArrowRight: [-80, 0], ArrowUp: [0, 80], ArrowDown: [0, -80] };
const KEYS = {
  "← →": "another copy",
  F: "flick",
  S: "side by side",
  "+ − 0": "zoom",
  "Shift+arrows": "move",
};

/** The one to keep beside the copy at a place. `aligned` gives the address of one laid on another. */
export function compare(group, place, aligned) {
  const { copies, keep } = group;
  const others = present(group).filter((n) => n !== keep);
  const area = (n) => copies[n].size[0] * copies[n].size[1] * (copies[n].kind !== "unconfirmed");
  // All are laid on the largest, so that none loses detail, and a turned copy lines up too.
  const frame = [keep, ...others].reduce((a, b) => (area(b) > area(a) ? b : a));
  const stage = h("div.panes.pair.grows");
  const sideBySide = button("", () => flick(null), icon("columns"), "Side by side");
  let [index, panes, view] = [Math.max(others.indexOf(place), 0), [], null];

  function pane(n) {
    const isLaid = area(n) && copies[n].twin !== copies[frame].twin;
    const item = isLaid ? { ...copies[frame].item, picture: aligned(frame, n) } : copies[n].item;
    const label = h("bdi", n === keep && "To keep: ", copies[n].id);
    const onview = (now) => panes.forEach((own) => own.follow((view = now)));
    return new Pane({ item: { ...item, id: copies[n].id }, label, onview });
  }

  function step(by) {
    index = (index + by + others.length) % others.length;
    panes = [keep, others[index]].map(pane);
    fill(stage, panes.map(({ element }) => element));
    if (view) panes.forEach((own) => own.follow(view));
  }

  /** Shows only the "kept" one, or the "other", or with null both. */
  function flick(only = stage.dataset.only === "other" ? "kept" : "other") {
    stage.dataset.only = only ?? "";
    stage.classList.toggle("stacked", !(sideBySide.ariaPressed = !only));
  }

  const zoom = (factor) => () => panes[0].zoomBy(factor);
  const [closer, out] = [zoom(ZOOM_STEP), zoom(1 / ZOOM_STEP)];
  const [back, on] = [() => step(-1), () => step(1)];
  const actions = { ArrowLeft: back, ArrowRight: on, "+": closer, "=": closer, "-": out, 0: zoom(0) };
  Object.assign(actions, { f: () => flick(), s: () => flick(null) });

  function onkeydown(event) {
    const { key, shiftKey, ctrlKey, metaKey, altKey } = event;
    if (shiftKey && key in PAN) panes[0].moveBy(PAN[key]);
    else if (!(ctrlKey || metaKey || altKey)) (actions[key] ?? actions[key.toLowerCase()])?.();
  }

  const steps = [tool("Previous copy", "back", back), tool("Next copy", "forward", on)];
  const header = h(
    "header.row.toggles",
    h("div.inline", sideBySide, button("", actions.f, icon("flick"), "Flick")),
    h("div.inline", tool("Zoom out", "zoomOut", out), tool("Zoom in", "zoom", closer)),
    others.length > 1 && h("div.inline", steps),
    tool("Close", "close", () => dialog.close()),
  );
  const dialog = h("dialog.viewer.comparison", { ariaLabel: "Compare", tabIndex: -1, onkeydown });
  fill(dialog, header, stage, h("div.viewer-keys.row", keys(KEYS)));
  step(0);
  flick(null);
  showOverlay(dialog);
}
