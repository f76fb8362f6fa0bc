// The small pieces that all views are made of.
import { h } from "../base/dom.js";
import { clock, day, fromNow, shortId } from "../base/format.js";
import { parameter, setParameters } from "../base/location.js";
import { icon } from "./icons.js";

/** The colour of each phase, state, result and verdict. Any other word is grey. */
const TONES = {
  good: ["ready", "running", "ok", "approve", "merged", "passed"],
  busy: ["provisioning", "destroying", "starting", "stopping", "restarting", "pending"],
  warn: ["held", "waiting", "interrupted", "review", "paused", "reject"],
  bad: ["failed", "crash-looping", "unhealthy", "timeout", "refused"],
};

/** @param {string | null} word */
export const toneOf = (word) =>
  Object.entries(TONES).find(([, words]) => words.includes(word ?? ""))?.[0] ?? "quiet";

/** @param {string} word */
export const state = (word, tone = toneOf(word)) => h(`span.state.${tone}`, {}, word);

/** @param {Child[]} text */
export const tag = (...text) => h("span.tag", {}, text);

/** @param {string} label @param {() => unknown} onclick @param {Properties} properties */
export const button = (label, onclick, properties = {}) =>
  h("button.button", { type: "button", onclick, ...properties }, label);

/** A link to another site, or only the text if there is no URL. @param {string | null} url @param {Child} text */
export const external = (url, text) => (url
  ? h("a.external", { href: url, target: "_blank", rel: "noreferrer" }, text, icon("external"))
  : h("span", {}, text));

/** @param {string | null} id @param {string | null} url */
export const commit = (id, url = null) => external(url, h("code", { title: id }, shortId(id)));

/** @param {string} moment */
export const time = (moment, text = fromNow(moment)) =>
  h("time", { datetime: moment, title: `${day(moment)}, ${clock(moment)}` }, text);

/** @param {string} title @param {Child} aside @param {Child[]} contents */
export const card = (title, aside, ...contents) => h("section.card", { "aria-label": title },
  h("header", {}, h("h2", {}, title), aside), contents);

/** @param {string} title @param {Child} below @param {Child} beside */
export const heading = (title, below, beside = null) => h("header.heading", {},
  h("div", {}, h("h1", { tabindex: -1 }, title), h("p.muted", {}, below)), beside);

/** Names with their values. One without a value is left out. @param {[string, Child][]} pairs */
export const facts = (pairs) => h("dl.facts", {}, pairs.filter(([, value]) => value)
  .map(([name, value]) => h("div", { key: name }, h("dt", {}, name), h("dd", {}, value))));

/** @param {string} name its class @param {string[]} columns @param {Child} rows */
export const table = (name, columns, rows) => h(`table.${name}`, {},
  h("thead", {}, h("tr", {}, columns.map((column) => h("th", { scope: "col" },
    column || h("span.unseen", {}, "Actions"))))),
  h("tbody", {}, rows));

/** @param {string} label @param {[string, string][]} links each a path and its text */
export const tabs = (label, links) => h("nav.tabs", { "aria-label": label }, links.map(([href, text]) =>
  h("a", { href, key: href, "aria-current": href === location.pathname && "page" }, text)));

/** A field's handler, which puts its value into the URL's query. @param {string} name @param {() => unknown} changed */
const storeIn = (name, changed) => (/** @type {{ target: HTMLInputElement }} */ event) => {
  setParameters({ [name]: event.target.value });
  changed();
};

/** A field for a member of the URL's query. @param {string} name @param {string} label @param {() => unknown} changed */
export const searchField = (name, label, changed) => h("input.field", {
  type: "search", name, placeholder: label, "aria-label": label, value: parameter(name),
  autocomplete: "off", autocapitalize: "off", spellcheck: "false",
  oninput: storeIn(name, changed),
});

/**
 * A choice for a member of the URL's query.
 * @param {string} name @param {string} label @param {[string, string][]} options each a value and its text
 * @param {() => unknown} changed
 */
export function choiceField(name, label, options, changed) {
  const chosen = parameter(name);
  const all = options.some(([value]) => value === chosen) ? options : [...options, [chosen, chosen]];

  return h("select.field", {
    name, "aria-label": label, value: chosen,
    onchange: storeIn(name, changed),
  }, all.map(([value, text]) => h("option", { value, key: value, selected: value === chosen }, text)));
}
