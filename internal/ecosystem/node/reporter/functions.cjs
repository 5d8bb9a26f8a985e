// Takes a module apart into its functions, and has them tell the observer when they run. Package unit has the terms.
'use strict';
const { createHash } = require('crypto');

/** @typedef {{name: string, body: any, inner: Part[]}} Part a function's body, or the whole module */

/** @param {any} node */
const isFunction = (node) => /^(Function(Declaration|Expression)|ArrowFunctionExpression)$/.test(node.type);

/**
 * A function is known by its place among those of its parent, which holds for as long as that is unchanged.
 * @param {any} program the syntax tree of plain JavaScript
 * @param {string} file
 * @returns {Part[]} the module, and then all its functions
 */
function partsOf(program, file) {
  const last = program.body[program.body.length - 1]; // the source map after it changes with every edit
  const parts = [{ name: '', body: { start: 0, end: last?.end || 0 }, inner: [] }];
  /** @type {(node: any, parent: any, part: Part, place: string) => void} */
  const visit = (node, parent, part, place) => {
    for (const child of Object.values(node).flat()) {
      if (typeof child?.type !== 'string') continue;
      if (child !== node.body || !isFunction(node)) {
        visit(child, node, part, place);
        continue;
      }
      const own = place + (part.inner.length + 1);
      const label = (node.id || parent.key || parent.id)?.name || 'a function';
      const inner = { name: `${label} (no. ${own}) in ${file}`, body: child, inner: [] };
      part.inner.push(inner);
      parts.push(inner);
      visit({ child }, node, inner, own + '.');
    }
  };
  visit(program, program, parts[0], '');
  return parts;
}

/**
 * Returns a part's text, with what replace makes of each function in it.
 * @param {string} code
 * @param {Part} part
 * @param {(inner: Part) => string} replace
 */
function textOf(code, { body, inner }, replace) {
  let [text, from] = ['', body.start];
  for (const part of [...inner].sort((a, b) => a.body.start - b.body.start)) {
    const isMisplaced = part.body.type === 'BlockStatement' && code[part.body.start] + code[part.body.end - 1] !== '{}';
    if (isMisplaced || part.body.start < from) throw new Error('the parser counts in another way');
    [text, from] = [text + code.slice(from, part.body.start) + replace(part), part.body.end];
  }
  return text + code.slice(from, body.end);
}

/**
 * Returns the digests of a unit.Component.
 * @param {string} code
 * @param {Part[]} parts
 */
function describe(code, [module, ...functions]) {
  /** @param {Part} part */
  const digest = (part) => createHash('sha256').update(textOf(code, part, () => '\0')).digest('base64').slice(0, 16);
  return { outline: digest(module), functions: Object.fromEntries(functions.map((part) => [part.name, digest(part)])) };
}

// A function whose text is asked for may run anywhere. The line breaks show up a test that knows line numbers.
const prelude = `const __actiond = globalThis[Symbol.for('actiond')] ??= (() => {
  const { existsSync } = process.getBuiltinModule('fs'), { toString } = Function.prototype, seen = new Set();
  const tell = (name) => seen.has(name) || (seen.add(name), existsSync('/dev/null/actiond/use/' + name));
  Function.prototype.toString = function () {
    const text = toString.call(this);
    for (const [, name] of text.matchAll(/__actiond\\((".*?")\\)[;,]/g)) tell(JSON.parse(name));
    return text;
  };
  return tell;
})();
`;

/**
 * @param {string} code
 * @param {Part[]} parts
 */
function withTellers(code, [module]) {
  /** @type {(part: Part) => string} */
  const telling = (part) => {
    const [text, call] = [textOf(code, part, telling), `__actiond(${JSON.stringify(part.name)})`];
    return part.body.type === 'BlockStatement' ? `{${call};${text.slice(1)}` : `(${call},${text})`;
  };
  return prelude + textOf(code, module, telling) + code.slice(module.body.end);
}

module.exports = { partsOf, describe, withTellers };
