// Builds the form that downloads the audit report of a period.

import { download } from "./actions.js";
import { ask } from "./dialogs.js";
import { h } from "./dom.js";
import { address } from "./route.js";

const DAY_MS = 24 * 3600 * 1000;

const dayOf = (time) => new Date(time).toISOString().slice(0, 10);

export function askForReport() {
  const today = Date.now();
  const day = (label, name, time) =>
    h("label", label, h("input", { type: "date", name, required: true, value: dayOf(time), max: dayOf(today) }));
  const fields = [day("First day", "first", today - 29 * DAY_MS), day("Last day", "last", today)];
  ask({
    title: "Audit report",
    about: "One printable file with what was watched, the gaps, each incident and who decided what. Days are UTC.",
    fields: () => fields,
    needsReason: false,
    verb: () => "Download",
    async submit(form) {
      const [first, last] = [form.get("first"), form.get("last")];
      if (last < first) throw new Error("The last day must not be before the first.");
      download(address("report", { since: first, until: dayOf(Date.parse(last) + DAY_MS) }));
    },
  });
}
