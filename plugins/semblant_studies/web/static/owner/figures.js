// How results are named and written.

import { figure, h } from "/static/semblant.js";

/** The measures of a view against people, in the order of their columns. */
export const MEASURES = {
  kappa: {
    heading: "Kappa",
    meaning: "Kappa compares a view's clusters with each person's groups.",
  },
  accuracy: {
    heading: "Accuracy",
    meaning: "Accuracy is the share of people's answers that a view gives too.",
  },
  majority: {
    heading: "Majority",
    meaning: "Majority is the same, with one answer to each question.",
  },
  r: { heading: "r", meaning: "r is the correlation with people's mean distances." },
  spearman: { heading: "Spearman", meaning: "Spearman is that of their ranks." },
  with_subjects: { heading: "r with each", meaning: "r with each is the mean over single people." },
};

export const percent = (share) => (share === null ? "–" : `${figure(100 * share, 0)}%`);

export const pValue = (p) => (p !== null && p < 0.001 ? "< 0.001" : figure(p, 3));

export const meter = (value, classes = "") =>
  h(`progress${classes}`, { value: Math.max(value ?? 0, 0), ariaHidden: "true" });
