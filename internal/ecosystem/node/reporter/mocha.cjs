// Listens to Mocha.
'use strict';
const { claim, send, report } = require('./cases.cjs');
const { quietly, before } = require('./hooks.cjs');

/** @typedef {import('./cases.cjs').Failure} Failure */

/** Mocha's runner is known by its first event, whichever way it was loaded. */
function watch() {
  const emitter = require('events').prototype;
  const { emit } = emitter;
  let hasStarted = false;
  before(emitter, 'emit', (runner, event) => {
    if (hasStarted || event !== 'start' || !runner.constructor.constants?.EVENT_TEST_PASS) return;
    hasStarted = true;
    if (emitter.emit === listening) emitter.emit = emit;
    claim();
    for (const [name, outcome] of [['pass', 'passed'], ['fail', 'failed'], ['pending', 'skipped']]) {
      runner.on(name, quietly((/** @type {any} */ test, /** @type {Failure} */ error) => {
        report([{ file: test.file || '', names: test.titlePath(), outcome, ms: test.duration, error }]);
      }));
    }
    runner.prependListener('end', quietly(() => send([{ runner: 'end' }])));
    send([{ runner: 'start' }]);
  });
  const listening = emitter.emit;
}

module.exports = { watch };
