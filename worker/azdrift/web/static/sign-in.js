// Builds the form that stands in for a view when nobody is signed in.

import { get, post, visitor } from "./api.js";
import { h } from "./dom.js";
import { note } from "./parts.js";
import { BASE, address, current, refresh } from "./route.js";
import { brand } from "./shell.js";

// The server sends the browser back with one of these words. Its log has the details.
const REFUSALS = new Map([
  ["no-role", "Your account has no role here. Ask whoever runs azdrift to grant one to a group of yours."],
  ["denied", "Your identity provider did not sign you in."],
  ["expired", "The sign-in took too long, or the browser dropped its cookie. Try again."],
  ["groups", "Your groups could not be read from Microsoft Graph. The server's log says why."],
  ["provider", "The identity provider gave no usable answer. The server's log says why."],
]);

let refusal = REFUSALS.get(current().query.get("refused"));
if (refusal) history.replaceState(null, "", BASE);

function goToProvider() {
  const to = location.pathname.slice(BASE.length) + location.search;
  location.assign(address(visitor.provider, { to }));
}

async function signIn(event) {
  event.preventDefault();
  refusal = null;
  try {
    await post("sign-in", { token: new FormData(event.target).get("token") });
    await get("sign-in").catch((error) => {
      if (error.status !== 401) throw error;
      throw new Error(
        "The token is right, but the browser dropped the cookie. Open azdrift over HTTPS or at localhost, and allow cookies.",
      );
    });
  } catch (error) {
    refusal = error.message;
  }
  refresh();
}

export function signInForm() {
  const token = {
    name: "token",
    type: "password",
    required: true,
    autofocus: !visitor.provider,
    autocomplete: "current-password",
  };
  return h(
    "main.sign-in",
    h(
      "form.card",
      { method: "post", onsubmit: signIn },
      h("div.brand", brand()),
      h("h1", "Sign in"),
      visitor.provider && [
        h("button.primary", { type: "button", onclick: goToProvider }, "Sign in with your work account"),
        h("p.quiet", "Or use a token."),
      ],
      // Password managers file the token under this user name.
      h("input", { hidden: true, autocomplete: "username", value: "azdrift" }),
      h("label", "Token", h("input", token)),
      h("div", { role: "alert" }, refusal && note("bad", refusal)),
      h("button", { class: !visitor.provider && "primary" }, "Sign in"),
      h(
        "p.quiet",
        "Use your named token, or the one in ",
        h("code", "api-token"),
        " in the server's data folder.",
      ),
    ),
  );
}
