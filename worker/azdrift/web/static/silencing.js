// Builds the form for a silence, which shows what it would cover while its conditions are typed.

import { post } from "./api.js";
import { ask } from "./dialogs.js";
import { h } from "./dom.js";
import { note } from "./parts.js";
import { LENGTHS, timeChoice } from "./times.js";
import { counted, exactly } from "./words.js";

const TYPING_MS = 300;
const EXAMPLES = {
  state: "staging*",
  owner: "payments",
  type: "azurerm_subnet",
  address: "module.network",
  resource_id: "*/resourceGroups/rg-lab",
  subscription: "A subscription's ID",
  path: "tags",
  severity: "low",
  min_severity: "high",
  kind: "unmanaged",
  tag: "env=dev",
  label: "tier=test",
  finding: "A finding's ID",
};

function conditionFields(rows, changed) {
  const edit = (row, part) => (event) => {
    row[part] = event.target.value;
    changed();
  };
  const button = (label, name, change) =>
    h("button.small", { type: "button", "aria-label": name, onclick: () => (change(), changed()) }, label);
  const line = (row, index) =>
    h(
      "div.condition",
      h(
        "select",
        { "aria-label": "Condition", value: row.name, onchange: edit(row, "name") },
        Object.keys(EXAMPLES).map((name) => h("option", name)),
      ),
      h("input", {
        "aria-label": "Value",
        required: true,
        placeholder: EXAMPLES[row.name],
        value: row.value,
        oninput: edit(row, "value"),
      }),
      button("×", "Remove the condition", () => rows.splice(index, 1)),
    );
  return h(
    "fieldset",
    h("legend", "Conditions"),
    rows.map(line),
    h(
      "p.quiet",
      rows.length
        ? "All must hold; one that is repeated holds for any of its values. * is a wildcard."
        : "A silence needs at least one.",
    ),
    button("Add a condition", null, () => rows.push({ name: "state", value: "" })),
  );
}

function matcherOf(rows) {
  const matcher = {};
  for (const { name, value: typed } of rows) {
    const value = typed.trim();
    if (!value) throw new Error(`Give ${name} a value, or remove it.`);
    if (name === "tag" || name === "label") {
      const [, key, wanted = "*"] = value.match(/^([^=]*)(?:=(.*))?$/s);
      ((matcher[name] ??= Object.create(null))[key.trim()] ??= []).push(wanted.trim());
    } else matcher[name] = name === "min_severity" ? value : [...(matcher[name] ?? []), value];
  }
  return matcher;
}

/** Says what a silence covers, from the API's `covers` and `warning`. */
export function covered({ covers, warning }) {
  if (warning) return note("warn", warning);
  if (!covers) return null;
  const { resources, states, open_findings, partial, examples } = covers;
  const watched = `${partial ? "up to " : ""}${counted(resources, "resource")} in ${counted(states, "state")}`;
  const others = Math.max(resources, open_findings) > examples.length ? ", …" : "";
  return h(
    "div.quiet",
    h("div", `Covers ${watched}, and ${counted(open_findings, "open finding")}.`),
    h("code", examples.join(", "), others),
  );
}

/** Asks for a silence of one finding, or else of whatever conditions are typed. */
export function askToSilence(finding) {
  const rows = [finding ? { name: "finding", value: finding.id } : { name: "state", value: "" }];
  const start = timeChoice("Start", [["", "Now"]], "From");
  const end = timeChoice("Duration", LENGTHS, "Until", String(4 * 3600));
  // `preview` is the server's answer for the conditions as they stand, or null until that has come.
  let [preview, typing, redraw] = [null, null, null];

  async function look() {
    const asked = JSON.stringify(rows);
    const answer = await post("silences/previews", { matcher: matcherOf(rows) });
    if (asked === JSON.stringify(rows)) preview = answer;
    redraw();
  }

  function changed() {
    preview = null;
    redraw();
    clearTimeout(typing);
    // Half-typed conditions are often invalid. If they stay so, submitting says why.
    typing = setTimeout(() => look().catch(() => null), TYPING_MS);
  }

  async function submit(form) {
    if (!preview) {
      clearTimeout(typing);
      await look();
      if (preview?.warning) throw new Error("Nothing is silenced yet. Check the conditions, or silence anyway.");
    }
    const silence = await post("silences", {
      matcher: matcherOf(rows),
      reason: form.get("reason"),
      starts_at: start.moment(),
      ends_at: end.moment(),
      seconds: end.seconds(),
    });
    if (silence.warning) return "The silence is saved, and covers nothing yet.";
    return silence.status === "scheduled" ? `The silence starts on ${exactly(silence.starts_at)}.` : "Silenced.";
  }

  ask({
    title: finding ? "Silence this finding" : "New silence",
    about: "Nobody is notified from its start to its end. What is still drifted then is notified.",
    fields(draw) {
      redraw = draw;
      return [
        finding ? h("p", h("code", finding.address)) : conditionFields(rows, changed),
        h("div", { role: "status" }, preview && covered(preview)),
        start.field(draw),
        end.field(draw),
      ];
    },
    verb: () => (preview?.warning ? "Silence anyway" : "Silence"),
    submit,
  });
}
