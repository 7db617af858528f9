// Shows what was sent, or is owed, to each receiver.

import { action, say, snippet } from "../actions.js";
import { post } from "../api.js";
import { h } from "../dom.js";
import { badge, card, choice, empty, lead, none, pager, table, when } from "../parts.js";
import { address, findingHref, href, picked } from "../route.js";
import { capital, counted } from "../words.js";

const SIZE = 50;
const TONES = { waiting: "warn", undelivered: "bad", delivered: "good", withheld: "info", retried: "plain" };

export const needs = ({ query }) => ({
  list: address("notices", { ...picked(query, ["status", "receiver", "finding", "cursor"]), limit: SIZE }),
  ...(query.get("notice") && { notice: `notices/${encodeURIComponent(query.get("notice"))}` }),
});

const retry = (path, body) => async () => {
  const { sending, held } = await post(path, body);
  const trying = sending > 0 && `Trying ${counted(sending, "notice")} again.`;
  if (held.length) return say([trying || "Nothing is sent now.", " ", held.join(" ")], "warn");
  return trying || "Nothing is sent again: the receiver is up to date, or the findings are quiet.";
};

export const retryAll = (receiver, kind) =>
  action("Retry all", retry("notices/retries", { receiver }), { kind });

function outcome({ status, error, attempts, due_at }) {
  const tried = status !== "delivered" && attempts > 0;
  return [
    badge(status, TONES[status]),
    tried &&
      h("div.quiet", error, ` (${counted(attempts, "attempt")}`, due_at && [", next ", when(due_at)], ")"),
  ];
}

export const noticeColumns = [
  ["Notice", ({ id, type }) => h("a", { href: href("notices", { notice: id }) }, type), "tight bare"],
  ["Receiver", (one) => one.receiver, "name"],
  ["Status", outcome, "wide"],
  ["Made", (one) => when(one.created_at), "tight"],
  [
    "",
    ({ id, status, permitted }) =>
      permitted &&
      ["waiting", "undelivered"].includes(status) &&
      action("Retry", retry(`notices/${id}/retries`), { kind: "small" }),
    "tight bare",
  ],
];

export const noticeTable = (notices, columns) => table("Notices", notices, (one) => one.id, columns);

export function show({ list, notice, health }, { query }) {
  const receiver = query.get("receiver");
  const owed = health.receivers.some(
    (one) => (!receiver || one.receiver === receiver) && one.waiting + one.undelivered > 0,
  );
  const about = ({ type, finding, opening, address }) =>
    type.startsWith("finding.") && finding.startsWith("f_")
      ? h("a", { href: findingHref(finding, opening) }, h("code", address ?? finding))
      : none();
  const [first, ...rest] = noticeColumns;
  const advice = health.receivers.length
    ? null
    : "No receiver is set up. Add one with --webhook, or under [receivers] in azdrift.toml.";
  return [
    lead(
      "Notices",
      "Each message that is owed to a receiver, and what became of it.",
      owed && retryAll(receiver),
    ),
    notice &&
      card(
        `${notice.type} for ${notice.receiver}`,
        h("div", outcome(notice)),
        snippet(JSON.stringify(notice.payload, null, 2), "payload"),
      ),
    h(
      "section.card.flush",
      h(
        "div.filters",
        choice("Status", "status", [
          ["", "Any status"],
          ...Object.keys(TONES).map((status) => [status, capital(status)]),
        ]),
        choice("Receiver", "receiver", [
          ["", "Any receiver"],
          ...health.receivers.map((one) => [one.receiver, one.receiver]),
        ]),
        query.has("finding") && choice("Finding", "finding", [["", "Any finding"]]),
      ),
      list.notices.length
        ? noticeTable(list.notices, [first, ["Finding", about, "half"], ...rest])
        : empty("No notices", advice),
      (list.notices.length > 0 || query.has("cursor")) &&
        pager({ next: list.next, shown: list.notices.length, size: SIZE }),
    ),
  ];
}
