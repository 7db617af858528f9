// Shows the watched states.

import { action, rescan } from "../actions.js";
import { h } from "../dom.js";
import { badge, choice, empty, lead, none, searchBox, sifted, stateLink, table, when } from "../parts.js";
import { href } from "../route.js";
import { counted, number } from "../words.js";
import { causeNotes, coverageOf, extent } from "./causes.js";

const SIZE = 50;
const concern = ({ error, unchecked, warnings, waiting, applying }) =>
  error ? 4 : unchecked ? 3 : warnings.length ? 2 : waiting || applying ? 1 : 0;
const NAMES = new Intl.Collator(undefined, { numeric: true });
const ORDERS = new Map([
  ["findings", (a, b) => b.open_findings - a.open_findings],
  ["name", () => 0],
]);

export const needs = () => ({ list: "states", coverage: coverageOf({}) });

// A state is unknown if no version of it has ever been read.
export const isUnknown = ({ error, resources }) => Boolean(error) && !resources;

/** A state of which nothing was checked has no findings, but that is not a count of zero. */
export function openFindings({ state, open_findings: count, checked, unchecked, waiting, error }) {
  if (count) return h("a", { href: href("findings", { state }) }, number(count));
  return none(!checked && (unchecked || waiting || error) ? "Unknown" : "0");
}

export function condition(state) {
  const { error, warnings, applying, locked_since, missing_since, checked, unchecked, waiting } = state;
  const badges = [
    error && badge(missing_since ? "missing" : "unreadable", "bad"),
    unchecked > 0 && (checked ? badge("partly unchecked", "warn") : badge("unchecked", "bad")),
    waiting > 0 && badge("first check pending", "info"),
    warnings.length > 0 && badge(counted(warnings.length, "warning"), "warn"),
    (applying || locked_since) &&
      badge([applying ? "applying" : "locked", locked_since && [", began ", when(locked_since)]], "info"),
  ].filter(Boolean);
  const otherwise = checked ? badge("checked", "good") : badge("nothing to check");
  return h("span.badges", badges.length ? badges : otherwise);
}

export function show({ list: { states }, coverage }, { query }) {
  const order = ORDERS.get(query.get("sort")) ?? ((a, b) => concern(b) - concern(a));
  const sorted = [...states].sort((a, b) => order(a, b) || NAMES.compare(a.state, b.state));
  const { page, pager } = sifted(
    sorted,
    ({ state, owner, labels }) => `${state} ${owner ?? ""} ${Object.values(labels)}`,
    SIZE,
  );
  const link = (count, to) => (count ? h("a", { href: to }, number(count)) : none("0"));
  const known = (cell) => (one) => (isUnknown(one) ? none("Unknown") : cell(one));
  const gaps = (kind) => known((one) => link(one[kind], href("states", { state: one.state, coverage: kind })));
  return [
    lead(
      "States",
      [counted(states.length, "state"), " · ", extent(coverage)],
      h("a.button", { href: href("states", { coverage: "all" }) }, "Unchecked and partial"),
      action("Rescan all", () => rescan({})),
    ),
    causeNotes(coverage),
    h(
      "section.card.flush",
      h(
        "div.filters",
        { role: "search" },
        searchBox("Search states"),
        choice("Sort", "sort", [
          ["", "Problems first"],
          ["findings", "Most findings"],
          ["name", "By name"],
        ]),
      ),
      page.length
        ? table("States", page, (one) => one.state, [
            ["State", (one) => [stateLink(one.state), h("div.quiet", one.owner)], "main"],
            ["Condition", condition, "name"],
            ["Serial", (one) => one.serial ?? none(), "count"],
            ["Checked", known((one) => `${number(one.checked)} of ${number(one.resources)}`), "count"],
            ["Findings", openFindings, "count"],
            ["Unchecked", gaps("unchecked"), "count"],
            ["Partial", gaps("partial"), "count"],
            ["Last read", (one) => when(one.last_check_at, "Never"), "tight"],
          ])
        : empty(
            states.length ? "No state matches" : "No state is watched",
            !states.length && "Name one with --state, or in azdrift.toml.",
          ),
      states.length > 0 && pager,
    ),
  ];
}
