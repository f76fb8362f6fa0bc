// Who is signed in, what they may do, and the browser's half of signing in.
import { get, send, setToken } from "./api.js";

const ATTEMPT = "paddock.sign-in";

/** Only views that need a session read this. */
export const session = /** @type {Session} */ ({});

export async function loadSession() {
  Object.assign(session, await get("/v1/session"));
}

// These choose which buttons are shown. The API decides what is allowed.
export const isAdmin = () => session.role === "admin";
/** @param {Stack} stack */
export const mayOperate = (stack) =>
  isAdmin() || (session.role === "developer" && stack.origin === "pull_request");

/** @param {ArrayBuffer | Uint8Array} bytes */
function base64url(bytes) {
  const base64 = btoa(String.fromCharCode(...new Uint8Array(bytes)));
  return base64.replaceAll("+", "-").replaceAll("/", "_").replaceAll("=", "");
}

const randomText = () => base64url(crypto.getRandomValues(new Uint8Array(32)));

/**
 * Leaves for the forge, which sends the browser back to /sign-in.
 * @param {string} authorizeUrl
 */
export async function beginOAuth(authorizeUrl) {
  const next = location.pathname + location.search;
  const attempt = { state: randomText(), verifier: randomText(), next };
  const digest = await crypto.subtle.digest("SHA-256", new TextEncoder().encode(attempt.verifier));
  const url = new URL(authorizeUrl);

  url.searchParams.set("state", attempt.state);
  url.searchParams.set("code_challenge", base64url(digest));
  url.searchParams.set("code_challenge_method", "S256");
  sessionStorage.setItem(ATTEMPT, JSON.stringify(attempt));
  location.assign(url);
}

/** @param {object} proof */
async function createSession(proof) {
  /** @type {{ token: string }} */
  const created = await send("POST", "/v1/sessions", proof);
  setToken(created.token);
}

/** @param {URLSearchParams} query */
async function finishOAuth(query) {
  const attempt = JSON.parse(sessionStorage.getItem(ATTEMPT) ?? "null");

  sessionStorage.removeItem(ATTEMPT);
  // Otherwise someone could have this browser finish a sign-in of theirs.
  if (!attempt || attempt.state !== query.get("state"))
    throw new Error("this sign-in did not begin in this tab");
  // If the sign-in fails, the next attempt then leads to the same page.
  history.replaceState(null, "", location.origin + attempt.next);
  if (!query.has("code")) throw new Error("the forge did not allow the sign-in");
  await createSession({ code: query.get("code"), verifier: attempt.verifier });
}

/** At /sign-in, trades what the URL has for a session, and puts the next page in its place. */
export async function finishSignIn() {
  const query = new URLSearchParams(location.search);
  const link = new URLSearchParams(location.hash.slice(1)).get("link");

  history.replaceState(null, "", "/");
  if (link) await createSession({ link });
  else if (query.size > 0) await finishOAuth(query);
}

export async function signOut() {
  await send("DELETE", "/v1/session");
  setToken(null);
  location.assign("/");
}
