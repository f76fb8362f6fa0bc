// What the reconciler is about to do, and the removals that wait for a person.
import { send } from "../base/api.js";
import { h } from "../base/dom.js";
import { counted, sentence, shortId } from "../base/format.js";
import { live, onChange } from "../base/live.js";
import { load } from "../base/loading.js";
import { stackPage } from "../base/location.js";
import { setTitle } from "../base/page.js";
import { isAdmin } from "../base/session.js";
import { confirmLoss } from "../parts/dialog.js";
import { empty, loaded, problems } from "../parts/notices.js";
import { remove } from "../parts/stack_actions.js";
import { button, card, commit, external, heading, tag } from "../parts/widgets.js";

const SHOWN = 100;

/** @type {Record<string, [string, string]>} */
const SIGNS = { create: ["+", "good"], remove: ["−", "bad"] };

/** @param {SourceEnd} end */
const sourceEnd = ({ ref, commit }) => (commit ? `${ref} (${shortId(commit)})` : ref);

/** @param {PlannedStack} stack */
const changes = (stack) =>
  h(
    "ul.changes",
    {},
    stack.changes.map(({ name, change, reason }) => {
      const [sign, tone] = SIGNS[change] ?? ["~", "busy"];
      return h(
        "li",
        {},
        h(`b.${tone}`, { "aria-hidden": "true" }, sign),
        h("code", {}, name),
        h("span", {}, change, reason && h("span.muted", {}, ` · ${reason}`)),
      );
    }),
    stack.grants.map((grant) =>
      h(
        "li",
        {},
        h("b.warn", { "aria-hidden": "true" }, "!"),
        h("span", {}, "new grant"),
        h("span", {}, grant),
      ),
    ),
    stack.sources.map(({ repo, from, to }) =>
      h(
        "li",
        {},
        h("b.busy", { "aria-hidden": "true" }, "~"),
        h("code", {}, repo),
        h("span", {}, `${sourceEnd(from)} → ${sourceEnd(to)}`),
      ),
    ),
  );

/**
 * The confirmation holds only for the commit that the person has seen.
 * @param {PlannedStack} stack
 * @param {string | null} revision
 */
async function confirmRemoval({ name, data }, revision) {
  const stack = live.stacks.get(name);

  async function confirm() {
    /** @type {{ stacks: Stack[] }} */
    const { stacks } = await send("POST", "/v1/confirm", { stacks: [name], revision });
    return stacks.filter((each) => each.name === name);
  }

  if (stack && (await confirmLoss(stack, "Remove", `It stops, and ${data ?? "is removed"}.`)))
    await remove(`Remove ${name}`, stack, confirm);
}

/** @param {PlannedStack} stack */
const isHeld = ({ name, action }) =>
  live.stacks.get(name)?.phase === "held" && ["destroy", "hold"].includes(action);

/** @param {PlannedStack} stack @param {string | null} revision */
function item(stack, revision) {
  const { name, action, from, to, reason, data, waits } = stack;
  const confirmation = isAdmin()
    ? button("Confirm the removal", () => confirmRemoval(stack, revision), {
        class: "small",
        "aria-label": `Confirm the removal of ${name}`,
      })
    : h("span.muted", {}, "An administrator can confirm it.");

  return h(
    "li",
    { key: name },
    h(
      "div.title",
      {},
      h("a", { href: stackPage(name) }, h("strong", {}, name)),
      tag(action),
      to && to !== from && h("span.muted", {}, from && [commit(from), " → "], commit(to)),
      isHeld(stack) && h("div.aside", {}, confirmation),
    ),
    h(
      "p.muted",
      {},
      [reason, data].map((text) => text && `${sentence(text)} `),
    ),
    waits && h("p.warn", {}, waits),
    changes(stack),
  );
}

/** @param {string} title @param {PlannedStack[]} stacks @param {string | null} revision */
const group = (title, stacks, revision) =>
  stacks.length > 0 &&
  card(
    title,
    h("span.muted", {}, counted(stacks.length, "stack")),
    h(
      "ul.planned",
      {},
      stacks.slice(0, SHOWN).map((stack) => item(stack, revision)),
    ),
    stacks.length > SHOWN &&
      h(
        "footer.muted",
        {},
        `${stacks.length - SHOWN} more are not shown; 'paddock plan' lists all.`,
      ),
  );

/** @param {Plan} plan */
const contents = ({ errors, stacks, unchanged, revision }) => [
  problems(errors),
  group("Held until someone confirms", stacks.filter(isHeld), revision),
  group(
    "Next",
    stacks.filter((stack) => !isHeld(stack)),
    revision,
  ),
  stacks.length === 0 &&
    h(
      "div.card",
      {},
      empty(
        "Nothing to do",
        unchanged.length > 0
          ? `${counted(unchanged.length, "stack")} ${unchanged.length === 1 ? "is" : "are"} as Git declares.`
          : "No change to a stack is waiting.",
      ),
    ),
];

/** @type {View} */
export function planView(signal) {
  /** @type {Loading<Plan>} */
  const plan = load(() => send("POST", "/v1/plan"));

  onChange(signal, ["trail", "host", "stack", "gone"], plan.reload);
  setTitle("Plan");
  return () => [
    heading(
      "Plan",
      plan.value?.revision &&
        live.host && [
          "How what runs differs from ",
          external(live.host.repo_url, live.host.branch),
          " at ",
          commit(plan.value.revision),
        ],
    ),
    loaded(plan, contents),
  ];
}
