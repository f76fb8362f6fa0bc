// Entries of the audit trail, newest first. New ones appear as they are committed.
import { get } from "../base/api.js";
import { h } from "../base/dom.js";
import { clock, day, sentence } from "../base/format.js";
import { onChange } from "../base/live.js";
import { load } from "../base/loading.js";
import { runPage, stackPage } from "../base/location.js";
import { icon } from "./icons.js";
import { loaded } from "./notices.js";
import { button, commit, time, toneOf } from "./widgets.js";

const PAGE = 50;

/** @typedef {TrailPage & { asked: string }} Shown */

/** @param {TrailEntry} entry */
const signature = ({ signature }) =>
  signature === "good"
    ? h("span.signature.good", { title: "This host's key has signed it" }, icon("check"), "signed")
    : h("span.signature.bad", {}, icon("warning"), "bad signature");

/** @param {TrailEntry} entry */
function item(entry) {
  const { action, stack, result, summary, source } = entry;
  const run = entry.trailers["Paddock-Run"];

  return h(
    `li.${entry.signature === "good" ? toneOf(result) : "bad"}`,
    { key: entry.commit },
    time(entry.time, clock(entry.time)),
    h(
      "div.what",
      {},
      h(
        "p",
        {},
        h("strong", {}, action ?? entry.subject),
        " ",
        stack && h("a", { href: stackPage(stack) }, stack),
        " ",
        h("span.result", {}, result),
        " ",
        entry.actor && h("span.muted", {}, `by ${entry.actor}`),
      ),
      summary && h("p.muted", {}, summary),
      entry.signature_problem && h("p.bad", {}, sentence(entry.signature_problem)),
    ),
    h(
      "p.proof",
      {},
      run && h("a", { href: runPage(run) }, `run ${run}`),
      source && h("span", {}, "from ", commit(source, entry.source_url)),
      signature(entry),
      commit(entry.commit, entry.url),
    ),
  );
}

/** @param {TrailEntry[]} entries */
const byDay = (entries) =>
  [...Map.groupBy(entries, (entry) => day(entry.time))].map(([date, ofDay]) =>
    h("div", { key: date }, h("h2.day", {}, date), h("ol.timeline", {}, ofDay.map(item))),
  );

/**
 * Call `reload` when the filter has changed.
 * @param {AbortSignal} signal
 * @param {() => Record<string, string>} filter
 * @param {() => Child} nothing
 */
export function timeline(signal, filter, nothing) {
  let leastEntries = 0;

  /**
   * The newest page, joined with what is shown if the two meet.
   * @param {Shown | undefined} before
   * @returns {Promise<Shown>}
   */
  async function refresh(before) {
    const query = filter();
    const asked = JSON.stringify(query);
    const shown = before?.asked === asked ? before : undefined;
    /** @param {string | null} after @returns {Promise<TrailPage>} */
    const read = (after) =>
      get("/v1/audit", { ...query, after, order: "newest", limit: PAGE, verify: true }, signal);
    let { entries, next } = await read(null);
    const joint = shown?.entries.findIndex(({ commit }) => commit === entries.at(-1)?.commit) ?? -1;

    if (!shown) leastEntries = 0;
    if (shown && joint >= 0) {
      entries = [...entries, ...shown.entries.slice(joint + 1)];
      next = shown.next;
    }
    // With a filter, a page may be short or empty although there are older entries.
    while (next && entries.length < Math.max(leastEntries, 1)) {
      const older = await read(next);
      entries = [...entries, ...older.entries];
      next = older.next;
    }
    return { asked, entries, next };
  }

  const trail = load(refresh);

  function showOlder() {
    leastEntries = (trail.value?.entries.length ?? 0) + PAGE;
    trail.reload();
  }

  onChange(signal, ["trail", "host"], trail.reload);
  return {
    reload: trail.reload,
    describe: () =>
      loaded(trail, ({ entries, next }) =>
        h(
          "div.card",
          {},
          entries.length > 0 ? byDay(entries) : nothing(),
          next && h("footer", {}, button("Show older entries", showOlder)),
        ),
      ),
  };
}
