// The public script API for a screen of the owner's page.

export * from "./basics.js";
export { addressFor, addressOf } from "./search/query.js";
export { Selection } from "./selection/selection.js";
export { go, memory, rewrite, showOverlay } from "./shared/address.js";
export { browser } from "./shared/browser.js";
export { onChange } from "./shared/changes.js";
export { exportButton } from "./shared/export.js";
export { select, stale } from "./shared/items.js";
export { finished } from "./shared/jobs.js";
export { actions, hasScreen, withSelection } from "./shared/pages.js";
export { framed, sized, thumbnail } from "./shared/pictures.js";
export { shortcuts } from "./shared/shortcuts.js";
export { Pane } from "./viewer/pane.js";
export { viewItems } from "./viewer/viewer.js";
