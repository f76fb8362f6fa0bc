// The list of stacks: each parent, and below it its previews, requests and forks.
import { h } from "../base/dom.js";
import { counted } from "../base/format.js";
import { live } from "../base/live.js";
import { parameter, setParameters, stackPage } from "../base/location.js";
import { redraw, setTitle } from "../base/page.js";
import { empty, problems, waiting } from "../parts/notices.js";
import { kindOf, lockOf, originOf, phaseOf, urlsOf } from "../parts/stack_facts.js";
import {
  button,
  card,
  choiceField,
  commit,
  external,
  heading,
  searchField,
  table,
  time,
  toneOf,
} from "../parts/widgets.js";

// Only so many rows are drawn at first, which keeps the list quick however many stacks there are.
const ROWS = 100;
const CHILDREN = 12;
const URLS = 3;

/** @type {Phase[]} */
const PHASES = [
  "failed",
  "held",
  "provisioning",
  "waiting",
  "ready",
  "sleeping",
  "expired",
  "destroying",
];
/** @type {[string, string][]} */
const KINDS = [
  ["", "All kinds"],
  ["lasting", "Lasting"],
  ["preview", "Previews"],
  ["request", "Requests"],
  ["fork", "Forks"],
  ["temporary", "Other temporary"],
];

const byName = new Intl.Collator("en", { numeric: true });

/** @param {Stack} stack */
const searchedText = (stack) =>
  [
    stack.name,
    stack.parent,
    stack.title,
    stack.branch,
    stack.requested_by,
    stack.pull_request && `#${stack.pull_request}`,
    ...stack.services.flatMap(({ name, domains }) => [name, ...domains]),
  ]
    .join(" ")
    .toLowerCase();

/** Those that the search and the kind leave. */
function found() {
  const words = parameter("q").toLowerCase().split(/\s+/).filter(Boolean);
  const kind = parameter("kind");

  return [...live.stacks.values()].filter(
    (stack) =>
      (!kind || kindOf(stack) === kind) &&
      (words.length === 0 || words.every((word) => searchedText(stack).includes(word))),
  );
}

/**
 * A parent heads its children even if the filter has left it out.
 * @param {Stack[]} stacks
 */
function families(stacks) {
  const headOf = (/** @type {Stack} */ stack) => live.stacks.get(stack.parent ?? "") ?? stack;
  const needsHelp = (/** @type {Stack} */ { phase }) => Number(phase === "failed");

  return [...Map.groupBy(stacks, headOf)]
    .sort(([a], [b]) => Number(a.temporary) - Number(b.temporary) || byName.compare(a.name, b.name))
    .map(([head, members]) => ({
      head,
      children: members
        .filter((member) => member !== head)
        .sort((a, b) => needsHelp(b) - needsHelp(a) || byName.compare(a.name, b.name)),
    }));
}

/** @param {Stack} stack @param {boolean} isChild */
function row(stack, isChild) {
  const urls = stack.services.flatMap(urlsOf);
  const detail = stack.phase === "ready" ? stack.activity : (stack.reason ?? stack.activity);

  return h(
    "tr",
    { key: stack.name, class: isChild && "child" },
    h("th", { scope: "row" }, h("a", { href: stackPage(stack.name) }, stack.name), lockOf(stack)),
    h("td.phase", {}, phaseOf(stack), detail && h("p.muted.clipped", { title: detail }, detail)),
    h(
      "td.origin",
      {},
      h(
        "p.clipped",
        {},
        originOf(stack) || h("span.muted", {}, external(stack.file_url, stack.file)),
      ),
    ),
    h(
      "td.urls",
      {},
      urls.slice(0, URLS).map(({ name, url }) => external(url, name)),
      urls.length > URLS && h("span.muted", {}, `+${urls.length - URLS}`),
    ),
    h("td.expiry", {}, stack.phase !== "expired" && stack.expires && time(stack.expires)),
  );
}

