// A runner's end of the channel through which actiond says which test files must run. Package unit describes it.
'use strict';
const fs = require('fs');
const path = require('path');

/** @typedef {{passed: boolean, ms: number, cases: object[], reads?: string[], loaded?: object}} Result */

// Tests replace these, and some share our process.
const { existsSync, readFileSync, writeFileSync, readlinkSync } = fs;
const { parse, stringify } = JSON;
const { now } = Date;
const { min } = Math;

const channel = process.env.ACTIOND_UNITS;
const group = process.env.ACTIOND_GROUP || `${process.pid}-${process.hrtime.bigint()}`;
let sent = 0;
let isDivided = false; // other workers run some of the files, or these run for another

/**
 * Puts a process in one of the group's scopes.
 * @param {string} scope
 * @param {number} [pid]
 */
function enter(scope, pid) {
  existsSync(`/dev/null/actiond/enter/${pid || ''}/${group}${scope}`);
}

/** @param {object} request */
function tell(request) {
  const name = `${group}-${process.pid}-${sent++}`;
  writeFileSync(path.join(channel || '', name), stringify({ group, ...request }));
  const flag = /** @type {any} */ (fs.constants.O_WRONLY | fs.constants.O_NONBLOCK);
  writeFileSync(path.join(channel || '', 'pipe'), name + '\n', { flag });
  return path.join(channel || '', name);
}

/**
 * @param {object} request
 * @param {number} [patience] in milliseconds
 * @returns {any} null if there is no answer
 */
function call(request, patience = 60_000) {
  const reply = tell(request) + '.reply';
  const pause = new Int32Array(new SharedArrayBuffer(4));
  for (const start = now(); now() - start < patience; Atomics.wait(pause, 0, 0, min(1 + (now() - start) / 20, 25))) {
    if (existsSync(reply)) return parse(readFileSync(reply, 'utf8'));
  }
  return null;
}

/** Reports whether our output goes straight to the check's log, or through launchers that only pass it on. */
function printsToLog() {
  const outputs = [];
  for (let pid = String(process.pid); ;) {
    const parent = readFileSync(`/proc/${pid}/stat`, 'utf8').split(')').pop()?.split(' ')[2] || '';
    outputs.push(...['1', '2'].map((fd) => readlinkSync(`/proc/${pid}/fd/${fd}`)));
    if (readFileSync(`/proc/${parent}/cmdline`, 'utf8').startsWith('actiond-supervisor')) break;
    pid = parent;
  }
  const log = outputs[outputs.length - 1];
  return log.startsWith('pipe:') && outputs.every((output) => output === log || output.startsWith('socket:'));
}

/** Says why a runner in this process must run all its files, whatever its settings are. */
function whyWhole() {
  if (process.env.NODE_V8_COVERAGE || process.env.NYC_CONFIG) return 'another program measures its coverage';
  try {
    return printsToLog() ? '' : 'another program reads its output';
  } catch {
    return 'what it reads cannot be observed here';
  }
}

/**
 * Asks which files must run.
 * @param {string} runner
 * @param {string[]} files
 * @param {{whole?: string, key?: unknown, env?: object, [more: string]: unknown}} about the rest of a unit.Ask
 * @returns {{run: string[], wanted?: string[], learning?: boolean} | null} a unit.Reply
 */
function ask(runner, files, { whole, key, env = process.env, ...about }) {
  const start = [runner, process.version, process.execPath, process.cwd(), ...process.execArgv, ...process.argv];
  const reply = call({
    ask: {
      ...about, noun: 'test file', units: files.map((name) => ({ name })), whole: whole || whyWhole(),
      key: [...start, stringify(key ?? '')], env: Object.entries(env).map((entry) => entry.join('=')),
    },
  });
  isDivided = Boolean(reply?.awaits || reply?.isShare);
  return reply;
}

/**
 * Closes the group as the process exits. That waits for the files on other workers, and fails if one of them has.
 * @param {object} about a unit.End
 */
function end(about) {
  if (!isDivided) return void call({ end: about });
  const own = process.exitCode ?? 0;
  process.exitCode = 1; // should the call fail
  const reply = call({ end: about }, Infinity);
  if (reply && !reply.failed) process.exitCode = own;
}

/** Returns the unit.Command that starts this process again. Call it before anything changes the environment. */
function thisCommand() {
  const argv = [process.execPath, ...process.execArgv, ...process.argv.slice(1)];
  const env = { ...process.env, ACTIOND_TESTS: '/dev/null' };
  return { argv, dir: process.cwd(), env: Object.entries(env).map((entry) => entry.join('=')) };
}

/**
 * Sorts a runner's tests as their files were chosen, and drops the others.
 * @template T
 * @param {T[]} tests
 * @param {(test: T) => string} fileOf
 * @param {string[]} files
 * @param {boolean} keepsOrder for tests that may depend on it
 */
function choose(tests, fileOf, files, keepsOrder) {
  const places = new Map(files.map((file, place) => [file, keepsOrder ? 0 : place]));
  const placeOf = (/** @type {T} */ test) => places.get(fileOf(test)) ?? -1;
  return tests.filter((test) => placeOf(test) >= 0).sort((a, b) => placeOf(a) - placeOf(b));
}

/**
 * Returns a function that takes the result of one run of a file. It tells actiond after the file's last,
 * as there is one for each project.
 * @param {string[]} runs the file of each
 */
function tally(runs) {
  const files = new Map();
  for (const name of runs) {
    const before = files.get(name)?.left || 0;
    files.set(name, { left: before + 1, done: { name, passed: true, duration_ns: 0, cases: [], reads: [] } });
  }
  /** @type {(name: string, result: Result) => void} */
  return (name, { passed, ms, cases, reads, loaded }) => {
    const file = files.get(name);
    const { done } = file;
    Object.assign(done, {
      passed: done.passed && passed, duration_ns: done.duration_ns + Math.round(ms * 1e6),
      cases: done.cases.concat(cases), reads: done.reads.concat(reads || []), loaded: { ...done.loaded, ...loaded },
    });
    if (--file.left === 0 || !passed) tell({ done: done.passed ? done : { ...done, cases: [], reads: [] } });
  };
}

module.exports = { isOffered: Boolean(channel), group, enter, tell, call, ask, end, thisCommand, choose, tally };
