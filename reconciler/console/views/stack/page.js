// A stack's page: its name, its actions and why it has failed, above one of its tabs.
import { h } from "../../base/dom.js";
import { sentence } from "../../base/format.js";
import { live } from "../../base/live.js";
import { stackPage } from "../../base/location.js";
import { setTitle } from "../../base/page.js";
import { mayOperate, session } from "../../base/session.js";
import { empty, notice, waiting } from "../../parts/notices.js";
import { kindOf, lockOf, originOf, phaseOf } from "../../parts/stack_facts.js";
import { timeline } from "../../parts/timeline.js";
import { transcript } from "../../parts/transcript.js";
import { tabs, tag } from "../../parts/widgets.js";
import { actions } from "./actions.js";
import { cause } from "./cause.js";
import { checkpointsTab } from "./checkpoints.js";
import { logsTab } from "./logs.js";
import { overviewTab } from "./overview.js";

/** @type {Record<string, { title: string, view: View }>} */
const TABS = {
  "": { title: "Overview", view: overviewTab },
  logs: { title: "Logs", view: logsTab },
  checkpoints: { title: "Checkpoints", view: checkpointsTab },
  history: {
    title: "History",
    view: (signal, stack) =>
      timeline(
        signal,
        () => ({ stack }),
        () => empty("No history", "The trail has no entry for a stack of this name."),
      ).describe,
  },
  transcript: {
    title: "Transcript",
    view: (signal, stack) => transcript(signal, () => ({ stack, id: null })).describe,
  },
};

/** @param {string} name @param {Stack | undefined} stack */
const header = (name, stack) =>
  h(
    "header.heading",
    {},
    h(
      "div",
      {},
      h(
        "nav.path",
        { "aria-label": "Breadcrumb" },
        h("a", { href: "/" }, "Stacks"),
        stack?.parent && h("a", { href: stackPage(stack.parent) }, stack.parent),
      ),
      h(
        "div.title",
        {},
        h("h1", { tabindex: -1 }, name),
        stack && [
          h("span", { role: "status" }, phaseOf(stack)),
          tag(kindOf(stack)),
          stack.access && tag(lockOf(stack), stack.access === "team" ? "team only" : "public"),
        ],
      ),
      stack && h("p.muted", {}, originOf(stack)),
    ),
    stack && actions(stack),
  );

/**
 * Why it is not simply ready, unless it has failed.
 * @param {Stack} stack
 */
function condition({ phase, reason, activity }) {
  if (phase === "held")
    return notice(
      "warn",
      "It is held.",
      reason && sentence(reason),
      h("a.button", { href: "/plan" }, "See the plan"),
    );
  if (phase === "waiting") return notice("warn", "It is waiting.", reason && sentence(reason));
  if (phase === "sleeping" && !activity)
    return h("p.muted", {}, "It was idle, so its services are stopped. Using it wakes it.");
  if (phase === "expired")
    return notice("warn", "It has expired.", "Renewing it starts it again, without its old data.");

  const doing = activity ?? (phase === "failed" ? null : reason);

  return doing && h("p.progress", {}, sentence(doing));
}

/** @param {string} name @param {Stack | undefined} stack */
function stackTabs(name, stack) {
  const readsTranscript = stack && !stack.run ? mayOperate(stack) : session.role !== "viewer";

  return tabs(
    "This stack",
    Object.entries(TABS)
      .filter(([tab]) => tab !== "transcript" || readsTranscript)
      .map(([tab, { title }]) => [stackPage(name, tab), title]),
  );
}

/**
 * The view of that tab, or undefined if there is none.
 * @param {string} tab
 * @returns {View | undefined}
 */
export function stackView(tab) {
  const chosen = Object.hasOwn(TABS, tab) ? TABS[tab] : undefined;

  return (
    chosen &&
    ((signal, name) => {
      /** @type {(() => Child) | undefined} */
      let describeTab;
      const describeCause = cause(signal, name, tab === "");

      setTitle(chosen.title, name);
      return () => {
        const stack = live.stacks.get(name);

        if (live.host) describeTab ??= chosen.view(signal, name);
        return [
          header(name, stack),
          h("div.notices", {}, describeCause(), stack && condition(stack)),
          stackTabs(name, stack),
          h("div.view", { key: tab }, describeTab?.() ?? waiting()),
        ];
      };
    })
  );
}
