// A stack's logs as they are written. The host does the search, so it covers every line.
import { get, isMissing, Refusal, stackRoute } from "../../base/api.js";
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

/**
 * @typedef {object} Shown
 * @property {string} subject which stack's lines these are, and with which filter
 * @property {Markup[]} lines
 * @property {string | null} next
 * @property {string | null} ended
 * @property {boolean} isCut there are earlier lines
 */

/**
 * The host's regular expressions match bytes, so a letter outside ASCII cannot stand in brackets.
 * @param {string} letter
 */
const inEitherCase = (letter) =>
  /[a-z]/i.test(letter)
    ? `[${letter.toLowerCase()}${letter.toUpperCase()}]`
    : `(${letter}|${letter.toLowerCase()}|${letter.toUpperCase()})`;

/**
 * A regular expression for that very text, in either case.
 * @param {string} text
 */
const literally = (text) =>
  text.replace(/[\\^$.*+?()[{|]/g, "\\$&").replace(/\p{Cased}/gu, inEitherCase);

let lastKey = 0;

/**
 * What is shown, with the lines that have come since.
 * @param {AbortSignal} signal
 * @param {string} name
 * @param {Shown | undefined} before
 * @returns {Promise<Shown>}
 */
async function read(signal, name, before) {
  const wanted = parameter("q");
  const filter = { service: parameter("service"), grep: literally(wanted) };
  const subject = JSON.stringify([live.stacks.get(name)?.incarnation, filter]);
  const kept = before?.subject === subject && before.next ? before : undefined;
  const start = kept ? { after: kept.next } : { last: FIRST_LINES };
  /** @type {LogPage} */
  const page = await get(stackRoute(name, "/logs"), { ...filter, ...start }, signal)
    // A stack that has yet to start has no logs.
    .catch((error) => (isMissing(error) ? { lines: [] } : Promise.reject(error)));

  // Lines come faster than they are read, so this skips to the last ones.
  if (kept && page.more) return read(signal, name, undefined);

  const lines = [
    ...(kept?.lines ?? []),
    ...page.lines.map((line) => logLine(line, ++lastKey, wanted)),
  ];

  return {
    subject,
    lines: lines.slice(-MOST_LINES),
    next: page.next ?? kept?.next ?? null,
    ended: page.ended,
    isCut: kept
      ? kept.isCut || lines.length > MOST_LINES
      : page.more || lines.length === FIRST_LINES,
  };
}

/**
 * Whether asking again could bring anything new. A search that the host has refused as too slow
 * would only be refused again.
 * @param {string} name
 * @param {Loading<Shown>} reading
 */
function mayChange(name, { value, error }) {
  if (error) return error instanceof Refusal && error.isTransient;
  return value && (!value.ended || Boolean(live.stacks.get(name)?.incarnation));
}

const noLines = () =>
  h(
    "div.card",
    {},
    parameter("q")
      ? empty("No line matches", "New lines that match appear here.")
      : empty("No logs yet", "What the services print appears here."),
  );

/** @param {string} name @returns {[string, string][]} */
const serviceChoices = (name) =>
  ["", ...(live.stacks.get(name)?.services ?? []).map((service) => service.name)].map((service) => [
    service,
    service || "All services",
  ]);

/** @param {Shown} shown */
const summary = ({ lines, isCut, ended }) =>
  h(
    "span.muted",
    {},
    isCut ? `The last ${counted(lines.length, "line")}` : counted(lines.length, "line"),
    ended && [" · the stack ended ", time(ended)],
  );

/** @type {View} */
export function logsTab(signal, name) {
  let follows = true;

  const scrollToEnd = () => follows && document.querySelector(".log")?.scrollTo({ top: 1e9 });
  /** @type {Loading<Shown>} */
  const reading = load((before) =>
    read(signal, name, before).finally(() => afterRedraw(scrollToEnd)),
  );
  const changed = throttled(() => {
    follows = true;
    return reading.reload();
  });

  /**
   * Scrolling up stops the following, and scrolling to the end starts it again.
   * @param {{ target: Element }} event
   */
  function onscroll({ target }) {
    const isAtEnd = target.scrollHeight - target.scrollTop - target.clientHeight < 24;

    if (follows !== isAtEnd) redraw();
    follows = isAtEnd;
  }

  function toggle() {
    follows = !follows;
    afterRedraw(scrollToEnd);
  }

  repeat(signal, REFRESH_MS, () => follows && mayChange(name, reading) && reading.reload());
  return () => [
    h(
      "div.toolbar",
      { role: "search" },
      searchField("q", "Search the logs", changed),
      choiceField("service", "Service", serviceChoices(name), changed),
      h(
        "div.aside",
        {},
        reading.value && summary(reading.value),
        button(follows ? "Stop following" : "Follow", toggle),
      ),
    ),
    loaded(reading, ({ lines }) =>
      lines.length > 0 ? logBox("Logs", lines, { class: "log", onscroll }) : noLines(),
    ),
  ];
}
