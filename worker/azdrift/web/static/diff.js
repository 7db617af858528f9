// Shows changes as Terraform does, from the declared value (-) to the live one (+).

import { h } from "./dom.js";
import { cut } from "./words.js";

const SECRET = "(secret)";
const TONES = { "+": "added", "-": "removed", "~": "changed", " ": "same" };
// Two values with more characters than this together are shown one above the other.
const SIDE_BY_SIDE = 50;
const CONTEXT_LINES = 2;
// In a list, a value has room for this many letters, and a few of them come before its first difference.
const [BRIEF, LEAD_IN] = [48, 12];

const text = (value) => (value === SECRET ? SECRET : JSON.stringify(value ?? null));
const isBlock = (value) => typeof value === "object" && value !== null && !Array.isArray(value);
const isAbsent = (value) => value === null || value === undefined;
const keyText = (key) => (/^[A-Za-z_][\w-]*$/.test(key) ? key : JSON.stringify(key));
const signOf = ({ declared, live }) =>
  isAbsent(declared) === isAbsent(live) ? "~" : isAbsent(live) ? "-" : "+";
const line = (sign, depth, ...content) =>
  h(`div.line.${TONES[sign]}`, h("span.sign", `${"  ".repeat(depth)}${sign} `), h("span.text", content));

export const diff = (changes) =>
  h(
    "div.diff",
    changes.map((change) =>
      h("div.change", lines(h("b", change.path), change, 0), source(change), author(change, changes)),
    ),
  );

const source = ({ source }) => source && line(" ", 0, h("i", `# ${source.file}:${source.line}`));

// A lone change's author is the finding's, whom the page names already.
const author = ({ actor }, changes) =>
  actor && changes.length > 1 && line(" ", 0, h("i", `# changed by ${actor.name}`));

/** Returns one line for the list of findings, with the part of the values that differs. */
export function glance(given) {
  const change = narrowed(given);
  const sign = signOf(change);
  const outline = (value) => (sign !== "~" && isBlock(value) ? "{…}" : text(value));
  const sides = [change.declared, change.live].map((value) => [...outline(value)]);
  const isLong = sign === "~" && sides.some((letters) => letters.length > BRIEF);
  const skipped = isLong ? Math.max(0, sharedEnds(...sides)[0] - LEAD_IN) : 0;
  const brief = (letters) => cut((skipped ? "…" : "") + letters.slice(skipped).join(""), BRIEF);
  const before = sign !== "+" && h("del", brief(sides[0]));
  const after = sign !== "-" && h("ins", brief(sides[1]));
  const path = change.path.replace(/^(.{40}).{2,}(.{79})$/su, "$1…$2");
  return h("code.glance", `${sign}\u00a0${path} = `, before, before && after && " → ", after);
}

/** Leaves out what two long blocks or lists have in common. */
function narrowed(change) {
  const { path, declared, live } = change;
  if (Math.max(text(declared).length, text(live).length) <= BRIEF) return change;
  if (isBlock(declared) && isBlock(live)) {
    const keys = Object.keys({ ...declared, ...live }).filter((key) => text(declared[key]) !== text(live[key]));
    const inner = (key) => ({ path: `${path}.${keyText(key)}`, declared: declared[key], live: live[key] });
    return keys.length === 1 ? narrowed(inner(keys[0])) : change;
  }
  if (!Array.isArray(declared) || !Array.isArray(live)) return change;
  const [gone, added] = [without(declared, live), without(live, declared)];
  if (!gone.length && !added.length) return change;
  return { path: `${path}[…]`, declared: gone.length ? gone : null, live: added.length ? added : null };
}

function without(list, other) {
  const others = new Set(other.map(text));
  return list.filter((item) => !others.has(text(item)));
}

