// Shows forms, most of which ask for a reason. They live outside the views, where no refresh reaches them.

import { say } from "./actions.js";
import { h, render } from "./dom.js";
import { note } from "./parts.js";
import { refresh } from "./route.js";

export const closeDialogs = () => document.querySelectorAll("dialog").forEach((dialog) => dialog.close());

/** `submit` gets the form's values, and returns what to say. What it throws is shown, and the form stays. */
export function ask({ title, about, fields = () => null, needsReason = true, verb, submit }) {
  const dialog = document.body.appendChild(document.createElement("dialog"));
  let problem, busy;
  const onsubmit = async (event) => {
    event.preventDefault();
    if (busy) return;
    busy = true;
    try {
      const outcome = await submit(new FormData(event.target));
      if (outcome) say(outcome);
      dialog.close();
    } catch (error) {
      problem = error.message;
      draw();
    }
    busy = false;
    refresh();
  };
  const reason = h("textarea", { name: "reason", required: true, autofocus: true, rows: 2, maxlength: 2000 });
  const cancel = h("button", { type: "button", onclick: () => dialog.close() }, "Cancel");
  const draw = () =>
    render(
      dialog,
      h(
        "form",
        { onsubmit },
        h("h2", title),
        about && h("p.quiet", about),
        h("div.fields", fields(draw)),
        needsReason && h("label", "Reason", reason),
        h("div", { role: "alert" }, problem && note("bad", problem)),
        h("div.actions", cancel, h("button.primary", verb())),
      ),
    );
  dialog.ariaLabel = title;
  dialog.onclose = () => dialog.remove();
  draw();
  dialog.showModal();
}
