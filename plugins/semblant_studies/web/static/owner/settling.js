// How the consensus settles as subjects are added, so that one knows when to stop.

import { counted, figure, h, loadInto, svg } from "/static/semblant.js";
import { card } from "./parts.js";

const [WIDTH, HEIGHT] = [440, 290];
const [LEFT, RIGHT, TOP, BOTTOM] = [36, WIDTH - 14, 10, HEIGHT - 40];

export function settlingCard({ subjects }, ask) {
  const body = h("div.stack");
  if (subjects < 2) body.append(h("p.empty", "This needs a second subject."));
  else loadInto(body, async () => described(await ask("/settling")));
  return card("When to stop", body);
}

function described(settling) {
  const { subjects, r, projected } = settling.steps.at(-1);
  const meaning = [
    "The correlation between the consensuses of two separate groups of that size",
    settling.steps.some(hasBand) && ", with 95% of the draws",
    r === null ? "." : ". The dashed part is projected by the Spearman-Brown formula.",
  ];
  return [
    r !== null && [
      h(
        "p",
        h("strong.figure", figure(r)),
        ` ${projected ? "projected " : ""}reliability with ${counted(subjects, "subject")}`,
      ),
      h("p.quiet", outlook(settling, subjects)),
    ],
    chart(settling),
    h("p.quiet", meaning),
    settling.absent.map((reason) => h("p.quiet", reason)),
  ];
}

const hasBand = ({ low }) => low !== null;

function outlook({ goal, needed }, subjects) {
  if (needed <= subjects) return `It passes ${goal} at about ${counted(needed, "subject")}.`;
  return `To reach ${goal} takes about ${needed - subjects} more.`;
}

function chart({ steps, goal }) {
  const most = steps.at(-1).subjects;
  const x = (subjects) => LEFT + ((RIGHT - LEFT) * subjects) / most;
  const y = (r) => BOTTOM - (BOTTOM - TOP) * Math.max(r, 0);
  const points = (some, name) => some.map((step) => `${x(step.subjects)},${y(step[name])}`);
  const measured = steps.filter(({ projected }) => !projected);
  const level = (r, kind) => [
    svg("line", { class: kind, x1: LEFT, x2: RIGHT, y1: y(r), y2: y(r) }),
    svg("text", { x: LEFT - 6, y: y(r) + 4, "text-anchor": "end" }, r),
  ];
  const below = (at, down, text) =>
    svg("text", { x: at, y: BOTTOM + down, "text-anchor": "middle" }, text);
  const ticks = new Set([0, 1, 2, 3, 4].map((quarter) => Math.round((most * quarter) / 4)));
  const dot = ({ subjects, r }) =>
    svg(
      "circle",
      { cx: x(subjects), cy: y(r), r: 3 },
      svg("title", {}, `${subjects}: ${figure(r)}`),
    );
  const banded = steps.filter(hasBand);
  const band = [...points(banded, "low"), ...points(banded, "high").reverse()];
  const viewBox = `0 0 ${WIDTH} ${HEIGHT}`;
  const ahead = steps.slice(measured.length - 1).filter(({ r }) => r !== null);
  return svg(
    "svg",
    { class: "chart", viewBox, role: "img", "aria-label": "Reliability by subjects" },
    [0, 0.25, 0.5, 0.75, 1].map((r) => level(r, "level")),
    level(goal, "goal"),
    [...ticks].map((tick) => below(x(tick), 17, tick)),
    below(x(most / 2), 35, "Subjects"),
    svg("polygon", { points: band }),
    svg("polyline", { points: points(measured, "r") }),
    svg("polyline", { class: "projected", points: points(ahead, "r") }),
    measured.map(dot),
  );
}
