// How far the subjects agree, as a heat map of kappa.

import { clamp, h, styled } from "../shared/dom.js";
import { loadInto } from "../shared/notices.js";
import { figure } from "../shared/words.js";
import { card, table } from "./parts.js";

// With more subjects than these, a cell has no room for its figure, and then none for a name.
const MOST_WITH_FIGURES = 8;
const MOST_WITH_NAMES = 24;

export function agreementCard({ subjects }, call) {
  if (subjects < 2) return card("Agreement", h("p.empty", {}, "This needs a second sort."));
  const body = h("div.stack");
  loadInto(body, async () => {
    const agreement = await call("GET", "/agreement");
    const { mean, interval, p, outliers } = agreement;
    const spread = `95% interval ${interval.map((end) => figure(end)).join(" to ")}`;
    return [
      h("p", {}, h("strong.figure", {}, figure(mean)), " mean kappa between people"),
      h("p.quiet", {}, `${spread}; p = ${figure(p, 3)} against shuffled sorts.`),
      agreement.subjects.length <= MOST_WITH_NAMES ? namedMap(agreement) : denseMap(agreement),
      h("div.legend.quiet", {}, "0: chance", h("span"), "1: the same groups"),
      outliers.length > 0 && h("p.quiet", {}, `Far from the others: ${outliers.join(", ")}.`),
    ];
  });
  return card("Agreement", body);
}

function describe({ subjects, kappa }, row, column) {
  return `${subjects[row]} and ${subjects[column]}: ${figure(kappa[row][column])}`;
}

function namedMap(agreement) {
  const { subjects, kappa } = agreement;
  const hasRoom = subjects.length <= MOST_WITH_FIGURES;
  const cell = (row) => (value, column) => {
    if (value === null) return h("span.heat.unknown");
    const title = describe(agreement, row, column);
    const element = h(value > 0.8 ? "span.heat.hot" : "span.heat", { title }, figure(value));
    return styled(element, { "--heat": `${100 * clamp(value, 0, 1)}%` });
  };
  const rows = kappa.map((values, row) => [subjects[row], ...values.map(cell(row))]);
  const headings = ["", ...subjects].map((name) => h("span", {}, name));
  return table(hasRoom ? ".heat-map" : ".heat-map.tight", headings, rows);
}

/** A pixel for each pair. */
function denseMap(agreement) {
  const side = agreement.subjects.length;
  const label = `Kappa between ${side} subjects`;
  const canvas = h("canvas.heat-map", { width: side, height: side, role: "img", ariaLabel: label });
  const context = canvas.getContext("2d");
  context.fillStyle = getComputedStyle(document.body).getPropertyValue("--brand");
  agreement.kappa.forEach((values, row) =>
    values.forEach((value, column) => {
      context.globalAlpha = clamp(value ?? 0, 0, 1);
      context.fillRect(column, row, 1, 1);
    }),
  );
  canvas.onpointermove = ({ offsetX, offsetY }) => {
    const at = (offset) => clamp(Math.floor((offset / canvas.clientWidth) * side), 0, side - 1);
    canvas.title = describe(agreement, at(offsetY), at(offsetX));
  };
  return canvas;
}
