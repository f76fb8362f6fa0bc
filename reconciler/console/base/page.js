// The one drawing of the whole page, which any change of state asks for again.
import { draw } from "./dom.js";

const root = /** @type {Element} */ (document.getElementById("app"));

/** @type {() => Child} */
let describe = () => null;
/** @type {(() => void)[]} */
let waiting = [];
let isDue = false;

export function redrawNow() {
  isDue = false;
  draw(root, describe());
  for (const callback of waiting.splice(0)) callback();
}

/** Any number of calls lead to one drawing, before the next frame. */
export function redraw() {
  if (!isDue) requestAnimationFrame(redrawNow);
  isDue = true;
}

/** @param {() => void} callback */
export function afterRedraw(callback) {
  waiting.push(callback);
  redraw();
}

/** @param {() => Child} contents */
export function showPage(contents) {
  describe = contents;
  waiting = [];
  redrawNow();
}

/** @param {string[]} parts the most specific first */
export function setTitle(...parts) {
  document.title = [...parts, "Paddock"].join(" · ");
}
