// The map on the screen: dots, and over them as many pictures or names as have room.

import { clamp, h } from "/static/semblant.js";
import { Camera } from "./camera.js";
import { Dots } from "./dots.js";
import { labelled } from "./labels.js";
import { Thumbnails } from "./thumbnails.js";

const ALL_SHOWN = 300;
const [NAME_WIDTHS, NAME_HEIGHT] = [[76, 120], 18];
const COVERED = 0.18;
const [LEAST_SIDE, MOST_SIDE, CROWDED_SIDE, CLOSE_SIDE] = [24, 64, 48, 128];
const EDGE = "#8888";
const FADED = 0.25;
// While the map moves, no picture is fetched, and only some points are tried for a label.
const [SETTLE, OFFERED_IN_MOTION] = [120, 3000];

export class Plane {
  /** The line that is being drawn round some points, on the map. */
  lasso = [];
  showsLabels = true;
  #dots = new Dots();
  #canvas = h("canvas");
  #labels = [];
  #thumbnails;
  #screen;
  #inSight;
  #frame = 0;
  #hasMoved = true;
  #timer;
  #isReady = false;
  #areNames;

  constructor(points, state, signal) {
    this.points = points;
    this.camera = new Camera(points, state);
    this.element = h("div.plane", { tabIndex: 0, role: "application", ariaLabel: "Map" });
    this.element.append(this.#dots.element, this.#canvas, h("span.ring"));
    this.#thumbnails = new Thumbnails(signal, () => this.#request());
    this.#screen = { left: new Float32Array(points.count), top: new Float32Array(points.count) };
    this.#inSight = new Uint32Array(points.count);
    this.#areNames = points.numbers.every((number) => number < 0);

    const resizing = new ResizeObserver(() => this.#resize());
    resizing.observe(this.element);
    matchMedia("(prefers-color-scheme: dark)").addEventListener("change", this.redraw, { signal });
    signal.addEventListener("abort", () => {
      resizing.disconnect();
      cancelAnimationFrame(this.#frame);
      clearTimeout(this.#timer);
    });
  }

  /** Call it when the camera or the selection has changed. */
  redraw = () => {
    this.#hasMoved = true;
    this.#request();
  };

  /** The items that have a label, from the one nearest to a pixel outwards. */
  itemsAround([x, y]) {
    const { left, top } = this.#screen;
    const [width, height] = this.#labelSize();
    const shown = this.#labels.map((index) => ({
      item: this.#thumbnails.get(this.points.numbers[index])?.item,
      name: this.points.names[index],
      away: 2 * Math.max(Math.abs(left[index] - x) / width, Math.abs(top[index] - y) / height),
    }));
    return shown.sort((a, b) => a.away - b.away).map((each) => ({ ...each, isHit: each.away < 1 }));
  }

  #resize() {
    const { clientWidth: width, clientHeight: height } = this.element;
    if (!width || !height) return;
    Object.assign(this.camera, { width, height });
    this.#dots.resize(this.camera);
    this.#canvas.width = width * devicePixelRatio;
    this.#canvas.height = height * devicePixelRatio;
    if (!this.#isReady) {
      const whole = Object.assign(new Camera(this.points, {}), { width, height });
      if (this.points.count <= ALL_SHOWN) this.points.spread(whole, this.#labelSize(1));
      this.#isReady = true;
    }
    this.#hasMoved = true;
    this.#draw();
  }

  /** With the gap around it. Pictures grow as the map is zoomed in, but more slowly. */
  #labelSize(zoom = this.camera.state.zoom) {
    const { count } = this.points;
    const area = (COVERED * this.camera.width * this.camera.height) / count;
    if (this.#areNames) {
      const width = clamp(area / NAME_HEIGHT, ...NAME_WIDTHS);
      return [width * Math.min(zoom ** 0.5, 3), NAME_HEIGHT];
    }
    const side = count > ALL_SHOWN ? CROWDED_SIDE : clamp(area ** 0.5, LEAST_SIDE, MOST_SIDE);
    return Array(2).fill(Math.min(side * zoom ** (count > ALL_SHOWN ? 0.25 : 0.7), CLOSE_SIDE));
  }

  #request() {
    if (this.#isReady) this.#frame ||= requestAnimationFrame(() => this.#draw());
  }

