// The URL holds the view and its filters.

// This is where azdrift is served, which behind a proxy need not be "/".
export const BASE = new URL("..", import.meta.url).pathname;

// These take one of a few fixed words, which someone may type in any case.
const CHOICES = ["status", "severity", "kind", "standing", "sort", "coverage"];

export function current() {
  const [section, id] = location.pathname.slice(BASE.length).split("/");
  const given = [...new URLSearchParams(location.search)];
  const pairs = given.map(([name, value]) => [name, CHOICES.includes(name) ? value.toLowerCase() : value]);
  return { section: section || "findings", id, query: new URLSearchParams(pairs) };
}

/** Adds a query to a path. A list repeats its name, and an empty value is left out. */
export function address(path, values = {}) {
  const query = new URLSearchParams();
  for (const [name, value] of Object.entries(values)) {
    for (const one of [value].flat()) if (one) query.append(name, one);
  }
  return path + (String(query) && `?${query}`);
}

export const href = (path, values) => BASE + address(path, values);

export const findingHref = (id, opening) => href(`findings/${id}`, { opening });

export const picked = (query, names) => Object.fromEntries(names.map((name) => [name, query.getAll(name)]));

export function go(url, { replace = false, state = null } = {}) {
  // The scroll position is saved, since the browser would restore it before there is anything to scroll.
  if (!replace) history.replaceState({ ...history.state, scroll: scrollY }, "");
  history[replace ? "replaceState" : "pushState"](state, "", url);
  dispatchEvent(new Event("routed"));
}

/** Changes some of the query, and goes back to the first page. */
export function refine(changes, options) {
  const { query } = current();
  go(address(location.pathname, { ...picked(query, [...query.keys()]), cursor: null, ...changes }), options);
}

export const refresh = () => dispatchEvent(new Event("stale"));
