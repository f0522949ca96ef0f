import { button, named, svg } from "./dom.js";

const PATHS = {
  back: "M14 5l-7 7 7 7",
  box: "M4 9V4h5M15 4h5v5M20 15v5h-5M9 20H4v-5",
  check: "M5 13l4.5 4.5L19 7",
  close: "M6 6l12 12M18 6L6 18",
  columns: "M4 5h16v14H4zM12 5v14",
  copy: "M9 9h11v11H9zM5 15H4V4h11v1",
  download: "M12 4v11M8 11l4 4 4-4M5 15v5h14v-5",
  expand: "M14 5h5v5M19 5l-5.5 5.5M10 19H5v-5M5 19l5.5-5.5",
  filter: "M4 6h16M7 12h10M10 18h4",
  flick: "M4 8h15M15 4l4 4-4 4M20 16H5M9 12l-4 4 4 4",
  forward: "M10 5l7 7-7 7",
  help: "M9 9a3 3 0 1 1 5 2.2c-1.2 1-2 1.5-2 3M12 18.5v.01",
  list: "M9 6h11M9 12h11M9 18h11M4.5 6v.01M4.5 12v.01M4.5 18v.01",
  minus: "M6 12h12",
  picture: "M4 5h16v14H4zM4 16l5-5 5 5 2-2 4 4M15.5 9v.01",
  piles: "M4 4h6v6H4zM14 4h6v6h-6zM4 14h6v6H4zM14 17h6M17 14v6",
  play: "M8 5l11 7-11 7z",
  plus: "M6 12h12M12 6v12",
  redo: "M15 5l4 4-4 4M19 9h-9a5 5 0 0 0 0 10h4",
  search: "M10.5 4a6.5 6.5 0 1 0 .01 0M15.5 15.5L20 20",
  tag: "M4 4h7l9 9-7 7-9-9zM8.5 8.5v.01",
  undo: "M9 5L5 9l4 4M5 9h9a5 5 0 0 1 0 10h-4",
  upload: "M12 15V4M8 8l4-4 4 4M5 15v5h14v-5",
  warning: "M12 4l9 16H3zM12 10v4M12 17v.01",
  zoom: "M10.5 4a6.5 6.5 0 1 0 .01 0M15.5 15.5L20 20M8 10.5h5M10.5 8v5",
  zoomOut: "M10.5 4a6.5 6.5 0 1 0 .01 0M15.5 15.5L20 20M8 10.5h5",
};

export function icon(name) {
  return svg("svg", { viewBox: "0 0 24 24", "aria-hidden": true }, svg("path", { d: PATHS[name] }));
}

/** A button with only an icon. */
export function tool(name, symbol, onclick, classes = "") {
  return named(name, button(`.square${classes}`, onclick, icon(symbol)));
}
