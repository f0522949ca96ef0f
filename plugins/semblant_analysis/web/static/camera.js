// Which part of the map is in sight. On the map, y runs down and coordinates lie within ±1.

import { clamp } from "/static/semblant.js";

const CLOSEST = 2000;
const MARGIN = 0.84;

export class Camera {
  width = 1;
  height = 1;
  #bounds;

  /** `state` has the point in the middle and the zoom, and is kept up to date. */
  constructor({ x, y }, state) {
    const ends = (values) =>
      [Math.min, Math.max].map((pick) => values.reduce((a, b) => pick(a, b)));
    this.#bounds = [ends(x), ends(y)];
    this.state = state;
    if (!state.zoom) this.fit();
  }

  /** In pixels for each unit of the map. */
  get scale() {
    const [across, down] = this.#bounds.map(([low, high]) => high - low || 1);
    return MARGIN * Math.min(this.width / across, this.height / down) * this.state.zoom;
  }

  get middle() {
    return [this.width / 2, this.height / 2];
  }

  toScreen([x, y]) {
    const { state, scale } = this;
    return [(x - state.x) * scale + this.width / 2, (y - state.y) * scale + this.height / 2];
  }

  toMap([left, top]) {
    const { state, scale } = this;
    return [(left - this.width / 2) / scale + state.x, (top - this.height / 2) / scale + state.y];
  }

  fit() {
    const [x, y] = this.#bounds.map(([low, high]) => (low + high) / 2);
    Object.assign(this.state, { x, y, zoom: 1 });
  }

  /** The map follows, as far as some of it stays in sight. */
  moveBy([across, down]) {
    const { state, scale } = this;
    state.x = clamp(state.x - across / scale, -1.2, 1.2);
    state.y = clamp(state.y - down / scale, -1.2, 1.2);
  }

  /** What lies at the pixel `at` stays there. */
  zoomBy(factor, at = this.middle) {
    const point = this.toMap(at);
    this.state.zoom = clamp(this.state.zoom * factor, 1, CLOSEST);
    const [left, top] = this.toScreen(point);
    this.moveBy([at[0] - left, at[1] - top]);
  }
}
