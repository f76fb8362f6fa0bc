// Why a stack has failed, with the lines of its logs that show it.
import { get, stackRoute, withQuery } from "../../base/api.js";
import { h } from "../../base/dom.js";
import { sentence } from "../../base/format.js";
import { live } from "../../base/live.js";
import { load } from "../../base/loading.js";
import { stackPage } from "../../base/location.js";
import { icon } from "../../parts/icons.js";
import { logBox, logLine } from "../../parts/log_lines.js";
import { loaded } from "../../parts/notices.js";
import { external } from "../../parts/widgets.js";

const LINES = 15;

/** @param {string} culprit @param {LogPage} page */
const excerpt = (culprit, { lines }) => (lines.length > 0
  ? logBox(`The last lines of ${culprit}`, lines.map((line, at) => logLine(line, at)))
  : h("p.muted", {}, h("code", {}, culprit), " printed nothing."));

/** @param {AbortSignal} signal @param {string} name @param {boolean} showsLines */
export function cause(signal, name, showsLines) {
  /** @type {{ query: string, page: Loading<LogPage> } | undefined} */
  let asked;

  /** Asks again for each new failure. @param {Stack} stack @param {string} culprit */
  function lines({ attempt, reason }, culprit) {
    const span = { service: culprit, last: LINES, since_us: attempt?.started_us, until_us: attempt?.ended_us };
    const query = JSON.stringify([span, reason]);

    if (asked?.query !== query) asked = { query, page: load(() => get(stackRoute(name, "/logs"), span, signal)) };
    return loaded(asked.page, (page) => excerpt(culprit, page));
  }

  return () => {
    const stack = live.stacks.get(name);

    if (stack?.phase !== "failed") return null;

    const { culprit, reason, file, file_url } = stack;

    return h("section.cause", { "aria-label": "Why it failed" },
      h("h2", {}, icon("warning"), h("span", {}, sentence(reason ?? "it has failed"))),
      showsLines && [culprit && lines(stack, culprit), h("footer", {},
        h("a", { href: withQuery(stackPage(name, "logs"), { service: culprit }) }, culprit ? `All logs of ${culprit}` : "All logs"),
        file && external(file_url, file))]);
  };
}
