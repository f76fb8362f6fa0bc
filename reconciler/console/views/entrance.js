// The pages that come before the console itself: signing in, and the way into a private site.
import { get, send, token } from "../base/api.js";
import { h } from "../base/dom.js";
import { load } from "../base/loading.js";
import { parameter } from "../base/location.js";
import { setTitle } from "../base/page.js";
import { beginOAuth } from "../base/session.js";
import { logo } from "../parts/frame.js";
import { failure, loaded, waiting } from "../parts/notices.js";
import { button } from "../parts/widgets.js";

const FORGES = { gitea: "Gitea", github: "GitHub" };

/** @param {string} title @param {Child[]} contents */
export const panel = (title, ...contents) =>
  h("main.entrance", {}, h("div.card", {}, logo(), h("h1", { tabindex: -1 }, title), contents));

/** @param {SignInMethod} method */
function ways({ forge, authorize_url }) {
  const command = h("code", {}, "sudo paddock console");

  if (!forge || !authorize_url)
    return h("p", {}, "Run ", command, " on the host, and open the link that it prints.");
  return [
    button(`Sign in with ${FORGES[forge]}`, () => beginOAuth(authorize_url), { class: "primary" }),
    h(
      "p.muted",
      {},
      "Your access to the repository decides what you can do. On the host, ",
      command,
      " prints a link instead.",
    ),
  ];
}

/** @param {Error} [refusal] why the last sign-in failed, or the session ended */
export function signInPage(refusal) {
  /** @type {Loading<SignInMethod>} */
  const method = load(() => get("/v1/sign-in"));

  setTitle("Sign in");
  return () =>
    panel(
      "Sign in to Paddock",
      location.pathname === "/open" && h("p", {}, "The site that you asked for is private."),
      refusal && failure(refusal),
      loaded(method, ways),
      token() && h("a", { href: "/" }, "Go on with the session that you have"),
    );
}

/** The front sends a visitor here who has no pass for the site. */
export function openPage() {
  const entry = load(async () => {
    /** @type {{ url: string }} */
    const { url } = await send("POST", "/v1/passes", {
      site: parameter("site"),
      path: parameter("path") || "/",
    });
    location.replace(url);
  });

  setTitle("Opening a private site");
  return () =>
    entry.error
      ? panel(
          "This site cannot be opened",
          failure(entry.error, entry.reload),
          h("a", { href: "/" }, "Go to the console"),
        )
      : panel("Opening a private site", waiting());
}
