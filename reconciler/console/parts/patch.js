// A patch in Git's format, with a section for each file.
import { h } from "../base/dom.js";
import { counted } from "../base/format.js";
import { empty, notice } from "./notices.js";

/** A file with more lines than this starts closed, and shows no more than ten times as many. */
const LONG = 400;

/** @type {Record<string, string>} */
const KINDS = { "+": "added", "-": "removed", "@": "hunk" };

/** @param {string} text one file's part of a patch */
function file(text) {
  const [first = "", ...rest] = text.replace(/\n$/, "").split("\n");
  const name = first.slice(first.lastIndexOf(" b/") + " b/".length);
  // Without a hunk, the headers say what happened, as with a renamed or a binary file.
  const lines = rest.slice(Math.max(rest.findIndex((line) => line.startsWith("@@")), 0));
  const count = (/** @type {string} */ sign) => lines.filter((line) => line.startsWith(sign)).length;
  const shown = lines.slice(0, 10 * LONG);

  return h("details.file", { open: lines.length <= LONG },
    h("summary", {}, h("code", {}, name), h("span.good", {}, `+${count("+")}`), h("span.bad", {}, `−${count("-")}`)),
    h("div.diff", { role: "group", "aria-label": `Changes to ${name}`, tabindex: 0 },
      shown.map((line) => h("div", { class: KINDS[line.charAt(0)] }, line)),
      lines.length > shown.length && h("div.hunk", {}, `${counted(lines.length - shown.length, "more line")} not shown`)));
}

/** @param {string} text @param {boolean} isTruncated */
export function patch(text, isTruncated) {
  if (!text) return empty("No changes", "No file differs.");
  return h("div.patch", {},
    isTruncated && notice("warn", "This patch is too large, so its end is left out."),
    text.split(/^(?=diff --git )/m).map(file));
}
