// Appends each test's result to the file in ACTIOND_TESTS.
'use strict';
const fs = require('fs');
const path = require('path');

/** @typedef {{message?: string, stack?: string}} Failure */
/** @typedef {{file: string, line?: number, names: string[], outcome: string, ms?: number, error?: Failure}} Result */

const channel = process.env.ACTIOND_TESTS;
const preload = path.join(__dirname, 'reporter.cjs');

/** The runner in this process. */
const runner = { tool: '' };

/** Keeps the processes that this one starts from reporting: a test may start a runner, and expect it to fail. */
function claim() {
  const others = (process.env.NODE_OPTIONS || '').replace(`--require ${JSON.stringify(preload)}`, '').trim();
  for (const name of ['ACTIOND_TESTS', 'ACTIOND_UNITS', 'ACTIOND_GROUP', 'NODE_OPTIONS']) delete process.env[name];
  if (others) process.env.NODE_OPTIONS = others;
}

// Tests replace these, and under Mocha they share our process.
const { openSync, writeSync } = fs;
const { stringify } = JSON;
let descriptor = -1;

/** @param {object[]} events */
function send(events) {
  if (descriptor < 0) descriptor = openSync(channel || '', 'a');
  writeSync(descriptor, events.map((event) => stringify(event) + '\n').join(''));
}

/**
 * Returns the results as it has sent them.
 * @param {Result[]} results
 */
function report(results) {
  const cases = results.map(({ file, line, names, outcome, ms, error }) => {
    const detail = String(error?.stack || '');
    const frame = detail.split(`${path.basename(file)}:`)[1];
    return {
      id: names.join(' > '), unit: file, outcome, duration_ns: Math.round((ms || 0) * 1e6),
      file, line: parseInt(frame, 10) || line, message: error && String(error.message || detail.split('\n')[0]), detail,
      tool: error && runner.tool,
    };
  });
  send(cases);
  return cases;
}

module.exports = { isOffered: Boolean(channel), preload, runner, claim, send, report };
