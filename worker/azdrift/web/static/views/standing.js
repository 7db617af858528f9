// Says whether a finding is silenced, accepted, absorbed and so on, as badges or in full sentences.

import { action } from "../actions.js";
import { mayActOn, remove } from "../api.js";
import { h } from "../dom.js";
import { badge, note, when } from "../parts.js";
import { href } from "../route.js";

export const RESOLUTIONS = {
  reverted: "Azure matches what was declared again.",
  adopted: "The state now has what Azure has.",
  overwritten: "An apply put another value in its place.",
  accepted: "The state took the value that was accepted.",
  ignored: "The settings now leave it out.",
  removed: "No watched state declares it any more.",
};

function standings(finding) {
  const { id, status, resolution, resolved_at, resolved_by, absorbed, not_watched_since, standing } = finding;
  if (status === "resolved") {
    const by = resolved_by && ` by ${resolved_by.name}`;
    return [
      {
        name: resolution ?? "resolved",
        tone: "good",
        text: ["Resolved ", when(resolved_at), by, ". ", RESOLUTIONS[resolution]],
      },
    ];
  }
  const { silenced, accepted, damped_until, expected_until, unrouted } = standing;
  const withdraw = () => remove(`findings/${id}/acceptance`).then(() => "The acceptance is withdrawn.");
  const end = () => remove(`silences/${silenced.id}`).then(() => "The silence has ended.");
  // A wider silence is ended where its conditions are on show.
  const isOwn = silenced && String(silenced.matcher.finding) === id && mayActOn(finding);
  return [
    not_watched_since && {
      name: "not watched",
      tone: "bad",
      text: ["Its state went missing ", when(not_watched_since), ". It is checked again when the state returns."],
    },
    absorbed && {
      name: "absorbed",
      tone: "warn",
      text: "The state took Azure's value, and nothing shows that anyone meant it to. The next apply may undo it.",
    },
    accepted && {
      name: "accepted",
      text: [
        `By ${accepted.author}, `,
        when(accepted.accepted_at),
        accepted.expires_at && [", expiring ", when(accepted.expires_at)],
        `: ${accepted.reason}`,
      ],
      control: mayActOn(finding) && action("Withdraw", withdraw, { kind: "small" }),
    },
    silenced && {
      name: "silenced",
      text: [`By ${silenced.author}, ending `, when(silenced.ends_at), `: ${silenced.reason}`],
      control: isOwn
        ? action("End silence", end, { kind: "small" })
        : h("a", { href: href("silences") }, "See silences"),
    },
    unrouted && {
      name: "reaches nobody",
      tone: "warn",
      text: "No route leads from it to a receiver, so nobody is notified.",
    },
    expected_until && {
      name: "expected",
      text: ["A rule expects this change. Unless undone, it is notified ", when(expected_until), "."],
    },
    damped_until && {
      name: "damped",
      text: [
        "It keeps changing, so notices are held back. If it stays still, that ends ",
        when(damped_until),
        ".",
      ],
    },
  ].filter(Boolean);
}

export const standingBadges = (finding) =>
  standings(finding).map(({ name, tone = "info" }) => badge(name, tone));

export const standingNotes = (finding) =>
  standings(finding).map(({ name, tone = "info", text, control }) =>
    note(`${tone}.standing`, h("strong", name), h("span", text), control),
  );
