// The form that imports judgements from files.

import {
  api, counted, field, fill, h, inFull, loadInto, options, reporting,
} from "/static/semblant.js";
import { backToStudies, card, nameInput, studyAddress, ticked } from "./parts.js";

// As text, they are then within the server's limit on a request.
const MOST_MEGABYTES = 11;

const KINDS = ["sorts", "similarities", "dissimilarities", "triplets"];

// A refusal names the flag of the option that settles it, so each is shown with its flag.
const OPTIONS = [
  { name: "kind", label: "What it holds", choices: KINDS },
  { name: "subject", label: "The subjects' column" },
  { name: "item", label: "The items' column" },
  { name: "group", label: "The groups' or ratings' column" },
  { name: "attributes", flag: "attribute", label: "Columns about the subjects", isList: true },
  { name: "rows", label: "What a wide table's rows are", choices: ["items", "subjects"] },
  { name: "columns", label: "What one sort's columns are", choices: ["groups"] },
  { name: "first_position", flag: "first-position", label: "Positions from", choices: ["0", "1"] },
  { name: "variable", label: "The matrix's variable" },
  { name: "worksheet", label: "The worksheet" },
  { name: "header", label: "The header's row, or 0" },
  { name: "skip", label: "Rows, columns or files to pass over", isList: true },
  { name: "keep", label: "Names that only look like notes", isList: true },
  { name: "missing", label: "Words for no judgement", isList: true },
  { name: "decimal", label: "The decimal mark", choices: ["point", "comma"] },
  { name: "encoding", label: "The code page" },
  { name: "conflicts", label: "An item in two groups", choices: ["refuse", "first", "skip"] },
  { name: "prefix", label: "Before each subject's name" },
];

const flagged = (label, flag) => [`${label} `, h("code", `--${flag}`)];

export default function importScreen({ signal }) {
  const name = nameInput();
  const [files, items] = [0, 1].map(() => h("input", { type: "file", multiple: true }));
  const folder = h("input", { type: "file", webkitdirectory: true });
  files.onchange = () => (folder.value = "");
  folder.onchange = () => (files.value = "");
  const replace = h("input", { type: "checkbox" });
  const settings = OPTIONS.map(option);
  const outcome = h("div.optional", { role: "status" });

  const send = async () => {
    const chosen = [...files.files, ...folder.files];
    if (!chosen.length) throw new Error("there is nothing to import; choose files or a folder");
    if (chosen.reduce((sum, { size }) => sum + size, 0) > MOST_MEGABYTES * 1e6) {
      throw new Error(`that is over ${MOST_MEGABYTES} MB; import it with semblant sorts import`);
    }
    const { encoding, ...given } = Object.assign({}, ...settings.map(({ read }) => read()));
    // Of pictures, only the names are needed.
    const listing = items.files.length > 1 ? ({ name }) => ({ name }) : encoded;
    const body = {
      study: name.value,
      files: await Promise.all(chosen.map(encoded)),
      items: await Promise.all([...items.files].map(listing)),
      encoding,
      options: { ...given, replace: replace.checked },
    };
    return report(await api("POST", "/studies/imports", { body, signal }));
  };
  const onsubmit = reporting(async () => {
    await loadInto(fill(outcome), send);
    outcome.scrollIntoView({ block: "nearest" });
  });

  const what =
    "A table or workbook of sorts, ratings, triplets or vote counts, a .mat or .npy matrix, or a " +
    "file for each subject. The name of a study that is already here adds to it.";
  const more = [
    field(flagged("A matrix's pictures, or their list", "items"), items),
    settings.map(({ element }) => element),
    ticked(flagged("Drop their old answers", "replace"), replace),
  ];
  const form = h(
    "form.card",
    { onsubmit },
    h("p.quiet", what),
    field("Name", name),
    h("div.fields.auto-grid", field("Files", files), field("Or a folder", folder)),
    h("details", h("summary", "Options"), h("div.fields.auto-grid", more)),
    h("div.row", h("button.primary", "Import")),
  );
  const heading = h("div", backToStudies(), h("h1", "Import judgements"));
  return h("div.page.import", heading, form, outcome);
}

function option({ name, flag = name, label, choices, isList }) {
  const menu = choices && options(["", ...choices]);
  const lines = isList && h("textarea", { rows: 1, placeholder: "One on each line" });
  const control = menu ? h("select", menu) : lines || h("input");
  const read = () => {
    const { value } = control;
    return value && { [name]: isList ? value.split("\n").filter(Boolean) : value };
  };
  return { element: field(flagged(label, flag), control), read };
}

function encoded(file) {
  const name = file.webkitRelativePath || file.name;
  return new Promise((resolve, reject) => {
    const reader = new FileReader();
    reader.onload = () => resolve({ name, content: reader.result.split(",")[1] ?? "" });
    // As when it has been corrected since it was chosen.
    reader.onerror = () => reject(new Error(`${name} cannot be read; choose it again`));
    reader.readAsDataURL(file);
  });
}

function report({ study, kind, subjects, items, judgements, added, notes }) {
  const read = `${kind} of ${counted(items, "item")} by ${counted(subjects, "subject")}`;
  const fresh = `${inFull(added)} of its ${counted(judgements, "judgement")}`;
  return card(
    "Imported",
    h("p", `It has ${read}. New to the study: ${fresh}.`),
    notes.map((note) => h("p.quiet", note)),
    h("div.row", h("a.button.primary", { href: studyAddress(study) }, `Open ${study}`)),
  );
}
