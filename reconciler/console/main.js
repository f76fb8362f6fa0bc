// The console starts here. It shows the sign-in page until there is a session, and then the views.
//
// base/ has the drawing, the API and the state that views share; parts/ has the pieces that views
// are made of; views/ has a file for each page. docs/architecture.md explains the choices.
import { token, tokenEvents } from "./base/api.js";
import { follow, onChange } from "./base/live.js";
import { asError, repeat } from "./base/loading.js";
import { redraw, showPage } from "./base/page.js";
import { finishSignIn, loadSession } from "./base/session.js";
import { applyTheme, THEME } from "./parts/frame.js";
import { failure, waiting } from "./parts/notices.js";
import { route } from "./router.js";
import { openPage, panel, signInPage } from "./views/entrance.js";

/** How often "5 min ago" is worked out again, and the person's role is read again. */
const REFRESH_MS = 30_000;

/** Ends whatever was started for the session. */
let signedIn = new AbortController();

/** @param {Error} [refusal] */
function showSignIn(refusal) {
  signedIn.abort();
  document.querySelector("dialog")?.close();
  showPage(signInPage(refusal));
}

function showViews() {
  const { signal } = (signedIn = new AbortController());
  // The stream of events tells of an API that does not answer.
  const refresh = () => loadSession().then(redraw, redraw);

  follow(signal);
  onChange(signal, [], refresh);
  repeat(signal, REFRESH_MS, refresh);
  route(signal);
}

async function enter() {
  if (!token()) return showSignIn();
  if (location.pathname === "/open") return showPage(openPage());
  try {
    await loadSession();
  } catch (thrown) {
    // Without a token, the sign-in page is there already, and says why.
    if (token()) showPage(() => panel("The console cannot start", failure(asError(thrown), enter)));
    return;
  }
  showViews();
}

async function start() {
  if (location.pathname === "/sign-in") {
    showPage(() => panel("Signing in", waiting()));
    try {
      await finishSignIn();
    } catch (thrown) {
      return showSignIn(asError(thrown));
    }
  }
  return enter();
}

applyTheme();
tokenEvents.addEventListener("ended", (event) =>
  showSignIn(new Error(/** @type {CustomEvent} */ (event).detail)),
);
// Another tab has signed in or out, or has cleared the storage.
addEventListener("storage", ({ key }) => (key === THEME ? applyTheme() : location.reload()));
start();
