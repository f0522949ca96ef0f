// Items and uploads as pictures.

import { onReturn } from "./changes.js";
import { h, styled, svg } from "./dom.js";
import { icon } from "./icons.js";

const CORNERS = [[0, 0], [1, 0], [1, 1], [0, 1]];

/** A picture's address, for the size "small", "large" or "full". */
export function sized(picture, size = "small") {
  const address = new URL(picture, location.href);
  address.searchParams.set("size", size);
  return address.href;
}

/** An image or, if there is no file to show, a card with the item's id. */
export function thumbnail({ id, picture }, size) {
  const card = () => h("span.no-picture.vertical", icon("picture"), h("span", id));
  if (!picture) return card();
  const image = h("img", {
    loading: "lazy",
    decoding: "async",
    alt: id,
    draggable: false,
    src: sized(picture, size),
  });
  image.onerror = () => {
    const instead = card();
    image.replaceWith(instead);
    onReturn(() => instead.replaceWith(thumbnail({ id, picture }, size)));
  };
  return image;
}

/** The whole picture, in a frame of its own shape, with a box on it if one is given. */
export function framed(item, box, size) {
  const [width, height] = item.size ?? [1, 1];
  const frame = h("span.frame", thumbnail(item, size), h("span.box"));
  showBox(frame, box, [width, height]);
  return styled(frame, { "--ratio": width / height });
}

export function showBox(frame, box, size) {
  const element = frame.querySelector(".box");
  element.hidden = !box;
  box?.forEach((pixels, n) => {
    element.style[["left", "top", "width", "height"][n]] = `${(100 * pixels) / size[n % 2]}%`;
  });
}

/** Marks the boxes of found words. */
export function showWords(frame, boxes, [across, down]) {
  const outline = ([x, y, width, height]) =>
    CORNERS.map(([right, low]) => [(x + right * width) / across, (y + low * height) / down]);
  showOutlines(frame, boxes.map(outline), "found-words");
}

/** Each outline is a list of points, in shares of the picture's width and height. */
export function showOutlines(frame, outlines, classes = "") {
  if (!outlines.length) return;
  const whole = { class: `outlines ${classes}`, viewBox: "0 0 1 1", preserveAspectRatio: "none" };
  const polygon = (points) => svg("polygon", { points: points.join(" ") });
  frame.append(svg("svg", whole, outlines.map(polygon)));
}
