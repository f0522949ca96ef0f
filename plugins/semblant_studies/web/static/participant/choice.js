// The screen for work that has gone two ways, in two windows.

import { button, counted, h, reporting } from "/static/basics.js";

export function choiceScreen(work, onchosen) {
  const isSort = "groups" in work.state;
  const version = (heading, state, action) => {
    const choose = reporting(async () => {
      if (work.isFinished && state !== work.rival) await work.reopen();
      work.choose(state);
      onchosen();
    });
    return h(
      "section.card",
      { ariaLabel: heading },
      h("h2", heading),
      h("p.quiet", isSort ? sorted(state) : counted(state.given.length, "answer")),
      h("div.row", button("", choose, action)),
      isSort && state.groups.map((group, index) => pile(group, index, work)),
    );
  };
  const rest = isSort
    ? "Choose the sort to go on with. Undo then brings back the other."
    : "Choose which answers count where they differ. All the others are kept.";
  const handedIn =
    "You have already finished in another window, with something else. Keep that, or keep " +
    "this window's and choose Finish again to hand it in instead.";
  const pending = [work.isFinishing && "Nothing has been handed in yet. ", rest];
  return h(
    "div.versions",
    h("h1", "You have also worked in another window"),
    h("p", work.isFinished ? handedIn : pending),
    version("This window", work.state, "Keep this window's"),
    version("The other window", work.rival, "Keep the other window's"),
  );
}

const sorted = ({ groups }) =>
  `${counted(groups.flatMap(({ pictures }) => pictures).length, "picture")} sorted`;

function pile({ name, pictures }, index, work) {
  const images = work.shown(pictures).map((place) => work.image(place));
  return h("div", h("h3", name || `Group ${index + 1}`), h("div.row", images));
}
