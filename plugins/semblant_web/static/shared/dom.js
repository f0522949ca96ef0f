// Elements are only ever made here, and text only ever enters as text nodes, never as markup.

/**
 * An element such as `h("p.note", { title }, "text", child)`. The properties may be left out, and
 * children that are false are skipped.
 */
export function h(selector, ...content) {
  const [tag, ...classes] = selector.split(".");
  const properties = content[0]?.constructor === Object ? content.shift() : {};
  const element = Object.assign(document.createElement(tag), properties);
  if (classes.length) element.classList.add(...classes);
  return fill(element, content);
}

export function svg(tag, attributes, ...children) {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  return fill(element, children);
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

/** The choices of a menu, each a value or `[value, text]`. */
export function options(choices, chosen) {
  const pairs = choices.map((choice) => (Array.isArray(choice) ? choice : [choice, choice]));
  return pairs.map(([value, text]) => h("option", { value, selected: value === chosen }, text));
}

export function searchField(hint, value) {
  return h("input", { type: "search", placeholder: hint, ariaLabel: hint, value });
}

export function field(label, control) {
  return h("label.field", h("span", label), control);
}

/** A line that says what some keys do, as in `{ Enter: "search" }` or its entries. */
export function keys(uses) {
  const item = ([key, use]) => h("span", h("kbd", key), ` ${use}`);
  return h("p.keys.row.quiet.wide-only", (Array.isArray(uses) ? uses : Object.entries(uses)).map(item));
}

export const clamp = (value, low, high) => Math.min(Math.max(value, low), high);
