// The audit trail of the whole host.
import { get } from "../base/api.js";
import { h } from "../base/dom.js";
import { counted, shortId } from "../base/format.js";
import { live } from "../base/live.js";
import { load, throttled } from "../base/loading.js";
import { parameter, setParameters } from "../base/location.js";
import { redraw, setTitle } from "../base/page.js";
import { empty, loaded, notice } from "../parts/notices.js";
import { timeline } from "../parts/timeline.js";
import { button, choiceField, heading, searchField } from "../parts/widgets.js";

const FILTERS = ["stack", "actor", "action", "result", "since"];
/** The most common ones. Any other can be put into the URL. */
const ACTIONS = ["checkpoint", "confirm", "destroy", "exec", "expire", "hold", "key", "merge", "pause", "provision", "reject",
  "renew", "repair", "request", "reset", "restart", "restore", "restrict", "rollback", "run", "secret", "service", "share",
  "signin", "turn", "update", "withdraw"];
/** @type {[string, string][]} */
const SPANS = [["", "Any time"], ["1h", "Last hour"], ["1d", "Last day"], ["7d", "Last 7 days"], ["30d", "Last 30 days"]];

/** @param {string} all @param {string[]} words @returns {[string, string][]} */
const choices = (all, words) => ["", ...words].map((word) => [word, word || all]);

/** @param {Verification} verification */
function verdict({ ok, trails: [trail] }) {
  if (ok) return notice("good", `All ${counted(trail?.commits ?? 0, "commit")} are signed by this host, and none is missing.`,
    ["The host has checked itself. For a check that does not trust it, run ", h("code", {}, "paddock audit verify"), " in a clone."]);
  return notice("bad", `The trail does not verify at ${shortId(trail?.bad_commit ?? null)}.`, trail?.reason);
}

/** @type {View} */
export function trailView(signal) {
  /** @type {Loading<Verification> | undefined} */
  let verification;

  const filter = () => Object.fromEntries(FILTERS.map((name) => [name, parameter(name).trim()]));
  const entries = timeline(signal, filter, () => (Object.values(filter()).some(Boolean)
    ? empty("No entry matches", button("Clear the filters", clear))
    : empty("Nothing has happened yet", "Every action appears here, as a signed commit.")));
  const changed = throttled(entries.reload);

  function clear() {
    setParameters(Object.fromEntries(FILTERS.map((name) => [name, ""])));
    changed();
  }

  function verify() {
    verification = load(() => get("/v1/audit/verify", {}, signal));
    redraw();
  }

  setTitle("Trail");
  return () => {
    const audit = live.host?.audit;

    return [
      heading("Trail", audit && ["Every action, as a signed commit on ", h("code", {}, audit.branch),
        audit.backlog > 0 && ` · ${counted(audit.backlog, "commit")} not pushed yet`],
      h("div.actions", {}, button("Verify the whole trail", verify))),
      h("div.notices", {}, verification && loaded(verification, verdict)),
      h("div.toolbar", { role: "search" }, searchField("stack", "Stack", changed),
        searchField("actor", "Actor", changed),
        choiceField("action", "Action", choices("All actions", ACTIONS), changed),
        choiceField("result", "Result", choices("All results", ["ok", "failed", "interrupted", "started"]), changed),
        choiceField("since", "Since", SPANS, changed)),
      entries.describe(),
    ];
  };
}
