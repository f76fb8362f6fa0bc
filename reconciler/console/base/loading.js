// Answers of the API as state that a view can draw, and the timers that keep them fresh.
import { redraw } from "./page.js";

/** However often the host changes, a view rests this many times as long as its request took. */
const REST_FACTOR = 3;

/** @param {unknown} thrown */
export const asError = (thrown) => (thrown instanceof Error ? thrown : new Error(String(thrown)));

/**
 * Asks at once. A reload keeps the old value on the page until the new one has come. `ask` is given
 * that value, so that it can add to it.
 * @template T
 * @param {(before: T | undefined) => Promise<T>} ask
 * @returns {Loading<T>}
 */
export function load(ask) {
  let latest = 0;
  /** @type {Loading<T>} */
  const state = {
    value: undefined,
    error: undefined,
    async reload() {
      const mine = ++latest;
      const outcome = await ask(state.value).then(
        (value) => ({ value, error: undefined }),
        (thrown) => ({ error: asError(thrown) }),
      );

      if (mine === latest) Object.assign(state, outcome);
      redraw();
    },
  };

  state.reload();
  return state;
}

/** @param {number} ms */
export const pause = (ms) => new Promise((resolve) => setTimeout(resolve, ms));

/**
 * Calls it after each pause, while the tab is in view, until the signal.
 * @param {AbortSignal} signal
 * @param {number} ms
 * @param {() => unknown} work
 */
export async function repeat(signal, ms, work) {
  for (await pause(ms); !signal.aborted; await pause(ms)) if (!document.hidden) await work();
}

/**
 * Gives a function that does the work, and then rests: for a second, or longer after slow work. A
 * call that comes too early is carried out late, together with any others.
 * @param {() => unknown} work
 */
export function throttled(work) {
  let isBusy = false;
  let isWanted = false;

  return async () => {
    isWanted = true;
    while (isWanted && !isBusy) {
      const began = performance.now();

      isWanted = false;
      isBusy = true;
      await work();
      await pause(Math.max(1000, REST_FACTOR * (performance.now() - began)));
      isBusy = false;
    }
  };
}
