// Ways to listen to a test runner from inside its process.
'use strict';
const Module = require('module');

/**
 * Wraps a function so that no fault of ours reaches the runner.
 * @template {unknown[]} A
 * @param {(...args: A) => unknown} work
 * @returns {(...args: A) => void}
 */
const quietly = (work) => (...args) => {
  try {
    work(...args);
  } catch {
    // The runner's own output still tells.
  }
};

/**
 * Calls adapt once with the CommonJS module of that name. What it returns stands in for the module.
 * @param {string} name
 * @param {(exported: any) => any} adapt
 */
function onLoad(name, adapt) {
  const loader = /** @type {any} */ (Module);
  const load = loader._load;
  const adapted = new Map();
  /** @param {any[]} args */
  loader._load = function (...args) {
    const exported = load.apply(this, args);
    if (args[0] !== name) return exported;
    if (!adapted.has(exported)) quietly(() => adapted.set(exported, exported).set(exported, adapt(exported)))();
    return adapted.get(exported) || exported;
  };
}

/**
 * Has wrap called in place of a method, with the call that it stands for.
 * @param {any} target
 * @param {string} method
 * @param {(call: () => any, self: any, ...args: any[]) => any} wrap
 */
function around(target, method, wrap) {
  const original = target[method];
  /** @param {any[]} args */
  target[method] = function (...args) {
    return wrap(() => original?.apply(this, args), this, ...args);
  };
}

/**
 * Has listen called before each call of a method.
 * @param {any} target
 * @param {string} method
 * @param {(self: any, ...args: any[]) => unknown} listen
 */
function before(target, method, listen) {
  around(target, method, (call, self, ...args) => (quietly(listen)(self, ...args), call()));
}

/**
 * Returns a module with one function wrapped. Jest's modules cannot be changed.
 * @param {any} exported
 * @param {string} name
 * @param {Parameters<typeof around>[2]} wrap
 */
function standIn(exported, name, wrap) {
  const own = { [name]: exported[name] };
  around(own, name, wrap);
  return Object.defineProperties({}, {
    ...Object.getOwnPropertyDescriptors(exported), [name]: { value: own[name], enumerable: true },
  });
}

/**
 * Shows listen a result, which may be a promise, before its caller sees it.
 * @param {any} result
 * @param {(value: any) => unknown} listen
 */
function whenDone(result, listen) {
  /** @param {any} value */
  const show = (value) => (quietly(listen)(value), value);
  return result instanceof Promise ? result.then(show) : show(result);
}

module.exports = { quietly, onLoad, around, before, standIn, whenDone };
