// The first tab of a stack's page.
import { get, stackRoute, withQuery } from "../../base/api.js";
import { h } from "../../base/dom.js";
import { counted } from "../../base/format.js";
import { live, onChange } from "../../base/live.js";
import { load } from "../../base/loading.js";
import { stackPage } from "../../base/location.js";
import { mayOperate } from "../../base/session.js";
import { empty, loaded } from "../../parts/notices.js";
import { card, commit, external, facts, time } from "../../parts/widgets.js";
import { checks, services } from "./services.js";
import { shares } from "./shares.js";
import { usage } from "./usage.js";

/** @param {string} name */
export const noSuchStack = (name) =>
  h(
    "div.card",
    {},
    empty(
      `There is no stack ${name}`,
      "If it has ended, its ",
      h("a", { href: stackPage(name, "history") }, "history"),
      " says why, and its ",
      h("a", { href: stackPage(name, "logs") }, "logs"),
      " are kept for a while.",
    ),
  );

/** @param {Stack["backup"]} backup */
function lastBackup(backup) {
  if (backup?.failure) return h("span.bad", {}, backup.failure);
  return (
    backup && [
      backup.succeeded_at ? time(backup.succeeded_at) : "none yet",
      backup.overdue && h("span.warn", {}, ", overdue"),
    ]
  );
}

/** @param {Stack} stack */
function details(stack) {
  const { name, file, parent } = stack;
  const children = [...live.stacks.values()].filter((other) => other.parent === name).length;

  return card(
    "Details",
    null,
    facts([
      ["File", file && external(stack.file_url, file)],
      ["Commit", commit(stack.head ?? stack.revision)],
      ["Branch", stack.branch && h("code", {}, stack.branch)],
      ["Parent", parent && h("a", { href: stackPage(parent) }, parent)],
      [
        "Children",
        children && h("a", { href: withQuery("/", { q: name }) }, counted(children, "stack")),
      ],
      [parent ? "Data copied" : "Last snapshot", stack.snapshot_at && time(stack.snapshot_at)],
      [stack.phase === "expired" ? "Expired" : "Expires", stack.expires && time(stack.expires)],
      ["Last backup", lastBackup(stack.backup)],
    ]),
    stack.origin !== "request" &&
      h("footer.muted", {}, "To change what it runs, change its file in Git."),
  );
}

/** @param {AbortSignal} signal @param {string} name */
function grants(signal, name) {
  /** @type {Loading<{ grants: { kind: string, value: string }[] }>} */
  const read = load(() => get(stackRoute(name, "/grants"), {}, signal));

  onChange(signal, ["trail"], read.reload);
  return () =>
    card(
      "Grants",
      null,
      loaded(read, (value) =>
        value.grants.length > 0
          ? facts(
              [...Map.groupBy(value.grants, ({ kind }) => kind)].map(([kind, all]) => [
                kind,
                all.map((each) => h("p", {}, each.value)),
              ]),
            )
          : h("p.none", {}, "None. It reaches only itself."),
      ),
    );
}

/**
 * Starts a card's requests only once it applies, and anew for each stack that has this name.
 * @param {View} view
 * @param {AbortSignal} signal
 * @returns {(stack: Stack, applies?: boolean) => Child}
 */
export function whileOnMachine(view, signal) {
  /** @type {{ incarnation: string, end: AbortController, describe: () => Child } | undefined} */
  let started;

  return ({ name, incarnation }, applies = true) => {
    if (started && (!applies || started.incarnation !== incarnation)) {
      started.end.abort();
      started = undefined;
    }
    if (!started && applies && incarnation) {
      const end = new AbortController();
      started = { incarnation, end, describe: view(AbortSignal.any([signal, end.signal]), name) };
    }
    return started?.describe();
  };
}

/** @type {View} */
export function overviewTab(signal, name) {
  const describeUsage = whileOnMachine(usage, signal);
  const describeGrants = whileOnMachine(grants, signal);
  const describeShares = whileOnMachine(shares, signal);

  return () => {
    const stack = live.stacks.get(name);

    return !stack
      ? noSuchStack(name)
      : h(
          "div.columns",
          {},
          h("div", {}, services(stack), describeUsage(stack), checks(stack)),
          h(
            "div",
            {},
            details(stack),
            describeGrants(stack),
            describeShares(stack, stack.access === "team" && mayOperate(stack)),
          ),
        );
  };
}
