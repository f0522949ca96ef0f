// A finished map, with its buttons, and what can be done with a selection.

import { button, h, icon, keys, tool, viewItems } from "/static/semblant.js";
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

/** `camera` is a plain value, and is kept up to date. */
export function explorer(layout, camera, selection, signal) {
  const points = new Points(layout);
  const plane = new Plane(points, camera, signal);
  function showSelected() {
    points.numbers.forEach((number, index) => (points.selected[index] = selection.has({ number })));
    plane.redraw();
  }
  selection.addEventListener("change", showSelected);
  showSelected();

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
    onlasso: (lasso) => selection.add(points.within(lasso).map((number) => ({ number }))),
    onclear: () => selection.remove(),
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
  return [h("div.map-stage", plane.element, tools, selection.bar), keys(KEYS)];
}
