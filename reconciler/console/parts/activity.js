// The actions that this tab has under way, and how each has ended.
import { h } from "../base/dom.js";
import { sentence } from "../base/format.js";
import { asError } from "../base/loading.js";
import { redraw } from "../base/page.js";
import { icon } from "./icons.js";
import { hintOf } from "./notices.js";

/** @typedef {{ id: number, text: string, tone: "busy" | "good" | "bad", detail?: Child }} Message */

/** @type {Set<Message>} */
const messages = new Set();
let lastId = 0;

/** @param {Message} message */
function dismiss(message) {
  messages.delete(message);
  redraw();
}

/** The API answers 200 once an action has ended, whether or not it succeeded. @param {Outcome} outcome @param {string} [stack] */
function requireSuccess(outcome, stack) {
  const operations = outcome.operations?.filter((each) => each.stack === stack) ?? [outcome];
  const failed = operations.find(({ result }) => result && result !== "ok");

  if (failed) throw new Error(failed.summary ?? `it was ${failed.result}`);
}

/**
 * Tells of an action. Its success stays until the next click, and its failure until that is
 * dismissed. The same action is not started twice at once. Gives the answer, or null after a failure.
 * @template {object} T
 * @param {string} text such as "Restart shop" @param {() => Promise<T>} action
 * @param {string} [stack] whose operations count, of all that have ended meanwhile @returns {Promise<T | null>}
 */
export async function perform(text, action, stack) {
  /** @type {Message} */
  const message = { id: ++lastId, text, tone: "busy", detail: "Under way…" };

  if ([...messages].some((other) => other.text === text && other.tone === "busy")) return null;
  messages.add(message);
  redraw();
  try {
    const outcome = await action();

    requireSuccess(outcome, stack);
    Object.assign(message, { tone: "good", detail: "Done." });
    addEventListener("click", () => dismiss(message), { once: true });
    return outcome;
  } catch (thrown) {
    const error = asError(thrown);

    Object.assign(message, { tone: "bad", detail: [sentence(error.message), " ", hintOf(error)] });
    return null;
  } finally {
    redraw();
  }
}

export const activity = () => h("div.messages", { role: "log", "aria-label": "Your actions" },
  [...messages].map((message) => h(`div.message.${message.tone}`, { key: message.id },
    h("div", {}, h("strong", {}, message.text), h("p", {}, message.detail)),
    h("button.plain", { type: "button", onclick: () => dismiss(message) }, icon("close", "Dismiss")))));
