// What a view shows while it waits, when it has nothing, and when something has gone wrong.
import { Refusal } from "../base/api.js";
import { h } from "../base/dom.js";
import { counted, sentence } from "../base/format.js";
import { icon } from "./icons.js";
import { button } from "./widgets.js";

/** More errors than this are folded away, so that they do not push the view out of sight. */
const PROBLEMS = 3;

export const waiting = () =>
  h(
    "div.waiting",
    { role: "status", "aria-busy": "true" },
    h("span.unseen", {}, "Loading"),
    h("i"),
    h("i"),
    h("i"),
  );

/** @param {string} title @param {Child[]} advice */
export const empty = (title, ...advice) =>
  h("div.empty", {}, h("strong", {}, title), h("p", {}, advice));

/**
 * @param {"bad" | "warn" | "good"} tone
 * @param {Child} text
 * @param {Child} detail
 * @param {Child} action
 */
export const notice = (tone, text, detail = null, action = null) =>
  h(
    `div.notice.${tone}`,
    { role: tone === "bad" ? "alert" : "status" },
    icon(tone === "good" ? "check" : "warning"),
    h("div", {}, h("strong", {}, text), detail && h("p", {}, detail)),
    action,
  );

/** @param {Error} error */
export const hintOf = (error) => error instanceof Refusal && error.hint && sentence(error.hint);

/** @param {Error} error @param {() => unknown} [retry] */
export const failure = (error, retry) =>
  notice("bad", sentence(error.message), hintOf(error), retry && button("Try again", retry));

/**
 * @template T
 * @param {Loading<T>} loading
 * @param {(value: T) => Child} contents
 * @returns {Child}
 */
export const loaded = ({ value, error, reload }, contents) => [
  error && failure(error, reload),
  value === undefined ? !error && waiting() : contents(value),
];

/**
 * An error of the host, or a mistake in a spec.
 * @param {Problem} problem
 */
const problemNotice = ({ file, line, message, hint }) =>
  notice(
    "bad",
    [file && [h("code", {}, line ? `${file}:${line}` : file), " "], sentence(message)],
    hint && sentence(hint),
  );

/** @param {Problem[]} all */
export const problems = (all) =>
  h(
    "div.notices",
    {},
    all.slice(0, PROBLEMS).map(problemNotice),
    all.length > PROBLEMS &&
      h(
        "details",
        {},
        h("summary", {}, counted(all.length - PROBLEMS, "more error")),
        h("div.notices", {}, all.slice(PROBLEMS).map(problemNotice)),
      ),
  );
