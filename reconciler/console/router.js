// Chooses the view for the URL, and follows the console's own links without loading a page.
// api/browser.c must serve each of these paths.
import { h } from "./base/dom.js";
import { setTitle, showPage } from "./base/page.js";
import { frame } from "./parts/frame.js";
import { empty } from "./parts/notices.js";
import { heading } from "./parts/widgets.js";
import { planView } from "./views/plan.js";
import { runView } from "./views/run.js";
import { runsView } from "./views/runs.js";
import { stackView } from "./views/stack/page.js";
import { stacksView } from "./views/stacks.js";
import { trailView } from "./views/trail.js";

/** @type {View} */
function unknownView() {
  setTitle("No such page");
  return () => [
    heading("No such page", null),
    h(
      "div.card",
      {},
      empty("Nothing is at this address", h("a", { href: "/" }, "Go to the stacks")),
    ),
  ];
}

/** @param {string} section @param {string} name @param {string} tab */
function findView(section, name, tab) {
  if (section === "stacks") return name ? stackView(tab) : undefined;
  if (section === "runs") return name ? runView(tab) : runsView;
  return new Map([
    ["", stacksView],
    ["plan", planView],
    ["trail", trailView],
  ]).get(section);
}

/**
 * The link of the console's own that a plain click is on, or null.
 * @param {MouseEvent} event
 */
function ownLink(event) {
  const link = event.target instanceof Element ? event.target.closest("a") : null;
  const isPlain = !(event.ctrlKey || event.metaKey || event.shiftKey || event.altKey);

  return isPlain && link?.origin === location.origin && !link.target && !link.hash ? link : null;
}

/**
 * "/" moves to the view's search.
 * @param {KeyboardEvent} event
 */
function focusSearch(event) {
  const isTyping = event.target instanceof Element && event.target.closest("input, select, dialog");
  /** @type {HTMLElement | null} */
  const search = document.querySelector("input[type=search]");

  if (event.key !== "/" || isTyping || !search) return;
  event.preventDefault();
  search.focus();
}

/**
 * Shows views until the signal.
 * @param {AbortSignal} signal
 */
export function route(signal) {
  let shown = new AbortController();

  function show() {
    // Names need no decoding, since none has a character that a URL would escape.
    const [, section = "", name = "", tab = ""] = location.pathname.split("/");

    shown.abort();
    document.querySelector("dialog")?.close();
    shown = new AbortController();

    const describe = (findView(section, name, tab) ?? unknownView)(
      AbortSignal.any([signal, shown.signal]),
      name,
    );

    showPage(() => frame(describe()));
  }

  /** @param {MouseEvent} event */
  function followLink(event) {
    const link = ownLink(event);

    if (!link) return;
    event.preventDefault();
    if (link.href !== location.href) history.pushState(null, "", link.href);
    show();
    if (link.closest(".tabs")) return;
    scrollTo(0, 0);
    // A screen reader then says where the link has led.
    document.querySelector("h1")?.focus();
  }

  addEventListener("popstate", show, { signal });
  addEventListener("click", followLink, { signal });
  addEventListener("keydown", focusSearch, { signal });
  show();
}
