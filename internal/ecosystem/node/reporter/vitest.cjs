// Listens to Vitest, and lets it pass over the files whose passes stand.
'use strict';
const childProcess = require('child_process');
const fs = require('fs');
const Module = require('module');
const { claim, send, report } = require('./cases.cjs');
const { quietly, around, before } = require('./hooks.cjs');
const units = require('./units.cjs');
const { viteModules } = require('./vitemodules.cjs');

/** @typedef {import('./cases.cjs').Result} Result */
/** @typedef {{file: string, modules: Set<string>, loaded: Record<string, object>}} Worker */
/** @typedef {ReturnType<typeof viteModules>} Modules */

/** @param {string} script */
async function watch(script) {
  const learner = units.thisCommand();
  claim();
  /** @type {((child: import('child_process').ChildProcess) => void) | undefined} */
  let onFork;
  if (units.isOffered) {
    units.enter('/all');
    around(childProcess, 'fork', (fork) => {
      const child = fork();
      quietly(() => onFork?.(child))();
      return child;
    });
  }
  const entry = Module.createRequire(fs.realpathSync(script)).resolve('vitest/node');
  const { BaseSequencer, DefaultReporter, parseAst } = await import(require('url').pathToFileURL(entry).href);
  if (units.isOffered && DefaultReporter) passOverSearch(Object.getPrototypeOf(DefaultReporter.prototype));
  let hasStarted = false;
  // The sequencer is public, and is handed the whole of Vitest before the first test runs.
  around(BaseSequencer.prototype, 'sort', async (sort, { ctx, constructor }) => {
    let specs = await sort();
    if (hasStarted) return specs;
    hasStarted = true;
    const run = units.isOffered && constructor === BaseSequencer
      ? await chooseFiles(ctx, specs, viteModules(ctx, parseAst), learner).catch(() => undefined) : undefined;
    quietly(() => {
      reportTests(ctx, run?.onFile || (() => {}));
      specs = run?.specs || specs;
      onFork = run?.onFork;
    })();
    return specs;
  });
}

/**
 * Between a reporter's start and the global set-up, Vitest only looks for test files.
 * @param {any} reporter
 */
function passOverSearch(reporter) {
  before(reporter, 'onInit', (_reporter, ctx) => {
    if (typeof ctx.initializeGlobalSetup !== 'function') return;
    units.enter('/nothing');
    before(ctx, 'initializeGlobalSetup', () => units.enter('/all'));
  });
}

/**
 * @param {any} ctx
 * @param {(file: any, cases: object[]) => void} onFile
 */
function reportTests(ctx, onFile) {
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
    if (reported.has(file.id)) return;
    reported.add(file.id);
    onFile(file, report(resultsOf(file, file.filepath, [])));
  };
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
}

/**
 * @param {any} ctx
 * @param {any[]} specs
 */
function whyWhole({ config, version }, specs) {
  const { enabled, thresholds } = config.coverage || {};
  /** @param {any} reporter */
  const isKnown = (reporter) => Array.isArray(reporter) && /^[a-z-]+$/.test(reporter[0]) && reporter[0] !== 'json';
  if (parseInt(version, 10) !== 4) return `Vitest ${version} is not a version that we know`;
  if (specs.some(({ project, pool }) => pool !== 'forks' || project.config.isolate === false)) {
    return 'its files do not each run in a process of their own';
  }
  if (enabled && Object.keys(thresholds || {}).length > 0) return 'Vitest judges its coverage';
  if (config.experimental?.fsModuleCache || config.shard) return 'it keeps modules on disk, or runs a shard';
  return config.reporters.every(isKnown) ? '' : 'a reporter of its own may judge all files together';
}

/**
 * Says how many files run at once. Files that run in a given order of projects are not divided.
 * @param {any} config
 * @param {any[]} specs
 */
function widthOf(config, specs) {
  if (specs.some(({ project }) => project?.config.sequence?.groupOrder)) return 0;
  return Math.floor(Number(config.maxWorkers)) || Math.max(1, require('os').cpus().length - 1);
}

/**
 * @param {any} ctx
 * @param {any[]} all
 * @param {Modules} modules
 * @param {object} learner
 */
