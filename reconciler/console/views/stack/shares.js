// The links that let an outsider into a private stack.
import { get, send, stackRoute } from "../../base/api.js";
import { h } from "../../base/dom.js";
import { fromNow } from "../../base/format.js";
import { onChange } from "../../base/live.js";
import { load } from "../../base/loading.js";
import { perform } from "../../parts/activity.js";
import { ask } from "../../parts/dialog.js";
import { loaded } from "../../parts/notices.js";
import { button, card, time } from "../../parts/widgets.js";

const SPANS = [["1h", "1 hour"], ["8h", "8 hours"], ["1d", "1 day"], ["7d", "7 days"]];

/** @param {Stack} stack */
export async function share({ name }) {
  const answer = await ask({
    title: `Share ${name}`,
    confirm: "Create the link",
    contents: [h("p", {}, "Whoever has the link can open this stack without signing in, and see the data that it serves."),
      h("label", {}, "It works for", h("select.field", { name: "ttl" }, SPANS.map(([value, text]) => h("option", { value }, text))))],
  });
  /** @type {{ url: string, expires: string } | null} */
  const made = answer && await perform(`Share ${name}`, () => send("POST", stackRoute(name, "/shares"), { ttl: answer.get("ttl") }));

  if (!made) return;

  const copies = await ask({
    title: `The link to ${name}`,
    confirm: "Copy and close",
    onlyTells: true,
    contents: [h("p", {}, `It is shown only now, and ends ${fromNow(made.expires)}.`),
      h("label", {}, "Link", h("input.field", { readonly: true, value: made.url, onfocus: (event) => event.target.select() }))],
  });

  if (copies) await navigator.clipboard.writeText(made.url);
}

/** @param {AbortSignal} signal @param {string} name */
export function shares(signal, name) {
  const route = stackRoute(name, "/shares");
  /** @type {Loading<{ shares: Share[] }>} */
  const listed = load(() => get(route, {}, signal));

  /** @param {Share} each */
  const item = ({ id, actor, expires }) => h("li", { key: id },
    h("span", {}, `By ${actor}, ends `, time(expires)),
    button("Revoke", () => perform(`Revoke a link to ${name}`, () => send("DELETE", route, { id })).then(listed.reload),
      { class: "small" }));

  onChange(signal, ["trail"], listed.reload);
  return () => card("Shared links", null, loaded(listed, (value) => (value.shares.length > 0
    ? h("ul.rows", {}, value.shares.map(item))
    : h("p.none", {}, "None. Only the team gets in."))));
}
