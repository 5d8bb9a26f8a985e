// Preloaded into the Node processes of a check. In Jest, Vitest, Mocha and node:test it listens to the runner.
// It changes no argument or setting. Where a runner is not as expected it stays silent, and the printed totals count.
'use strict';
const path = require('path');
const { isOffered, runner, claim } = require('./cases.cjs');
const { quietly } = require('./hooks.cjs');

const script = process.argv[1] || '';
const program = script.includes('node_modules/') ? script.split('node_modules/').pop() : path.basename(script);

/** @param {string} names */
const isProgram = (names) => new RegExp(`(^|/)_?(${names})([/.-]|$)`).test(program || '');

const launchers = 'npm|npx|pnpm|yarn|corepack|turbo|nx|lerna|wireit|c8|nyc'
  + '|cross-env|dotenv|concurrently|run-[sp]|tsx|borp';

/** @type {(tool: string, listener: string) => any} */
const listenTo = (tool, listener) => ((runner.tool = tool), require(listener));

/** `node --test` stats every file on its way, only to tell files from folders. */
function glanceAtFiles() {
  if (!process.execArgv.some((option) => option.includes('isolation'))) require('fs').existsSync('/dev/null/actiond/glance/on');
}

quietly(() => {
  if (process.env.ACTIOND_GROUP && process.env.JEST_WORKER_ID) require('./jest.cjs').watchWorker();
  else if (!isOffered || !require('worker_threads').isMainThread) return;
  else if (process.env.NODE_TEST_CONTEXT) listenTo('node:test', './nodetest.cjs').watch(script);
  else if (isProgram('jest|react-scripts|craco')) listenTo('jest', './jest.cjs').watch();
  else if (isProgram('vitest')) listenTo('vitest', './vitest.cjs').watch(script).catch(() => {});
  else if (isProgram('mocha')) listenTo('mocha', './mocha.cjs').watch();
  else if (process.execArgv.includes('--test')) glanceAtFiles();
  else if (!isProgram(launchers)) claim();
})();
