// What surrounds every view once someone is signed in.
import { h } from "../base/dom.js";
import { sentence } from "../base/format.js";
import { live } from "../base/live.js";
import { redraw } from "../base/page.js";
import { session, signOut } from "../base/session.js";
import { activity, perform } from "./activity.js";
import { icon } from "./icons.js";
import { notice } from "./notices.js";
import { button, facts, state, time } from "./widgets.js";

export const THEME = "paddock.theme";

export function applyTheme() {
  document.documentElement.dataset.theme = localStorage.getItem(THEME) ?? "system";
}

/** @param {{ target: HTMLSelectElement }} event */
function chooseTheme({ target }) {
  localStorage.setItem(THEME, target.value);
  applyTheme();
  redraw();
}

export const logo = () => h("img.logo", { src: "/console/icon.svg", alt: "" });

function sections() {
  const held = [...live.stacks.values()].filter(({ phase }) => phase === "held").length;
  const current = location.pathname.split("/")[1] || "stacks";

  return h(
    "nav",
    { "aria-label": "Sections" },
    ["Stacks", "Plan", "Trail", "Runs"].map((name) =>
      h(
        "a",
        {
          href: name === "Stacks" ? "/" : `/${name.toLowerCase()}`,
          "aria-current": name.toLowerCase() === current && "page",
        },
        name,
        name === "Plan" &&
          held > 0 && [" ", h("span.count", {}, held, h("span.unseen", {}, " held"))],
      ),
    ),
  );
}

function account() {
  const theme = h(
    "select.field",
    { "aria-label": "Theme", value: document.documentElement.dataset.theme, onchange: chooseTheme },
    ["system", "light", "dark"].map((value) => h("option", { value }, value)),
  );

  return [
    h(
      "button.plain.account",
      { type: "button", popovertarget: "account" },
      h("span", {}, session.login ?? session.actor),
      icon("down"),
    ),
    h(
      "div.menu",
      { id: "account", popover: true },
      facts([
        ["Role", session.role],
        ["Session ends", time(session.expires)],
        ["Host", session.host],
        ["Version", session.version],
        ["Theme", theme],
      ]),
      button("Sign out", () => perform("Sign out", signOut)),
    ),
  ];
}

function connection() {
  if (live.error) return state("offline", "warn");
  return live.host ? state("live", "good") : state("connecting");
}

/** @param {Child} contents */
export const frame = (contents) => [
  h("a.skip", { href: "#main" }, "Skip to the contents"),
  h(
    "header.bar",
    {},
    h(
      "div",
      {},
      h("a.brand", { href: "/" }, logo(), "Paddock", h("span.muted", {}, session.host)),
      sections(),
      connection(),
      account(),
    ),
  ),
  h(
    "main",
    { id: "main" },
    live.error &&
      notice(
        "warn",
        sentence(live.error.message),
        `The console keeps trying to connect.${live.host ? " What it shows may be out of date." : ""}`,
      ),
    h("div.view", { key: location.pathname.split("/", 3).join("/") }, contents),
  ),
  activity(),
];
