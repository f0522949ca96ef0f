// Moving the map and drawing on it, by mouse, touch and keyboard.

const ZOOM_BY_WHEEL = 1.002;
export const ZOOM_STEP = 1.5;
// In pixels: a press that moves less is a click, and a lasso gets a corner no more often.
const SLOP = 5;
const RING_CORNERS = 32;
const PAN = { ArrowLeft: [1, 0], ArrowRight: [-1, 0], ArrowUp: [0, 1], ArrowDown: [0, -1] };

/** `onlasso` gets a polygon on the map, and `onopen` the items in sight, the chosen one first. */
export function listen(plane, { isSelecting, onlasso, onopen, onclear }) {
  const { element, camera } = plane;
  const pointers = new Map();
  let start, gesture;

  function placeOf({ clientX, clientY }) {
    const { left, top } = element.getBoundingClientRect();
    return [clientX - left, clientY - top];
  }

  element.onpointerdown = (event) => {
    if (event.button) return;
    element.setPointerCapture(event.pointerId);
    pointers.set(event.pointerId, (start = placeOf(event)));
    // A second finger always moves the map, and gives up a lasso that the first began.
    gesture = pointers.size > 1 ? "move" : "click";
    plane.lasso = [];
  };

  element.onpointermove = (event) => {
    const [from, to] = [pointers.get(event.pointerId), placeOf(event)];
    if (!from) return describe(to);
    if (gesture !== "move" && distance(from, to) < SLOP) return;
    if (gesture === "click") gesture = isSelecting() || event.shiftKey ? "lasso" : "move";
    const other = [...pointers.values()].find((place) => place !== from);
    if (gesture === "lasso") {
      plane.lasso.push(...(plane.lasso.length ? [to] : [start, to]).map((at) => camera.toMap(at)));
    } else if (other) {
      camera.zoomBy(distance(to, other) / distance(from, other) || 1, halfway(from, other));
      camera.moveBy([(to[0] - from[0]) / 2, (to[1] - from[1]) / 2]);
    } else camera.moveBy([to[0] - from[0], to[1] - from[1]]);
    pointers.set(event.pointerId, to);
    plane.redraw();
  };

  element.onpointerup = element.onpointercancel = (event) => {
    if (!pointers.delete(event.pointerId)) return;
    if (event.type === "pointerup" && gesture === "lasso") onlasso(plane.lasso);
    plane.lasso = [];
    plane.redraw();
  };

  element.onclick = (event) => {
    const around = plane.itemsAround(placeOf(event));
    if (gesture === "click" && around[0]?.isHit && around[0].item) open(around);
  };

  element.onwheel = (event) => {
    event.preventDefault();
    // A pinch on a touchpad comes as a wheel with Ctrl held, in far smaller steps.
    const pixels = event.deltaY * (event.deltaMode ? 30 : 1) * (event.ctrlKey ? 4 : 1);
    camera.zoomBy(ZOOM_BY_WHEEL ** -pixels, placeOf(event));
    plane.redraw();
  };

  element.onkeydown = (event) => {
    const { key, shiftKey, ctrlKey, metaKey, altKey } = event;
    if (ctrlKey || metaKey || altKey) return;
    if (key in PAN) camera.moveBy(PAN[key].map((sign) => sign * (shiftKey ? 10 : 60)));
    else if (key === "+" || key === "=") camera.zoomBy(ZOOM_STEP);
    else if (key === "-") camera.zoomBy(1 / ZOOM_STEP);
    else if (key === "0") camera.fit();
    else if (key === " ") onlasso(ring());
    else if (key === "Enter") open(plane.itemsAround(camera.middle));
    else if (key === "Escape") onclear();
    else return;
    event.preventDefault();
    plane.redraw();
  };

  function open(around) {
    const items = around.map(({ item }) => item).filter(Boolean);
    if (items.length) onopen(items);
  }

  function describe(place) {
    const [nearest] = plane.itemsAround(place);
    element.title = (nearest?.isHit && (nearest.item?.id ?? nearest.name)) || "";
  }

  /** The circle that is shown in the middle while the keyboard is in use. */
  function ring() {
    const radius = element.querySelector(".ring").offsetWidth / 2;
    return Array.from({ length: RING_CORNERS }, (_, n) => {
      const angle = (2 * Math.PI * n) / RING_CORNERS;
      const [x, y] = camera.middle;
      return camera.toMap([x + radius * Math.cos(angle), y + radius * Math.sin(angle)]);
    });
  }
}

const distance = (a, b) => Math.hypot(a[0] - b[0], a[1] - b[1]);
const halfway = (a, b) => [(a[0] + b[0]) / 2, (a[1] + b[1]) / 2];
