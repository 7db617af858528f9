// Views describe elements with h(), and render() changes only what differs from the last description.
// So a refresh leaves focus, selection, scrolling and typed text alone. No string is ever parsed as markup.

const SVG = "http://www.w3.org/2000/svg";
// These characters are shown as escapes, since they can hide or reorder what someone else wrote.
const UNSEEN = /[\0-\x08\x0b-\x1f\x7f-\x9f\u200b\u202a-\u202e\u2060\u2066-\u2069\ufeff]/g;
const described = new WeakMap();

class Description {
  constructor(tag, props, children) {
    Object.assign(this, { tag, props, children });
  }
}

/**
 * Describes an element, as in h("a.button", { href }, "text").
 * The props may be left out, and `key` tells apart siblings that come and go.
 */
export function h(name, ...rest) {
  const [tag, ...classes] = name.split(".");
  const props = rest[0]?.constructor === Object ? { ...rest.shift() } : {};
  props.class = [...classes, props.class].filter(Boolean).join(" ") || null;
  return new Description(tag, props, rest);
}

export function render(parent, ...children) {
  const spare = groupBy(parent.childNodes, (node) => identity(described.get(node)));
  const wanted = children.flat(Infinity).filter((child) => child || child === 0);
  const nodes = wanted.map((child) => spare.get(identity(child))?.shift() ?? create(child, parent));
  for (const unused of spare.values()) unused.forEach((node) => node.remove());
  let place = parent.firstChild;
  nodes.forEach((node, index) => {
    if (node === place) place = place.nextSibling;
    else parent.insertBefore(node, place);
    update(node, wanted[index]);
  });
}

function identity(child) {
  return child instanceof Description ? `${child.tag} ${child.props.key ?? child.props.class}` : "";
}

function create(child, parent) {
  if (!(child instanceof Description)) return document.createTextNode("");
  const drawn = child.tag === "svg" || parent.namespaceURI === SVG;
  return drawn ? document.createElementNS(SVG, child.tag) : document.createElement(child.tag);
}

function update(node, child) {
  if (!(child instanceof Description)) {
    const text = String(child).replace(UNSEEN, (c) => `\\u${c.charCodeAt(0).toString(16).padStart(4, "0")}`);
    if (node.data !== text) node.data = text;
    return;
  }
  const before = described.get(node)?.props ?? {};
  described.set(node, child);
  render(node, child.children);
  for (const name of Object.keys({ ...before, ...child.props })) {
    const value = child.props[name];
    if (name === "key" || value === before[name]) continue;
    if (name.startsWith("on")) node[name] = value || null;
    else if (name === "value" && node.matches("input, select, textarea")) {
      if (node.value !== value) node.value = value ?? "";
    } else if (value === null || value === undefined || value === false) node.removeAttribute(name);
    else node.setAttribute(name, value === true ? "" : value);
  }
}

function groupBy(items, keyOf) {
  const groups = new Map();
  for (const item of items) {
    const key = keyOf(item);
    if (groups.has(key)) groups.get(key).push(item);
    else groups.set(key, [item]);
  }
  return groups;
}
