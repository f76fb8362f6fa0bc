// A stack's checkpoints, newest first.
import { get, stackRoute } from "../../base/api.js";
import { h } from "../../base/dom.js";
import { live, onChange } from "../../base/live.js";
import { load } from "../../base/loading.js";
import { mayOperate } from "../../base/session.js";
import { empty, loaded } from "../../parts/notices.js";
import { isRunning } from "../../parts/stack_facts.js";
import { button, commit, table, tag, time } from "../../parts/widgets.js";
import { restore } from "./actions.js";
import { noSuchStack, whileOnMachine } from "./overview.js";

const none = () =>
  h(
    "div.card",
    {},
    empty(
      "No checkpoints",
      "A checkpoint keeps the stack's files as they are, so that it can go back to them.",
    ),
  );

/** @param {Stack} stack @param {Checkpoint} checkpoint */
const row = (stack, { name, taken_at, revision, automatic }) =>
  h(
    "tr",
    { key: name },
    h("th", { scope: "row" }, name, " ", automatic && tag("automatic")),
    h("td", {}, time(taken_at)),
    h("td", {}, commit(revision)),
    h(
      "td.buttons",
      {},
      mayOperate(stack) &&
        isRunning(stack) &&
        button("Restore", () => restore(stack, name), {
          class: "small",
          "aria-label": `Restore ${name}`,
        }),
    ),
  );

/** @type {View} */
function list(signal, name) {
  /** @type {Loading<{ checkpoints: Checkpoint[] }>} */
  const read = load(() => get(stackRoute(name, "/checkpoints"), {}, signal));

  onChange(signal, ["trail"], read.reload);
  return () =>
    loaded(read, ({ checkpoints }) => {
      const stack = live.stacks.get(name);

      return !stack || checkpoints.length === 0
        ? none()
        : h(
            "div.card",
            {},
            table(
              "checkpoints",
              ["Checkpoint", "Taken", "Commit", ""],
              checkpoints.toReversed().map((each) => row(stack, each)),
            ),
          );
    });
}

/** @type {View} */
export function checkpointsTab(signal, name) {
  const describe = whileOnMachine(list, signal);

  return () => {
    const stack = live.stacks.get(name);

    return stack ? (describe(stack) ?? none()) : noSuchStack(name);
  };
}
