// Shows how much was checked, why the rest was not, and what is left to set up, at the top of several views.

import { snippet } from "../actions.js";
import { h } from "../dom.js";
import { note, stateLink, when } from "../parts.js";
import { address, href } from "../route.js";
import { capital, counted, isState, number } from "../words.js";

// So many causes, and names of states for each, are shown before the rest are folded away or counted.
const FEW = 3;
const EVERY_GAP = href("states", { coverage: "all" });
const STEPS = {
  "event-grid": "events are not wired, so drift waits for the sweep",
  "last-event": "no events arrive, so drift waits for the sweep",
  receiver: "nobody is notified",
  "other-providers": "other providers are not watched",
  state: "some resources are not watched",
};

export const coverageOf = (filters) => address("coverage/summary", filters);

export const isWhole = ({ resources, causes }) => !causes.length && !resources.waiting;

export const extent = ({ resources: { checked, total, partial }, last_read_at }) => [
  h("a", { href: EVERY_GAP }, `${number(checked)} of ${counted(total, "resource")} checked`),
  partial > 0 && `, ${number(partial)} only in part`,
  last_read_at && [" · Last read ", when(last_read_at)],
];

// The server marks commands and names in its sentences with backquotes.
const prose = (text) => text.split("`").map((piece, n) => (n % 2 ? h("code", piece) : piece));
// A state's error is worded to follow its name, as in "is truncated".
const sentence = (text) => prose(capital(text.replace(/^(is|has|holds) /, "it $&")).replace(/[^.]$/, "$&."));
const remedy = ({ fix, commands }) => [h("p", prose(fix)), snippet(commands.join("\n"), "fix")];

function cause(one) {
  const { message, passing, resources, states, unreadable_states: unreadable } = one;
  const fate = passing ? "not read yet" : "cannot be read";
  const extents = [
    unreadable.length > 0 && `${counted(unreadable.length, "state")} ${fate}`,
    resources > 0 && `${counted(resources, "resource")} unchecked`,
  ];
  const names = [...new Set([...unreadable, ...states])];
  return note(
    `${passing ? "info" : "bad"}.advised`,
    h("p", h("strong", extents.filter(Boolean).join(", "), ". "), sentence(message)),
    h(
      "p.badges",
      names.slice(0, FEW).map((name) => (isState(name) ? stateLink(name) : name)),
      names.length > FEW && `and ${number(names.length - FEW)} more`,
    ),
    remedy(one),
  );
}

export function causeNotes({ causes }) {
  const rest = causes.slice(FEW);
  return [
    causes.slice(0, FEW).map(cause),
    rest.length > 0 && h("details.folded", h("summary", counted(rest.length, "more cause")), rest.map(cause)),
  ];
}

export function nextSteps({ next_steps: steps }, { open }) {
  const step = (one) => h("div.advised", h("p", h("strong", prose(one.message))), remedy(one));
  const names = [...new Set(steps.map(({ check }) => STEPS[check] ?? check))].join("; ");
  return (
    steps.length > 0 &&
    h("details.card.folded", { open }, h("summary", h("strong", "Next steps: "), names), steps.map(step))
  );
}
