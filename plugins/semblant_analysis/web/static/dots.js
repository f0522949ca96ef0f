// A dot for every point, written pixel by pixel, as a canvas could not draw so many in a frame.

import { h } from "/static/semblant.js";

const FEW = 3000;
// These show on both grounds.
const [PLAIN, SELECTED, NO_VALUE] = ["#14a39a", "#f5a524", "#888888"];
const [FAINT, USUAL, SOLID] = [35, 110, 255];
// A pixel of this canvas is so many of the screen's wide, which leaves far fewer to write.
const COARSENESS = 2;

const known = {};
/** As the bytes of a pixel read backwards: blue, green, red. */
const packed = (colour) => (known[colour] ??= parseInt(colour.match(/\w\w/g).reverse().join(""), 16));

export class Dots {
  element = h("canvas.dots");
  #image;

  resize({ width, height }) {
    [width, height] = [width, height].map((side) => Math.ceil(side / COARSENESS));
    Object.assign(this.element, { width, height });
    this.#image = new ImageData(width, height);
  }

  /** Where dots lie on each other, the colour is deeper. */
  draw(inSight, { left, top }, { selected, colours }) {
    const { width, height, data } = this.#image;
    const pixels = new Uint32Array(data.buffer).fill(0);
    const side = inSight.length > FEW ? 1 : 2;
    const isAnySelected = selected.includes(1);
    for (let n = 0; n < inSight.length; n++) {
      const index = inSight[n];
      const x = Math.round(left[index] / COARSENESS - side / 2);
      const y = Math.round(top[index] / COARSENESS - side / 2);
      if (x < 0 || y < 0 || x + side > width || y + side > height) continue;
      const own = colours ? colours[index] : selected[index] ? SELECTED : PLAIN;
      const isFaint = isAnySelected ? !selected[index] : !own;
      const [colour, opacity] = [packed(own ?? NO_VALUE), isFaint ? FAINT : colours ? SOLID : USUAL];
      for (let row = y * width + x; row < (y + side) * width; row += width) {
        for (let at = row; at < row + side; at++) {
          if (isFaint && pixels[at]) continue;
          pixels[at] = (Math.min((pixels[at] >>> 24) + opacity, SOLID) << 24) | colour;
        }
      }
    }
    this.element.getContext("2d").putImageData(this.#image, 0, 0);
  }
}
