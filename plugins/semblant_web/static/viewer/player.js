// A video, paused at the moment of one of its frames.

import { h } from "../basics.js";

// A time is rounded, and may fall just before its frame.
const NUDGE = 0.002;

/** It resolves only if the browser can show the video, and `signal` stops it. */
export function playerAt(address, time, signal) {
  const src = `${address}#t=${time + NUDGE}`;
  const video = h("video.player", { src, controls: true, playsInline: true });
  signal.addEventListener("abort", () => {
    // Or it would go on playing, and fetching.
    video.removeAttribute("src");
    video.load();
  });
  // A browser that lacks the codec may still play the sound.
  return new Promise((resolve) => (video.onloadeddata = () => video.videoWidth && resolve(video)));
}
