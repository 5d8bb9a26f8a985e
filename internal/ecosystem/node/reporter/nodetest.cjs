// Listens to the process of one file of `node --test`, and ends it if its pass stands.
'use strict';
const { readFileSync, statSync } = require('fs');
const { dirname, join } = require('path');
const { deserialize } = require('v8');
const { claim, report } = require('./cases.cjs');
const { quietly, around, before } = require('./hooks.cjs');
const units = require('./units.cjs');

/** @typedef {import('./cases.cjs').Failure} Failure */

/** @type {(bytes: any) => Failure} */
const failureOf = (bytes) => {
  const { message, stack, cause } = deserialize(bytes.subarray(1)).properties;
  const wrapsAnError = cause?.value?.[0] === 0;
  return wrapsAnError ? failureOf(cause.value) : { message: message?.value, stack: stack?.value };
};

/**
 * The process hands its events to `node --test` through stdout, each after a header and its length.
 * @param {string} script
 */
function watch(script) {
  claim();
  /** @type {{outcome: string}[]} */
  const cases = [];
  /** @type {string[]} */
  const names = [];
  /** @param {any} event */
  const hear = ({ type, data }) => {
    if (type === 'test:start') names.splice(data.nesting, Infinity, data.name);
    if (!['test:pass', 'test:fail'].includes(type) || data.details.type === 'suite') return;
    const judged = type === 'test:pass' ? 'passed' : 'failed';
    /** @type {import('./cases.cjs').Result} */
    const result = {
      file: script, line: data.line, names: [...names.slice(0, data.nesting), data.name],
      outcome: data.skip || data.todo ? 'skipped' : judged, ms: data.details.duration_ms,
    };
    if (result.outcome === 'failed') quietly(() => (result.error = failureOf(data.details.error)))();
    cases.push(...report([result]));
  };
  before(process.stdout, 'write', (_stdout, chunk) => {
    const prefix = 6;
    for (let rest = chunk; Buffer.isBuffer(rest) && rest[0] === 0xff;) {
      const end = prefix + rest.readUInt32BE(2);
      hear(deserialize(rest.subarray(prefix, end)));
      rest = rest.subarray(end);
    }
  });
  if (units.isOffered) runIfNeeded(script, cases);
}

/**
 * @param {string} script
 * @param {{outcome: string}[]} cases
 */
function runIfNeeded(script, cases) {
  units.enter('/unit/' + script);
  // Node has read these by the time that it loads us.
  statSync(script);
  for (const start of [script, __filename]) {
    for (let dir = start; dir !== dirname(dir);) {
      dir = dirname(dir);
      statSync(join(dir, 'package.json'), { throwIfNoEntry: false });
    }
  }
  const runner = readFileSync(`/proc/${process.ppid}/cmdline`, 'utf8');
  // What the caller's NODE_OPTIONS preloads comes before us.
  const isPlain = !/reporter-destination|coverage|global-setup|rerun-failures|env-file|config-file/.test(runner)
    && !/(^| )(-r|--require)\b/.test(process.env.NODE_OPTIONS || '');
  // Which number its process has changes with the files around it.
  const { NODE_TEST_WORKER_ID: worker, ...env } = process.env;
  const whole = isPlain ? '' : 'its options have it read files before we look, or judge all files together';
  const run = units.ask('node:test', [script], { whole, env, key: Boolean(worker), reports: true })?.run;
  if (run?.length === 0) process.exit(0);
  const elapsed = performance.now.bind(performance);
  // After all other listeners, which may yet fail it.
  around(process, 'emit', (emit, _process, event) => {
    const result = emit();
    if (event !== 'exit' || !run) return result;
    quietly(() => {
      const passed = !process.exitCode && cases.every((test) => test.outcome !== 'failed');
      units.tally([script])(script, { passed, cases, ms: elapsed() });
      units.call({ end: {} });
    })();
    return result;
  });
}

module.exports = { watch };
