// A finished map, with its buttons, and what can be done with a selection.

import {
  actions, button, counted, fill, go, h, icon, keys, named, openViewer, reporting, select,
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
  const bar = h("div.map-selection.row", { role: "status" });
  const plane = new Plane(points, state.camera, signal, () => setLassos(state.lassos));

  function setLassos(lassos) {
    state.lassos = lassos;
    points.selected.fill(0);
    for (const lasso of lassos) points.select(lasso);
    const numbers = points.selectedNumbers();
    const leave = (path) =>
      reporting(async () => go(withSelection(path, await select(numbers))));
    const clear = named(
      "Clear the selection",
      button(".plain.square", () => setLassos([]), icon("close")),
    );
    const buttons = [
      button(".primary", leave("/"), "Browse"),
      actions.map(({ label, path }) => button("", leave(path), label)),
    ];
    const count = h("strong", {}, counted(numbers.length, "picture"));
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
    onopen: (items) =>
      openViewer(
        items.map((item) => ({ item })),
        0,
      ),
  });

  const tool = (name, symbol, change) =>
    named(
      name,
      button(".square", () => (change(plane.camera), plane.redraw()), icon(symbol)),
    );
  const tools = h(
    "div.map-tools.row",
    {},
    selecting,
    tool("Zoom out", "zoomOut", (camera) => camera.zoomBy(1 / ZOOM_STEP)),
    tool("Zoom in", "zoom", (camera) => camera.zoomBy(ZOOM_STEP)),
    tool("Show all", "expand", (camera) => camera.fit()),
  );
  return [h("div.map-stage", {}, plane.element, tools, bar), keys(KEYS)];
}
