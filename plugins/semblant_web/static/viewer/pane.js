// One picture in the viewer, which can be zoomed, moved, and drawn on.

import { clamp, h, styled } from "../basics.js";
import { framed, showOutlines, showWords, sized } from "../shared/pictures.js";
import { drawOn } from "../shared/region.js";

// In pixels of the screen for each of the picture's.
const CLOSEST = 8;
const LARGE_SIDE = 1280;
const ZOOM_BY_WHEEL = 1.002;
const ZOOM_BY_CLICK = 3;
const SHARE_OF_BOX = 0.6;

export class Pane {
  element;
  #frame;
  #shown;
  #size;
  #onview;
  #zoom = 1;
  /** The point in the middle of the pane, in shares of the picture. */
  #centre = [0.5, 0.5];
  #pointers = new Map();

  /**
   * `onbox` is given a box that has been drawn. The box and the outline may be only a guess. It
   * starts close to the box `closeTo`, or else with the whole picture. `onview` hears of each move.
   */
  constructor({ item, box, words = [], outline, isGuess = false, label, onbox, onview, closeTo }) {
    this.#onview = onview;
    this.#shown = { item, box, onbox };
    this.#size = item.size ?? [1, 1];
    this.#frame = framed(item, box, "large");
    showOutlines(this.#frame, outline ? [outline] : []);
    showWords(this.#frame, words, this.#size);
    // The small one is at hand already, and stands in until the large one has come.
    if (item.picture) styled(this.#frame, { "background-image": `url("${sized(item.picture)}")` });
    this.element = h("div.pane", this.#frame, label && h("span.label.overlaid", label));
    this.element.classList.toggle("guess", isGuess);
    new ResizeObserver(() => {
      // It has no size until its dialog is open.
      if (!this.element.clientWidth) return;
      if (closeTo) this.#closeIn(closeTo);
      else this.#layOut();
      closeTo = null;
    }).observe(this.element);
    this.#listen();
  }

  /** The point under `at`, a pointer, stays where it is. */
  zoomBy(factor, at) {
    const before = this.#scale;
    this.#zoom = clamp(this.#zoom * factor, 1, Math.max(ZOOM_BY_CLICK, CLOSEST / this.#fit));
    const { left, top, width, height } = this.element.getBoundingClientRect();
    const off = at ? [at.clientX - left - width / 2, at.clientY - top - height / 2] : [0, 0];
    this.moveBy(off.map((pixels) => pixels * (1 - this.#scale / before)));
  }

  /** Brings a box to the middle, and closer if it is small, as on a panorama. */
  #closeIn([x, y, width, height]) {
    const filling = Math.min(this.#room[0] / width, this.#room[1] / height);
    this.#centre = [(x + width / 2) / this.#size[0], (y + height / 2) / this.#size[1]];
    this.zoomBy((SHARE_OF_BOX * filling) / this.#scale);
  }

  /** In pixels of the screen. */
  moveBy(step) {
    this.#centre = this.#centre.map((at, axis) => at - step[axis] / this.#scale / this.#size[axis]);
    this.#layOut();
    this.#onview?.({ zoom: this.#zoom, centre: this.#centre });
  }

  /** Takes on what another pane gave to its `onview`. */
  follow({ zoom, centre }) {
    [this.#zoom, this.#centre] = [zoom, centre];
    if (this.element.clientWidth) this.#layOut();
  }

  /** Until `signal` ends it, a drag draws a box instead of moving the picture. */
  draw(signal) {
    const { item, box, onbox } = this.#shown;
    if (item.picture)
      drawOn(this.#frame, this.#size, box, onbox, signal).focus({ preventScroll: true });
  }

  /** Lays another picture of the same shape over this one. */
  overlay(image) {
    this.#frame.querySelector(".box").before(image);
  }

  get #room() {
    return [this.element.clientWidth, this.element.clientHeight];
  }

  get #fit() {
    return Math.min(...this.#room.map((side, axis) => side / this.#size[axis])) || 1;
  }

  get #scale() {
    return this.#fit * this.#zoom;
  }

  #layOut() {
    const [room, sides] = [this.#room, this.#size.map((side) => side * this.#scale)];
    this.#centre = this.#centre.map((at, axis) => {
      const margin = Math.min(0.5, room[axis] / 2 / sides[axis]);
      return clamp(at, margin, 1 - margin);
    });
    const [left, top] = this.#centre.map((at, axis) => room[axis] / 2 - at * sides[axis]);
    styled(this.#frame, { left: `${left}px`, top: `${top}px`, width: `${sides[0]}px` });
    this.element.classList.toggle("zoomed", this.#zoom > 1);

    const needed = Math.max(...sides) * (this.#zoom > 1 ? devicePixelRatio : 1);
    const image = this.#frame.querySelector("img:not(.aligned)");
    if (image && Math.min(needed, Math.max(...this.#size)) > LARGE_SIDE) {
      const full = sized(this.#shown.item.picture, "full");
      if (image.src !== full) image.src = full;
    }
  }

  #listen() {
    const { element } = this;
    element.onwheel = (event) => {
      event.preventDefault();
      this.zoomBy(ZOOM_BY_WHEEL ** -event.deltaY, event);
    };
    element.ondblclick = (event) => this.zoomBy(this.#zoom > 1 ? 0 : ZOOM_BY_CLICK, event);
    element.onpointerdown = (event) => {
      if (event.button !== 0 || event.target.controls) return;
      element.setPointerCapture(event.pointerId);
      this.#pointers.set(event.pointerId, event);
    };
    element.onpointermove = (event) => {
      if (!this.#pointers.has(event.pointerId)) return;
      const before = grip(this.#pointers);
      const after = grip(this.#pointers.set(event.pointerId, event));
      this.moveBy([after.clientX - before.clientX, after.clientY - before.clientY]);
      if (before.span) this.zoomBy(after.span / before.span, after);
    };
    element.onlostpointercapture = ({ target, pointerId }) =>
      target === element && this.#pointers.delete(pointerId);
  }
}

/** The point between one or two fingers, and how far apart they are. */
function grip(pointers) {
  const [a, b = a] = pointers.values();
  return {
    clientX: (a.clientX + b.clientX) / 2,
    clientY: (a.clientY + b.clientY) / 2,
    span: Math.hypot(a.clientX - b.clientX, a.clientY - b.clientY),
  };
}
