// Why a stack has failed, with the lines of its logs that show it.
import { get, stackRoute, withQuery } from "../../base/api.js";
import { h } from "../../base/dom.js";
import { sentence } from "../../base/format.js";
import { live } from "../../base/live.js";
import { load, throttled } from "../../base/loading.js";
import { stackPage } from "../../base/location.js";
import { icon } from "../../parts/icons.js";
import { logBox, logLine } from "../../parts/log_lines.js";
import { loaded } from "../../parts/notices.js";
import { external } from "../../parts/widgets.js";

const LINES = 15;

/** @param {string} culprit @param {LogPage} page */
const excerpt = (culprit, { lines }) =>
  lines.length > 0
    ? logBox(
        `The last lines of ${culprit}`,
        lines.map((line, at) => logLine(line, at)),
      )
    : h("p.muted", {}, h("code", {}, culprit), " printed nothing.");

/**
 * The lines of one failure. A service that keeps crashing prints more, and changes the reason.
 * @param {AbortSignal} signal
 * @param {Stack} stack
 * @param {string} culprit
 * @returns {(reason: string | null) => Child}
 */
function linesOf(signal, { name, attempt, reason }, culprit) {
  const query = {
    service: culprit,
    last: LINES,
    since_us: attempt?.started_us,
    until_us: attempt?.ended_us,
  };
  /** @type {Loading<LogPage>} */
  const page = load(() => get(stackRoute(name, "/logs"), query, signal));
  const reload = throttled(page.reload);
  let lastReason = reason;

  return (newReason) => {
    if (newReason !== lastReason) reload();
    lastReason = newReason;
    return loaded(page, (value) => excerpt(culprit, value));
  };
}

/** @param {AbortSignal} signal @param {string} name @param {boolean} showsLines */
export function cause(signal, name, showsLines) {
  /** @type {{ failure: string, describe: ReturnType<typeof linesOf> } | undefined} */
  let shown;

  /** @param {Stack} stack @param {string} culprit */
  function lines(stack, culprit) {
    const failure = JSON.stringify([stack.incarnation, stack.attempt, culprit]);

    if (shown?.failure !== failure) shown = { failure, describe: linesOf(signal, stack, culprit) };
    return shown.describe(stack.reason);
  }

  return () => {
    const stack = live.stacks.get(name);

    if (stack?.phase !== "failed") {
      shown = undefined;
      return null;
    }

    const { culprit, reason, file, file_url } = stack;

    return h(
      "section.cause",
      { "aria-label": "Why it failed" },
      h("h2", {}, icon("warning"), h("span", {}, sentence(reason ?? "it has failed"))),
      showsLines && [
        culprit && lines(stack, culprit),
        h(
          "footer",
          {},
          h(
            "a",
            { href: withQuery(stackPage(name, "logs"), { service: culprit }) },
            culprit ? `All logs of ${culprit}` : "All logs",
          ),
          file && external(file_url, file),
        ),
      ],
    );
  };
}
