// The console's own URLs. Whatever a view shows can be read from its URL.
import { withQuery } from "./api.js";
import { redraw } from "./page.js";

/** @param {string} name */
export const stackPage = (name, tab = "") => `/stacks/${encodeURIComponent(name)}${tab && "/"}${tab}`;

/** @param {string} id */
export const runPage = (id, tab = "") => `/runs/${encodeURIComponent(id)}${tab && "/"}${tab}`;

/** Empty if the URL lacks it. @param {string} name */
export const parameter = (name) => new URLSearchParams(location.search).get(name) ?? "";

/** Changes the query, without a new entry in the browser's history. @param {Record<string, string>} changes */
export function setParameters(changes) {
  const query = { ...Object.fromEntries(new URLSearchParams(location.search)), ...changes };

  history.replaceState(null, "", withQuery(location.pathname, query));
  redraw();
}
