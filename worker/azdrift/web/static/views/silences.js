// Shows silences, baselines, and the ignore rules that would make some of them needless.

import { undoBaseline } from "../accepting.js";
import { action, snippet } from "../actions.js";
import { remove } from "../api.js";
import { h } from "../dom.js";
import { badge, card, choice, empty, lead, searchBox, severity, sifted, table, when } from "../parts.js";
import { address, href, picked } from "../route.js";
import { askToSilence, covered } from "../silencing.js";
import { counted, exactly } from "../words.js";

const SIZE = 50;

export const needs = ({ query }) => ({
  list: address("silences", picked(query, ["ended"])),
  baselines: "baselines",
  noisy: "noisy-paths",
});

export function show({ list, baselines, noisy }) {
  const textOf = ({ matcher, reason, author }) => `${JSON.stringify(matcher)} ${reason} ${author}`;
  const { found, page, pager } = sifted(list.silences, textOf, SIZE);
  const isOver = ({ status }) => status === "ended";
  const end = ({ id, status }) => {
    const act = () => remove(`silences/${id}`).then(() => "The silence has ended.");
    return action(status === "scheduled" ? "Cancel" : "End", act, { kind: "small" });
  };
  return [
    lead(
      "Silences",
      "A silence holds back notices for a time. It hides no finding.",
      action("New silence…", () => askToSilence(), { kind: "primary" }),
    ),
    h(
      "section.card.flush",
      h(
        "div.filters",
        { role: "search" },
        searchBox("Search silences"),
        choice("Show", "ended", [
          ["", "In force"],
          ["true", "In force and ended"],
        ]),
      ),
      page.length
        ? table("Silences", page, (one) => one.id, [
            ["Covers", (one) => [conditions(one.matcher), h("div", one.reason), covered(one)], "main"],
            ["By", (one) => [one.author, h("div.quiet", when(one.created_at))], "name"],
            ["Starts", start, "name"],
            [
              "Ends",
              (one) => [
                when(one.ends_at),
                isOver(one) && h("div.quiet", "Ended", one.ended_by && ` by ${one.ended_by}`),
              ],
              "name",
            ],
            ["", (one) => one.permitted && end(one), "tight bare"],
          ])
        : empty(list.silences.length ? "No silence matches" : "No silence is in force"),
      found.length > 0 && pager,
    ),
    baselines.baselines.length > 0 && baselineCard(baselines.baselines),
    card(
      "Noisiest paths",
      h(
        "p.quiet",
        noisy.paths.length
          ? "These drifted most often in 30 days. To stop reporting one for good, paste its rule into azdrift.toml."
          : "No path has drifted more than once in 30 days.",
      ),
      noisy.paths.map(noisyPath),
    ),
  ];
}

function start({ status, starts_at }) {
  if (status !== "scheduled") return when(starts_at);
  return [badge("scheduled", "info"), h("div.quiet", exactly(starts_at))];
}

function baselineCard(baselines) {
  const undo = ({ id, permitted }) => permitted && action("Undo", () => undoBaseline(id), { kind: "small" });
  return card(
    "Baselines",
    h("p.quiet", "These findings were accepted together. Undoing a baseline resumes their notices."),
    table("Baselines", baselines, (one) => one.id, [
      ["Accepts", (one) => [h("strong", counted(one.findings, "finding")), h("div", one.reason)], "main"],
      ["By", (one) => [one.author, h("div.quiet", when(one.accepted_at))], "name"],
      ["Expires", (one) => when(one.expires_at, "Never"), "name"],
      ["", undo, "tight bare"],
    ]),
  );
}

function conditions(matcher) {
  const one = ([name, value]) => {
    if (name === "finding" && /^f_\w+$/.test(value))
      return h("a", { href: href(`findings/${value}`) }, h("code", String(value)));
    if (value.constructor !== Object) return badge(`${name}: ${[value].flat().join(" or ")}`);
    return Object.entries(value).map(([key, values]) => one([`${name} ${key}`, values]));
  };
  return h("div.badges", Object.entries(matcher).map(one));
}

function noisyPath({ path, type, count, resources, severity: level, rule }) {
  const extent = `${counted(count, "time")} on ${counted(resources, "resource")}, ${type ?? "of any type"}`;
  return h(
    "div.noisy",
    { key: `${type} ${path}` },
    h("div", h("code", path), h("div.quiet", extent), severity(level)),
    snippet(rule, `rule for ${path}`),
  );
}
