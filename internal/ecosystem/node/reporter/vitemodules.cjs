// The modules that Vite makes for Vitest's files, as components whose functions can be told apart.
'use strict';
const fs = require('fs');
const path = require('path');
const { partsOf, describe, withTellers } = require('./functions.cjs');
const units = require('./units.cjs');

/**
 * @param {any} ctx
 * @param {(code: string) => any} parse
 */
function viteModules(ctx, parse) {
  /** @type {(code: string, file: string) => import('./functions.cjs').Part[]} */
  const partsIn = (code, file) => partsOf(parse(code), path.relative(ctx.config.root, file));
  /** @type {Map<string, {component: object, code: string}>} */
  const learned = new Map();
  return {
    /**
     * Describes the components that actiond wants, as they are now. One that cannot be made stays unknown.
     * @param {string[]} names
     */
    async detail(names) {
      units.enter('/pooled'); // as when a worker asks for them
      const described = await Promise.allSettled(names.map(async (name) => {
        const [project, environment, url] = JSON.parse(name);
        const server = ctx.getProjectByName(project).vite.environments[environment];
        const { code } = await server.transformRequest(url);
        return describe(code, partsIn(code, (await server.moduleGraph.getModuleByUrl(url)).file));
      }));
      return Object.fromEntries(described.map((result, i) => {
        return [names[i], result.status === 'fulfilled' ? result.value : { outline: 'unknown' }];
      }));
    },

    /**
     * Returns a module for a worker with tellers in it, and notes it among those loaded.
     * @param {any} reply
     * @param {string[]} origin the project and the environment
     * @param {Record<string, object>} loaded
     */
    teach(reply, origin, loaded) {
      const name = JSON.stringify([...origin, reply.url]);
      loaded[name] = { file: reply.file }; // without an outline, its whole file counts
      if (!learned.has(name)) {
        const code = reply.code ?? fs.readFileSync(reply.tmp, 'utf8');
        const parts = partsIn(code, reply.file);
        learned.set(name, { component: { file: reply.file, ...describe(code, parts) }, code: withTellers(code, parts) });
      }
      const { component, code } = /** @type {any} */ (learned.get(name));
      loaded[name] = component;
      return { code, file: reply.file, id: reply.id, url: reply.url, invalidate: reply.invalidate };
    },
  };
}

module.exports = { viteModules };
