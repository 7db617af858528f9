// Shows the view that the URL names, and keeps it fresh.
// A view is { needs(route): API paths by name, show(answers, route), title?(answers), refreshMs? }.

import { dismissAll } from "./actions.js";
import { get, visitor } from "./api.js";
import { closeDialogs } from "./dialogs.js";
import { h, render } from "./dom.js";
import { empty, lead, note, when } from "./parts.js";
import { BASE, current, go, href } from "./route.js";
import { banners, header, restoreTheme } from "./shell.js";
import { signInForm } from "./sign-in.js";
import * as coverage from "./views/coverage.js";
import * as finding from "./views/finding.js";
import * as findings from "./views/findings.js";
import * as health from "./views/health.js";
import * as notices from "./views/notices.js";
import * as silences from "./views/silences.js";
import * as states from "./views/states.js";
import { capital, learnStates } from "./words.js";

const REFRESH_MS = 5000;
// A slow server is asked less often: an open page takes about this share of its time at most.
const SHARE = 0.1;
const LONGEST_PAUSE_MS = 60_000;

let route, view, place, needs;
// `answers` is null until the view has loaded once, and `failure` is why its latest load failed.
let answers, recent, failure, loadedAt, watcher;
let [signedOut, waiting, turn, timer] = [false, false, 0, null];

function viewOf({ section, id, query }) {
  if (section === "findings" && id) return finding;
  if (section === "states" && (query.has("state") || query.has("coverage"))) return coverage;
  return { states, silences, notices, health }[section] ?? findings;
}

async function arrive() {
  const [before, neededBefore] = [place, JSON.stringify(needs)];
  closeDialogs();
  route = current();
  view = viewOf(route);
  needs = view.needs(route);
  place = view === coverage ? `coverage ${route.query.get("state")}` : `${route.section} ${route.id} ${route.query.get("opening")}`;
  const [arrived, scroll] = [place, history.state?.scroll ?? 0];
  if (place !== before) answers = failure = null;
  else if (JSON.stringify(needs) === neededBefore) return draw();
  waiting = true;
  draw();
  // Turning a page need not wait for the counts again.
  await load(place === before ? recent : undefined);
  if (place === arrived && place !== before) {
    if (before) document.querySelector("h1")?.focus({ preventScroll: true });
    scrollTo(0, scroll);
  }
}

/** Loads and draws the view. `known` has the answers, by path, that need not be asked for. */
async function load(known = new Map()) {
  clearTimeout(timer);
  const [mine, began] = [++turn, performance.now()];
  try {
    // This is asked each time, since another tab may have signed in as someone else.
    Object.assign(visitor, await get("sign-in"));
    if (mine === turn) signedOut = false;
    const paths = Object.entries({ health: "health", ...needs });
    const fresh = await Promise.all(paths.map(([, path]) => known.get(path) ?? get(path)));
    if (mine !== turn) return;
    recent = new Map(paths.map(([, path], n) => [path, fresh[n]]));
    answers = Object.fromEntries(paths.map(([name], n) => [name, fresh[n]]));
    [watcher, failure, loadedAt] = [answers.health, null, new Date().toISOString()];
    learnStates(watcher.states);
  } catch (error) {
    if (mine !== turn) return;
    if (error.status === 401) {
      signedOut = true;
      closeDialogs();
      dismissAll();
    }
    [failure, recent] = [error, undefined];
    // What was loaded for other filters must not pass for these.
    if (signedOut || waiting) answers = null;
  }
  waiting = false;
  const pause = Math.min(
    LONGEST_PAUSE_MS,
    Math.max(view.refreshMs ?? REFRESH_MS, (performance.now() - began) / SHARE),
  );
  if (!signedOut) timer = setTimeout(loadIfSeen, pause);
  draw();
}

const loadIfSeen = () => document.hidden || load();

function content() {
  const retry = h("button.small", { onclick: () => load() }, "Try again");
  if (answers) {
    const stale = failure && note("warn", failure.message, " This was loaded ", when(loadedAt), ". ", retry);
    return [h("div", { role: "alert" }, stale), view.show(answers, route)];
  }
  if (!failure)
    return h("div.loading", { role: "status" }, h("span.unseen", "Loading"), h("div"), h("div"), h("div"));
  const isWrong = [400, 404].includes(failure.status);
  const way = isWrong ? h("a", { href: href(route.section) }, `All ${route.section}`) : retry;
  const title = failure.status === 404 ? "Not found" : "This could not be loaded";
  return [
    lead(capital(route.section)),
    h("div.card", { role: "alert" }, empty(title, failure.message, " ", way)),
  ];
}

function draw() {
  const app = document.getElementById("app");
  const title = signedOut ? "Sign in" : ((answers && view.title?.(answers)) ?? capital(route.section));
  document.title = `${title} · azdrift`;
  if (signedOut) return render(app, signInForm());
  const main = h("main", { key: place, "aria-busy": String(waiting) }, banners(watcher), content());
  render(app, visitor.name && header(route.section, watcher), main);
}

const closeMenu = () => document.querySelector(".menu[open]")?.removeAttribute("open");

document.addEventListener("click", (event) => {
  if (!event.target.closest(".menu summary")) closeMenu();
  const link = event.target.closest("a[href]");
  const isPlain = !(event.ctrlKey || event.metaKey || event.shiftKey || event.altKey);
  if (!link || !isPlain || link.target || link.hasAttribute("download") || !link.pathname.startsWith(BASE))
    return;
  event.preventDefault();
  go(link.href, { replace: link.href === location.href });
});
document.addEventListener("keydown", (event) => {
  if (event.key === "Escape") closeMenu();
  const search = document.querySelector("input[type=search]");
  if (event.key === "/" && search && !event.target.closest("input, textarea, select, dialog")) {
    event.preventDefault();
    search.focus();
  }
});
document.addEventListener("visibilitychange", loadIfSeen);
addEventListener("pagehide", () => history.replaceState({ ...history.state, scroll: scrollY }, ""));
addEventListener("popstate", arrive);
addEventListener("routed", arrive);
addEventListener("stale", () => {
  recent = undefined;
  load();
});
// The browser looks for the icon again at each new URL, where the relative link would miss.
document.querySelector("link[rel=icon]").href = `${BASE}static/icon.svg`;
restoreTheme();
arrive();
