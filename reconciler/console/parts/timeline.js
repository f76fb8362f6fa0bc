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

/** @param {TrailEntry} entry */
const signature = ({ signature, signature_problem }) => (signature === "good"
  ? h("span.signature.good", { title: "This host's key has signed it" }, icon("check"), "signed")
  : h("span.signature.bad", {}, icon("warning"), `bad signature: ${signature_problem}`));

/** @param {TrailEntry} entry */
function item(entry) {
  const { action, stack, result, summary, source } = entry;
  const run = entry.trailers["Paddock-Run"];

  return h(`li.${toneOf(result)}`, { key: entry.commit }, time(entry.time, clock(entry.time)),
    h("div.what", {},
      h("p", {}, h("strong", {}, action ?? entry.subject), " ", stack && h("a", { href: stackPage(stack) }, stack),
        " ", h("span.result", {}, result), " ", entry.actor && h("span.muted", {}, `by ${entry.actor}`)),
      summary && h("p.muted", {}, sentence(summary))),
    h("p.proof", {}, run && h("a", { href: runPage(run) }, `run ${run}`),
      source && h("span", {}, "from ", commit(source, entry.source_url)),
      signature(entry), commit(entry.commit, entry.url)));
}

/** @param {TrailEntry[]} entries */
const byDay = (entries) => [...Map.groupBy(entries, (entry) => day(entry.time))].map(([date, ofDay]) =>
  h("div", { key: date }, h("h2.day", {}, date), h("ol.timeline", {}, ofDay.map(item))));

/**
 * Call `reload` when the filter has changed.
 * @param {AbortSignal} signal @param {() => Record<string, string>} filter @param {() => Child} nothing
 */
export function timeline(signal, filter, nothing) {
  let shownFilter = "";
  let wantsOlder = false;

  /** @param {string | null} after @returns {Promise<TrailPage>} */
  const read = (after) => get("/v1/audit", { ...filter(), after, limit: PAGE, verify: true }, signal);

  /** The newest page, joined with what is shown if the two meet. @returns {Promise<TrailPage>} */
  async function refresh() {
    const asked = JSON.stringify(filter());
    const newest = await read(null);
    const shown = asked === shownFilter ? trail.value : undefined;
    const joint = shown?.entries.findIndex(({ commit }) => commit === newest.entries.at(-1)?.commit) ?? -1;
    let page = shown && joint >= 0
      ? { entries: [...newest.entries, ...shown.entries.slice(joint + 1)], next: shown.next } : newest;

    if (wantsOlder && page.next) {
      const older = await read(page.next);
      page = { entries: [...page.entries, ...older.entries], next: older.next };
    }
    wantsOlder = false;
    shownFilter = asked;
    return page;
  }

  const trail = load(refresh);
  const showOlder = () => {
    wantsOlder = true;
    trail.reload();
  };

  onChange(signal, ["trail", "host"], trail.reload);
  return {
    reload: trail.reload,
    describe: () => loaded(trail, ({ entries, next }) => h("div.card", {},
      entries.length > 0 ? byDay(entries) : nothing(),
      next && h("footer", {}, button("Show older entries", showOlder)))),
  };
}
