// Calls to Paddock's API, with the session's token.
//
// The token is kept in this origin's storage, and not in a cookie. A browser would send a cookie to
// every port of this host name, where previews may listen, and with requests that previews cause.

const TOKEN = "paddock.token";

export class Refusal extends Error {
  /**
   * @param {number} status 0 if there was no answer
   * @param {string} text
   * @param {string | null} hint
   */
  constructor(status, text, hint = null) {
    super(text);
    this.status = status;
    this.hint = hint;
  }

  /** Whether the same request may succeed later. */
  get isTransient() {
    return this.status === 0 || this.status >= 500;
  }
}

/** Sends "ended", with the reason as its `detail`, when the API no longer takes the token. */
export const tokenEvents = new EventTarget();

export const token = () => localStorage.getItem(TOKEN);

/** @param {string | null} value */
export function setToken(value) {
  if (value) localStorage.setItem(TOKEN, value);
  else localStorage.removeItem(TOKEN);
}

/** @typedef {Record<string, string | number | boolean | null | undefined>} Query */

/**
 * Leaves out what is empty.
 * @param {string} path
 * @param {Query} query
 */
export function withQuery(path, query) {
  const members = Object.entries(query).filter(([, value]) => value);
  const text = new URLSearchParams(
    members.map(([name, value]) => [name, String(value)]),
  ).toString();
  return text ? `${path}?${text}` : path;
}

/** @param {Response} response */
async function refusalOf(response) {
  // A proxy's own error page is not JSON.
  const body = await response.json().catch(() => ({}));
  return new Refusal(response.status, body.error ?? "Paddock does not answer", body.hint);
}

/**
 * Gives a response with status 200, or throws a Refusal.
 * @param {string} method
 * @param {string} path
 * @param {{ body?: object, signal?: AbortSignal }} options
 */
export async function request(method, path, { body, signal }) {
  const sent = token();
  const headers = new Headers(body && { "Content-Type": "application/json" });

  if (sent) headers.set("Authorization", `Bearer ${sent}`);

  const response = await fetch(path, { method, headers, signal, body: JSON.stringify(body) }).catch(
    () => Promise.reject(new Refusal(0, "Paddock cannot be reached")),
  );

  if (response.ok) return response;

  const refusal = await refusalOf(response);

  // A sign-in that fails says nothing about the session that there already is.
  if (refusal.status === 401 && sent && sent === token() && path !== "/v1/sessions") {
    setToken(null);
    tokenEvents.dispatchEvent(new CustomEvent("ended", { detail: refusal.message }));
  }
  throw refusal;
}

/**
 * @template T
 * @param {string} path
 * @param {Query} query
 * @param {AbortSignal} [signal]
 * @returns {Promise<T>}
 */
export async function get(path, query = {}, signal) {
  return (await request("GET", withQuery(path, query), { signal })).json();
}

/** @template T @param {"POST" | "DELETE"} method @param {string} path @returns {Promise<T>} */
export async function send(method, path, body = {}) {
  return (await request(method, path, { body })).json();
}

/** @param {unknown} thrown */
export const isMissing = (thrown) => thrown instanceof Refusal && thrown.status === 404;

/** @param {string} name */
export const stackRoute = (name, below = "") => `/v1/stacks/${encodeURIComponent(name)}${below}`;

/** @param {string} id */
export const runRoute = (id, below = "") => `/v1/runs/${encodeURIComponent(id)}${below}`;
