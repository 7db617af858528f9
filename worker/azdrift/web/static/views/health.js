// Shows how the watcher itself is doing.

import { progress } from "../actions.js";
import { h } from "../dom.js";
import { badge, card, facts, lead, none, note, severity, table, when } from "../parts.js";
import { href } from "../route.js";
import { duration, number } from "../words.js";
import { causeNotes, coverageOf, extent, isWhole, nextSteps } from "./causes.js";
import { retryAll } from "./notices.js";

const SHOWN_AS_CAUSES = ["state_unreadable", "subscription_unreadable", "provider_missing"];

export const needs = () => ({ recent: "rescans", coverage: coverageOf({}) });

export function show({ health, recent, coverage }) {
  const { backlog, queue } = health;
  const troubles = health.troubles.filter(({ kind }) => isWhole(coverage) || !SHOWN_AS_CAUSES.includes(kind));
  const listing = (title, rows, keyOf, columns, otherwise) =>
    card(title, rows.length ? table(title, rows, keyOf, columns) : h("p.quiet", otherwise));
  return [
    lead("Health", [`azdrift ${health.version} · `, extent(coverage)]),
    causeNotes(coverage),
    queue?.error && note("bad", h("strong", "The event queue cannot be read. "), queue.error),
    h(
      "section.card.across",
      facts({
        Checks: checks(health, coverage),
        "Last attempt": when(health.last_check_at, "Never"),
        Backlog: `${number(backlog.roots)} (${number(backlog.events)} from events)`,
        "Longest wait": backlog.roots ? duration(backlog.oldest_seconds) : none(),
        Postponed: number(backlog.postponed),
        "Undelivered notices": number(health.receivers.reduce((sum, one) => sum + one.undelivered, 0)),
        "Event queue": queue?.url,
      }),
    ),
    (troubles.length > 0 || isWhole(coverage)) &&
      listing("Troubles", troubles, (one) => one.id, TROUBLES, "None."),
    nextSteps(coverage, { open: true }),
    listing(
      "Subscriptions",
      health.subscriptions,
      (one) => one.subscription,
      SUBSCRIPTIONS,
      "No state names a subscription yet.",
    ),
    listing(
      "Receivers",
      health.receivers,
      (one) => one.receiver,
      RECEIVERS,
      "No receiver is set up, so nobody is notified.",
    ),
    listing("Rescans", recent.rescans, (one) => one.id, RESCANS, "None in the last week."),
  ];
}

function checks({ stalled }, { causes, resources }) {
  if (stalled) return badge("stalled", "bad");
  if (causes.every(({ passing }) => passing)) return badge("running", "good");
  return resources.checked ? badge("partly failing", "warn") : badge("failing", "bad");
}

const TROUBLES = [
  ["Severity", (one) => severity(one.severity), "tight bare"],
  ["Trouble", (one) => [h("strong", one.title), h("div", one.detail), h("div.quiet", one.remedy)], "main"],
  ["Began", (one) => when(one.since), "tight"],
];

const SUBSCRIPTIONS = [
  [
    "Subscription",
    ({ subscription }) => h("a", { href: href("findings", { subscription }) }, h("code", subscription)),
    "main",
  ],
  ["Last event", (one) => when(one.last_event_at, "None yet"), "tight"],
  ["Read budget left", budget, "tight"],
];

function budget({ budget_left: left }) {
  return h(
    "span.progress",
    h("progress", { max: 1, value: left, "aria-label": "Read budget left" }),
    `${Math.round(left * 100)}%`,
  );
}

const owed = (status) => (one) =>
  one[status]
    ? h("a", { href: href("notices", { receiver: one.receiver, status }) }, number(one[status]))
    : none("0");

const receiver = ({ receiver: name, configured, failing_since, paused_until, error }) => [
  h(
    "div.badges",
    name,
    !configured && badge("no longer configured", "bad"),
    failing_since && badge("failing", "bad"),
    new Date(paused_until) > Date.now() && badge(["paused, ending ", when(paused_until)], "warn"),
  ),
  failing_since && h("div.quiet", error),
];

const RECEIVERS = [
  ["Receiver", receiver, "main"],
  ["Waiting", owed("waiting"), "count"],
  ["Undelivered", owed("undelivered"), "count"],
  ["Last delivery", (one) => when(one.delivered_at, "Never"), "tight"],
  ["", (one) => one.configured && one.waiting + one.undelivered > 0 && retryAll(one.receiver, "small"), "tight bare"],
];

const RESCANS = [
  ["Of", ({ request }) => Object.values(request)[0] ?? "Everything", "main"],
  ["By", (one) => one.author, "name"],
  ["Asked", (one) => when(one.requested_at), "tight"],
  ["Progress", (one) => h("span.progress", progress(one)), "half"],
];
