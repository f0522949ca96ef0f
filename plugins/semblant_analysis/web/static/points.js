// A map's items, in an order that is as good as random, and which of them are selected.

// So that copies, which lie in one place, part when the map is zoomed right in.
const JITTER = 2e-4;
// How far one may be moved aside, as a share of the map's shorter side, or else in labels.
const [REACH, LEAST_REACH] = [0.16, 3];
const STEPS_ASIDE = 16;

export class Points {
  /** While the map is coloured: each one's colour, or null if it has no value. */
  colours = null;

  constructor({ numbers, x, y, names }) {
    // By the golden ratio, so that no folder comes first when there is room for only some.
    const share = (place) => (place * 0.6180339887) % 1;
    const order = Uint32Array.from(numbers.keys()).sort((a, b) => share(a) - share(b));
    const each = (make) => Float64Array.from(order, make);
    this.order = order;
    this.count = order.length;
    this.numbers = Int32Array.from(order, (place) => numbers[place]);
    this.names = Array.from(order, (place) => names[place]);
    this.x = each((place) => x[place] + JITTER * Math.sin(place));
    this.y = each((place) => -y[place] + JITTER * Math.sin(place * Math.SQRT2));
    this.selected = new Uint8Array(this.count);
    /** For each that has been moved aside, where it belongs. */
    this.origins = new Map();
  }

  at(index) {
    return [this.x[index], this.y[index]];
  }

  /** Moves each to the nearest place in sight at which its label covers no other, if there is one. */
  spread(camera, [width, height]) {
    const reach = Math.max(REACH * Math.min(camera.width, camera.height), LEAST_REACH * height);
    const step = reach / STEPS_ASIDE;
    const steps = Array.from({ length: 2 * STEPS_ASIDE + 1 }, (_, n) => (n - STEPS_ASIDE) * step);
    const offsets = steps.flatMap((across) => steps.map((down) => [across, down]));
    offsets.sort((a, b) => Math.hypot(...a) - Math.hypot(...b));
    const taken = [];
    const isFree = ([x, y]) =>
      Math.abs(x - camera.width / 2) < (camera.width - width) / 2 &&
      Math.abs(y - camera.height / 2) < (camera.height - height) / 2 &&
      taken.every(([a, b]) => Math.abs(a - x) > width + 1 || Math.abs(b - y) > height + 1);
    const homes = [];
    for (let index = 0; index < this.count; index++) {
      const [x, y] = camera.toScreen(this.at(index));
      const offset = offsets.find(([across, down]) => isFree([x + across, y + down]));
      if (!offset) continue;
      homes.push({ index, at: [x, y] });
      taken.push([x + offset[0], y + offset[1]]);
    }
    untangle(homes, taken);
    homes.forEach(({ index }, n) => {
      this.origins.set(index, this.at(index));
      [this.x[index], this.y[index]] = camera.toMap(taken[n]);
    });
  }

  /** The numbers of the collection's items inside a polygon, by the even-odd rule. */
  within(polygon) {
    const { x, y, count, numbers } = this;
    const inside = [];
    const [top, bottom] = [Math.min, Math.max].map((end) => end(...polygon.map(([, y]) => y)));
    const corners = Float64Array.from([...polygon, polygon[0]].flat());
    for (let index = 0; index < count; index++) {
      if (y[index] < top || y[index] > bottom) continue;
      let crossings = 0;
      for (let n = 2; n < corners.length; n += 2) {
        const [from, to] = [corners[n - 1] - y[index], corners[n + 1] - y[index]];
        if (from > 0 === to > 0) continue;
        crossings +=
          x[index] < corners[n - 2] + ((corners[n] - corners[n - 2]) * from) / (from - to);
      }
      if (crossings % 2 && numbers[index] >= 0) inside.push(numbers[index]);
    }
    return inside.sort((a, b) => a - b);
  }
}

/** Swaps places while that brings two nearer home, as those that came last would lie far away. */
function untangle(homes, places) {
  const cost = (n, [x, y]) => (homes[n].at[0] - x) ** 2 + (homes[n].at[1] - y) ** 2;
  for (let hasSwapped = true; hasSwapped; ) {
    hasSwapped = false;
    for (let a = 0; a < places.length; a++) {
      for (let b = 0; b < a; b++) {
        const [p, q] = [places[a], places[b]];
        if (cost(a, q) + cost(b, p) > cost(a, p) + cost(b, q) - 1) continue;
        [places[a], places[b], hasSwapped] = [q, p, true];
      }
    }
  }
}
