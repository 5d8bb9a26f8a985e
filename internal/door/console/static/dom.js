/**
 * Finds an element that the page is known to have.
 * @template {Element} T
 * @param {string} selector
 * @param {new () => T} type
 * @param {ParentNode} root
 * @returns {T}
 */
export function find(selector, type, root = document) {
  const element = root.querySelector(selector);
  if (!(element instanceof type)) throw new Error(`the page has no ${selector}`);
  return element;
}

/**
 * Makes an element that holds text, which is never read as markup.
 * @template {keyof HTMLElementTagNameMap} K
 * @param {K} tag
 * @param {string} className
 * @param {string} text
 */
export function make(tag, className = "", text = "") {
  return Object.assign(document.createElement(tag), { className, textContent: text });
}

/**
 * Changes an element to match a fresh one. Focus, selection, open details and
 * all that is marked data-keep stay as the user left them.
 * @param {Element} element
 * @param {Element} fresh
 */
export function morph(element, fresh) {
  if (element.hasAttribute("data-keep") || element.isEqualNode(fresh)) return;
  for (const name of new Set([...element.getAttributeNames(), ...fresh.getAttributeNames()])) {
    const value = fresh.getAttribute(name);
    if (name === "open" || name === "aria-busy" || value === element.getAttribute(name)) continue;
    if (value === null) element.removeAttribute(name);
    else element.setAttribute(name, value);
  }
  let unclaimed = [...element.childNodes];
  let next = element.firstChild;
  for (const wanted of [...fresh.childNodes]) {
    const match = unclaimed.findIndex((node) => identity(node) === identity(wanted));
    if (match < 0) {
      element.insertBefore(wanted, next);
      continue;
    }
    const node = unclaimed[match];
    unclaimed.slice(0, match).forEach((skipped) => skipped.remove());
    unclaimed = unclaimed.slice(match + 1);
    next = node.nextSibling;
    if (node instanceof Element && wanted instanceof Element) morph(node, wanted);
    else if (node.nodeValue !== wanted.nodeValue) node.nodeValue = wanted.nodeValue;
  }
  unclaimed.forEach((node) => node.remove());
}

/**
 * A form's action is part of it, so that a focused Cancel never turns into Retry.
 * @param {Node} node
 */
function identity(node) {
  return node instanceof Element ? `${node.nodeName} ${node.id} ${node.getAttribute("action")}` : node.nodeName;
}
