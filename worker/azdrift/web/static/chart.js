// Draws, for each UTC day, what opened and resolved, and what was open and not accepted at its end.

import { h } from "./dom.js";
import { number } from "./words.js";

const [STEP, HEIGHT] = [10, 50];

export function chart(counts) {
  const days = counts.map((day) => ({ ...day, open: day.open - day.accepted }));
  const standing = counts.at(-1).accepted ? "open, not accepted" : "open";
  const most = Math.max(1, ...days.flatMap(({ open, opened, resolved }) => [open, opened, resolved]));
  const y = (count) => HEIGHT - (count ? Math.max(1.5, (count / most) * (HEIGHT - 2)) : 0);
  const bar = (kind, x, count) =>
    h(`rect.${kind}`, { x, y: y(count), width: 3.4, height: HEIGHT - y(count) });
  const columns = days.map(({ day, open, opened, resolved }, n) =>
    h(
      "g",
      h("title", `${day}: ${number(opened)} opened, ${number(resolved)} resolved, ${number(open)} ${standing}`),
      h("rect.day", { x: n * STEP, width: STEP, height: HEIGHT }),
      bar("opened", n * STEP + 1.3, opened),
      bar("resolved", n * STEP + 5.3, resolved),
    ),
  );
  const steps = days.map(({ open }, n) => `${n ? "V" : "M0 "}${y(open)}h${STEP}`).join("");
  const sum = (key) => number(days.reduce((total, day) => total + day[key], 0));
  const label = `In ${days.length} days, ${sum("opened")} opened and ${sum("resolved")} resolved.`;
  const frame = { viewBox: `0 0 ${days.length * STEP} ${HEIGHT + 1}`, preserveAspectRatio: "none" };
  return h(
    "figure.chart",
    h(
      "figcaption",
      h("span", `Last ${days.length} days`),
      h("span.key.open", `${number(days.at(-1).open)} ${standing}`),
      h("span.key.opened", `${sum("opened")} opened`),
      h("span.key.resolved", `${sum("resolved")} resolved`),
    ),
    h("svg", { ...frame, role: "img", "aria-label": label }, columns, h("path.open", { d: steps })),
  );
}
