// The public script API for any page, a participant's included.

export * from "./shared/api.js";
export * from "./shared/dom.js";
export * from "./shared/icons.js";
export * from "./shared/kept.js";
export * from "./shared/notices.js";
export * from "./shared/repeats.js";
export * from "./shared/words.js";
