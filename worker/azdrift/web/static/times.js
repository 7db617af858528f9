// Builds form fields for a length of time, or a moment in the browser's own time zone.

import { h } from "./dom.js";

const HOURS = { "1 hour": 1, "4 hours": 4, "1 day": 24, "3 days": 72, "1 week": 168, "30 days": 720 };
const ZONE = Intl.DateTimeFormat().resolvedOptions().timeZone;

export const LENGTHS = Object.entries(HOURS).map(([text, hours]) => [String(hours * 3600), text]);

/**
 * Builds a menu of [value, text] options, whose last entry opens a field for a moment.
 * `field(draw)` describes it. `seconds()` and `moment()` give what was chosen, or null.
 */
export function timeChoice(label, options, momentLabel, chosen = "") {
  let typed = "";
  const field = (draw) => {
    const onchange = ({ target }) => {
      chosen = target.value;
      draw();
    };
    const oninput = ({ target }) => (typed = target.value);
    const entries = [...options, ["moment", `${momentLabel}…`]];
    const menu = entries.map(([value, text]) => h("option", { value }, text));
    const input = h("input", { type: "datetime-local", required: true, value: typed, oninput });
    return [
      h("label", { key: label }, label, h("select", { "aria-label": label, value: chosen, onchange }, menu)),
      chosen === "moment" && h("label", { key: momentLabel }, `${momentLabel} (${ZONE})`, input),
    ];
  };
  return {
    field,
    seconds: () => Number(chosen) || null,
    isSet: () => chosen !== "",
    moment: () => (chosen === "moment" ? new Date(typed).toISOString() : null),
  };
}
