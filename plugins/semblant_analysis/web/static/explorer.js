// A finished map, with its buttons, and what can be done with a selection.

import {
  actions, button, counted, fill, go, h, icon, keys, reporting, select, tool, viewItems,
  withSelection,
} from "/static/semblant.js";
import { listen, ZOOM_STEP } from "./gestures.js";
import { Plane } from "./plane.js";
import { Points } from "./points.js";

const KEYS = {
  "Shift+drag": "select",
  Arrows: "move",
  "+ − 0": "zoom",
  Space: "select in the ring",
  Enter: "look closely",
  Esc: "clear",
};

/** `state` has the `camera` and the `lassos`, as plain values, and is kept up to date. */
export function explorer(layout, state, signal) {
  const points = new Points(layout);
  const bar = h("div.map-selection.floating.optional.row", { role: "status" });
  const plane = new Plane(points, state.camera, signal, () => setLassos(state.lassos));

  function setLassos(lassos) {
    state.lassos = lassos;
    points.selected.fill(0);
    for (const lasso of lassos) points.select(lasso);
    const numbers = points.selectedNumbers();
    const leave = (path) =>
      reporting(async () => go(withSelection(path, await select(numbers))));
    const clear = tool("Clear the selection", "close", () => setLassos([]), ".plain");
    const buttons = [
      button(".primary", leave("/"), "Browse"),
      actions.map(({ label, path }) => button("", leave(path), label)),
    ];
    const count = h("strong", counted(numbers.length, "picture"));
    fill(bar, lassos.length > 0 && [count, numbers.length > 0 && buttons, clear]);
    plane.redraw();
  }

  const selecting = button("", () => setSelecting(!isSelecting()), icon("box"), "Select");
  const isSelecting = () => selecting.ariaPressed === "true";
  function setSelecting(isOn) {
    selecting.ariaPressed = isOn;
    plane.element.classList.toggle("selecting", isOn);
  }
  setSelecting(false);
  selecting.title = "Drag round some pictures";

  listen(plane, {
    isSelecting,
    onlasso: (lasso) => setLassos([...state.lassos, lasso]),
    onclear: () => setLassos([]),
    onopen: (items) => viewItems(items, 0),
  });

  const moving = (change) => () => (change(plane.camera), plane.redraw());
  const tools = h(
    "div.map-tools.row",
    selecting,
    tool("Zoom out", "zoomOut", moving((camera) => camera.zoomBy(1 / ZOOM_STEP))),
    tool("Zoom in", "zoom", moving((camera) => camera.zoomBy(ZOOM_STEP))),
    tool("Show all", "expand", moving((camera) => camera.fit())),
  );
  return [h("div.map-stage", plane.element, tools, bar), keys(KEYS)];
}
