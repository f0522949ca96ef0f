// The screen for a dataset's findings: one after another, each with its verdict.

import {
  api, button, counted, empty, fill, finished, framed, go, h, icon, inFull, isAbandoned, keys,
  loadInto, memory, named, notify, options, reporting, shortcuts, sized, tool, viewItems, warning,
} from "/static/semblant.js";

const KEYS = {
  "← →": "step",
  A: "accept as is",
  R: "relabel",
  E: "edit the label",
  X: "leave out",
  U: "undo",
  V: "look closely",
};
const OUTCOMES = { accept: "Accepted", "leave out": "Left out" };

export default async function findingsScreen({ signal }) {
  const ask = () => api("GET", "/findings", { signal });
  const check = reporting(async () => {
    await api("POST", "/findings");
    go(location.hash);
  });
  const body = h("div.job-body.findings.stack.close.grows.toggles");
  const state = memory();
  loadInto(body, async () => {
    let status = await ask();
    // A check that failed has left the last report as it was.
    const mayFail = async () => ({ ...(status = await ask()), error: null });
    await finished({ ...status, error: null }, mayFail, body);
    const { findings, caveats, error } = status;
    const again = caveats
      ? button("", check, "Check again")
      : button(".primary", check, "Check the set");
    if (findings.length) return [error && warning(error), review(status, again, state, signal)];
    const about = ["Find leaks, copies, doubtful labels and boxes, outliers and poor pictures."];
    const lines = (caveats ?? about).map((line) => h("p", line));
    const heading = caveats ? "No findings" : "Not checked yet";
    return [error && warning(error), empty(caveats ? "check" : "search", heading, lines, again)];
  });
  return body;
}

