// Several views are built from these parts.

import { h } from "./dom.js";
import { current, href, refine } from "./route.js";
import { SEVERITIES, capital, exactly, number, relative, shortState } from "./words.js";

const TYPING_MS = 250;
let typing;

export const none = (text = "–") => h("span.quiet", text);
export const badge = (text, tone = "plain", title = null) => h(`span.badge.${tone}`, { title }, text);
export const kindBadge = ({ kind, status }) => badge(status === "open" ? kind : `was ${kind}`);
export const lead = (title, about, ...actions) =>
  h(
    "div.lead",
    h("div", h("h1", { tabindex: -1 }, title), about && h("p.quiet", about)),
    h("div.actions", actions),
  );
export const card = (title, ...content) => h("section.card", { key: title }, h("h2", title), content);
export const empty = (title, ...advice) => h("div.empty", h("strong", title), h("p", advice));
export const note = (tone, ...content) => h(`div.note.${tone}`, content);
export const stateLink = (name) =>
  h("a", { href: href("states", { state: name }), title: name }, breakable(shortState(name)));
export const stateOf = ({ kind, state }) => (kind === "unmanaged" ? none(state) : stateLink(state));
export const breakable = (text) => text.split(/(?<=[./_])/).map((piece) => [piece, h("wbr")]);

export const when = (time, otherwise) =>
  time ? h("time", { datetime: time, title: exactly(time) }, relative(time)) : none(otherwise);

/** Shows a severity. Its bars tell the level to those who cannot see its colour. */
export function severity(level) {
  const lit = SEVERITIES.length - SEVERITIES.indexOf(level);
  const bars = [0, 1, 2, 3].map((n) =>
    h("rect", { x: n * 4, y: 9 - n * 3, width: 3, height: 3 + n * 3, rx: 0.7, opacity: n < lit ? 1 : 0.22 }),
  );
  return h(
    `span.severity.${level}`,
    h("svg", { viewBox: "0 0 15 12", "aria-hidden": "true" }, bars),
    capital(level),
  );
}

/** Links to another system. That system chose the URL, so anything but http(s) stays text. */
export function outside(url, text) {
  const safe = /^https?:\/\//i.test(url ?? "");
  return safe
    ? h("a", { href: url, target: "_blank", rel: "noopener noreferrer" }, text, " ↗")
    : h("span", text);
}

export function facts(pairs) {
  const shown = Object.entries(pairs).filter(([, value]) => value || value === 0);
  return h(
    "dl.facts",
    shown.map(([name, value]) => h("div", { key: name }, h("dt", name), h("dd", value))),
  );
}

export function pairs(table) {
  const entries = Object.entries(table ?? {});
  return entries.length
    ? h(
        "span.badges",
        entries.map(([name, value]) => badge(`${name}=${value}`)),
      )
    : null;
}

/** A column is [heading, cell of a row, class]. On a phone each row is a block, and the headings label it. */
export function table(name, rows, keyOf, columns) {
  const headings = columns.map(([heading, , kind]) =>
    h("th", { scope: "col", class: kind }, heading || h("span.unseen", "Actions")),
  );
  const cells = (row) =>
    columns.map(([heading, cell, kind]) => h("td", { class: kind, "data-label": heading }, cell(row)));
  return h(
    "table",
    { "aria-label": name },
    h("thead", h("tr", headings)),
    h(
      "tbody",
      rows.map((row) => h("tr", { key: keyOf(row) }, cells(row))),
    ),
  );
}

/** Returns a menu that filters on one name in the query. The first option is the default. */
export function choice(label, name, options) {
  const chosen = current().query.getAll(name);
  const value = chosen.join(", ");
  const listed = options.some(([one]) => one === value) ? options : [...options, [value, value]];
  return h(
    "select",
    {
      key: name,
      "aria-label": label,
      class: value && "chosen",
      value,
      onchange: (event) => refine({ [name]: event.target.value }),
    },
    listed.map(([one, text]) => h("option", { key: one, value: one }, text)),
  );
}

export function searchBox(label) {
  const value = current().query.get("search") ?? "";
  const oninput = ({ target }) => {
    clearTimeout(typing);
    // A search takes one step of history, however many pauses it is typed with.
    const search = () => target.isConnected && refine({ search: target.value }, { replace: Boolean(value) });
    typing = setTimeout(search, TYPING_MS);
  };
  return h("input", {
    type: "search",
    "aria-label": label,
    placeholder: label,
    maxlength: 500,
    value,
    oninput,
  });
}

/** The API's cursors only go forward, so the history keeps those that led here. */
export function pager({ next, total, shown, size }) {
  const cursor = current().query.get("cursor");
  const trail = cursor ? history.state?.trail : [];
  const turn = (to, trail) => () => {
    refine({ cursor: to }, { state: { trail } });
    scrollTo(0, 0);
  };
  const first = trail ? trail.length * size + 1 : null;
  const range = first && shown ? `${number(first)}–${number(first + shown - 1)}` : `${number(shown)} shown`;
  const back = turn(trail?.at(-1), trail?.slice(0, -1));
  return h(
    "nav.pager",
    { "aria-label": "Pages" },
    h("span.quiet", range, total !== undefined && ` of ${number(total)}`),
    Boolean(cursor || next) && [
      h("button", { disabled: !cursor, onclick: back }, trail ? "Previous" : "First page"),
      h("button", { disabled: !next, onclick: turn(next, trail && [...trail, cursor]) }, "Next"),
    ],
  );
}

/** Searches and pages a list that the API gives whole. */
export function sifted(rows, textOf, size) {
  const { query } = current();
  const words = (query.get("search") ?? "").toLowerCase().split(/\s+/);
  const found = rows.filter((row) => words.every((word) => textOf(row).toLowerCase().includes(word)));
  const start = Math.max(0, Number(query.get("cursor")) || 0);
  const page = found.slice(start, start + size);
  const next = start + size < found.length ? String(start + size) : null;
  return { found, page, pager: pager({ next, total: found.length, shown: page.length, size }) };
}
