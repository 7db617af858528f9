// Writes numbers, times and names as people read them.

const UNITS = [
  ["d", 86400],
  ["h", 3600],
  ["min", 60],
];
const NUMBERS = new Intl.NumberFormat("en");
const TIMES = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "long" });

export const SEVERITIES = ["critical", "high", "medium", "low"];

export const number = (value) => NUMBERS.format(value);
export const counted = (count, one, many = `${one}s`) => `${number(count)} ${count === 1 ? one : many}`;
export const capital = (text) => text.charAt(0).toUpperCase() + text.slice(1);
export const exactly = (time) => TIMES.format(new Date(time));
export const cut = (text, length) => (text.length > length ? `${text.slice(0, length - 1)}…` : text);

export function duration(seconds) {
  const [unit, size] = UNITS.find(([, size]) => seconds >= size) ?? ["s", 1];
  return `${Math.round(seconds / size)} ${unit}`;
}

export function relative(time) {
  const seconds = (new Date(time) - Date.now()) / 1000;
  if (Math.abs(seconds) < 60) return seconds > 5 ? "within a minute" : "just now";
  return seconds > 0 ? `in ${duration(seconds)}` : `${duration(-seconds)} ago`;
}

const endings = (name) => name.split(/[\\/]/).map((_, n, steps) => steps.slice(-1 - n).join("/"));
let [knownStates, endingCounts] = [new Set(), new Map()];

/** Takes the names of all watched states, since a name can only be shortened as far as the others allow. */
export function learnStates(names) {
  [knownStates, endingCounts] = [new Set(names), new Map()];
  for (const ending of names.flatMap(endings)) endingCounts.set(ending, (endingCounts.get(ending) ?? 0) + 1);
}

export const isState = (name) => knownStates.has(name);

/** Returns the shortest end of a state's path or URL, of two steps or more, that no other state shares. */
export function shortState(name) {
  const own = endings(name).slice(1, -2);
  const ending = isState(name) && own.find((one) => endingCounts.get(one) === 1);
  return ending ? `…/${ending}` : name;
}

/** Returns what the portal calls a resource, such as "vnet-shop/web in rg-shop". */
export function azureName(id) {
  const [scope, ...below] = id.split("|")[0].split(/\/providers\/[^/]+/i);
  const group = scope.match(/\/resourceGroups\/([^/]+)/i)?.[1];
  const names = (below.at(-1) ?? "").split("/").filter((_, n) => n > 0 && n % 2 === 0);
  return names.length ? names.join("/") + (group ? ` in ${group}` : "") : (group ?? id);
}
