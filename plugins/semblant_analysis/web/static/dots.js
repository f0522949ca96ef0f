// A dot for every point, written pixel by pixel, as a canvas could not draw so many in a frame.

import { h } from "/static/semblant.js";

const FEW = 3000;
// Colours that show on both grounds, as the bytes of a pixel read backwards: blue, green, red.
const PLAIN = 0x9aa314;
const SELECTED = 0x24a5f5;
const OPACITY = 110;
// A pixel of this canvas is so many of the screen's wide, which leaves far fewer to write.
const COARSENESS = 2;

export class Dots {
  element = h("canvas.dots");
  #image;

  resize({ width, height }) {
    [width, height] = [width, height].map((side) => Math.ceil(side / COARSENESS));
    Object.assign(this.element, { width, height });
    this.#image = new ImageData(width, height);
  }

  /** Where dots lie on each other, the colour is deeper. */
  draw(inSight, { left, top }, selected) {
    const { width, height, data } = this.#image;
    const pixels = new Uint32Array(data.buffer).fill(0);
    const side = inSight.length > FEW ? 1 : 2;
    for (let n = 0; n < inSight.length; n++) {
      const index = inSight[n];
      const x = Math.round(left[index] / COARSENESS - side / 2);
      const y = Math.round(top[index] / COARSENESS - side / 2);
      if (x < 0 || y < 0 || x + side > width || y + side > height) continue;
      const colour = selected[index] ? SELECTED : PLAIN;
      for (let row = y * width + x; row < (y + side) * width; row += width) {
        for (let at = row; at < row + side; at++) {
          pixels[at] = (Math.min((pixels[at] >>> 24) + OPACITY, 255) << 24) | colour;
        }
      }
    }
    this.element.getContext("2d").putImageData(this.#image, 0, 0);
  }
}
