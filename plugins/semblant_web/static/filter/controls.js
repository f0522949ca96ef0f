// A filter's button and its chips. `change` is given the filter that is to replace it.

import { button, h, icon, reporting } from "../basics.js";
import { described } from "./filter.js";
import { askForFilter } from "./form.js";

export function filterButton(current, change) {
  const ask = reporting(async () => {
    const chosen = await askForFilter(current());
    if (chosen) change(chosen);
  });
  return Object.assign(button("", ask, icon("filter"), "Filter"), { id: "filter" });
}

/** One for each of the pairs that are `shown`, which takes it away. */
export function filterChips(shown, current, change) {
  const chip = ([key, value]) => {
    const remove = () => change(current().filter((pair) => pair[0] !== key || pair[1] !== value));
    const words = described([key, value]);
    const element = button(".condition", remove, h("bdi.clipped", words), icon("close"));
    return Object.assign(element, { title: value, ariaLabel: `Remove the condition ${words}` });
  };
  return shown.length > 0 && h("div.row.conditions", shown.map(chip));
}
