// Describes a page as plain objects, and changes the real page only where the description has
// changed. So focus, selections and scroll positions last through live updates. Text only ever
// becomes a text node or an attribute's value, and never markup.

const SVG = "http://www.w3.org/2000/svg";

/** @type {WeakMap<Node, Markup | string>} */
const drawnFrom = new WeakMap();

/** @param {Child} child @returns {(Markup | string)[]} */
function flatten(child) {
  if (Array.isArray(child)) return child.flatMap(flatten);
  // What is left out keeps its place, so that its neighbours are not drawn anew when it appears.
  if (child === null || child === undefined || child === false) return [""];
  return [typeof child === "number" ? String(child) : child];
}

/**
 * Describes an element, such as `h("a.button", { href }, "Open")`. A property is an attribute, or a
 * handler such as `onclick`. `key` tells the items of a list apart.
 * @param {string} selector
 * @param {Properties} properties
 * @param {Child[]} children
 * @returns {Markup}
 */
export function h(selector, properties = {}, ...children) {
  const [tag = "div", ...classes] = selector.split(".");
  const names = [...classes, properties.class].filter(Boolean).join(" ");
  return { tag, properties: { ...properties, class: names || null }, children: flatten(children) };
}

/** @param {Element} element @param {string} name @param {Properties[string]} value */
function setProperty(element, name, value) {
  // A link that leads anywhere else could be a script.
  const isRefused = name === "href" && !/^(https?:\/\/|[/#?])/.test(String(value));

  if (name.startsWith("on") || name === "value") Reflect.set(element, name, value ?? "");
  else if (value === null || value === undefined || value === false || isRefused)
    element.removeAttribute(name);
  else if (name !== "key") element.setAttribute(name, value === true ? "" : String(value));
}

/** @param {Node} node @param {Markup | string} wanted */
function update(node, wanted) {
  const before = drawnFrom.get(node);

  if (before === wanted) return;
  drawnFrom.set(node, wanted);
  if (typeof wanted === "string") {
    node.textContent = wanted;
    return;
  }

  const element = /** @type {Element} */ (node);
  const old = typeof before === "object" ? before.properties : {};

  // The children come first, since a select's value names one of them.
  drawChildren(element, wanted.children);
  for (const name of Object.keys({ ...old, ...wanted.properties }))
    if (old[name] !== wanted.properties[name]) setProperty(element, name, wanted.properties[name]);
}

/**
 * A node is used again for whatever has the same identity.
 * @param {Markup | string} item
 * @param {number} place
 */
function identity(item, place) {
  if (typeof item === "string") return `text at ${place}`;
  const { key } = item.properties;
  return key === undefined ? `${item.tag} at ${place}` : `${item.tag} of ${key}`;
}

/** @param {Element} parent @param {Markup | string} item */
function create(parent, item) {
  if (typeof item === "string") return document.createTextNode("");
  const isSvg = item.tag === "svg" || parent.namespaceURI === SVG;
  return isSvg ? document.createElementNS(SVG, item.tag) : document.createElement(item.tag);
}

/** @param {Element} parent @param {(Markup | string)[]} items */
function drawChildren(parent, items) {
  const present = [...parent.childNodes];
  const unused = new Map(
    present.map((node, at) => [identity(drawnFrom.get(node) ?? "", at), node]),
  );
  const nodes = items.map((item, at) => {
    const node = unused.get(identity(item, at)) ?? create(parent, item);
    unused.delete(identity(item, at));
    update(node, item);
    return node;
  });
  const kept = new Set(nodes);

  for (const node of present) if (!kept.has(node)) node.remove();

  let next = parent.firstChild;

  for (const node of nodes)
    if (node === next) next = node.nextSibling;
    else parent.insertBefore(node, next);
}

/**
 * Makes the element's contents match the description.
 * @param {Element} parent
 * @param {Child} contents
 */
export function draw(parent, contents) {
  const focused = document.activeElement;

  drawChildren(parent, flatten(contents));
  // An element loses the focus when it is moved, as when the rows of a list change places.
  if (focused instanceof HTMLElement && focused !== document.activeElement)
    focused.focus({ preventScroll: true });
}
