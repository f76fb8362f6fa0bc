// The links that let an outsider into a private stack.
import { get, send, stackRoute } from "../../base/api.js";
import { h } from "../../base/dom.js";
import { fromNow } from "../../base/format.js";
import { onChange } from "../../base/live.js";
import { load } from "../../base/loading.js";
import { perform } from "../../parts/activity.js";
import { ask } from "../../parts/dialog.js";
import { loaded } from "../../parts/notices.js";
import { actOn } from "../../parts/stack_actions.js";
import { button, card, time } from "../../parts/widgets.js";

const SPANS = [
  ["1h", "1 hour"],
  ["8h", "8 hours"],
  ["1d", "1 day"],
  ["7d", "7 days"],
];

/** @typedef {{ url: string, expires: string }} Link */

/** @param {string} name */
function askForSpan(name) {
  const warning =
    "Whoever has the link can open this stack without signing in, and see the data that it serves.";
  const options = SPANS.map(([value, text]) => h("option", { value }, text));

  return ask({
    title: `Share ${name}`,
    confirm: "Create the link",
    contents: [
      h("p", {}, warning),
      h("label", {}, "It works for", h("select.field", { name: "ttl" }, options)),
    ],
  });
}

/**
 * This is the link's only copy, so it comes back if the browser refuses to copy it.
 * @param {string} name
 * @param {Link} link
 */
async function showLink(name, link, advice = "It is shown only now.") {
  const field = h("input.field", {
    readonly: true,
    value: link.url,
    onfocus: (event) => event.target.select(),
  });
  const copies = await ask({
    title: `The link to ${name}`,
    confirm: "Copy and close",
    cancel: "Close",
    contents: [
      h("p", {}, `${advice} It ends ${fromNow(link.expires)}.`),
      h("label", {}, "Link", field),
    ],
  });

  if (copies)
    await navigator.clipboard
      .writeText(link.url)
      .catch(() => showLink(name, link, "The browser would not copy it, so copy it yourself."));
}

/** @param {Stack} stack */
export async function share(stack) {
  const answer = await askForSpan(stack.name);
  /** @type {Link | null} */
  const link =
    answer && (await actOn(`Share ${stack.name}`, stack, "/shares", { ttl: answer.get("ttl") }));

  if (link) await showLink(stack.name, link);
}

/**
 * No event tells that a share has expired.
 * @param {Share} share
 */
const isInForce = ({ expires }) => Date.parse(expires) > Date.now();

/** @param {AbortSignal} signal @param {string} name */
export function shares(signal, name) {
  const route = stackRoute(name, "/shares");
  /** @type {Loading<{ shares: Share[] }>} */
  const listed = load(() => get(route, {}, signal));

  /** @param {string} id */
  async function revoke(id) {
    await perform(`Revoke share ${id} of ${name}`, () => send("DELETE", route, { id }));
    await listed.reload();
  }

  /** @param {Share} each */
  const item = ({ id, actor, expires }) =>
    h(
      "li",
      { key: id },
      h("span", {}, `By ${actor}`, h("p.muted", {}, "ends ", time(expires))),
      button("Revoke", () => revoke(id), { class: "small" }),
    );

  /** @param {Share[]} all */
  const list = (all) =>
    all.length > 0
      ? h("ul.rows", {}, all.map(item))
      : h("p.none", {}, "None. Only the team gets in.");

  onChange(signal, ["trail"], listed.reload);
  return () =>
    card(
      "Shared links",
      null,
      loaded(listed, (value) => list(value.shares.filter(isInForce))),
    );
}
