// Actions on a stack. The API knows a stack by its name, which another stack can have taken while a
// question was open or the stream was down.
import { get, send, stackRoute } from "../base/api.js";
import { perform } from "./activity.js";

/** @param {Stack} shown */
async function requireSame({ name, incarnation }) {
  /** @type {{ stacks: Stack[] }} */
  const { stacks } = await get(stackRoute(name));

  if (incarnation && stacks[0]?.incarnation !== incarnation)
    throw new Error(`the stack ${name} that you saw has ended, so nothing was done`);
}

/**
 * The API answers 200 once an action has ended, whether or not it succeeded.
 * @param {Outcome} outcome
 * @param {string} name whose operations count, of all that have ended meanwhile
 */
function requireSuccess(outcome, name) {
  const operations = outcome.operations?.filter(({ stack }) => stack === name) ?? [outcome];
  const failed = operations.find(({ result }) => result && result !== "ok");

  if (failed) throw new Error(failed.summary ?? `its result was '${failed.result}'`);
}

/**
 * Gives the answer, or null after a failure.
 * @template {object} [T=Outcome]
 * @param {string} text such as "Restart shop"
 * @param {Stack} stack as the person has seen it
 * @param {string} route below the stack's own
 * @returns {Promise<T | null>}
 */
export const actOn = (text, stack, route, body = {}) =>
  perform(text, async () => {
    await requireSame(stack);

    /** @type {T} */
    const outcome = await send("POST", stackRoute(stack.name, route), body);

    requireSuccess(outcome, stack.name);
    return outcome;
  });

/**
 * A removal interrupts whatever the stack was doing, so its operations do not say how it went.
 * @param {string} text
 * @param {Stack} stack as the person has seen it
 * @param {() => Promise<Stack[]>} removal gives those that should be gone and are not
 */
export const remove = (text, stack, removal) =>
  perform(text, async () => {
    await requireSame(stack);

    const [left] = await removal();

    if (left) throw new Error(`stack ${left.name} is still there: ${left.reason ?? left.phase}`);
  });
