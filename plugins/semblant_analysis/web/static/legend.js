// What the colours stand for. An entry selects its items, or lets them go.

import { button, h, inFull, styled } from "/static/semblant.js";

export function legendEntry({ name, colour, numbers }, selection, signal) {
  const items = numbers.filter((number) => number >= 0).map((number) => ({ number }));
  const isSelected = () => items.length > 0 && items.every((item) => selection.has(item));
  const toggle = () => (isSelected() ? selection.remove(items) : selection.add(items));
  const swatch = styled(h("span.swatch"), { background: colour ?? "none" });
  const count = h("span.quiet", inFull(numbers.length));
  const entry = button(".plain", toggle, swatch, h("span.clipped", name), count);
  selection.addEventListener("change", () => (entry.ariaPressed = isSelected()), { signal });
  return Object.assign(entry, { title: name, disabled: !items.length, ariaPressed: isSelected() });
}
