// The buttons that act on a whole stack. What Git decides has no button.
import { send, stackRoute } from "../../base/api.js";
import { h } from "../../base/dom.js";
import { isAdmin, mayOperate, session } from "../../base/session.js";
import { ask, confirmLoss } from "../../parts/dialog.js";
import { actOn, remove } from "../../parts/stack_actions.js";
import { isRunning, urlsOf } from "../../parts/stack_facts.js";
import { button } from "../../parts/widgets.js";
import { share } from "./shares.js";

/** @param {Stack} stack */
async function takeCheckpoint(stack) {
  const answer = await ask({
    title: `Checkpoint ${stack.name}`,
    confirm: "Take the checkpoint",
    contents: [
      h(
        "p",
        {},
        "A checkpoint keeps the stack's files as they are now, so that it can go back to them.",
      ),
      h(
        "label",
        {},
        "Name",
        h("input.field", {
          name: "name",
          placeholder: "The date and the time",
          autocomplete: "off",
        }),
      ),
    ],
  });
  const name = answer?.get("name") || undefined;

  if (answer)
    await actOn(`Checkpoint ${stack.name}${name ? ` as ${name}` : ""}`, stack, "/checkpoints", {
      name,
    });
}

/** @param {Stack} stack @param {string} checkpoint */
export async function restore(stack, checkpoint) {
  const loss =
    `It stops, and goes back to the data of checkpoint ${checkpoint}. What was written since ` +
    "then leaves the stack, and is kept in a new checkpoint.";

  if (await confirmLoss(stack, "Restore", loss))
    await actOn(`Restore ${stack.name} to ${checkpoint}`, stack, "/restore", { name: checkpoint });
}

/** @param {Stack} stack */
async function reset(stack) {
  const loss = `It loses its own data, and starts again from that of ${stack.parent}.`;

  if (await confirmLoss(stack, "Reset", loss)) await actOn(`Reset ${stack.name}`, stack, "/reset");
}

/** @param {Stack} stack */
async function takeDown(stack) {
  const loss =
    "It stops, and its data and checkpoints are erased. So are any other slices of its request.";

  async function withdraw() {
    /** @type {{ stacks: Stack[] }} */
    const { stacks } = await send("DELETE", stackRoute(stack.name));
    return stacks;
  }

  if (await confirmLoss(stack, "Take down", loss))
    await remove(`Take down ${stack.name}`, stack, withdraw);
}

/** @param {Stack} stack */
function buttons(stack) {
  const { name, phase, paused } = stack;
  const runs = isRunning(stack);
  const isSettled = runs && phase !== "provisioning";
  const isEnding = phase === "destroying";
  const hasSite = stack.access === "team" && stack.services.some(({ url }) => url);
  /** @param {string} verb */
  const direct = (verb) => () => actOn(`${verb} ${name}`, stack, `/${verb.toLowerCase()}`);
  const pause = paused ? "Resume" : "Pause";
  /** @type {[string, unknown, () => unknown][]} */
  const all = [
    // The API restarts only a release whose deploy has succeeded.
    ["Restart", isSettled && !stack.attempt, direct("Restart")],
    ["Renew", phase === "expired" || (stack.expires && !isEnding), direct("Renew")],
    [pause, isAdmin() && stack.incarnation && !isEnding, direct(pause)],
    ["Checkpoint", isSettled, () => takeCheckpoint(stack)],
    ["Share", runs && hasSite, () => share(stack)],
    ["Reset", runs && stack.parent, () => reset(stack)],
    ["Take down", isAdmin() && stack.origin === "request" && !paused, () => takeDown(stack)],
  ];

  // Each keeps its place, so Resume takes over the focus from Pause.
  return all.map(([label, applies, act]) => Boolean(applies) && button(label, act));
}

/** @param {Stack} stack */
export function actions(stack) {
  const [first] = stack.services.flatMap(urlsOf);
  const limit =
    session.role === "viewer"
      ? "As a viewer, you can only look."
      : "As a developer, you can act on previews.";

  return h(
    "div.actions",
    {},
    mayOperate(stack) ? buttons(stack) : h("span.muted", {}, limit),
    first &&
      h(
        "a.button.primary",
        { key: "open", href: first.url, target: "_blank", rel: "noreferrer" },
        "Open",
      ),
  );
}
