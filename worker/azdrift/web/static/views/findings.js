// Shows the list of findings.

import { askForBaseline } from "../accepting.js";
import { action, download, rescan } from "../actions.js";
import { chart } from "../chart.js";
import { glance } from "../diff.js";
import { h } from "../dom.js";
import {
  badge,
  breakable,
  choice,
  empty,
  kindBadge,
  lead,
  none,
  note,
  pager,
  searchBox,
  severity,
  stateOf,
  table,
  when,
} from "../parts.js";
import { askForReport } from "../reporting.js";
import { address, findingHref, href, picked, refine } from "../route.js";
import { SEVERITIES, azureName, capital, counted, cut, number, shortState } from "../words.js";
import { causeNotes, coverageOf, extent, isWhole, nextSteps } from "./causes.js";
import { RESOLUTIONS, standingBadges } from "./standing.js";

const SIZE = 50;
const FILTERS = [
  "status",
  "severity",
  "kind",
  "state",
  "owner",
  "type",
  "subscription",
  "standing",
  "search",
];
const SORTS = [
  ["", "By severity"],
  ["newest", "Newest first"],
  ["oldest", "Oldest first"],
  ["updated", "Last updated"],
  ["address", "By address"],
];

const sortOf = (query) => query.get("sort") || "severity";

export const needs = ({ query }) => ({
  list: address("findings", {
    ...picked(query, [...FILTERS, "cursor"]),
    sort: sortOf(query),
    limit: SIZE,
    details: true,
  }),
  summary: address("summary", picked(query, FILTERS)),
  coverage: coverageOf(picked(query, ["state", "owner"])),
});

// A finding's page links back to this URL, so that the filters are kept.
export let lastShown = href("findings");

export function title({ summary }) {
  const pending = summary.open - summary.days.at(-1).accepted;
  return pending ? `Findings (${number(pending)})` : "Findings";
}

export function show({ list, summary, coverage, health }, { query }) {
  lastShown = location.pathname + location.search;
  const isFiltered = FILTERS.some((name) => query.get(name));
  const { accepted } = summary.days.at(-1);
  // With nothing checked, a count of zero would pass for good news.
  const isKnown = summary.open > 0 || list.total > 0 || coverage.resources.checked > 0;
  const open = `${number(summary.open)} open${isFiltered ? " with these filters" : ""}`;
  const count = isKnown ? open : "Drift is unknown";
  return [
    lead(
      "Findings",
      [count, accepted > 0 && `, ${number(accepted)} of them accepted`, " · ", extent(coverage)],
      exportMenu(query),
      summary.open > accepted &&
        query.get("status") !== "resolved" &&
        action("Accept baseline…", () => askForBaseline(picked(query, FILTERS))),
      action("Rescan all", () => rescan({})),
    ),
    causeNotes(coverage),
    nextSteps(coverage, { open: !isFiltered && !list.total && isWhole(coverage) }),
    health.receivers.length > 0 && health.unrouted > 0 && unrouted(health.unrouted),
    isKnown &&
      h(
        "div.overview",
        SEVERITIES.map((level) => tile(level, summary, query)),
        chart(summary.days),
      ),
    h(
      "section.card.flush",
      filters(summary, query, isFiltered),
      list.findings.length ? rows(list.findings) : nothing(isFiltered || query.has("cursor"), coverage),
      list.total > 0 &&
        pager({ next: list.next, total: list.total, shown: list.findings.length, size: SIZE }),
    ),
  ];
}

function unrouted(count) {
  const text = `${counted(count, "finding")} ${count === 1 ? "reaches" : "reach"} nobody`;
  const link = h("a", { href: href("findings", { standing: "unrouted" }) }, text);
  return note("warn", h("span", link, ". A route with ", h("code", "fallback = true"), " takes what no other does."));
}

