// What was run, read and written in one stack, oldest first.
import { get, isMissing, stackRoute } from "../base/api.js";
import { h } from "../base/dom.js";
import { clock, counted, day, size, withoutColours } from "../base/format.js";
import { onChange } from "../base/live.js";
import { load } from "../base/loading.js";
import { parameter } from "../base/location.js";
import { icon } from "./icons.js";
import { empty, loaded, notice } from "./notices.js";
import { patch } from "./patch.js";
import { button, choiceField, time, toneOf } from "./widgets.js";

const PAGE = 200;
const TEXTS = ["persona", "task", "path", "pattern", "title", "verdict", "note", "error"];
const STREAMS = ["stdin", "content", "old", "new", "stdout", "stderr"];

/**
 * As a shell would take it.
 * @param {string} word
 */
const quoted = (word) =>
  /^[\w+=.,/:@%-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`;

/** @param {string} name @param {Excerpt | undefined} stream */
function excerpt(name, stream) {
  if (!stream?.size) return null;

  const { head = "(not text)", tail = "", omitted } = stream;

  return h(
    "div",
    {},
    h("p.muted", {}, `${name}, ${size(stream.size)}`),
    h(
      "pre",
      {},
      withoutColours(head),
      omitted > 0 && h("em", {}, `\n… ${size(omitted)} left out …\n`),
      withoutColours(tail),
    ),
  );
}

/** @param {TranscriptEntry} entry */
const item = (entry) =>
  h(
    `li.${toneOf(entry.result)}`,
    { key: entry.index },
    time(entry.time, clock(entry.time)),
    h(
      "div.what",
      {},
      h(
        "p",
        {},
        h("strong", {}, entry.kind),
        " ",
        h("span.result", {}, entry.result),
        " ",
        h("span.muted", {}, `by ${entry.actor}`),
      ),
      entry.summary && h("p.muted", {}, entry.summary),
      entry.argv && h("pre", {}, `$ ${entry.argv.map(quoted).join(" ")}`),
      TEXTS.filter((name) => entry[name]).map((name) =>
        h("p.written", {}, h("span.muted", {}, `${name}: `), String(entry[name])),
      ),
      STREAMS.map((name) => excerpt(name, /** @type {Excerpt | undefined} */ (entry[name]))),
      entry.patch && patch(entry.patch, entry.truncated ?? false),
    ),
  );

/** @param {Transcript} transcript @param {() => unknown} changed */
function chooser({ id, began, others }, changed) {
  const all = [{ id, began }, ...others].sort((a, b) => b.id - a.id);

  return (
    others.length > 0 &&
    choiceField(
      "id",
      "Transcript",
      [
        ["", "The newest stack of this name"],
        ...all.map(
          (each) =>
            /** @type {[string, string]} */ ([
              String(each.id),
              `Begun ${day(each.began)}, ${clock(each.began)}`,
            ]),
        ),
      ],
      changed,
    )
  );
}

const none = () =>
  h(
    "div.card",
    {},
    empty("No transcript", "It is kept from a stack's start until some days after its end."),
  );

/** @param {Transcript} transcript */
const soundness = ({ intact, committed, dropped, lost }) => [
  intact && committed && h("span.signature.good", {}, icon("check"), "Matches the audit trail"),
  !committed && h("span.warn", {}, "Not on the audit trail yet"),
  lost > 0 && h("span.bad", {}, `${counted(lost, "record")} could not be written`),
  dropped > 0 && h("span.muted", {}, `${counted(dropped, "older record")} deleted`),
];

/**
 * Without an id, the person chooses among the stacks that have had the name.
 * @param {AbortSignal} signal
 * @param {() => { stack: string, id: number | null }} which
 */
export function transcript(signal, which) {
  let pages = 1;

  /**
   * Null if there is none.
   * @returns {Promise<Transcript | null>}
   */
  async function read() {
    /** @param {number | null} after @returns {Promise<Transcript>} */
    const page = (after) =>
      get(
        stackRoute(which().stack, "/transcript"),
        { id: which().id ?? parameter("id"), after, limit: PAGE },
        signal,
      );
    let all = await page(null).catch((error) => (isMissing(error) ? null : Promise.reject(error)));

    for (let count = 1; count < pages && all?.next; count++) {
      const more = await page(all.next);
      all = { ...more, entries: [...all.entries, ...more.entries] };
    }
    return all;
  }

  /** @param {Transcript} value @returns {Child} */
  const contents = (value) => [
    !value.intact &&
      notice("bad", "This transcript does not match the audit trail.", value.problem),
    h(
      "div.card",
      {},
      h("header", {}, soundness(value), which().id === null && chooser(value, reading.reload)),
      h("ol.timeline", {}, value.entries.map(item)),
      value.next && h("footer", {}, button("Show later entries", showMore)),
    ),
  ];

  // It is long, so it is described once for each answer and not for each drawing.
  const reading = load(() => read().then((value) => (value ? contents(value) : none())));

  function showMore() {
    pages++;
    reading.reload();
  }

  onChange(signal, ["trail"], reading.reload);
  return { reload: reading.reload, describe: () => loaded(reading, (described) => described) };
}
