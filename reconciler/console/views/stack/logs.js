// A stack's logs as they are written. The host does the search, so it covers lines that are not shown.
import { get, Refusal, stackRoute } from "../../base/api.js";
import { h } from "../../base/dom.js";
import { counted } from "../../base/format.js";
import { live } from "../../base/live.js";
import { load, repeat, throttled } from "../../base/loading.js";
import { parameter } from "../../base/location.js";
import { afterRedraw, redraw } from "../../base/page.js";
import { logBox, logLine } from "../../parts/log_lines.js";
import { empty, loaded } from "../../parts/notices.js";
import { button, choiceField, searchField, time } from "../../parts/widgets.js";

const FIRST_LINES = 500;
const MOST_LINES = 5000;
const REFRESH_MS = 1000;

/** @typedef {{ filter: string, lines: Markup[], next: string | null, ended: string | null, isCut: boolean }} Shown */

/** A regular expression for that very text, in either case. @param {string} text */
const literally = (text) => text.replace(/[\\^$.*+?()[{|]/g, "\\$&")
  .replace(/[a-z]/gi, (letter) => `[${letter.toLowerCase()}${letter.toUpperCase()}]`);

/** @param {Shown} shown */
const summary = ({ lines, isCut, ended }) => h("span.muted", {},
  isCut ? `The last ${counted(lines.length, "line")}` : counted(lines.length, "line"),
  ended && [" · the stack ended ", time(ended)]);

/** @type {View} */
export function logsTab(signal, name) {
  let follows = true;
  let lastKey = 0;

  const filter = () => ({ service: parameter("service"), grep: literally(parameter("q")) });
  const scrollToEnd = () => follows && document.querySelector(".log")?.scrollTo({ top: 1e9 });

  /** What is shown, with the lines that have come since. @param {Shown | undefined} before @returns {Promise<Shown>} */
  async function read(before) {
    const wanted = parameter("q");
    const asked = JSON.stringify(filter());
    const kept = before?.filter === asked && before.next ? before : undefined;
    /** @type {LogPage} */
    const page = await get(stackRoute(name, "/logs"), { ...filter(), ...kept ? { after: kept.next } : { last: FIRST_LINES } }, signal)
      // A stack that has yet to start has no logs.
      .catch((error) => (error instanceof Refusal && error.status === 404 ? { lines: [] } : Promise.reject(error)));
    const lines = [...kept?.lines ?? [], ...page.lines.map((line) => logLine(line, ++lastKey, wanted))];

    afterRedraw(scrollToEnd);
    return {
      filter: asked, lines: lines.slice(-MOST_LINES), next: page.next ?? kept?.next ?? null, ended: page.ended,
      isCut: kept ? kept.isCut || lines.length > MOST_LINES : lines.length === FIRST_LINES,
    };
  }

  const reading = load(read);
  const changed = throttled(() => {
    follows = true;
    return reading.reload();
  });

  /** Scrolling up stops the following, and scrolling to the end starts it again. @param {{ target: Element }} event */
  function onscroll({ target }) {
    follows = target.scrollHeight - target.scrollTop - target.clientHeight < 24;
    redraw();
  }

  function toggle() {
    follows = !follows;
    afterRedraw(scrollToEnd);
  }

  repeat(signal, REFRESH_MS, () => follows && (reading.value || reading.error) && reading.reload());
  return () => {
    /** @type {[string, string][]} */
    const services = (live.stacks.get(name)?.services ?? []).map((service) => [service.name, service.name]);

    return [
      h("div.toolbar", { role: "search" }, searchField("q", "Search the logs", changed),
        choiceField("service", "Service", [["", "All services"], ...services], changed),
        h("div.aside", {}, reading.value && summary(reading.value),
          button(follows ? "Stop following" : "Follow", toggle))),
      loaded(reading, ({ lines }) => (lines.length > 0 ? logBox("Logs", lines, { class: "log", onscroll })
        : h("div.card", {}, parameter("q")
          ? empty("No line matches", "New lines that match appear here.")
          : empty("No logs yet", "What the services print appears here.")))),
    ];
  };
}
