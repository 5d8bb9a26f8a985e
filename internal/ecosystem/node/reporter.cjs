// Preloaded into the Node processes of a check. In Jest, Vitest, Mocha and node:test it listens to the runner, and
// appends each result to the file in ACTIOND_TESTS. It changes no argument, setting or output, and where a runner
// is not as expected it stays silent: the totals that the runner prints then count.
'use strict';
const fs = require('fs');
const Module = require('module');
const path = require('path');

/** @typedef {{message?: string, stack?: string}} Failure */
/** @typedef {{file: string, line?: number, names: string[], outcome: string, ms?: number, error?: Failure}} Result */

const channel = process.env.ACTIOND_TESTS;
const script = process.argv[1] || '';
const program = script.includes('node_modules/') ? script.split('node_modules/').pop() : path.basename(script);

/** @param {string} names */
const isProgram = (names) => new RegExp(`(^|/)_?(${names})([/.-]|$)`).test(program || '');

/** Keeps the processes that this one starts from reporting: a test may start a runner, and expect it to fail. */
function claim() {
  const flag = `--require ${JSON.stringify(__filename)}`;
  const others = (process.env.NODE_OPTIONS || '').replace(flag, '').trim();
  delete process.env.ACTIOND_TESTS;
  delete process.env.NODE_OPTIONS;
  if (others) process.env.NODE_OPTIONS = others;
}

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

// Tests replace these, and under Mocha they share our process.
const { openSync, writeSync } = fs;
const { stringify } = JSON;
let descriptor = -1;

/** @param {object[]} events */
function send(events) {
  if (descriptor < 0) descriptor = openSync(channel || '', 'a');
  writeSync(descriptor, events.map((event) => stringify(event) + '\n').join(''));
}

/** @param {Result[]} results */
function report(results) {
  send(results.map(({ file, line, names, outcome, ms, error }) => {
    const detail = String(error?.stack || '');
    const frame = detail.split(`${path.basename(file)}:`)[1];
    return {
      id: names.join(' > '), unit: file, outcome, duration_ns: Math.round((ms || 0) * 1e6),
      file, line: parseInt(frame, 10) || line, message: error && String(error.message || detail.split('\n')[0]), detail,
    };
  }));
}

/**
 * Calls adapt with each CommonJS module as it is loaded, until adapt returns true.
 * @param {(request: string, exported: any) => boolean} adapt
 */
function onLoad(adapt) {
  const loader = /** @type {any} */ (Module);
  const load = loader._load;
  let done = false;
  /** @param {any[]} args */
  loader._load = function (...args) {
    const exported = load.apply(this, args);
    if (!done) quietly(() => (done = adapt(args[0], exported)))();
    return exported;
  };
}

/**
 * Has listen called before each call of a method.
 * @param {any} target
 * @param {string} method
 * @param {(self: any, ...args: any[]) => unknown} listen
 */
function before(target, method, listen) {
  const original = target[method];
  /** @param {any[]} args */
  target[method] = function (...args) {
    quietly(listen)(this, ...args);
    return original?.apply(this, args);
  };
}

function watchJest() {
  onLoad((request, exported) => {
    if (request !== '@jest/reporters') return false;
    const reporter = exported.SummaryReporter.prototype;
    before(reporter, 'onRunStart', () => (claim(), send([{ runner: 'start' }])));
    before(reporter, 'onRunComplete', () => send([{ runner: 'end' }]));
    before(reporter, 'onTestResult', (_self, _test, { testFilePath, testResults }) => {
      report(testResults.map((/** @type {any} */ test) => ({
        file: testFilePath, line: test.location?.line, names: [...test.ancestorTitles, test.title], ms: test.duration,
        outcome: ['passed', 'failed'].includes(test.status) ? test.status : 'skipped',
        error: test.status === 'failed' ? { stack: test.failureMessages[0] } : undefined,
      })));
    });
    return true;
  });
}

