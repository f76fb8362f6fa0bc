// The runs of workflows, newest first.
import { get } from "../base/api.js";
import { h } from "../base/dom.js";
import { onChange } from "../base/live.js";
import { load } from "../base/loading.js";
import { runPage } from "../base/location.js";
import { setTitle } from "../base/page.js";
import { empty, loaded } from "../parts/notices.js";
import { external, heading, state, table, time, toneOf } from "../parts/widgets.js";

/** @param {Run} run */
export const runPhase = ({ phase }) => state(phase, phase === "running" ? "busy" : toneOf(phase));

/** @param {Run} run */
export const runTitle = ({ task }) => task.trim().split("\n", 1)[0] ?? "";

/** @param {Run} run */
function row(run) {
  const detail = run.activity ?? run.reason;

  return h("tr", { key: run.id },
    h("th", { scope: "row" }, h("a.clipped", { href: runPage(run.id) }, runTitle(run)),
      h("p.muted", {}, `${run.workflow} · run ${run.id} · by ${run.actor}`)),
    h("td.phase", {}, runPhase(run), detail && h("p.muted.clipped", { title: detail }, detail)),
    h("td", {}, run.turns.length),
    h("td", {}, run.pull_request && external(run.pull_request_url, `#${run.pull_request}`)),
    h("td", {}, time(run.started)));
}

/** @type {View} */
export function runsView(signal) {
  /** @type {Loading<{ runs: Run[] }>} */
  const read = load(() => get("/v1/runs", {}, signal));

  onChange(signal, ["trail"], read.reload);
  setTitle("Runs");
  return () => [
    heading("Runs", "Agents that take turns on a task, each run in a stack of its own"),
    loaded(read, ({ runs }) => h("div.card", {}, runs.length > 0
      ? table("runs", ["Task", "Phase", "Turns", "Pull request", "Started"],
        runs.toReversed().sort((a, b) => b.started.localeCompare(a.started)).map(row))
      : empty("No runs yet", "Start one with ", h("code", {}, "paddock workflow run NAME --task TEXT"), "."))),
  ];
}
