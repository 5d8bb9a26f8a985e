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

/** Attributes that the user or the script sets, and that an update leaves alone. */
const ownAttributes = ["open", "aria-busy", "data-settling"];

/**
 * Changes an element to match a fresh one. Focus, selection, open details and
 * all that is marked data-keep stay as the user left them.
 * @param {Element} element
 * @param {Element} fresh
 */
export function morph(element, fresh) {
  const restoreFocus = rememberFocus();
  morphNode(element, fresh);
  restoreFocus();
}

/**
 * @param {Node} node
 * @param {Node} fresh
 */
function morphNode(node, fresh) {
  if (node.isEqualNode(fresh)) return;
  if (!(node instanceof Element && fresh instanceof Element)) return void (node.nodeValue = fresh.nodeValue);
  if (node.hasAttribute("data-keep")) return;
  for (const name of new Set([...node.getAttributeNames(), ...fresh.getAttributeNames()])) {
    const value = fresh.getAttribute(name);
    const holdsFocus = name === "tabindex" && node === document.activeElement;
    if (ownAttributes.includes(name) || holdsFocus || value === node.getAttribute(name)) continue;
    if (value === null) node.removeAttribute(name);
    else node.setAttribute(name, value);
  }
  morphChildren(node, fresh);
}

/**
 * @param {Element} element
 * @param {Element} fresh
 */
function morphChildren(element, fresh) {
  /** @type {Map<string, ChildNode[]>} */
  const unclaimed = new Map();
  for (const node of element.childNodes) {
    const name = identity(node);
    unclaimed.set(name, [...(unclaimed.get(name) ?? []), node]);
  }
  const pairs = [...fresh.childNodes].map((wanted) => [unclaimed.get(identity(wanted))?.shift() ?? wanted, wanted]);
  for (const node of [...unclaimed.values()].flat()) node.remove();
  let next = element.firstChild;
  for (const [node, wanted] of pairs) {
    // Moving a node would take its focus, so the others move around it.
    if (node === next || node.contains(document.activeElement)) next = node.nextSibling;
    else element.insertBefore(node, next);
    if (node !== wanted) morphNode(node, wanted);
  }
}

/**
 * Tells which nodes of two versions of a page are the same one.
 * @param {Node} node
 */
function identity(node) {
  if (!(node instanceof Element)) return node.nodeName;
  return JSON.stringify([node.nodeName, node.id, node.getAttribute("data-key"), purpose(node)]);
}

/**
 * What a control does is part of its identity, so that a focused Cancel never turns into Retry.
 * @param {Element} element
 * @returns {unknown}
 */
function purpose(element) {
  if (element instanceof HTMLAnchorElement) return element.id || element.getAttribute("href");
  if (element instanceof HTMLButtonElement) {
    const label = element.getAttribute("aria-label") ?? element.textContent;
    return [label, element.dataset.copy, element.form && purpose(element.form)];
  }
  if (!(element instanceof HTMLFormElement)) return null;
  // A switch stays the same one, although it posts the opposite after each press.
  const fields = element.querySelector("[role=switch]") ? [] : [...element.querySelectorAll("input[type=hidden]")];
  return [element.getAttribute("action"), fields.map((field) => field.getAttribute("value"))];
}

/**
 * Returns a function to call after a change. If that took the focused control away, focus goes to the same
 * link in its new place, else to the nearest part of the page that held it, where no key does anything.
 */
export function rememberFocus() {
  const focused = document.activeElement;
  if (!(focused instanceof HTMLElement) || focused === document.body) return () => {};
  const holders = [find("main", HTMLElement)];
  for (let at = focused.parentElement; at; at = at.parentElement) {
    if (at.matches("li, section, [tabindex]")) holders.splice(-1, 0, at);
  }
  return () => {
    const shown = (/** @type {HTMLElement} */ element) => element.getClientRects().length > 0;
    const active = document.activeElement;
    if (active instanceof HTMLElement && active !== document.body && shown(active)) return;
    const links = focused instanceof HTMLAnchorElement ? [...document.querySelectorAll("a")] : [];
    const heir = [focused, ...links.filter((link) => identity(link) === identity(focused)), ...holders].find(shown);
    if (heir && heir.tabIndex < 0) heir.tabIndex = -1;
    heir?.focus({ preventScroll: true });
  };
}