/** `state` has the `fault` that is chosen and the `place` in sight, and is kept up to date. */
function review({ findings, caveats, labels, headings }, again, state, signal) {
  const history = [];
  let saving = null;
  if (!findings.some(({ fault }) => fault === state.fault)) state.fault = "";
  const chosen = () => findings.filter(({ fault }) => !state.fault || fault === state.fault);
  const current = () => findings[state.place];

  const faults = h("select", { ariaLabel: "Which faults", onchange: onchoose });
  const [position, about] = [h("span.quiet"), h("div.about", { ariaLive: "polite" })];
  const pictures = h("div.pictures.grows");
  const label = h("input", { ariaLabel: "New label", autocapitalize: "none", required: true });
  label.setAttribute("list", "known-labels");
  const buttons = {
    accept: button(".once", () => settle("accept"), "Accept as is"),
    relabel: h("button.once", "Relabel"),
    "leave out": button(".once", () => settle("leave out"), "Leave out"),
  };
  const known = h("datalist", { id: "known-labels" }, options(labels));
  const relabelling = h("form.inline", { onsubmit }, label, known, buttons.relabel);
  const undoing = button("", () => undo(), icon("undo"), "Undo");

  function onchoose() {
    state.fault = faults.value;
    faults.blur();
    show(chosen().find(isOpen) ?? chosen()[0]);
  }

  function onsubmit(event) {
    event.preventDefault();
    label.blur();
    settle("relabel");
  }

  function show(finding) {
    if (!chosen().includes(finding)) state.fault = "";
    state.place = findings.indexOf(finding);
    const { item, other, box, fault, verdict } = finding;
    const toGo = (own) => `${inFull(own.filter(isOpen).length)} to go`;
    const choice = (name, heading, own) => [name, `${heading}: ${toGo(own)}`];
    const groups = Object.entries(Object.groupBy(findings, (each) => each.fault));
    const choices = groups.map(([name, own]) => choice(name, headings[name], own));
    fill(faults, options([choice("", "All", findings), ...choices], state.fault));
    fill(position, `${inFull(chosen().indexOf(finding) + 1)} of ${inFull(chosen().length)}`);
    fill(pictures, figure(item, box, other && "This one"), other && figure(other, null, "To keep"));
    pictures.classList.toggle("guess", fault === "unboxed");
    const outcome = { ...OUTCOMES, relabel: `Now ${finding.suggestion}` };
    const said = verdict && h("strong", ` · ${outcome[verdict]}`);
    fill(about, h("h2", headings[fault]), h("p.sentence", finding.why, said));
    relabelling.hidden = finding.label === null;
    label.value = finding.suggestion ?? "";
    for (const [name, each] of Object.entries(buttons)) each.ariaPressed = name === verdict;
    undoing.ariaDisabled = !(verdict || history.length);
    const coming = nextOpen()?.item.picture;
    if (coming) h("img", { src: sized(coming, "large"), fetchPriority: "low" });
  }

  function figure(item, box, role) {
    const mount = button(".mount", () => look(item), framed(item, box, "large"));
    const caption = h("figcaption.clipped", role && h("strong", `${role}: `), h("bdi", item.id));
    return h("figure.vertical", named(`Look closely at ${item.id}`, mount), caption);
  }

  function look(item) {
    const items = [current().item, current().other].filter(Boolean);
    viewItems(items, items.indexOf(item));
  }

  function nextOpen() {
    const [own, place] = [chosen(), chosen().indexOf(current())];
    return [...own.slice(place + 1), ...own.slice(0, place)].find(isOpen);
  }

  function step(by) {
    show(chosen()[chosen().indexOf(current()) + by] ?? current());
  }

  /** Nothing moves on until the verdict is stored, so what is shown is what an export will do. */
  function send(finding, verdict, text, then) {
    const body = { number: finding.item.number, key: finding.key, verdict, label: text };
    saving ??= api("POST", "/findings/verdicts", { body })
      .then((changed) => {
        const own = findings.filter(({ item }) => item.number === body.number);
        for (const each of own) Object.assign(each, changed.find(({ key }) => key === each.key));
        then();
      })
      .catch((error) => isAbandoned(error) || notify(error.message))
      .finally(() => (saving = null));
  }

  function settle(verdict) {
    const finding = current();
    if (verdict === "relabel" && (relabelling.hidden || !relabelling.reportValidity())) return;
    const given = finding.verdict === "relabel" ? finding.suggestion : null;
    const before = [finding, finding.verdict, given];
    const isTyped = verdict === "relabel" && label.value !== finding.suggestion;
    send(finding, verdict, isTyped ? label.value : null, () => {
      history.push(before);
      show(nextOpen() ?? finding);
    });
  }

  /** The verdict in sight if there is one, or else the last that was given. */
  function undo() {
    const latest = history.findLast(([finding]) => !current().verdict || finding === current());
    const taken = latest ?? (current().verdict && [current(), null, null]);
    if (!taken) return;
    send(...taken, () => {
      if (latest) history.splice(history.indexOf(latest), 1);
      show(taken[0]);
    });
  }

  const actions = {
    arrowleft: () => step(-1),
    arrowright: () => step(1),
    a: () => settle("accept"),
    r: () => settle("relabel"),
    e: () => (label.focus(), label.select()),
    x: () => settle("leave out"),
    u: undo,
    v: () => look(current().item),
  };
  shortcuts(actions, { settling: ["a", "r", "x"], waiting: () => saving, signal });
  label.addEventListener("keydown", ({ key }) => key === "Escape" && label.blur());
  show(current() ?? chosen().find(isOpen) ?? chosen()[0]);

  const previous = tool("Previous finding", "back", () => step(-1));
  const steps = h("div.inline", previous, position, tool("Next finding", "forward", () => step(1)));
  const lines = caveats.map((line) => h("p", line));
  const summary = h("summary", counted(lines.length, "note"));
  const notes = lines.length > 0 && h("details.quiet", summary, lines);
  const { accept, "leave out": leaveOut } = buttons;
  const verdicts = h("div.row.verdicts", relabelling, accept, leaveOut, undoing);
  return [
    h("header.row", faults, steps, notes, again),
    h("div.finding.grows", pictures, h("section.stack.close", about, verdicts)),
    keys(KEYS),
  ];
}

const isOpen = ({ verdict }) => !verdict;
