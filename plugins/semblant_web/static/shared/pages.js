// The screens and the actions that the server's plugins have added.

export const { screens, actions } = JSON.parse(document.body.dataset.pages);

export const hasScreen = (path) => Object.hasOwn(screens, path);

export const withSelection = (path, selection) => `#${path}?${new URLSearchParams({ selection })}`;
