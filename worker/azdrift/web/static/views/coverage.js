// Shows what is unchecked or partial in one state or in all, and why.

import { action, rescan } from "../actions.js";
import { mayActOn } from "../api.js";
import { h } from "../dom.js";
import {
  badge,
  choice,
  empty,
  facts,
  lead,
  note,
  pairs,
  searchBox,
  sifted,
  stateLink,
  table,
  when,
} from "../parts.js";
import { address, href } from "../route.js";
import { counted, number } from "../words.js";
import { causeNotes, coverageOf } from "./causes.js";
import { condition, isUnknown, openFindings } from "./states.js";

const SIZE = 50;

// This view refreshes seldom, since its answer can be megabytes.
export const refreshMs = 30_000;
export const needs = ({ query }) => ({
  coverage: address("coverage", { state: query.get("state") }),
  summary: coverageOf({ state: query.get("state") }),
});

export function show({ coverage, summary }, { query }) {
  const name = query.get("state");
  const state = name && coverage.states[0];
  const kinds = ["unchecked", "partial"];
  const wanted = kinds.includes(query.get("coverage")) ? [query.get("coverage")] : kinds;
  const gaps = wanted.flatMap((kind) => coverage[kind].map((gap) => ({ ...gap, kind })));
  const { found, page, pager } = sifted(gaps, (gap) => `${gap.address} ${gap.reason} ${gap.state}`, SIZE);
  const options = kinds.map((kind) => [kind, `${number(coverage[kind].length)} ${kind}`]);
  const hasGaps = kinds.some((kind) => coverage[kind].length);
  return [
    h("a.back", { href: href("states") }, "← All states"),
    lead(
      name || "Unchecked and partial",
      "Unchecked could not be read, so it is neither clean nor drifted. Partial was compared only in part.",
      state && mayActOn(state) && action("Rescan", () => rescan({ state: name })),
    ),
    causeNotes(summary),
    state && details(state),
    h(
      "section.card.flush",
      h(
        "div.filters",
        { role: "search" },
        searchBox("Search addresses and reasons"),
        choice("Coverage", "coverage", [[name ? "" : "all", "Unchecked and partial"], ...options]),
      ),
      page.length
        ? table("Unchecked and partial", page, (gap) => `${gap.kind} ${gap.state} ${gap.address}`, [
            ["Coverage", (gap) => badge(gap.kind, gap.kind === "unchecked" ? "warn" : "plain"), "tight bare"],
            [
              "Address",
              (gap) => [h("code", gap.address), !name && h("div", stateLink(gap.state))],
              "main half",
            ],
            ["Why", (gap) => gap.reason, "wide"],
          ])
        : hasGaps
          ? empty("Nothing matches")
          : noGaps(summary),
      found.length > 0 && pager,
    ),
  ];
}

function details(state) {
  return [
    state.warnings.map((text) => note("warn", text)),
    h(
      "section.card.across",
      facts({
        Condition: condition(state),
        Serial: state.serial,
        Checked: isUnknown(state) ? "Unknown" : `${number(state.checked)} of ${number(state.resources)}`,
        "Open findings": openFindings(state),
        Owner: state.owner,
        Labels: pairs(state.labels),
        Loaded: when(state.loaded_at),
        "Last read": when(state.last_check_at, "Never"),
        "Oldest read": when(state.oldest_check_at, "Never"),
      }),
    ),
  ];
}

function noGaps({ causes, resources: { waiting, unwatched } }) {
  if (causes.length) return empty("Coverage is unknown", "A state that cannot be read may hold anything.");
  if (waiting) return empty(`${counted(waiting, "resource")} not checked yet`);
  const rest = unwatched > 0 && `Not watched, for want of an ID in Azure Resource Manager: ${number(unwatched)}.`;
  return empty("No watched address is unchecked or partial", rest);
}
