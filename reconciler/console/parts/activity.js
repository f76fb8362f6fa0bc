// The actions that this tab has under way, and how each has ended.
import { Refusal } from "../base/api.js";
import { h } from "../base/dom.js";
import { sentence } from "../base/format.js";
import { asError } from "../base/loading.js";
import { redraw } from "../base/page.js";
import { icon } from "./icons.js";
import { hintOf } from "./notices.js";

/** @typedef {{ text: string, tone: "busy" | "good" | "bad", detail: Child }} Message */

/**
 * By their text.
 * @type {Map<string, Message>}
 */
const messages = new Map();

/** @param {Message} message */
function dismiss(message) {
  if (messages.get(message.text) === message) messages.delete(message.text);
  redraw();
}

/** @param {Error} error */
const explanation = (error) => [
  sentence(error.message),
  " ",
  error instanceof Refusal && error.status === 0
    ? "If it had started, it goes on. The trail says how it ends."
    : hintOf(error),
];

/**
 * Tells of an action. Its success stays until the next click, and its failure until that is
 * dismissed or tried again. The same action is not started twice at once. Gives the answer, or null
 * after a failure.
 * @template T
 * @param {string} text such as "Restart shop", which tells it from every other action
 * @param {() => Promise<T>} action
 * @returns {Promise<T | null>}
 */
export async function perform(text, action) {
  /** @type {Message} */
  const message = { text, tone: "busy", detail: "Under way…" };

  if (messages.get(text)?.tone === "busy") return null;
  messages.set(text, message);
  redraw();
  try {
    const outcome = await action();

    Object.assign(message, { tone: "good", detail: "Done." });
    addEventListener("click", () => dismiss(message), { once: true });
    return outcome;
  } catch (thrown) {
    Object.assign(message, { tone: "bad", detail: explanation(asError(thrown)) });
    // It may have been dismissed while it was under way.
    messages.set(text, message);
    return null;
  } finally {
    redraw();
  }
}

export const activity = () =>
  h(
    "div.messages",
    { role: "log", "aria-label": "Your actions" },
    [...messages.values()].map((message) =>
      h(
        `div.message.${message.tone}`,
        { key: message.text },
        h("div", {}, h("strong", {}, message.text), h("p", {}, message.detail)),
        h(
          "button.plain",
          { type: "button", onclick: () => dismiss(message) },
          icon("close", "Dismiss"),
        ),
      ),
    ),
  );