  #draw() {
    this.#frame = 0;
    if (this.#hasMoved) {
      const inSight = this.#project();
      this.#dots.draw(inSight, this.#screen, this.points);
      this.#offerLabels(inSight.subarray(0, OFFERED_IN_MOTION));
      clearTimeout(this.#timer);
      this.#timer = setTimeout(() => {
        this.#timer = 0;
        this.#offerLabels(inSight);
        this.#request();
      }, SETTLE);
    } else if (!this.#timer) {
      const numbers = this.#labels.map((index) => this.points.numbers[index]);
      this.#thumbnails.want(numbers.filter((number) => number >= 0));
    }
    this.#hasMoved = false;
    this.#paint();
  }

  #offerLabels(indices) {
    if (!this.showsLabels) return void (this.#labels = []);
    this.#labels = labelled(indices, this.#labels, this.#screen, this.camera, this.#labelSize());
  }

  /** Puts every point on the screen, and gives the indices of those that are on it or near. */
  #project() {
    const { x, y, count } = this.points;
    const [{ left, top }, inSight] = [this.#screen, this.#inSight];
    const { scale, width, height } = this.camera;
    const [across, down] = this.camera.toScreen([0, 0]);
    let seen = 0;
    for (let index = 0; index < count; index++) {
      const a = (left[index] = x[index] * scale + across);
      const b = (top[index] = y[index] * scale + down);
      if (a > -CLOSE_SIDE && a < width + CLOSE_SIDE && b > -CLOSE_SIDE && b < height + CLOSE_SIDE) {
        inSight[seen++] = index;
      }
    }
    return inSight.subarray(0, seen);
  }

  #paint() {
    const pen = this.#canvas.getContext("2d");
    const { color, outlineColor, fontFamily } = getComputedStyle(this.#canvas);
    pen.reset();
    pen.scale(devicePixelRatio, devicePixelRatio);
    Object.assign(pen, { font: `12px ${fontFamily}`, textAlign: "center", textBaseline: "middle" });

    Object.assign(pen, { strokeStyle: color, globalAlpha: 0.2 });
    for (const [index, origin] of this.points.origins) this.#trace([origin, this.points.at(index)]);
    pen.stroke();

    const { selected, colours } = this.points;
    const isAnySelected = selected.includes(1);
    const size = this.#labelSize().map((side) => side - (colours ? 7 : 4));
    const paper = getComputedStyle(this.element).backgroundColor;
    for (const index of this.#labels) {
      // The frame tells the colour, so a selection shows by the fading of all else.
      pen.globalAlpha = colours && isAnySelected && !selected[index] ? FADED : 1;
      const frame = colours ? colours[index] : selected[index] && outlineColor;
      this.#label(pen, index, size, { ink: color, paper, frame });
    }

    pen.beginPath();
    this.#trace(this.lasso);
    Object.assign(pen, { strokeStyle: outlineColor, fillStyle: outlineColor });
    Object.assign(pen, { globalAlpha: 1, lineWidth: 2 }).stroke();
    Object.assign(pen, { globalAlpha: 0.2 }).fill("evenodd");
  }

  #trace(line) {
    const pen = this.#canvas.getContext("2d");
    line.forEach((point, n) => pen[n ? "lineTo" : "moveTo"](...this.camera.toScreen(point)));
  }

  #label(pen, index, [width, height], { ink, paper, frame }) {
    const [x, y] = [this.#screen.left[index], this.#screen.top[index]];
    const { item, bitmap } = this.#thumbnails.get(this.points.numbers[index]) ?? {};
    const name = this.points.names[index] ?? (bitmap === null && item?.id);
    if (!bitmap && !name) return;
    const text = name && shortened(pen, name, width);
    const share = bitmap && width / Math.max(bitmap.width, bitmap.height);
    [width, height] = bitmap
      ? [bitmap.width * share, bitmap.height * share]
      : [pen.measureText(text).width + 4, NAME_HEIGHT - 4];
    const box = [x - width / 2, y - height / 2, width, height];
    // Always an edge, or pictures on the map's own ground would run into each other.
    const edge = frame ? 3 : 1;
    Object.assign(pen, { strokeStyle: frame || EDGE, lineWidth: edge });
    if (frame || bitmap) pen.strokeRect(...grown(box, edge));
    if (bitmap) return pen.drawImage(bitmap, ...box);
    Object.assign(pen, { fillStyle: paper }).fillRect(...box);
    Object.assign(pen, { fillStyle: ink }).fillText(text, x, y);
  }
}

const grown = ([x, y, width, height], by) => [x - by / 2, y - by / 2, width + by, height + by];

/** A name without its folders, cut to fit. */
function shortened(pen, name, width) {
  const last = name.split("/").at(-1) || name;
  const share = width / pen.measureText(last).width;
  return share >= 1 ? last : `${last.slice(0, Math.floor(share * last.length) - 1)}…`;
}
