// Builds the forms for accepting one finding or a baseline. Neither accepts a change that it has not shown.

import { action, say } from "./actions.js";
import { get, mayActOn, post, remove } from "./api.js";
import { ask } from "./dialogs.js";
import { diff, glance } from "./diff.js";
import { h } from "./dom.js";
import { badge, note, severity } from "./parts.js";
import { address } from "./route.js";
import { LENGTHS, timeChoice } from "./times.js";
import { SEVERITIES, counted } from "./words.js";

// This is the longest page of a list. The IDs of so many findings also fit in one request's body.
const AT_ONCE = 1000;

const STAYS = "It stays in the list until it resolves, and nobody is notified unless its changes differ.";
const CLOSES_LATER = " If the state takes these values, it closes for good.";
const CLOSES = [
  h("strong", "This cannot be withdrawn. "),
  "The state has absorbed the drift, so accepting closes it for good. Only a change that still differs from the state stays in the list.",
];

const expiryChoice = () => timeChoice("Expires after", [["", "Never"], ...LENGTHS], "Until");
const terms = (form, expiry) => ({
  reason: form.get("reason"),
  seconds: expiry.seconds(),
  expires_at: expiry.moment(),
});

export function askToAccept(finding) {
  const expiry = expiryChoice();
  const closes = () => finding.absorbed && !expiry.isSet();
  async function submit(form) {
    const { id, sequence, opening } = finding;
    try {
      await post(`findings/${id}/acceptance`, { ...terms(form, expiry), sequence });
    } catch (error) {
      const latest = await get(`findings/${id}`).catch(() => finding);
      if (latest.sequence === sequence) throw error;
      if (latest.status !== "open") throw new Error("It has resolved meanwhile, so nothing is left to accept.");
      finding = latest;
      const news = latest.opening === opening ? "changed" : "resolved and opened again";
      throw new Error(`It has ${news} meanwhile, and is not accepted yet. Review it as it is shown now.`);
    }
    return closes() ? "Accepted. What the state absorbed closes at the next check." : "Accepted.";
  }
  ask({
    title: "Accept this drift",
    fields: (draw) => [
      h("div.badges", severity(finding.severity), h("code", finding.address)),
      h("div.listing", finding.changes.length ? diff(finding.changes) : finding.why),
      closes() ? note("warn", CLOSES) : h("p.quiet", STAYS, !expiry.isSet() && CLOSES_LATER),
      expiry.field(draw),
    ],
    verb: () => (closes() ? "Accept and close" : "Accept"),
    submit,
  });
}

async function unaccepted(filters) {
  const found = [];
  let cursor = null;
  do {
    const page = await get(
      address("findings", { ...filters, status: "open", details: true, limit: AT_ONCE, cursor }),
    );
    found.push(...page.findings.filter((finding) => !finding.standing.accepted && mayActOn(finding)));
    cursor = page.next;
  } while (cursor);
  return found.sort((one, other) => SEVERITIES.indexOf(one.severity) - SEVERITIES.indexOf(other.severity));
}

/** The dialog lists the open findings that the list's filters select, and accepts each only as it is listed. */
export async function askForBaseline(filters) {
  const askedAt = location.href;
  const shown = await unaccepted(filters);
  if (location.href !== askedAt) return;
  if (!shown.length) return say("No open finding in this list is left to accept.", "warn");
  const expiry = expiryChoice();
  const item = (finding) =>
    h(
      "li",
      h(
        "div.badges",
        severity(finding.severity),
        h("code", finding.address),
        finding.absorbed && badge("absorbed", "warn"),
      ),
      h("div.quiet", finding.state),
      finding.changes.length ? finding.changes.map((change) => h("div", glance(change))) : finding.why,
    );
  ask({
    title: "Accept as a baseline",
    about: "Accepts these findings with these changes. Each stays in the list, and is notified again if its changes differ.",
    fields: (draw) => [
      h("ul.listing", { tabindex: 0, "aria-label": "Findings to accept" }, shown.map(item)),
      expiry.field(draw),
    ],
    verb: () => `Accept ${counted(shown.length, "finding")}`,
    async submit(form) {
      let accepted = 0;
      let skipped = 0;
      let baseline = null;
      for (let start = 0; start < shown.length; start += AT_ONCE) {
        const seen = shown.slice(start, start + AT_ONCE).map(({ id, sequence }) => [id, sequence]);
        const body = { findings: Object.fromEntries(seen), ...terms(form, expiry), baseline };
        const answer = await post("acceptances", body);
        baseline = answer.baseline;
        accepted += answer.accepted;
        skipped += answer.skipped.length;
      }
      if (skipped) {
        const left = counted(skipped, "finding was", "findings were");
        say(`${left} not accepted: changed or resolved while the dialog was open.`, "warn", "skipped");
      }
      const undo = baseline && action("Undo", () => undoBaseline(baseline), { kind: "small" });
      return [`Accepted ${counted(accepted, "finding")}. `, undo];
    },
  });
}

export async function undoBaseline(id) {
  const { withdrawn } = await remove(`baselines/${id}`);
  return `${counted(withdrawn, "finding is", "findings are")} no longer accepted.`;
}
