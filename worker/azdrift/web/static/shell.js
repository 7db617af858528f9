// Builds the header and the banners that surround every view.

import { say } from "./actions.js";
import { isOperator, remove, visitor } from "./api.js";
import { h } from "./dom.js";
import { badge, note } from "./parts.js";
import { BASE, href, refresh } from "./route.js";
import { capital } from "./words.js";

const SECTIONS = ["findings", "states", "silences", "notices", "health"];
const THEME = "azdrift-theme";

export const brand = () => [h("img", { src: `${BASE}static/icon.svg`, alt: "", width: 24, height: 24 }), "azdrift"];

export function restoreTheme() {
  try {
    document.documentElement.dataset.theme = localStorage.getItem(THEME) ?? "";
  } catch {
    // A browser may refuse storage, and then the system's theme holds.
  }
}

function switchTheme() {
  const { dataset } = document.documentElement;
  const system = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
  const next = (dataset.theme || system) === "dark" ? "light" : "dark";
  dataset.theme = next === system ? "" : next;
  localStorage.setItem(THEME, dataset.theme);
}

export function header(section, health) {
  const troubles = health ? health.troubles.length + Number(health.stalled) : 0;
  const link = (name) =>
    h(
      "a",
      { href: href(name), "aria-current": name === section && "page" },
      capital(name),
      name === "health" && troubles > 0 && h("span.badge.bad", troubles, h("span.unseen", " to look at")),
    );
  const signOut = () => remove("sign-in").then(refresh, (error) => say(error.message, "bad"));
  const skip = () => document.querySelector("h1")?.focus();
  const halves = h(
    "svg",
    { viewBox: "0 0 16 16", "aria-hidden": "true" },
    h("circle", { cx: 8, cy: 8, r: 6.3 }),
    h("path", { d: "M8 2a6 6 0 0 1 0 12z" }),
  );
  return h(
    "header.top",
    h("button.skip", { onclick: skip }, "Skip to the content"),
    h("a.brand", { href: BASE }, brand()),
    h("nav", { "aria-label": "Sections" }, SECTIONS.map(link)),
    h(
      "div.visitor",
      h("span.quiet", visitor.name),
      !isOperator() && badge("read-only"),
      visitor.owners && badge(visitor.owners.join(", "), "plain", "You can act on these owners' states."),
      h("button.bare.theme", { "aria-label": "Switch between light and dark", onclick: switchTheme }, halves),
      h("button.bare", { onclick: signOut }, "Sign out"),
    ),
  );
}

export function banners(health) {
  const withheld = h("a", { href: href("notices", { status: "withheld" }) }, "See what would have been sent");
  return [
    health?.stalled &&
      note(
        "bad",
        h("strong", "Checks have stalled. "),
        "Work is due and no worker ends it, so findings may be out of date.",
      ),
    health?.observe_only &&
      note("info", h("strong", "Observe-only. "), "Notices are recorded, and none is sent. ", withheld, "."),
  ];
}
