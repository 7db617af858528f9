// Makes the buttons that do something, and shows the messages that say what came of it.

import { get, isOperator, post, send } from "./api.js";
import { h, render } from "./dom.js";
import { refresh } from "./route.js";
import { counted, number } from "./words.js";

const SHOWN_MS = 6000;
const PROGRESS_MS = 700;
const toasts = new Map();

function showToasts() {
  const shown = [...toasts].map(([key, { tone, content }]) =>
    h(
      "div.toast",
      { key, class: tone },
      h("div", content),
      h("button.bare", { "aria-label": "Dismiss", onclick: () => dismiss(key) }, "×"),
    ),
  );
  render(document.getElementById("toasts"), shown);
}

function dismiss(key) {
  clearTimeout(toasts.get(key)?.timer);
  toasts.delete(key);
  showToasts();
}

export const dismissAll = () => [...toasts.keys()].forEach(dismiss);

/** Shows a message. Good news goes by itself, and the rest stays until it is replaced or dismissed. */
export function say(content, tone = "good", key = "latest") {
  clearTimeout(toasts.get(key)?.timer);
  toasts.set(key, { tone, content, timer: tone === "good" && setTimeout(dismiss, SHOWN_MS, key) });
  showToasts();
}

/** Returns a button for an operator, and nothing for a read-only caller. `act` may return what to say. */
export function action(label, act, { kind = null, name = null } = {}) {
  const onclick = async ({ currentTarget: button }) => {
    // A busy button is not `disabled`, since that would drop the keyboard's focus.
    if (button.ariaBusy) return;
    button.ariaBusy = "true";
    try {
      const outcome = await act();
      if (outcome) say(outcome);
    } catch (error) {
      say(error.message, "bad");
    }
    button.ariaBusy = null;
    refresh();
  };
  return isOperator() && h("button", { key: label, class: kind, "aria-label": name, onclick }, label);
}

export function progress({ resources: { total, checked, unchecked, waiting, unwatched }, unreadable_states }) {
  const parts = [
    `${number(checked)} of ${counted(total, "resource")} checked`,
    unchecked > 0 && `${number(unchecked)} unchecked`,
    unwatched > 0 && `${number(unwatched)} not watched`,
    unreadable_states.length > 0 && `${counted(unreadable_states.length, "state")} unreadable`,
  ];
  return [
    waiting > 0 && h("progress", { max: total, value: total - waiting, "aria-label": "Resources tried" }),
    h("span", parts.filter(Boolean).join(", ")),
  ];
}

export async function rescan(request) {
  follow(await post("rescans", request));
}

function follow(rescan) {
  const { id, status, resources, unreadable_states: unreadable } = rescan;
  if (status === "done") {
    const isWhole = !resources.unchecked && !unreadable.length;
    const outcome = resources.total || !isWhole ? ["Rescan done: ", progress(rescan), "."] : "Rescan asked for.";
    say(outcome, isWhole ? "good" : "warn", id);
    refresh();
    return;
  }
  say(h("div.progress", h("strong", "Rescanning"), progress(rescan)), "plain", id);
  const lost = (error) => say(`The rescan's progress is unknown. ${error.message}`, "warn", id);
  setTimeout(() => get(`rescans/${id}`).then((next) => toasts.has(id) && follow(next), lost), PROGRESS_MS);
}

/** Saves an API path as a file, once all of it has arrived. A plain link would save an error as the file. */
export async function download(path) {
  say("Preparing the download…", "plain", path);
  try {
    const response = await send("GET", path);
    const [, name] = response.headers.get("Content-Disposition")?.match(/filename="(.+)"/) ?? [];
    const content = name && (await response.blob().catch(() => null));
    if (!content) throw new Error("The file did not arrive whole.");
    const href = URL.createObjectURL(content);
    Object.assign(document.createElement("a"), { href, download: name }).click();
    setTimeout(URL.revokeObjectURL, SHOWN_MS, href);
    dismiss(path);
  } catch (error) {
    say(`Nothing was downloaded. ${error.message}`, "bad", path);
    refresh();
  }
}

async function copy(text, button) {
  try {
    await navigator.clipboard.writeText(text);
    return true;
  } catch {
    // Plain HTTP has no clipboard API.
    const field = document.createElement("textarea");
    Object.assign(field, { value: text, readOnly: true, className: "unseen" });
    button.after(field);
    field.select();
    const copied = document.execCommand("copy");
    field.remove();
    button.focus();
    return copied;
  }
}

export function copyButton(text, what) {
  const onclick = async ({ currentTarget }) => {
    if (await copy(text, currentTarget)) say(`Copied the ${what}.`);
    else say("The browser refused to copy. Select the text instead.", "bad");
  };
  return h("button.small", { "aria-label": `Copy the ${what}`, onclick }, "Copy");
}

export function snippet(text, what) {
  if (!text) return null;
  const words = () => text.trimEnd().split(/(\s+)/).map((word, n) => (n % 2 ? word : h("span", word)));
  const isIndented = /^\s+\S/m.test(text);
  const code = isIndented ? h("pre", h("code", text.trimEnd())) : h("pre.wrapped", h("code", words()));
  return h("div.snippet", { key: what }, code, copyButton(text, what));
}
