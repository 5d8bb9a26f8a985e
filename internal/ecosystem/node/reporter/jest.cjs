// Listens to Jest, and lets it pass over the files whose passes stand.
'use strict';
const childProcess = require('child_process');
const { statSync } = require('fs');
const path = require('path');
const { preload, claim, send, report } = require('./cases.cjs');
const { quietly, onLoad, around, before } = require('./hooks.cjs');
const units = require('./units.cjs');

/** @type {ReturnType<typeof units.tally> | undefined} */
let tally;

function watch() {
  onLoad('@jest/reporters', (exported) => {
    const reporter = exported.SummaryReporter.prototype;
    before(reporter, 'onRunStart', () => (claim(), send([{ runner: 'start' }])));
    before(reporter, 'onRunComplete', () => send([{ runner: 'end' }]));
    before(reporter, 'onTestResult', (_self, _test, { testFilePath, testResults, testExecError, perfStats, snapshot }) => {
      const cases = report(testResults.map((/** @type {any} */ test) => ({
        file: testFilePath, line: test.location?.line, names: [...test.ancestorTitles, test.title], ms: test.duration,
        outcome: ['passed', 'failed'].includes(test.status) ? test.status : 'skipped',
        error: test.status === 'failed' ? { stack: test.failureMessages[0] } : undefined,
      })));
      hasFailed ||= Boolean(testExecError) || cases.some((test) => test.outcome === 'failed');
      const passed = !testExecError && !snapshot?.unmatched && cases.every((test) => test.outcome !== 'failed');
      tally?.(testFilePath, { passed, cases, ms: perfStats?.runtime || 0 });
    });
  });
  if (units.isOffered) offerUnits();
}

let hasFailed = false;

function offerUnits() {
  /** @type {any} */
  let settings;
  let followsFiles = false;
  units.enter('/all');
  onLoad('jest-config', (exported) => standIn(exported, 'readConfigs', async (call) => (settings = await call())));
  // It looks at every file to find the tests and the mocks. The key has the mocks.
  onLoad('jest-runtime', (exported) => around(exported.default, 'createHasteMap', async (call) => {
    const map = await call();
    around(map, 'build', (build) => (units.enter('/nothing'), build().finally(() => units.enter('/all'))));
    return map;
  }));
  followFiles(() => (followsFiles = true));
  before(childProcess, 'fork', (_self, program, _args, options) => {
    if (!tally || !String(program).endsWith('processChild.js')) return;
    options.execArgv = [...(options.execArgv || []), '--require', preload];
    options.env = { ...options.env, ACTIOND_GROUP: units.group };
  });
  onLoad('jest-util', (exported) => standIn(exported, 'requireOrImportModule', async (call, _self, name) => {
    const loaded = await call();
    if (name === settings?.globalConfig.testSequencer && !tally) {
      quietly(() => around(loaded.prototype, 'sort', async (sort) => chooseTests(await sort(), settings, () => followsFiles)))();
    }
    return loaded;
  }));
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
 * @param {any[]} tests
 * @param {any} settings
 * @param {() => boolean} followsFiles
 */
function chooseTests(tests, { globalConfig, configs }, followsFiles) {
  let chosen = tests;
  const keepsOrder = !globalConfig.testSequencer.includes(`@jest${path.sep}test-sequencer${path.sep}`);
  if (keepsOrder || globalConfig.listTests || globalConfig.onlyFailures || tests.length === 0) return tests;
  quietly(() => {
    const contexts = [...new Set(tests.map((test) => test.context))];
    const maps = contexts.map(({ moduleMap }) => moduleMap.getRawModuleMap());
    const key = [configs.map(withoutChance), maps.map(({ mocks, map }) => [[...mocks].sort(), [...map].sort()])];
    const files = [...new Set(tests.map((test) => test.path))];
    const run = units.ask('jest', files, { whole: whyWhole(globalConfig, configs), key, needsOne: true, reports: true });
    if (!run) return;
    chosen = units.choose(tests, (test) => test.path, run, false);
    tally = units.tally(chosen.map((test) => test.path));
    process.on('exit', quietly((code) => {
      const isUnexplained = (code || process.exitCode) && !hasFailed;
      const fault = isUnexplained ? 'Jest failed, and none of its files' : !followsFiles() && 'its files could not be followed';
      units.call({ end: { void: fault || '', sharesProcesses: true } });
    }));
  })();
  return chosen;
}

/** @param {any} config */
const withoutChance = (config) => ({ ...config, id: '', seed: 0 });

/**
 * @param {any} run
 * @param {any[]} projects
 */
function whyWhole(run, projects) {
  const isOwn = (/** @type {string} */ module) => !/[\\/]jest-(runner|runtime|circus|jasmine2)[\\/]/.test(module);
  if (Object.keys(run.coverageThreshold || {}).length > 0 && run.collectCoverage) return 'Jest judges its coverage';
  if (run.json || run.testResultsProcessor || run.globalTeardown) return 'something else works with the results of all files';
  if (run.workerThreads || run.randomize) return 'its files run in threads, or in a random order';
  if (run.reporters?.some((/** @type {string[]} */ [name]) => path.isAbsolute(name) && !name.includes('node_modules'))) {
    return 'a reporter of its own may judge all files together';
  }
  return projects.some((project) => isOwn(project.runner) || project.runtime) ? 'it has a runner that we do not know' : '';
}

/**
 * Tells the observer which file this process works for. A transformer remembers from one file to the next,
 * so what it reads beside the module at hand belongs to all.
 * @param {() => void} onHook
 */
function followFiles(onHook) {
  let scope = '/pooled';
  /** @type {(module: string, work: () => any) => any} */
  const workFor = (module, work) => {
    units.enter('/for/' + module);
    try {
      const result = work();
      return result instanceof Promise ? result.finally(() => units.enter(scope)) : (units.enter(scope), result);
    } catch (error) {
      units.enter(scope);
      throw error;
    }
  };
  onLoad('@jest/transform', (exported) => {
    onHook();
    return standIn(exported, 'createScriptTransformer', async (call, _self, _config, contents) => {
      if (contents?.size !== 1) return call(); // only the one for a test file starts with that file
      const [file] = contents.keys();
      scope = '/unit/' + file;
      workFor(path.join(path.dirname(file), '__snapshots__', path.basename(file) + '.snap'), () => {});
      statSync(file);
      units.enter('/all');
      const transformer = await call();
      units.enter(scope);
      around(transformer, 'requireAndTranspileModule', (load) => workFor('', load));
      for (const method of ['transform', 'transformAsync', 'transformJson']) {
        around(transformer, method, (transform, _transformer, module) => {
          if (module.includes('/node_modules/')) return transform();
          statSync(module, { throwIfNoEntry: false });
          return workFor(module, transform);
        });
      }
      return transformer;
    });
  });
}

function watchWorker() {
  claim();
  process.execArgv.splice(process.execArgv.indexOf(preload) - 1, 2);
  units.enter('/pooled');
  followFiles(() => {});
}

module.exports = { watch, watchWorker };
