// Calls /api/v1, and remembers who is signed in.

import { BASE } from "./route.js";

const TIMEOUT_MS = 60_000;

export const visitor = { name: null, role: null, owners: null, csrf_token: null, provider: null };
export const isOperator = () => visitor.role === "operator";
/** An operator can be limited to the states of some owners. */
export const mayActOn = ({ owner }) =>
  visitor.owners?.some((own) => own.toLowerCase() === owner?.toLowerCase()) ?? true;

export class Refusal extends Error {
  constructor(message, status) {
    super(message.charAt(0).toUpperCase() + message.slice(1).replace(/[^.?]$/, "$&."));
    this.status = status;
  }
}

/** Returns a successful response. Anything else is thrown as a Refusal. */
export async function send(method, path, { body, signal } = {}) {
  let response;
  try {
    response = await fetch(`${BASE}api/v1/${path}`, {
      method,
      headers: { "Content-Type": "application/json", "X-CSRF-Token": visitor.csrf_token ?? "" },
      body: body && JSON.stringify(body),
      signal,
    });
  } catch {
    throw new Refusal("the server cannot be reached", 0);
  }
  if (response.ok) return response;
  visitor.provider = response.headers.get("X-Sign-In-Url") ?? visitor.provider;
  // A proxy's own error page is not JSON.
  const answer = await response.json().catch(() => null);
  const cause = response.status === 401 && path !== "sign-in" ? "you are signed out" : answer?.error;
  throw new Refusal(String(cause ?? `the server answered ${response.status}`), response.status);
}

async function call(method, path, body) {
  const response = await send(method, path, { body, signal: AbortSignal.timeout(TIMEOUT_MS) });
  if (response.status === 204) return null;
  return response.json().catch(() => {
    throw new Refusal("the server's answer could not be read", response.status);
  });
}

export const get = (path) => call("GET", path);
export const post = (path, body = {}) => call("POST", path, body);
export const remove = (path) => call("DELETE", path);
