// Items and uploads as pictures.

import { h, styled, svg } from "./dom.js";
import { icon } from "./icons.js";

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
  image.onerror = () => image.replaceWith(card());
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

/** Each outline is a list of points, in shares of the picture's width and height. */
export function showOutlines(frame, outlines) {
  if (!outlines.length) return;
  const whole = { class: "outlines", viewBox: "0 0 1 1", preserveAspectRatio: "none" };
  const polygon = (points) => svg("polygon", { points: points.join(" ") });
  frame.append(svg("svg", whole, outlines.map(polygon)));
}
