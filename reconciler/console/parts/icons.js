// Small line drawings. Each stands beside text that says the same, or gets a label.
import { h } from "../base/dom.js";

const PATHS = {
  check: "M3 8.5l3.2 3.2L13 4.8",
  close: "M4 4l8 8M12 4l-8 8",
  external: "M5 11l6-6M6 5h5v5",
  lock: "M3.5 7.5h9v6h-9zM5.5 7.5V5a2.5 2.5 0 015 0v2.5",
  warning: "M8 2.2l6.3 11.3H1.7zM8 6.5v3.2M8 11.6v.1",
  down: "M4.5 6.5L8 10l3.5-3.5",
};

/** @param {keyof typeof PATHS} name @param {string} [label] */
export function icon(name, label) {
  const meaning = label ? { role: "img", "aria-label": label } : { "aria-hidden": "true" };

  return h("svg.icon", { viewBox: "0 0 16 16", ...meaning },
    label && h("title", {}, label), h("path", { d: PATHS[name] }));
}
