// Shows one finding: what changed, who did it, how to revert or adopt it, and what has happened since.

import { askToAccept } from "../accepting.js";
import { action, copyButton, rescan, snippet } from "../actions.js";
import { mayActOn } from "../api.js";
import { diff } from "../diff.js";
import { h } from "../dom.js";
import {
  badge,
  breakable,
  card,
  facts,
  kindBadge,
  none,
  note,
  outside,
  pairs,
  severity,
  stateOf,
  when,
} from "../parts.js";
import { address, findingHref, href } from "../route.js";
import { askToSilence } from "../silencing.js";
import { azureName, capital, counted, exactly } from "../words.js";
import { lastShown } from "./findings.js";
import { noticeColumns, noticeTable } from "./notices.js";
import { standingNotes } from "./standing.js";

// Each kind of finding has one sentence for while it is open, and one for once it has resolved.
const WITHOUT_CHANGES = {
  deleted: ["The state declares this resource, and Azure no longer has it.", "It had been deleted in Azure."],
  unmanaged: ["Azure has this resource, and no watched state declares it.", "No watched state declared it."],
  failed: ["Its last operation in Azure did not succeed.", "An operation on it had failed in Azure."],
};

const asStep = ({ purpose, command }) => `${purpose}: ${command}`;

export const needs = ({ id, query }) => ({
  finding: address(`findings/${id}`, { opening: query.get("opening") }),
});
export const title = ({ finding }) => finding.address;

export function show({ finding }) {
  const isOpen = finding.status === "open";
  const { silenced, accepted } = finding.standing;
  return [
    h("a.back", { href: lastShown }, "← Findings"),
    h(
      "div.lead",
      h(
        "div",
        h("h1.address", { tabindex: -1 }, breakable(finding.address)),
        h("p.badges", severity(finding.severity), kindBadge(finding), isOpen && h("span", finding.why)),
      ),
      h(
        "div.actions",
        mayActOn(finding) && [
          action("Rescan", () => rescanOne(finding)),
          isOpen && !silenced && action("Silence…", () => askToSilence(finding)),
          isOpen && !accepted && action("Accept…", () => askToAccept(finding)),
        ],
      ),
    ),
    standingNotes(finding),
    reopening(finding),
    h(
      "div.columns",
      h("div", changes(finding), isOpen && finding.advice && advice(finding.advice), notices(finding)),
      h(
        "div",
        card("Who and when", who(finding)),
        card("Resource", resource(finding)),
        timeline(finding.history),
        openings(finding),
      ),
    ),
  ];
}

// Some resources have an ID of Terraform's own making, which names nothing in Azure.
const rescanOne = ({ resource_id, state }) =>
  rescan({ resource_id }).catch((error) =>
    [400, 404].includes(error.status) ? rescan({ state }) : Promise.reject(error),
  );

function reopening({ id, opening, openings: [latest] }) {
  if (latest.opening === opening || latest.resolved_at) return null;
  const link = h("a", { href: findingHref(id, latest.opening) }, "See the open finding");
  return note("warn", "The resource drifted again ", when(latest.opened_at), ". ", link, ".");
}

function openings({ id, opening: shown, openings }) {
  const line = ({ opening, opened_at, resolved_at, resolution }) =>
    h(
      "p.badges",
      opening === shown
        ? h("strong", exactly(opened_at))
        : h("a", { href: findingHref(id, opening) }, exactly(opened_at)),
      resolved_at ? badge(resolution ?? "resolved", "good") : badge("open", "warn"),
    );
  return openings.length > 1 && card("Each time it opened", openings.map(line));
}

function changes({ kind, why, changes, error, notes, impact, status }) {
  const replaces = impact?.action === "replace";
  return card(
    status === "open" ? "What changed" : "What had changed",
    WITHOUT_CHANGES[kind] && h("p", WITHOUT_CHANGES[kind][status === "open" ? 0 : 1]),
    status !== "open" && kind === "changed" && h("p.quiet", `At the time: ${why}`),
    error && note("bad", error),
    changes.length > 0 && [h("p.legend", h("del", "declared"), " → ", h("ins", "live")), diff(changes)],
    impact &&
      status === "open" &&
      h(
        "p",
        badge(replaces ? "forces replacement" : "update in place", replaces ? "bad" : "plain"),
        " ",
        impact.attributes.join(", "),
      ),
    notes.map((text) => h("p.quiet", text)),
  );
}

