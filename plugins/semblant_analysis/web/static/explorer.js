// A finished map, with its buttons, and what can be done with a selection.

import { button, h, icon, keys, loadInto, tool, viewItems } from "/static/semblant.js";
import { listen, ZOOM_STEP } from "./gestures.js";
import { legendEntry } from "./legend.js";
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

/** `camera` is a plain value, and is kept up to date. `recolour` takes what loads the colours. */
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
  const pictures = tool("Show pictures", "picture", () => {
    pictures.ariaPressed = plane.showsLabels = !plane.showsLabels;
    plane.redraw();
  });
  pictures.ariaPressed = true;
  const tools = h(
    "div.map-tools.row.toggles",
    selecting,
    pictures,
    tool("Zoom out", "zoomOut", moving((camera) => camera.zoomBy(1 / ZOOM_STEP))),
    tool("Zoom in", "zoom", moving((camera) => camera.zoomBy(ZOOM_STEP))),
    tool("Show all", "expand", moving((camera) => camera.fit())),
  );

  const legend = h("div.map-legend.optional.toggles", { role: "group", ariaLabel: "Legend" });
  let colouring;
  async function recolour(load) {
    colouring?.abort();
    const own = AbortSignal.any([signal, (colouring = new AbortController()).signal]);
    await loadInto(legend, async () => {
      points.colours = null;
      const found = await load(own);
      points.colours = found && Array.from(points.order, (place) => found.colours[place]);
      return found?.legend.map((entry) => legendEntry(entry, selection, own));
    });
    plane.redraw();
  }

  const stage = h("div.map-stage", plane.element, tools, selection.bar);
  return { recolour, elements: [h("div.map-body.grows", stage, legend), keys(KEYS)] };
}
