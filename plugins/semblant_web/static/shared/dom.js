// Elements are only ever made here, and text only ever enters as text nodes, never as markup.

/** An element such as `h("p.note", { title }, "text", child)`. Children that are false are skipped. */
export function h(selector, properties = {}, ...children) {
  const [tag, ...classes] = selector.split(".");
  const element = Object.assign(document.createElement(tag), properties);
  if (classes.length) element.classList.add(...classes);
  return fill(element, ...children);
}

export function fill(element, ...children) {
  element.replaceChildren(...children.flat(Infinity).filter((child) => child || child === 0));
  return element;
}

export function styled(element, properties) {
  for (const [name, value] of Object.entries(properties)) element.style.setProperty(name, value);
  return element;
}

/** A button. Its selector gives only classes, as in ".primary". */
export function button(classes, onclick, ...children) {
  return h(`button${classes}`, { type: "button", onclick }, ...children);
}

/** Names a control that has no words of its own. */
export function named(name, element) {
  return Object.assign(element, { title: name, ariaLabel: name });
}

export function field(label, control) {
  return h("label.field", {}, h("span", {}, label), control);
}

/** A line that says what some keys do, as in `{ Enter: "search" }`. */
export function keys(uses) {
  const item = ([key, use]) => h("span", {}, h("kbd", {}, key), ` ${use}`);
  return h("p.keys.quiet.wide-only", {}, Object.entries(uses).map(item));
}

export const clamp = (value, low, high) => Math.min(Math.max(value, low), high);