function lines(name, change, depth) {
  const { declared, live } = change;
  const sign = signOf(change);
  if (sign !== "~") return whole(sign, [name, " = "], declared ?? live, depth);
  const within = (open, inner, close) => [
    line("~", depth, name, ` = ${open}`),
    inner,
    line(" ", depth, close),
  ];
  if (text(declared) === text(live))
    return line("~", depth, name, ` = ${text(live)} `, h("i", "# differs, and is not shown"));
  if (isBlock(declared) && isBlock(live)) return within("{", members(declared, live, depth + 1), "}");
  const listed = Array.isArray(declared) && Array.isArray(live) && items(declared, live, depth + 1);
  if (listed) return within("[", listed, "]");
  if ([declared, live].every((side) => typeof side === "string" && side.includes("\n"))) {
    return within("<<-EOT", script(declared.split("\n"), live.split("\n"), depth + 1), "EOT");
  }
  const [before, after] = [text(declared), text(live)];
  if (before.length + after.length <= SIDE_BY_SIDE) {
    return line("~", depth, name, " = ", h("del", before), " → ", h("ins", after));
  }
  const [head, tail] = sharedEnds([...before], [...after]);
  const marked = (sign, tag, [...letters]) => {
    const part = (from, to) => letters.slice(from, to).join("");
    const end = letters.length - tail;
    return line(sign, depth + 1, part(0, head), h(tag, part(head, end)), part(end));
  };
  return [line("~", depth, name), marked("-", "del", before), marked("+", "ins", after)];
}

function whole(sign, start, value, depth, end = "") {
  const nested = (open, inner, close) => [
    line(sign, depth, start, open),
    inner,
    line(sign, depth, close + end),
  ];
  if (Array.isArray(value) && value.some(isBlock)) {
    return nested(
      "[",
      value.map((item) => whole(sign, "", item, depth + 1, ",")),
      "]",
    );
  }
  const keys = isBlock(value) ? Object.keys(value) : [];
  if (!keys.length) return line(sign, depth, start, text(value), end);
  const width = Math.min(
    32,
    keys.reduce((most, key) => Math.max(most, keyText(key).length), 0),
  );
  return nested(
    "{",
    keys.map((key) => whole(sign, `${keyText(key).padEnd(width)} = `, value[key], depth + 1)),
    "}",
  );
}

const unchanged = (count, depth) => count > 0 && line(" ", depth, h("i", `# (${count} unchanged)`));

function members(declared, live, depth) {
  const [before, after] = [declared, live].map((side) => new Map(Object.entries(side)));
  const keys = [...new Set([...before.keys(), ...after.keys()])];
  const differing = keys.filter((key) => text(before.get(key)) !== text(after.get(key)));
  return [
    differing.map((key) => lines(keyText(key), { declared: before.get(key), live: after.get(key) }, depth)),
    unchanged(keys.length - differing.length, depth),
  ];
}

/** Lists the items removed and added. Returns null if those that stayed changed their order. */
function items(declared, live, depth) {
  const [before, after] = [declared, live].map((side) => new Set(side.map(text)));
  const kept = declared.filter((item) => after.has(text(item)));
  if (text(kept) !== text(live.filter((item) => before.has(text(item))))) return null;
  const only = (sign, side, other) => without(side, other).map((item) => whole(sign, "", item, depth, ","));
  return [only("-", declared, live), only("+", live, declared), unchanged(kept.length, depth)];
}

function script(before, after, depth) {
  const [head, tail] = sharedEnds(before, after);
  const each = (sign, side, from, to) => side.slice(from, to).map((row) => line(sign, depth, row));
  const end = before.length - tail;
  return [
    unchanged(head - CONTEXT_LINES, depth),
    each(" ", before, Math.max(0, head - CONTEXT_LINES), head),
    each("-", before, head, end),
    each("+", after, head, after.length - tail),
    each(" ", before, end, end + CONTEXT_LINES),
    unchanged(tail - CONTEXT_LINES, depth),
  ];
}

function sharedEnds(before, after) {
  const most = Math.min(before.length, after.length);
  let [head, tail] = [0, 0];
  while (head < most && before[head] === after[head]) head++;
  while (head + tail < most && before.at(-1 - tail) === after.at(-1 - tail)) tail++;
  return [head, tail];
}