async function watchVitest() {
  claim();
  const entry = Module.createRequire(fs.realpathSync(script)).resolve('vitest/node');
  const { BaseSequencer } = await import(require('url').pathToFileURL(entry).href);
  const reported = new Set();
  /** @type {(task: any, file: string, names: string[]) => Result[]} */
  const resultsOf = (task, file, names) => task.tasks
    ? task.tasks.flatMap((/** @type {any} */ child) => resultsOf(child, file, [...names, child.name]))
    : [{
      file, names, line: task.location?.line, ms: task.result?.duration,
      outcome: /** @type {any} */ ({ pass: 'passed', fail: 'failed' })[task.result?.state] || 'skipped',
      error: task.result?.state === 'fail' ? task.result.errors?.[0] : undefined,
    }];
  /** @param {any} file */
  const reportFile = (file) => {
    if (!reported.has(file.id)) report(resultsOf(file, file.filepath, []));
    reported.add(file.id);
  };
  let hasStarted = false;
  // The sequencer is public, and is handed the whole of Vitest before the first test runs.
  before(BaseSequencer.prototype, 'sort', ({ ctx }) => {
    if (hasStarted) return;
    hasStarted = true;
    let hasEnded = false;
    const end = quietly(() => {
      ctx.state.getFiles().forEach(reportFile);
      if (!hasEnded) send([{ runner: 'end' }]);
      hasEnded = true;
    });
    const onTaskUpdate = quietly((/** @type {any[]} */ packs) => {
      for (const [id, result] of packs) {
        const task = ctx.state.idMap.get(id);
        if (task?.filepath && ['pass', 'fail'].includes(result?.state)) reportFile(task);
      }
    });
    ctx.reporters.push({ onTaskUpdate, onFinished: end, onTestRunEnd: end });
    send([{ runner: 'start' }]);
  });
}

/** Mocha's runner is known by its first event, whichever way it was loaded. */
function watchMocha() {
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

/** A file's process hands its events to `node --test` through stdout, each after a header and its length. */
function watchNodeTest() {
  claim();
  const { deserialize } = require('v8');
  /** @type {(bytes: any) => Failure} */
  const failureOf = (bytes) => {
    const { message, stack, cause } = deserialize(bytes.subarray(1)).properties;
    const wrapsAnError = cause?.value?.[0] === 0;
    return wrapsAnError ? failureOf(cause.value) : { message: message?.value, stack: stack?.value };
  };
  /** @type {string[]} */
  const names = [];
  /** @param {any} event */
  const hear = ({ type, data }) => {
    if (type === 'test:start') names.splice(data.nesting, Infinity, data.name);
    if (!['test:pass', 'test:fail'].includes(type) || data.details.type === 'suite') return;
    const judged = type === 'test:pass' ? 'passed' : 'failed';
    /** @type {Result} */
    const result = {
      file: script, line: data.line, names: [...names.slice(0, data.nesting), data.name],
      outcome: data.skip || data.todo ? 'skipped' : judged, ms: data.details.duration_ms,
    };
    if (result.outcome === 'failed') quietly(() => (result.error = failureOf(data.details.error)))();
    report([result]);
  };
  before(process.stdout, 'write', (_stdout, chunk) => {
    const prefix = 6;
    for (let rest = chunk; Buffer.isBuffer(rest) && rest[0] === 0xff;) {
      const end = prefix + rest.readUInt32BE(2);
      hear(deserialize(rest.subarray(prefix, end)));
      rest = rest.subarray(end);
    }
  });
}

const launchers = 'npm|npx|pnpm|yarn|corepack|turbo|nx|lerna|wireit|c8|nyc|cross-env|dotenv|concurrently|run-[sp]|tsx';

quietly(() => {
  if (!channel) return;
  if (process.env.NODE_TEST_CONTEXT) watchNodeTest();
  else if (isProgram('jest|react-scripts|craco')) watchJest();
  else if (isProgram('vitest')) watchVitest().catch(() => {});
  else if (isProgram('mocha')) watchMocha();
  else if (!isProgram(launchers) && !process.execArgv.includes('--test')) claim();
})();
