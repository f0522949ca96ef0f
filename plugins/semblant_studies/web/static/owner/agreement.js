// How far the subjects agree: the mean, a heat map, and groups of subjects against each other.

import { clamp, field, figure, h, loaded, options, styled } from "/static/semblant.js";
import { meter, pValue } from "./figures.js";
import { bySubject, card, loadLatest, table } from "./parts.js";

// With more subjects than these, a cell has no room for its figure, and then none for a name.
const MOST_WITH_FIGURES = 8;
const MOST_WITH_NAMES = 24;
const MEANS = { kappa: "mean kappa", r: "mean r", same: "of answers are the same" };

export function agreementCard({ subjects, kind, invitation }, ask, attributes, chosen) {
  // One imported subject's triplets are counts of many people's votes.
  if (subjects < 2 && (invitation || kind !== "triplets")) {
    return card("Agreement", h("p.empty", "This needs a second subject."));
  }
  const body = loaded(async () => described(await ask("/agreement")));
  const basis = "People are compared on the trials that they share, about a fifth of each one's.";
  return card(
    "Agreement",
    body,
    invitation && kind !== "sorts" && h("p.quiet", basis),
    attributes.length > 0 && comparison(ask, attributes, chosen),
  );
}

function described(agreement) {
  const { subjects, measure, mean, interval, p, ceiling, outliers, absent } = agreement;
  const span = (ends) => ends.map((end) => figure(end, 3)).join(" to ");
  const each = subjects.map((subject, n) => [subject, agreement.with_consensus[n]]);
  const draw = subjects.length <= MOST_WITH_NAMES ? namedMap : denseMap;
  const legend = h("div.legend.inline.quiet", `${agreement.chance}: chance`, h("span"), "1: the same");
  return [
    h("p", h("strong.figure", figure(mean, 3)), ` ${MEANS[measure]} between people`),
    h(
      "p.quiet",
      absent.p ?? `p against chance: ${pValue(p)}.`,
      ` ${absent.interval ?? `95% interval ${span(interval)}.`}`,
      !ceiling.includes(null) && ` Noise ceiling ${span(ceiling)}.`,
    ),
    subjects.length > 1 && [draw(agreement), legend],
    outliers.length > 0 && h("p", `Far from the others: ${outliers.join(", ")}.`),
    subjects.length > 1 && bySubject("Each subject with the others' consensus", measure, each),
  ];
}

function comparison(ask, attributes, chosen) {
  const by = h("select", options([["", "Nothing"], ...attributes], chosen.by));
  const slot = h("div");
  by.onchange = () => {
    chosen.by = by.value;
    loadLatest(slot, async () => by.value && contrast(await ask("/agreement", { by: by.value })));
  };
  by.onchange();
  return [field("Compare groups by", by), slot];
}

function contrast({ groups, between, p_between, measure, absent }) {
  const row = (name, value, classes) => [name, meter(value, classes), figure(value, 3)];
  const within = Object.entries(groups).map(([name, mean]) => row(`Within ${name}`, mean));
  const test = `p for a difference, by shuffling people among the groups: ${pValue(p_between)}.`;
  return [
    table(".bars", ["Pairs", "", measure], [...within, row("Between groups", between, ".people")]),
    h("p.quiet", absent.p_between ?? test),
  ];
}

/** From 0 at chance to 1. */
const heat = (value, { chance }) => clamp((value - chance) / (1 - chance), 0, 1);

function pairAt({ subjects, kappa }, row, column) {
  return `${subjects[row]} and ${subjects[column]}: ${figure(kappa[row][column])}`;
}

function namedMap(agreement) {
  const { subjects, kappa } = agreement;
  const hasRoom = subjects.length <= MOST_WITH_FIGURES;
  const cell = (row) => (value, column) => {
    if (value === null) return h("span.heat.centred.unknown");
    const title = pairAt(agreement, row, column);
    const element = h(
      heat(value, agreement) > 0.8 ? "span.heat.centred.hot" : "span.heat.centred",
      { title },
      figure(value),
    );
    return styled(element, { "--heat": `${100 * heat(value, agreement)}%` });
  };
  const rows = kappa.map((values, row) => [subjects[row], ...values.map(cell(row))]);
  const headings = ["", ...subjects].map((name) => h("span", name));
  const map = table(hasRoom ? ".heat-map" : ".heat-map.tight", headings, rows);
  return h("div.sideways", styled(map, { "--subjects": subjects.length }));
}

/** A pixel for each pair. */
function denseMap(agreement) {
  const side = agreement.subjects.length;
  const label = `Agreement between ${side} subjects`;
  const canvas = h("canvas.heat-map", { width: side, height: side, role: "img", ariaLabel: label });
  const context = canvas.getContext("2d");
  context.fillStyle = getComputedStyle(document.body).getPropertyValue("--brand");
  agreement.kappa.forEach((values, row) =>
    values.forEach((value, column) => {
      context.globalAlpha = heat(value ?? 0, agreement);
      context.fillRect(column, row, 1, 1);
    }),
  );
  canvas.onpointermove = ({ offsetX, offsetY }) => {
    const at = (offset) => clamp(Math.floor((offset / canvas.clientWidth) * side), 0, side - 1);
    canvas.title = pairAt(agreement, at(offsetY), at(offsetX));
  };
  return canvas;
}
