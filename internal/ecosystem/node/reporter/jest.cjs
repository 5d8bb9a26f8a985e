// Listens to Jest, and lets it pass over the files whose passes stand.
'use strict';
const childProcess = require('child_process');
const { existsSync, readFileSync } = require('fs');
const path = require('path');
const { preload, claim, send, report } = require('./cases.cjs');
const { quietly, onLoad, around, before, standIn, whenDone } = require('./hooks.cjs');
const scopes = require('./jestscopes.cjs');
const units = require('./units.cjs');

/** @type {ReturnType<typeof units.tally> | undefined} */
let tally;
let hasFailed = false;

function watch() {
  onLoad('@jest/reporters', (exported) => {
    const reporter = exported.SummaryReporter.prototype;
    before(reporter, 'onRunStart', () => (claim(), send([{ runner: 'start' }])));
    before(reporter, 'onRunComplete', () => send([{ runner: 'end' }]));
    before(reporter, 'onTestResult', (_reporter, _test, result) => reportFile(result));
  });
  if (units.isOffered) offerUnits();
}

/** @param {any} result */
function reportFile({ testFilePath, testResults, testExecError, perfStats, snapshot }) {
  const cases = report(testResults.map((/** @type {any} */ test) => ({
    file: testFilePath, line: test.location?.line, names: [...test.ancestorTitles, test.title], ms: test.duration,
    outcome: ['passed', 'failed'].includes(test.status) ? test.status : 'skipped',
    error: test.status === 'failed' ? { stack: test.failureMessages[0] } : undefined,
  })));
  const passed = !testExecError && !snapshot?.unmatched && cases.every((test) => test.outcome !== 'failed');
  hasFailed ||= !passed;
  tally?.(testFilePath, { passed, cases, ms: perfStats?.runtime || 0 });
}

function offerUnits() {
  /** @type {any} */
  let settings;
  let hasEnded = false;
  scopes.move('/all');
  scopes.followFiles();
  onLoad('jest-config', (exported) => standIn(exported, 'readConfigs', (call) => {
    return whenDone(call(), (read) => (settings = read));
  }));
  // It looks at every file to find the tests and the mocks. The key has the mocks.
  onLoad('jest-runtime', (exported) => around(exported.default, 'createHasteMap', (call) => {
    return whenDone(call(), (map) => around(map, 'build', (build) => scopes.within('/nothing', async () => {
      const kept = map._options?.extensions;
      if (kept) existsSync(`/dev/null/actiond/glance/on .${kept.join(' .')}`);
      return build().finally(() => existsSync('/dev/null/actiond/glance/off'));
    })));
  }));
  onLoad('jest-util', (exported) => standIn(exported, 'requireOrImportModule', (call, _self, name) => {
    const isSequencer = name === settings?.globalConfig.testSequencer && !tally;
    return whenDone(call(), (loaded) => isSequencer && chooseAfterSort(loaded, settings));
  }));
  before(childProcess, 'fork', (_self, program, _args, options) => {
    if (!tally || hasEnded || !String(program).endsWith('processChild.js')) return;
    options.execArgv = [...(options.execArgv || []), '--require', preload];
    options.env = { ...options.env, ACTIOND_GROUP: units.group };
  });
  onLoad('@jest/reporters', ({ SummaryReporter, CoverageReporter }) => {
    before(SummaryReporter.prototype, 'onRunStart', () => scopes.move('/pooled'));
    before(SummaryReporter.prototype, 'onTestResult', () => scopes.move('/pooled'));
    for (const { prototype } of [SummaryReporter, CoverageReporter]) {
      before(prototype, 'onRunComplete', () => ((hasEnded = true), scopes.move('/nothing')));
    }
  });
}

/**
 * @param {any} sequencer
 * @param {any} settings
 */
function chooseAfterSort(sequencer, { globalConfig, configs }) {
  const isJests = globalConfig.testSequencer.includes(`@jest${path.sep}test-sequencer${path.sep}`);
  // Without the reporter that prints the summary, we hear of no result.
  const isHeard = !globalConfig.reporters
    || globalConfig.reporters.some((/** @type {string[]} */ [name]) => ['default', 'summary'].includes(name));
  if (!isJests || !isHeard || globalConfig.listTests || globalConfig.onlyFailures) return;
  around(sequencer.prototype, 'sort', async (sort) => {
    let tests = await scopes.within('/nothing', sort);
    if (tests.length > 0) quietly(() => (tests = chooseTests(tests, globalConfig, configs)))();
    return tests;
  });
}

/**
 * @param {any[]} tests
 * @param {any} run
 * @param {any[]} projects
 */
function chooseTests(tests, run, projects) {
  const maps = [...new Set(tests.map((test) => test.context))].map(({ moduleMap }) => moduleMap.getRawModuleMap());
  const names = maps.map(({ mocks, map }) => JSON.stringify([[...mocks].sort(), [...map].sort()])).sort();
  const key = [projects.map((project) => ({ ...project, id: '', seed: 0 })), names];
  const files = [...new Set(tests.map((test) => test.path))];
  const whole = whyWhole(run, projects);
  const about = { whole, key, needsOne: true, reports: true, sharesProcesses: true, width: run.maxWorkers };
  const needed = units.ask('jest', files, about)?.run;
  if (!needed) return tests;
  const chosen = units.choose(tests, (test) => test.path, needed, false);
  tally = units.tally(chosen.map((test) => test.path));
  process.on('exit', quietly((code) => {
    const isUnexplained = (code || process.exitCode) && !hasFailed;
    units.end({ void: isUnexplained ? 'Jest failed, and none of its files' : '' });
  }));
  return chosen;
}

/**
 * @param {any} run
 * @param {any[]} projects
 */
function whyWhole(run, projects) {
  /** @param {any} project */
  const isUnknown = ({ runner, runtime }) => runtime || !/[\\/]jest-runner[\\/]/.test(runner);
  /** @param {string[]} reporter */
  const mayJudge = ([name]) => path.isAbsolute(name) && !/[\\/](jest-junit|@jest)[\\/]/.test(name);
  const { version } = JSON.parse(readFileSync(path.join(run.testSequencer, '../../package.json'), 'utf8'));
  if (![29, 30].includes(parseInt(version, 10))) return `Jest ${version} is not a version that we know`;
  if (Object.keys(run.coverageThreshold || {}).length > 0 && run.collectCoverage) return 'Jest judges its coverage';
  if (run.json || run.testResultsProcessor || run.globalTeardown) return 'other code works with what all files leave';
  if (run.workerThreads || run.randomize) return 'its files run in threads, or in a random order';
  if (run.reporters?.some(mayJudge)) return 'a reporter that we do not know may judge all files together';
  return projects.some(isUnknown) ? 'it has a runner that we do not know' : '';
}

function watchWorker() {
  claim();
  process.execArgv.splice(process.execArgv.indexOf(preload) - 1, 2);
  scopes.move('/pooled');
  scopes.followFiles();
  const endsFile = [0, 1]; // the kinds of message with a result, or with an error
  before(process, 'send', (_process, message) => endsFile.includes(message[0]) && scopes.move('/pooled'));
}

module.exports = { watch, watchWorker };