/** @param {Stack[]} stacks */
function phaseFilter(stacks) {
  const chosen = parameter("phase");
  const groups = Map.groupBy(stacks, ({ phase }) => phase);
  /** @param {string} phase @param {number} count */
  const chip = (phase, count) =>
    h(
      "button.chip",
      {
        type: "button",
        key: phase,
        "aria-pressed": String(phase === chosen),
        onclick: () => setParameters({ phase }),
      },
      h("span", { class: phase && `state ${toneOf(phase)}` }, phase || "all"),
      h("b", {}, count),
    );

  return h(
    "div.chips",
    { role: "group", "aria-label": "Phase" },
    chip("", stacks.length),
    PHASES.filter((phase) => groups.has(phase) || phase === chosen).map((phase) =>
      chip(phase, groups.get(phase)?.length ?? 0),
    ),
  );
}

/** @param {Host} host */
const removed = (host) =>
  host.removed.length > 0 &&
  card(
    "Removed, with their data kept",
    null,
    h(
      "ul.rows",
      {},
      host.removed.map(({ name, kept_until }) =>
        h(
          "li",
          {},
          h("a", { href: stackPage(name, "history") }, name),
          kept_until && h("span.muted", {}, "erased ", time(kept_until)),
        ),
      ),
    ),
  );

/** @param {Host} host */
const noStacks = (host) =>
  h(
    "div.card",
    {},
    empty(
      "No stacks yet",
      "Run ",
      h("code", {}, "paddock init"),
      " in a clone of ",
      external(host.repo_url, "the repository"),
      " and merge the result. The stack appears here as it starts.",
    ),
  );

/** @type {View} */
export function stacksView() {
  /**
   * The parents that show all of their children.
   * @type {Set<string>}
   */
  const unfolded = new Set();
  let limit = ROWS;

  /** @param {string} parent @param {number} count */
  function unfoldRow(parent, count) {
    const onclick = () => {
      unfolded.add(parent);
      redraw();
    };
    const unfold = h(
      "button.plain",
      { type: "button", onclick },
      `Show ${count} more of ${parent}`,
    );

    return h("tr.child.more", { key: `${parent} more` }, h("td", { colspan: 5 }, unfold));
  }

  /**
   * Gives a function for each row, so that only those that are shown need be described.
   * @param {Stack[]} stacks
   */
  function rowsOf(stacks) {
    const all = families(stacks);

    return all.flatMap(({ head, children }) => {
      const shown =
        unfolded.has(head.name) || all.length === 1 ? children : children.slice(0, CHILDREN);
      const rows = [() => row(head, false), ...shown.map((child) => () => row(child, true))];
      const hidden = children.length - shown.length;

      return hidden > 0 ? [...rows, () => unfoldRow(head.name, hidden)] : rows;
    });
  }

  function showMore() {
    limit += 2 * ROWS;
    redraw();
  }

  function list() {
    const stacks = found();
    const phase = parameter("phase");
    const rows = rowsOf(stacks.filter((stack) => !phase || stack.phase === phase));
    const restart = () => (limit = ROWS);

    return [
      h(
        "div.toolbar",
        { role: "search" },
        searchField("q", "Search stacks", restart),
        choiceField("kind", "Kind", KINDS, restart),
        phaseFilter(stacks),
      ),
      h(
        "div.card",
        {},
        rows.length === 0
          ? empty(
              "No stack matches",
              button("Clear the filters", () => setParameters({ q: "", kind: "", phase: "" })),
            )
          : table(
              "stacks",
              ["Stack", "Phase", "From", "URLs", "Expires"],
              rows.slice(0, limit).map((describe) => describe()),
            ),
        rows.length > limit &&
          h(
            "footer",
            {},
            h("span.muted", {}, `${limit} of ${counted(rows.length, "row")}`),
            button("Show more", showMore),
          ),
      ),
    ];
  }

  setTitle("Stacks");
  return () => {
    const { host, stacks } = live;

    return [
      heading(
        "Stacks",
        host?.revision && [
          counted(stacks.size, "stack"),
          " · following ",
          external(host.repo_url, host.branch),
          " at ",
          commit(host.revision),
        ],
      ),
      host
        ? [problems(host.errors), stacks.size > 0 ? list() : noStacks(host), removed(host)]
        : waiting(),
    ];
  };
}
