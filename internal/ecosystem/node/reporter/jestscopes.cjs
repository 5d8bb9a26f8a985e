// Tells the observer which test file a process of Jest works for. One process runs many, one after the other.
'use strict';
const { statSync } = require('fs');
const Module = require('module');
const path = require('path');
const { onLoad, around, before, standIn } = require('./hooks.cjs');
const units = require('./units.cjs');

let base = '/pooled';
/** @type {{scope: string}[]} */
const detours = [];

/** Work that overlaps could be that of either, so it is for all. */
function announce() {
  const isNested = detours.length > 1 && !detours.every(({ scope }) => scope === detours[0].scope);
  units.enter(isNested ? '/all' : detours[0]?.scope || base);
}

/** @param {string} scope */
function move(scope) {
  base = scope;
  announce();
}

/**
 * @param {string} scope
 * @param {() => any} work
 */
function within(scope, work) {
  const detour = { scope };
  const leave = () => (detours.splice(detours.indexOf(detour), 1), announce());
  detours.push(detour);
  announce();
  let result;
  try {
    result = work();
    return result instanceof Promise ? result.finally(leave) : result;
  } finally {
    if (!(result instanceof Promise)) leave();
  }
}

/** @param {string} file */
const isInstalled = (file) => file.includes('/node_modules/');

/** @param {string} file */
const touch = (file) => statSync(file, { throwIfNoEntry: false });

function followFiles() {
  // What is loaded outside a file's sandbox, as by its environment or a resolver, stays for the next file.
  before(Module.prototype, 'load', (_module, file) => isInstalled(file) || within('/all', () => touch(file)));
  onLoad('@jest/transform', (exported) => {
    return standIn(exported, 'createScriptTransformer', async (call, _self, _config, contents) => {
      if (contents?.size !== 1) return call(); // only the one for a test file starts with that file
      const [file] = contents.keys();
      // Each of these two belongs to the files that read it.
      within('/for/' + file, () => {});
      within('/for/' + path.join(path.dirname(file), '__snapshots__', path.basename(file) + '.snap'), () => {});
      move('/unit/' + file);
      touch(file);
      return followModules(await within('/all', call));
    });
  });
}

/**
 * A transformer remembers from one file to the next, so what it reads beside the module at hand belongs to all.
 * @param {any} transformer
 */
function followModules(transformer) {
  around(transformer, 'requireAndTranspileModule', (load) => within('/all', load));
  for (const method of ['transform', 'transformAsync', 'transformJson']) {
    around(transformer, method, (transform, _transformer, module) => {
      if (isInstalled(module)) return transform();
      touch(module);
      return within('/for/' + module, transform);
    });
  }
  return transformer;
}

module.exports = { move, within, followFiles };
