// Building and updating elements. Nothing is ever parsed as HTML, so a name can only be text.

/** @typedef {Node | string | number | false | null | undefined | Content[]} Child */
/** @typedef {Child} Content */
/** @typedef {Record<string, string | number | false | null | undefined>} Attributes */

const SVG_TAGS = new Set(["svg", "path", "rect"]);
const UNPRINTABLE = /[\p{Cc}\p{Bidi_Control}\u200b\u2028\u2029\u2060-\u2064\ufeff]/gu;

/**
 * Spells out the characters that would hide, or reorder the text around them.
 * @param {string} text
 */
export function printable(text) {
  return text.replace(UNPRINTABLE, (c) =>
    c === "\n" ? "\\n" : `\\u{${c.charCodeAt(0).toString(16)}}`,
  );
}

/**
 * @param {string} selector a tag and its classes, such as `td.number`
 * @param {Attributes} attributes
 * @param {Child[]} children
 * @returns {HTMLElement | SVGElement}
 */
export function el(selector, attributes = {}, ...children) {
  const [tag = "div", ...classes] = selector.split(".").filter(Boolean);
  const element = SVG_TAGS.has(tag)
    ? document.createElementNS("http://www.w3.org/2000/svg", tag)
    : document.createElement(tag);
  element.classList.add(...classes);
  for (const [name, value] of Object.entries(attributes)) {
    if (value !== false && value != null) setAttribute(element, name, String(value));
  }
  element.append(...nodes(children));
  return element;
}

/**
 * @param {HTMLElement | SVGElement} element
 * @param {string} name
 * @param {string} value
 */
function setAttribute(element, name, value) {
  // The Content-Security-Policy forbids the attribute, and allows the property.
  if (name === "style") element.style.cssText = value;
  else element.setAttribute(name, value);
}

/**
 * @param {Child} child
 * @returns {Node[]}
 */
function nodes(child) {
  if (child === false || child == null) return [];
  if (Array.isArray(child)) return child.flatMap(nodes);
  return [child instanceof Node ? child : document.createTextNode(printable(String(child)))];
}

/** @param {string} id of an element in index.html */
export function byId(id) {
  return /** @type {HTMLElement} */ (document.getElementById(id));
}

/** @param {() => void} use may touch the browser's storage, which can be forbidden or full */
export function withStorage(use) {
  try {
    use();
  } catch {
    // What was to be stored then lasts only until the page is left.
  }
}

/**
 * Gives `parent` this content and touches only what differs, so that a refresh spares the caret, the
 * selection and whatever was unfolded. Elements therefore have no listeners of their own.
 * @param {Element} parent
 * @param {Child} content
 */
export function patch(parent, content) {
  const spare = [...parent.childNodes];
  const wanted = nodes(content).map((next) => {
    const at = spare.findIndex((old) => identity(old) === identity(next));
    const [old] = at < 0 ? [] : spare.splice(at, 1);
    if (old instanceof HTMLElement || old instanceof SVGElement) {
      patchElement(old, /** @type {Element} */ (next));
    } else if (old && old.nodeValue !== next.nodeValue) old.nodeValue = next.nodeValue;
    return old ?? next;
  });
  for (const old of spare) old.remove();
  wanted.forEach((node, index) => {
    const present = parent.childNodes[index] ?? null;
    if (present !== node) parent.insertBefore(node, present);
  });
}

/** @param {Node} node */
function identity(node) {
  return `${node.nodeName} ${node instanceof Element ? node.getAttribute("data-key") : ""}`;
}

/**
 * @param {HTMLElement | SVGElement} old
 * @param {Element} next
 */
function patchElement(old, next) {
  for (const name of old.getAttributeNames()) {
    if (name !== "open" && !next.hasAttribute(name)) old.removeAttribute(name);
  }
  for (const { name, value } of next.attributes) {
    if (name !== "open" && old.getAttribute(name) !== value) setAttribute(old, name, value);
  }
  patch(old, [...next.childNodes]);
}
