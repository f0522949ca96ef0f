// Drawing a box on a picture, by pointer or by keyboard.

import { clamp, keys } from "./dom.js";
import { showBox } from "./pictures.js";

// A shorter drag, in pixels of the screen, was meant as a click.
const SHORTEST_DRAG = 8;
const STEPS_ACROSS = 20;
const ARROWS = { ArrowLeft: [0, -1], ArrowRight: [0, 1], ArrowUp: [1, -1], ArrowDown: [1, 1] };
const LABEL = "The picture. Arrow keys move a box, Shift and arrows resize it, and Enter searches.";

export const boxKeys = () =>
  keys({ Arrows: "move a box", "Shift+arrows": "resize it", Enter: "search" });

/**
 * Lets a box be drawn on a frame, until `signal` ends that. `onchoose` is given the box in pixels of
 * the full-size image, or null for the whole of it. If nothing ends it, a finger scrolls instead.
 */
export function drawOn(frame, size, region, onchoose, signal) {
  Object.assign(frame, { tabIndex: 0, role: "application", ariaLabel: LABEL });
  let box = region;
  const show = (next) => showBox(frame, (box = next), size);

  function onpointerdown(down) {
    if (down.button !== 0 || !down.isPrimary || (!signal && down.pointerType === "touch")) return;
    down.stopPropagation();
    frame.setPointerCapture(down.pointerId);
    const start = pointAt(down, frame, size);
    let drawn = null;
    frame.onpointermove = (move) => show((drawn = between(start, pointAt(move, frame, size))));
    frame.onpointerup = frame.onpointercancel = (up) => {
      frame.onpointermove = frame.onpointerup = frame.onpointercancel = null;
      const shorter = drawn && (Math.min(drawn[2], drawn[3]) * frame.clientWidth) / size[0];
      if (up.type === "pointerup" && shorter >= SHORTEST_DRAG) onchoose(drawn);
      else show(region);
    };
  }

  function onkeydown(event) {
    if (event.key === "Enter") onchoose(box);
    else if (event.key === "Escape") show(null);
    else if (event.key in ARROWS && !event.altKey) show(nudged(box, event, size));
    else return;
    event.preventDefault();
  }

  frame.addEventListener("pointerdown", onpointerdown, { signal });
  frame.addEventListener("keydown", onkeydown, { signal });
  signal?.addEventListener("abort", () => {
    Object.assign(frame, { tabIndex: -1, role: null, ariaLabel: null });
    show(region);
  });
  return frame;
}

function pointAt({ clientX, clientY }, frame, size) {
  const { left, top, width, height } = frame.getBoundingClientRect();
  const shares = [(clientX - left) / width, (clientY - top) / height];
  return shares.map((share, axis) => Math.round(clamp(share, 0, 1) * size[axis]));
}

function between([x1, y1], [x2, y2]) {
  return [Math.min(x1, x2), Math.min(y1, y2), Math.abs(x2 - x1), Math.abs(y2 - y1)];
}

function nudged(box, { key, shiftKey }, size) {
  if (!box) return [...size.map((side) => side >> 2), ...size.map((side) => side >> 1)];
  const [axis, sign] = ARROWS[key];
  const step = Math.ceil(size[axis] / STEPS_ACROSS);
  const [start, length] = [box[axis], box[axis + 2]];
  if (shiftKey) return box.with(axis + 2, clamp(length + sign * step, step, size[axis] - start));
  return box.with(axis, clamp(start + sign * step, 0, size[axis] - length));
}
