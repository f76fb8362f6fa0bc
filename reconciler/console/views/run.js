// One run of a workflow: its turns, what they changed, and what was done in its stacks.
import { get, runRoute, send, withQuery } from "../base/api.js";
import { h } from "../base/dom.js";
import { counted } from "../base/format.js";
import { onChange } from "../base/live.js";
import { load } from "../base/loading.js";
import { parameter, runPage, stackPage } from "../base/location.js";
import { setTitle } from "../base/page.js";
import { isAdmin, session } from "../base/session.js";
import { perform } from "../parts/activity.js";
import { ask } from "../parts/dialog.js";
import { loaded } from "../parts/notices.js";
import { patch } from "../parts/patch.js";
import { transcript } from "../parts/transcript.js";
import {
  button,
  card,
  choiceField,
  commit,
  external,
  facts,
  state,
  tabs,
  time,
} from "../parts/widgets.js";
import { runPhase, runTitle } from "./runs.js";

/**
 * A tab is started once the run is known.
 * @typedef {(signal: AbortSignal, first: Run) => (run: Run) => Child} Tab
 */

/** @param {Run} run @param {Turn} turn @param {number} number */
const turnItem = (run, { persona, verdict, head, commits, refusal, note }, number) =>
  h(
    "li",
    { key: number },
    h(
      "div.title",
      {},
      h("span.muted", {}, number),
      h("strong", {}, persona),
      state(verdict),
      h(
        "span.aside.muted",
        {},
        commits > 0 &&
          h(
            "a",
            { href: withQuery(runPage(run.id, "changes"), { turn: number }) },
            counted(commits, "commit"),
          ),
        commit(head),
      ),
    ),
    refusal && h("p.bad", {}, refusal),
    note && h("p.written", {}, note.trimEnd()),
  );

/** @param {Run} run */
const landingChecks = ({ checks = [] }) =>
  checks.length > 0 &&
  card(
    "Checks of the merge",
    null,
    h(
      "ul.rows",
      {},
      checks.map(({ stack, commit: id, result, reason }) =>
        h(
          "li",
          {},
          h(
            "span",
            {},
            commit(id),
            " in ",
            h("a", { href: stackPage(stack, "logs") }, stack),
            reason && h("p.muted", {}, reason),
          ),
          state(result),
        ),
      ),
    ),
  );

/** @type {Tab} */
const turnsTab = () => (run) =>
  h(
    "div.columns",
    {},
    h(
      "div",
      {},
      card("Task", null, h("p.written.padded", {}, run.task.trim())),
      card(
        "Turns",
        null,
        run.turns.length > 0
          ? h(
              "ol.planned",
              {},
              run.turns.map((turn, at) => turnItem(run, turn, at + 1)),
            )
          : h("p.none", {}, "No turn has ended yet."),
      ),
      landingChecks(run),
    ),
    h(
      "div",
      {},
      card(
        "Details",
        null,
        facts([
          ["Workflow", run.workflow],
          ["Started", [time(run.started), ` by ${run.actor}`]],
          ["Stack", h("a", { href: stackPage(run.stack) }, run.stack)],
          ["Branch", h("code", {}, run.branch)],
          ["Began from", commit(run.basis)],
          ["Head", commit(run.head)],
          [
            "Pull request",
            run.pull_request && external(run.pull_request_url, `#${run.pull_request}`),
          ],
        ]),
      ),
    ),
  );

/** @type {Tab} */
function changesTab(signal, { id }) {
  /** @type {Loading<Markup>} */
  const read = load(async () => {
    /** @type {{ patch?: string, truncated: boolean }} */
    const diff = await get(runRoute(id, "/diff"), { turn: parameter("turn") }, signal);
    return patch(diff.patch ?? "", diff.truncated);
  });

  onChange(signal, ["trail"], read.reload);
  return ({ turns }) => [
    h(
      "div.toolbar",
      {},
      choiceField(
        "turn",
        "Turn",
        [
          ["", "The whole run"],
          ...turns.map(
            ({ persona }, at) =>
              /** @type {[string, string]} */ ([String(at + 1), `Turn ${at + 1}: ${persona}`]),
          ),
        ],
        read.reload,
      ),
    ),
    loaded(read, (described) => described),
  ];
}

/** @type {Tab} */
function transcriptTab(signal, first) {
  // A run that is under way gains stacks.
  let { transcripts = [] } = first;
  const chosen = () =>
    transcripts.find(({ id }) => String(id) === parameter("id")) ?? transcripts[0];
  const shown = transcript(signal, () => chosen() ?? { stack: first.stack, id: null });

  return (run) => {
    transcripts = run.transcripts ?? [];

    /** @type {[string, string][]} */
    const stacks = transcripts.map(({ id, stack }, at) => [at === 0 ? "" : String(id), stack]);

    return [
      stacks.length > 1 && h("div.toolbar", {}, choiceField("id", "Stack", stacks, shown.reload)),
      shown.describe(),
    ];
  };
}

/** @type {Record<string, { title: string, start: Tab }>} */
const TABS = {
  "": { title: "Turns", start: turnsTab },
  changes: { title: "Changes", start: changesTab },
  transcript: { title: "Transcript", start: transcriptTab },
};

/** @param {Run} run */
async function stop({ id, stack }) {
  const contents = h(
    "p",
    {},
    `Its stack ${stack} is erased, as are those of any other attempts at its task.`,
  );

  if (
    await ask({ title: `Stop run ${id}?`, contents, confirm: `Stop run ${id}`, isDangerous: true })
  )
    await perform(`Stop run ${id}`, () => send("POST", runRoute(id, "/stop")));
}

/** @param {string} id @param {Run | undefined} run */
const header = (id, run) =>
  h(
    "header.heading",
    {},
    h(
      "div",
      {},
      h("nav.path", { "aria-label": "Breadcrumb" }, h("a", { href: "/runs" }, "Runs")),
      h(
        "div.title",
        {},
        h("h1.clipped", { tabindex: -1 }, run ? runTitle(run) : `Run ${id}`),
        run && runPhase(run),
      ),
      run && h("p.muted", {}, run.activity ?? run.reason ?? ""),
    ),
    run?.phase === "running" &&
      isAdmin() &&
      h(
        "div.actions",
        {},
        button("Stop", () => stop(run)),
      ),
  );

/** @param {string} id */
const runTabs = (id) =>
  tabs(
    "This run",
    Object.entries(TABS)
      .filter(([tab]) => tab !== "transcript" || session.role !== "viewer")
      .map(([tab, { title }]) => [runPage(id, tab), title]),
  );

/**
 * The view of that tab, or undefined if there is none.
 * @param {string} tab
 * @returns {View | undefined}
 */
export function runView(tab) {
  const chosen = Object.hasOwn(TABS, tab) ? TABS[tab] : undefined;

  return (
    chosen &&
    ((signal, id) => {
      /** @type {Loading<Run>} */
      const read = load(() => get(runRoute(id), {}, signal));
      /** @type {ReturnType<Tab> | undefined} */
      let describeTab;

      onChange(signal, ["trail", "stack"], read.reload);
      setTitle(chosen.title, `Run ${id}`);
      return () => [
        header(id, read.value),
        runTabs(id),
        h(
          "div.view",
          { key: tab },
          loaded(read, (run) => (describeTab ??= chosen.start(signal, run))(run)),
        ),
      ];
    })
  );
}
