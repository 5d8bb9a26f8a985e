// Listens to Mocha, and tries first, each in a process of its own, the files that are likely to fail.
// The run itself keeps its order, since its tests share their state.
'use strict';
const { spawnSync } = require('child_process');
const { readFileSync } = require('fs');
const { claim, send, report } = require('./cases.cjs');
const { quietly, before } = require('./hooks.cjs');
const units = require('./units.cjs');

/** @typedef {import('./cases.cjs').Failure} Failure */

/** Mocha's runner is known by its first event, whichever way it was loaded. */
function watch() {
  const { ACTIOND_ALONE: alone, ...env } = process.env;
  delete process.env.ACTIOND_ALONE;
  const emitter = require('events').prototype;
  const { emit } = emitter;
  let hasStarted = false;
  before(emitter, 'emit', (runner, event) => {
    if (hasStarted || event !== 'start' || !runner.constructor.constants?.EVENT_TEST_PASS) return;
    hasStarted = true;
    if (emitter.emit === listening) emitter.emit = emit;
    claim();
    if (alone) return runAlone(runner, JSON.parse(alone));
    reportTests(runner, ['pass', 'fail', 'pending']);
    runner.prependListener('end', quietly(() => send([{ runner: 'end' }])));
    send([{ runner: 'start' }]);
    if (units.isOffered && !runner.isParallelMode?.()) chooseFiles(runner, env);
  });
  const listening = emitter.emit;
}

/**
 * @param {any} runner
 * @param {('pass' | 'fail' | 'pending')[]} events
 */
function reportTests(runner, events) {
  for (const event of events) {
    const outcome = { pass: 'passed', fail: 'failed', pending: 'skipped' }[event];
    runner.on(event, quietly((/** @type {any} */ test, /** @type {Failure} */ error) => {
      report([{ file: test.file || '', names: test.titlePath(), outcome, ms: test.duration, error }]);
    }));
  }
}

/**
 * @param {any} root
 * @param {string[]} files
 */
function keepOnly(root, files) {
  for (const list of ['suites', 'tests']) root[list] = root[list].filter((/** @type {any} */ node) => files.includes(node.file));
}

/**
 * @param {any} runner
 * @param {NodeJS.ProcessEnv} env as this process got it
 */
function chooseFiles(runner, env) {
  const root = runner.suite;
  const files = [...new Set([...root.suites, ...root.tests].map((node) => node.file).filter(Boolean))];
  const variables = Object.entries(env).map((entry) => entry.join('='));
  const argv = [process.execPath, ...process.execArgv, ...process.argv.slice(1)];
  const learner = { argv, dir: process.cwd(), env: variables };
  const reply = units.call({
    ask: { noun: 'test file', together: true, units: files.map((name) => ({ name })), env: variables, learner },
  });
  for (const file of (reply?.learning ? reply.run : reply?.alone) || []) {
    const task = JSON.stringify({ file, isLearning: reply.learning });
    const own = { ...env, ACTIOND_ALONE: task, ACTIOND_GROUP: units.group };
    if (spawnSync(argv[0], argv.slice(1), { env: own, stdio: 'ignore' }).status !== 0 && !reply.learning) break;
  }
  if (reply?.learning) process.exit(0);
  if (reply && reply.run.length < files.length) keepOnly(root, reply.run);

  /** @type {Map<string, {name: string, passed: boolean, duration_ns: number}>} */
  const results = new Map();
  /** @param {string} name */
  const resultOf = (name) => results.get(name) || results.set(name, { name, passed: true, duration_ns: 0 }).get(name);
  runner.on('pass', quietly((/** @type {any} */ { file, duration }) => {
    const result = resultOf(file);
    if (result) result.duration_ns += Math.round((duration + 1) * 1e6);
  }));
  runner.on('fail', quietly((/** @type {any} */ { file }) => {
    const result = resultOf(file);
    if (result?.passed) units.tell({ done: Object.assign(result, { passed: false }) });
  }));
  runner.prependListener('end', quietly(() => results.forEach((done) => done.passed && units.tell({ done }))));
}

/**
 * Runs one file, and tells only of its failure or, when learning, of what it executes.
 * @param {any} runner
 * @param {{file: string, isLearning?: boolean}} task
 */
function runAlone(runner, { file, isLearning }) {
  keepOnly(runner.suite, [file]);
  const takeSpans = isLearning ? followFunctions() : () => ({});
  if (isLearning) units.enter('/unit/' + file);
  else reportTests(runner, ['fail']);
  const { reallyExit } = /** @type {any} */ (process);
  /** @param {boolean} passed */
  const end = (passed) => {
    units.enter('/nothing');
    if (isLearning || !passed) units.tell({ done: { name: file, passed, spans: takeSpans() } });
    reallyExit.call(process, passed ? 0 : 1); // before a reporter or a coverage tool writes anything
  };
  runner.prependListener('end', () => end(runner.failures === 0));
}

/** Returns a function that gives, by file, the lines of the functions that have run since. */
function followFunctions() {
  const session = new (require('inspector').Session)();
  session.connect();
  session.post('Profiler.enable');
  session.post('Profiler.startPreciseCoverage', { callCount: true });
  const isOwn = (/** @type {{url: string}} */ { url }) => url.startsWith('file:') && !/\/(node_modules|\.git)\//.test(url);
  return () => {
    /** @type {Record<string, number[][]>} */
    const spans = {};
    session.post('Profiler.takePreciseCoverage', (_error, { result }) => {
      for (const { url, functions } of result.filter(isOwn)) {
        const path = require('url').fileURLToPath(url);
        const text = readFileSync(path, 'utf8');
        const lineAt = (/** @type {number} */ offset) => text.slice(0, offset).split('\n').length;
        const executed = functions.map(({ ranges }) => ranges[0]).filter(({ count }) => count > 0);
        spans[path] = executed.map(({ startOffset, endOffset }) => [lineAt(startOffset), lineAt(endOffset - 1)]);
      }
    });
    return spans;
  };
}

module.exports = { watch };