function advice({ revert, adopt }) {
  const step = (text) => {
    const run = adopt.commands.find((item) => asStep(item) === text);
    return run ? [h("p", `${run.purpose}:`), snippet(run.command, "step's command")] : h("p", text);
  };
  const command = ({ purpose, severity, command }) => [
    h("p", severity ? `${purpose} (${severity}):` : `${purpose}:`),
    snippet(command, "command"),
  ];
  const repeats = revert.commands.map(asStep);
  // The code is written before anything is run.
  const firstRun = adopt.steps.findIndex((text) => adopt.commands.map(asStep).includes(text));
  const split = firstRun < 0 ? adopt.steps.length : firstRun;
  return [
    card(
      "Revert: put Azure back",
      revert.warnings.map((text) => note("warn", text)),
      revert.steps.filter((text) => !repeats.includes(text)).map(step),
      revert.commands.map(command),
    ),
    card(
      "Adopt: change the code",
      adopt.command && [snippet(adopt.command, "adopt command"), h("p", "Or by hand:")],
      adopt.steps.slice(0, split).map(step),
      snippet(adopt.hcl, "code"),
      adopt.steps.slice(split).map(step),
      adopt.ignore_changes && h("p", "Or let it vary, in the lifecycle block:"),
      snippet(adopt.ignore_changes, "ignore_changes line"),
    ),
  ];
}

function who({ actor, writers, opened_at, updated_at, resolved_at }) {
  const person = ({ name, client, time }) =>
    h(
      "div",
      h("a", { href: href("findings", { search: name }) }, name),
      h("div.quiet", client && `${client}, `, when(time)),
    );
  const others = writers.filter(({ name, time }) => name !== actor?.name || time !== actor?.time);
  const time = (value) => value && h("time", { datetime: value }, exactly(value));
  return facts({
    "Changed by": actor ? person(actor) : none("Unknown: no event names anyone"),
    "Also wrote": others.length > 0 && others.map(person),
    Opened: time(opened_at),
    Updated: updated_at !== opened_at && time(updated_at),
    Resolved: time(resolved_at),
  });
}

function resource({ id, kind, state, owner, type, resource_id, tags, labels, links }) {
  const among = (values, text) => text && h("a", { href: href("findings", values) }, text);
  return facts({
    Name: azureName(resource_id),
    State: stateOf({ kind, state }),
    Owner: among({ owner }, owner),
    Type: among({ type }, type),
    ID: [h("code.long", resource_id), " ", copyButton(resource_id, "resource ID")],
    Azure: links.portal && outside(links.portal, "Open in the portal"),
    Tags: pairs(tags),
    Labels: pairs(labels),
    Finding: h("code", id),
  });
}

function notices({ id, owner, notices, tickets }) {
  const latest = notices.slice(0, 10).map((one) => ({ ...one, permitted: mayActOn({ owner }) }));
  const ticket = ({ receiver, key, url, status }) =>
    h("p.badges", `Ticket at ${receiver}:`, outside(url, key ?? "not made yet"), badge(status));
  return card(
    "Notices and tickets",
    tickets.map(ticket),
    notices.length
      ? noticeTable(latest, noticeColumns)
      : h("p.quiet", "No notice has been made for it."),
    notices.length > 10 && h("a", { href: href("notices", { finding: id }) }, "All of its notices"),
  );
}

function timeline(history) {
  const entry = ({ number, at, event, author, reason, details }) =>
    h(
      "li",
      { key: number, class: event },
      h("div", h("strong", capital(event)), author && ` by ${author}`, " ", h("span.quiet", when(at))),
      reason && h("div.quiet", capital(reason)),
      details.until && h("div.quiet", `Until ${exactly(details.until)}`),
      details.changes?.length > 0 &&
        h("details", h("summary", counted(details.changes.length, "change")), diff(details.changes)),
    );
  return card(
    "Timeline",
    history.length ? h("ol.timeline", history.map(entry).reverse()) : h("p.quiet", "Nothing is recorded."),
  );
}
