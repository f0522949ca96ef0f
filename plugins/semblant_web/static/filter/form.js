// The dialog that sets a filter. It has a row for each field that some picture has.

import {
  api, button, dialog, fill, h, inBytes, inFull, lastName, options, warning,
} from "../basics.js";
import { conditionsIn, narrowingOf } from "./filter.js";

const LONGEST_MENU = 40;
const LABELS = new Map([
  ["taken", "Date taken"],
  ["rating", "Rating"],
  ["keywords", "Keywords"],
  ["width", "Width, pixels"],
  ["height", "Height, pixels"],
  ["bytes", "File size"],
]);

/** Gives the new filter, or nothing if the dialog is cancelled. */
export async function askForFilter(filter) {
  const [folders, fields] = await Promise.all([api("GET", "/folders"), api("GET", "/fields")]);
  const place = ({ name }) => [...LABELS.keys(), name].indexOf(name);
  const absent = fields.filter(({ name, items }) => !items && LABELS.has(name));
  const example = "rating >= 4 or camera contains nikon";
  const rows = h(
    "div.filter-rows",
    row("Folder", folderMenu(folders)),
    fields
      .filter(({ items }) => items)
      .sort((a, b) => place(a) - place(b))
      .map((field) => row(labelOf(field), controlsFor(field))),
    row("Expression", h("input", { name: "where", placeholder: example, ariaLabel: "Expression" })),
  );
  const controls = [...rows.querySelectorAll("[name]")];
  for (const control of controls) preset(control, filter);
  // A condition that has no control, as in an address that was typed, stays as it is.
  const isUntouched = (pair) => !controls.some(({ name }) => name === pair[0]);
  const entered = () => [...filter.filter(isUntouched), ...controls.flatMap(pairsOf)];

  const problem = h("div.optional", { role: "alert" });
  async function apply(event) {
    event.preventDefault();
    try {
      await api("GET", "/items", { query: { ...narrowingOf(entered()), count: 0 } });
      rows.closest("dialog").close("apply");
    } catch (error) {
      fill(problem, warning(error.message));
    }
  }
  const closeWith = (value) => () => rows.closest("dialog").close(value);
  const choices = [
    button("", closeWith("clear"), "Clear"),
    button("", closeWith(""), "Cancel"),
    h("button.primary", { onclick: apply }, "Apply"),
  ];
  const answer = await dialog(
    ".filter",
    h("h2", "Filter"),
    rows,
    absent.length > 0 && h("p.quiet", `No picture has: ${absent.map(labelOf).join(", ")}.`),
    h("footer.stack", problem, h("div.row.end", choices)),
  );
  if (answer === "clear") return filter.filter((pair) => !conditionsIn(filter).includes(pair));
  return answer === "apply" && entered();
}

const labelOf = ({ name }) => LABELS.get(name) ?? name;

function row(label, controls) {
  return [h("span.quiet", label), h("div.inline", controls)];
}

function folderMenu(folders) {
  const above = [];
  const choices = folders.map(({ path, items }) => {
    while (above.length && !isInside(path, above.at(-1))) above.pop();
    const name = above.length ? "\u2003".repeat(above.length) + lastName(path) : path;
    above.push(path);
    return [path, `${name} (${inFull(items)})`];
  });
  return menu("folder", "Folder", choices);
}

const isInside = (path, folder) => ["/", "\\"].some((slash) => path.startsWith(folder + slash));

function controlsFor(field) {
  const { name, type, values, range } = field;
  const label = labelOf(field);
  if (range) {
    const written = (end) =>
      type === "date" ? end.slice(0, 10) : name === "bytes" ? inBytes(end).replace(" ", "") : end;
    const input = (test, placeholder) =>
      h("input", { name: `${test}.${name}`, placeholder, ariaLabel: `${label} ${test}` });
    return [input("from", written(range[0])), "to", input("to", written(range[1]))];
  }
  const choices = type === "boolean" ? ["true", "false"] : values;
  if (type !== "tags" && choices.length <= LONGEST_MENU) return menu(`is.${name}`, label, choices);
  const list = h("datalist", { id: `values-${name}` }, options(choices));
  const placeholder = type === "tags" ? "All of these, with semicolons between" : "A part of it";
  const input = h("input", { name: `has.${name}`, placeholder, ariaLabel: label });
  input.setAttribute("list", list.id);
  return [input, list];
}

function menu(name, label, choices) {
  return h("select", { name, ariaLabel: label }, options([["", "Any"], ...choices]));
}

function preset(control, filter) {
  const value = filter.flatMap(([key, value]) => (key === control.name ? value : [])).join("; ");
  const isOffered = !control.options || [...control.options].some((each) => each.value === value);
  if (!isOffered) control.append(...options([value]));
  control.value = value;
}

function pairsOf({ name, value, type }) {
  const parts = name.startsWith("has.") ? value.split(";") : [value];
  const values = type === "select-one" ? parts : parts.map((part) => part.trim());
  return values.filter(Boolean).map((each) => [name, each]);
}
