// How results are named and written.

import { figure, h } from "/static/semblant.js";

/** The heading and the meaning of each measure of a view against people, in their columns' order. */
export const MEASURES = {
  kappa: ["Kappa", "Kappa compares a view's clusters with each person's groups."],
  accuracy: ["Accuracy", "Accuracy is the share of people's answers that a view gives too."],
  majority: ["Majority", "Majority is the same, with one answer to each question."],
  r: ["r", "r is the correlation with people's mean distances."],
  spearman: ["Spearman", "Spearman is that of their ranks."],
  with_subjects: ["r with each", "r with each is the mean over single people."],
};

export const headingOf = (measure) => MEASURES[measure][0];
export const meaningOf = (measure) => MEASURES[measure][1];

export const percent = (share) => (share === null ? "–" : `${figure(100 * share, 0)}%`);

export const pValue = (p) => (p !== null && p < 0.001 ? "< 0.001" : figure(p, 3));

export const meter = (value, classes = "") =>
  h(`progress${classes}`, { value: Math.max(value ?? 0, 0), ariaHidden: "true" });