async function chooseFiles(ctx, all, modules, learner) {
  /** @param {any} spec */
  const fileOf = (spec) => spec.moduleId || spec[1];
  const whole = whyWhole(ctx, all);
  const files = [...new Set(all.map(fileOf))];
  const about = { whole, learner, needsOne: true, reports: true, loads: true, width: widthOf(ctx.config, all) };
  let reply = units.ask('vitest', files, about);
  if (reply?.wanted) reply = units.ask('vitest', files, { ...about, components: await modules.detail(reply.wanted) });
  if (!reply || reply.wanted) return undefined;
  const { run, learning } = reply;
  const sharesState = all.some(({ project }) => project?.config.isolate === false);
  const specs = units.choose(all, fileOf, run, sharesState);
  const tally = units.tally(specs.map(fileOf));
  units.enter('/pooled');

  // A file has passed once its process has gone, as errors may come until then.
  /** @type {Map<string, {workers: Worker[], results: any[]}>} */
  const pending = new Map(run.map((file) => [file, { workers: [], results: [] }]));
  let left = specs.length;
  /** @param {string} file */
  const settle = (file) => {
    const { workers, results } = pending.get(file) || { workers: [], results: [] };
    while (results.length > 0 && (workers.length > 0 || whole || !results[0].passed)) {
      const worker = workers.shift();
      const reads = [...(worker?.modules || [])];
      const result = results.shift();
      const isUnfollowed = result.passed && !whole && !reads.includes(file);
      if (ctx.state.getUnhandledErrors().length > 0 || isUnfollowed) isSound = false;
      if (isSound || !result.passed) tally(file, { ...result, reads, loaded: worker?.loaded });
      if (--left === 0) units.enter('/nothing'); // such as the coverage report
    }
  };
  let isSound = true;
  let hasFailed = false;
  process.on('exit', quietly((code) => {
    const isUnexplained = ctx.state.getUnhandledErrors().length > 0 || (code || process.exitCode) && !hasFailed;
    units.end({ void: isUnexplained ? 'Vitest failed outside its files' : '', modules: timesLoaded(ctx) });
  }));
  return {
    specs,
    /** @type {(file: any, cases: object[]) => void} */
    onFile: ({ filepath, result, mode, collectDuration = 0 }, cases) => {
      const passed = result?.state === 'pass' || result?.state === 'skip' || ['skip', 'todo'].includes(mode);
      hasFailed ||= !passed;
      pending.get(filepath)?.results.push({ passed, cases, ms: (result?.duration || 0) + collectDuration });
      settle(filepath);
    },
    /** @param {import('child_process').ChildProcess} child */
    onFork: (child) => {
      const worker = followWorker(child, learning ? modules : undefined);
      child.on('exit', quietly(() => (pending.get(worker.file)?.workers.push(worker), settle(worker.file))));
    },
  };
}

/**
 * Learns from its messages which file a worker runs, and which modules the runner has read for it.
 * @param {any} child
 * @param {Modules} [modules] if the worker is there to learn which of their functions its file executes
 * @returns {Worker}
 */
function followWorker(child, modules) {
  /** @type {Worker} */
  const worker = { file: '', modules: new Set(), loaded: {} };
  const environments = new Map(); // by the id of each fetch
  let project = '';
  child.on('message', quietly((/** @type {any} */ { m, i, a }) => m === 'fetch' && environments.set(i, a[2])));
  before(child, 'send', (_child, message) => {
    if (message.type === 'start') {
      project = message.context.config.name;
    } else if (message.type === 'run' && message.context.files.length === 1) {
      worker.file = message.context.files[0].filepath;
      units.enter('/unit/' + worker.file, child.pid);
    } else if (environments.has(message.i) && message.r?.file?.startsWith('/')) {
      const { file } = message.r;
      worker.modules.add(file);
      if (modules && file !== worker.file && !file.includes('/node_modules/')) {
        message.r = modules.teach(message.r, [project, environments.get(message.i)], worker.loaded);
      }
    }
  });
  return worker;
}

/**
 * Counts how often Vite has read each file to make a module of it. Any further read was a plugin's.
 * @param {any} ctx
 * @returns {Record<string, number>}
 */
function timesLoaded(ctx) {
  /** @type {Record<string, number>} */
  const counts = {};
  const servers = new Set(ctx.projects.map((/** @type {any} */ project) => project.vite));
  for (const { moduleGraph } of [...servers].flatMap((server) => Object.values(server?.environments || {}))) {
    for (const { file, transformResult } of moduleGraph.idToModuleMap.values()) {
      if (file) counts[file] = (counts[file] || 0) + (transformResult ? 1 : 0);
    }
  }
  return counts;
}

module.exports = { watch };
