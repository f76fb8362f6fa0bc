// Lines of a stack's logs.
import { h } from "../base/dom.js";
import { clock, withoutColours } from "../base/format.js";

const LABEL_COLOURS = 6;

/** The same label always gets the same colour. @param {string} label */
function colourOf(label) {
  return [...label].reduce((sum, letter) => sum * 31 + letter.charCodeAt(0) >>> 0, 0) % LABEL_COLOURS;
}

/** @param {string} text @param {string} wanted */
function marked(text, wanted) {
  const escaped = wanted.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&");
  const pieces = wanted ? text.split(new RegExp(`(${escaped})`, "i")) : [text];

  return pieces.map((piece, at) => (at % 2 ? h("mark", {}, piece) : piece));
}

/** @param {LogLine} line @param {number} key @param {string} wanted text to highlight */
export const logLine = ({ time, label, text }, key, wanted = "") => h("div.line", { key },
  h("time", { datetime: time, title: time }, clock(time)),
  h(`span.label.colour-${colourOf(label)}`, { title: label }, label),
  h("span.text", {}, marked(withoutColours(text), wanted)));

/** @param {string} label @param {Child} lines @param {Properties} properties */
export const logBox = (label, lines, properties = {}) =>
  h("div.lines", { role: "group", "aria-label": label, tabindex: 0, ...properties }, lines);
