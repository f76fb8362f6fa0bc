// The buttons that act on a whole stack. What Git decides has no button.
import { send, stackRoute } from "../../base/api.js";
import { h } from "../../base/dom.js";
import { isAdmin, mayOperate, session } from "../../base/session.js";
import { perform } from "../../parts/activity.js";
import { ask, confirmLoss } from "../../parts/dialog.js";
import { urlsOf } from "../../parts/stack_facts.js";
import { button } from "../../parts/widgets.js";
import { share } from "./shares.js";

/** @param {string} verb @param {Stack} stack @param {string} route */
const post = (verb, { name }, route, body = {}) =>
  perform(`${verb} ${name}`, () => send("POST", stackRoute(name, route), body), name);

/** @param {Stack} stack */
export async function takeCheckpoint(stack) {
  const answer = await ask({
    title: `Checkpoint ${stack.name}`,
    confirm: "Take the checkpoint",
    contents: [h("p", {}, "A checkpoint keeps the stack's files as they are now, so that it can go back to them."),
      h("label", {}, "Name", h("input.field", { name: "name", placeholder: "The date and the time", autocomplete: "off" }))],
  });

  if (answer) await post("Checkpoint", stack, "/checkpoints", { name: answer.get("name") || undefined });
}

/** @param {Stack} stack @param {string} checkpoint */
export async function restore(stack, checkpoint) {
  const loss = `It stops, and goes back to the data of checkpoint ${checkpoint}. What was written since then leaves `
    + "the stack, and is kept in a new checkpoint.";

  if (await confirmLoss(stack, "Restore", loss)) await post("Restore", stack, "/restore", { name: checkpoint });
}

/** @param {Stack} stack */
async function reset(stack) {
  if (await confirmLoss(stack, "Reset", `It loses its own data, and starts again from that of ${stack.parent}.`))
    await post("Reset", stack, "/reset");
}

/** @param {Stack} stack */
async function takeDown(stack) {
  const loss = "It stops, and its data and checkpoints are erased. So are any other slices of its request.";

  if (await confirmLoss(stack, "Take down", loss))
    await perform(`Take down ${stack.name}`, () => send("DELETE", stackRoute(stack.name)), stack.name);
}

/** @param {Stack} stack */
function buttons(stack) {
  const exists = stack.incarnation !== null && stack.phase !== "destroying";
  const pause = stack.paused ? "Resume" : "Pause";
  /** @type {[string, unknown, () => unknown][]} */
  const all = [
    ["Restart", exists, () => post("Restart", stack, "/restart")],
    ["Renew", stack.expires || stack.phase === "expired", () => post("Renew", stack, "/renew")],
    [pause, exists && isAdmin(), () => post(pause, stack, `/${pause.toLowerCase()}`)],
    ["Checkpoint", exists, () => takeCheckpoint(stack)],
    ["Share", exists && stack.access === "team" && stack.services.some(({ url }) => url), () => share(stack)],
    ["Reset", exists && stack.parent, () => reset(stack)],
    ["Take down", isAdmin() && stack.origin === "request", () => takeDown(stack)],
  ];

  return all.filter(([, applies]) => applies).map(([label, , act]) => button(label, act, { key: label }));
}

/** @param {Stack} stack */
export function actions(stack) {
  const [first] = stack.services.flatMap(urlsOf);
  const limit = session.role === "viewer" ? "As a viewer, you can only look." : "As a developer, you can act on previews.";

  return h("div.actions", {}, mayOperate(stack) ? buttons(stack) : h("span.muted", {}, limit),
    first && h("a.button.primary", { key: "open", href: first.url, target: "_blank", rel: "noreferrer" }, "Open"));
}