function tile(level, summary, query) {
  const chosen = query.getAll("severity");
  const isOn = chosen.includes(level);
  const onclick = () =>
    refine({ severity: isOn ? chosen.filter((one) => one !== level) : [...chosen, level] });
  const accepted = query.get("standing") === "accepted" ? 0 : (summary.accepted[level] ?? 0);
  return h(
    "button.tile",
    { "aria-pressed": String(isOn), onclick },
    severity(level),
    h(
      "span",
      h("b", number((summary.severity[level] ?? 0) - accepted)),
      accepted > 0 && h("small.quiet", ` +${number(accepted)} accepted`),
    ),
  );
}

function filters(summary, query, isFiltered) {
  const among = (name, values = Object.keys(summary[name]), text = (value) => value) =>
    choice(capital(name), name, [["", `Any ${name}`], ...values.map((value) => [value, text(value)])]);
  return h(
    "div.filters",
    { role: "search" },
    searchBox("Search findings"),
    choice("Status", "status", [
      ["", "Open"],
      ["resolved", "Resolved"],
      ["all", "Open and resolved"],
    ]),
    among("kind", ["changed", "deleted", "failed", "unmanaged"], capital),
    among("state", undefined, shortState),
    among("owner"),
    among("type"),
    among("standing", ["active", "silenced", "accepted", "unrouted"], capital),
    query.has("subscription") && among("subscription", []),
    choice("Sort", "sort", SORTS),
    isFiltered && h("a", { href: href("findings", picked(query, ["sort"])) }, "Clear"),
  );
}

function exportMenu(query) {
  const link = (text, what, values) =>
    h("button", { onclick: () => download(address(`exports/${what}`, values)) }, text);
  const wanted = { ...picked(query, FILTERS), sort: sortOf(query) };
  return h(
    "details.menu",
    h("summary", "Export"),
    h(
      "div",
      link("These findings as CSV", "findings", { ...wanted, format: "csv" }),
      link("These findings as JSON Lines", "findings", wanted),
      link("All history as CSV", "history", { format: "csv" }),
      link("All history as JSON Lines", "history"),
      h("button", { onclick: askForReport }, "Audit report…"),
    ),
  );
}

function rows(findings) {
  const second = (text) => text && h("div.quiet", text);
  return table("Findings", findings, ({ opening }) => opening, [
    ["Severity", (one) => severity(one.severity), "tight bare"],
    ["Resource", resource, "main"],
    ["State", (one) => [stateOf(one), second(one.owner)], "name"],
    ["Changed by", ({ actor }) => (actor ? [actor.name, second(actor.client)] : none("Unknown")), "name"],
    ["Opened", (one) => when(one.opened_at), "tight"],
  ]);
}

function resource(finding) {
  const [first, ...more] = finding.changes;
  const isOpen = finding.status === "open";
  const gist = isOpen ? cut(finding.error ?? finding.why, 200) : RESOLUTIONS[finding.resolution];
  return [
    h(
      "div.badges",
      h("a.address", { href: findingHref(finding.id, finding.opening) }, breakable(finding.address)),
      finding.kind !== "changed" && kindBadge(finding),
      isOpen && finding.impact?.action === "replace" && badge("forces replacement", "bad"),
      standingBadges(finding),
    ),
    h("div.quiet", azureName(finding.resource_id)),
    h(
      "div.quiet",
      first ? glance(first) : gist,
      more.length > 0 && ` and ${counted(more.length, "other change")}`,
    ),
  ];
}

function nothing(isFiltered, coverage) {
  const { checked, waiting } = coverage.resources;
  if (isFiltered) return empty("No finding matches", h("a", { href: href("findings") }, "Clear the filters"));
  if (!checked && waiting)
    return empty("Waiting for the first check", "Findings appear as resources are checked.");
  if (!checked) return empty("Nothing has been checked", "So nothing is known about drift.");
  if (!isWhole(coverage)) return empty("No drift in what was checked", "The rest may have drifted.");
  return empty("No open findings", "All that was checked matches its state.");
}
