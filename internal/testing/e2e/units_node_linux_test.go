package e2e

import (
	"fmt"
	"strings"
	"testing"
)

// cjs and esm are modules that export one value.
func cjs(value any) string { return fmt.Sprintf("module.exports = %v;\n", value) }
func esm(value any) string { return fmt.Sprintf("export default %v;\n", value) }

// expectsOne is a test file for Jest or Vitest that passes while each expression is 1.
func expectsOne(head string, expressions ...string) string {
	for _, expression := range expressions {
		head += fmt.Sprintf("\ntest(%q, async () => expect(Number(%s)).toBe(1));", expression, expression)
	}
	return head + "\n"
}

const (
	readsFile   = "require('fs').readFileSync(%q, 'utf8')"
	startsChild = "require('child_process').execSync('sh src/program.sh')"
)

func jestProject(command string) files {
	return testCommand(command).and(files{
		"package.json": "{}",
		"jest.config.js": cjs(`{
			globals: {configured: require('./src/configured')}, setupFiles: ['./setup.js'],
			globalSetup: './global.js'}`),
		"setup.js":  "global.prepared = require('./src/prepared');",
		"global.js": cjs("() => { process.env.GLOBAL = require('./src/global'); }"),

		"src/configured.js": cjs(1), "src/prepared.js": cjs(1), "src/global.js": cjs(1), "src/a.js": cjs(1),
		"src/late.js": cjs(1), "src/mocked.js": cjs(0), "src/__mocks__/mocked.js": cjs(1), "src/dir/index.js": cjs(1),
		"src/text.js": "1", "src/fixture.txt": "1", "src/program.sh": "echo 1",

		"a.test.js": expectsOne("require('./src/text');", "require('./src/a')", "require('./src/configured')"),
		"b.test.js": expectsOne("jest.mock('./src/mocked');", "require('./src/mocked')", "require('./src/' + 'late')"),
		"c.test.js": expectsOne("", fmt.Sprintf(readsFile, "src/text.js"), fmt.Sprintf(readsFile, "src/fixture.txt")),
		"d.test.js": expectsOne("", "configured", "prepared", "process.env.GLOBAL",
			"require('./src/dir')", startsChild),
	})
}

func TestJestRunsOnlyTheFilesThatAnEditReaches(t *testing.T) {
	r := newRunnerMachine(t, "jest").repo("app", jestProject("jest --runInBand"))
	r.reruns(nil, pass, "a b c d")
	run := r.reruns(files{"src/a.js": cjs("+1"), "src/unrelated.js": "", "README": ""}, pass, "a")
	equal(t, jobOf(t, run, "test").Tests.Run, 11)
	contains(t, r.unitsThatRan()["a"], "src/a.js")
	r.reruns(files{"src/late.js": cjs(2)}, fail, "b")
	r.reruns(files{"src/late.js": cjs(1), "src/__mocks__/mocked.js": cjs(2), "src/text.js": "2"}, fail, "a b c")
	r.git("checkout", "src/__mocks__", "src/text.js")
	r.git("rm", "-q", "src/late.js")
	r.check(fail)
	r.git("stash", "-qu")
	for name, content := range map[string]string{
		"src/configured.js": cjs(2), "src/prepared.js": cjs(2), "src/global.js": cjs(2), "src/dir.js": cjs(2),
		"src/fixture.txt": "2", "src/program.sh": "echo 2",
	} {
		r.commit(nil)
		r.check(pass)
		r.write(files{name: content})
		r.check(fail)
		r.git("stash", "-qu")
	}
}

func TestJestsWorkersTellWhatEachFileLoads(t *testing.T) {
	const command = "jest --maxWorkers=2 --no-cache --ci --coverage"
	r := newRunnerMachine(t, "jest").repo("app", jestProject(command).and(files{
		".gitignore": "coverage\n", "e.test.js": "test('is', () => expect(1).toMatchSnapshot());",
	}))
	r.sh("jest --ci=false e.test").exits(0)
	r.reruns(nil, pass, "a b c d e")
	const stored = "__snapshots__/e.test.js.snap"
	r.reruns(files{
		"src/a.js": cjs(2), stored: strings.Replace(r.read(stored), "`1`", "`2`", 1),
		"b.test.js": r.read("b.test.js") + ";",
	}, fail, "a b e")
}

func vitestProject(command string) files {
	const imports = "import fs from 'fs'; import { execSync } from 'child_process';"
	return testCommand(command).and(files{
		"package.json": `{"type": "module"}`, ".gitignore": "node_modules\n",
		"vitest.config.js": "import fs from 'fs'; import configured from './src/configured.js';\n" + esm(`{
			plugins: [{name: 'inline', transform: (code) => code.replaceAll('INLINED', () => (
				fs.readFileSync('src/inlined.js', 'utf8')))}],
			test: {globals: true, env: {CONFIGURED: configured}, setupFiles: 'setup.js', globalSetup: 'global.js'}}`),
		"setup.js":  "import value from './src/prepared.js'; globalThis.prepared = value;",
		"global.js": "import value from './src/global.js';" + esm("() => { process.env.GLOBAL = value; }"),

		"src/configured.js": esm(1), "src/prepared.js": esm(1), "src/global.js": esm(1), "src/a.ts": esm(1),
		"src/late.js": esm(1), "src/mocked.js": esm(0), "src/__mocks__/mocked.js": esm(1), "src/dir/index.js": esm(1),
		"src/text.js": "1", "src/inlined.js": "1", "src/fixture.txt": "1", "src/program.sh": "echo 1",

		"a.test.js": expectsOne("import a from './src/a'; import './src/text'; import './src/inlined';"+
			"import './src/configured'; import './src/global';", "a"),
		"b.test.js": expectsOne("import mocked from './src/mocked'; vi.mock('./src/mocked');"+
			"const late = './src/late.js';", "mocked", "(await import(late)).default"),
		"c.test.js": expectsOne(imports+"import dir from './src/dir';", "dir", "fs.readFileSync('src/text.js')",
			"fs.readFileSync('src/fixture.txt')", "execSync('sh src/program.sh')",
			"process.env.CONFIGURED", "prepared", "process.env.GLOBAL", "INLINED"),
	})
}

func TestVitestRunsOnlyTheFilesThatAnEditReaches(t *testing.T) {
	r := newRunnerMachine(t, "vitest").repo("app", vitestProject("vitest run"))
	r.reruns(nil, pass, "a b c")
	run := r.reruns(files{"src/a.ts": esm("+1"), "src/unrelated.js": "", "README": ""}, pass, "a")
	equal(t, jobOf(t, run, "test").Tests.Run, 11)
	contains(t, r.unitsThatRan()["a"], "src/a.ts")
	r.reruns(files{"src/late.js": esm(2), "src/fixture.txt": "2"}, fail, "b c")
	r.git("checkout", "src/late.js", "src/fixture.txt")
	r.git("rm", "-qf", "src/a.ts")
	r.check(fail)
	r.git("checkout", "HEAD", "src/a.ts")
	r.reruns(files{"src/__mocks__/mocked.js": esm(2), "src/text.js": "2"}, fail, "a b c")
	r.git("checkout", "src/__mocks__", "src/text.js")
	for name, content := range map[string]string{
		"src/configured.js": esm(2), "src/prepared.js": esm(2), "src/global.js": esm(2), "src/dir.js": esm(2),
		"src/inlined.js": "2", "src/program.sh": "echo 2",
	} {
		r.commit(nil)
		r.check(pass)
		r.write(files{name: content})
		r.check(fail)
		r.git("stash", "-qu")
	}
}

func TestVitestPassesOverFilesThatNeverExecuteAnEditedFunction(t *testing.T) {
	const library = `export const one = (): number => 1;
export class Two { value() { const inner = () => 1; return () => inner(); } }
export function shown() { return 1; }
export function where() { return /:4:/.test(new Error().stack.split('\n')[1]); }
export const factor = 1;
`
	const all = "import fs from 'fs'; import * as lib from './lib';"
	r := newRunnerMachine(t, "vitest").with("ACTIOND_LEARN=eager").repo("app", testCommand("vitest run").and(files{
		"package.json": `{"type": "module"}`, ".gitignore": "node_modules\n", "lib.ts": library,
		"vitest.config.js": esm("{test: {globals: true}}"),
		"a.test.js":        expectsOne(all, "lib.one() * lib.factor"),
		"b.test.js":        expectsOne(all, "new lib.Two().value()()"),
		"c.test.js":        expectsOne(all, "String(lib.shown).includes('return 1')"),
		"d.test.js":        expectsOne(all, "fs.readFileSync('lib.ts', 'utf8').includes('class Two')"),
		"e.test.js":        expectsOne(all, "typeof new lib.Two().value() === 'function'"),
		"f.test.js":        expectsOne(all, "lib.where()"),
	}))
	edit := func(before, after string) files { return files{"lib.ts": strings.Replace(library, before, after, 1)} }
	r.reruns(nil, pass, "a b c d e f")
	r.awaitIdleWork()
	r.reruns(edit("number => 1", "number => 2"), fail, "a d f")
	contains(t, r.unitsThatRan()["a"], "it executes one")
	r.reruns(edit("inner = () => 1", "inner = () => 2"), fail, "b d f")
	r.reruns(edit("{ return 1; }", "{ return 2; }"), fail, "c d f")
	r.reruns(edit("{ return 1; }", "{\nreturn 1; }"), fail, "d f")
	r.reruns(edit("factor = 1", "factor = 2"), fail, "a b c d e f")
	r.reruns(edit("return /:4:/", "return (/:4:/"), fail, "a b c d e f")
}

func nodeTest(expressions ...string) string {
	const head = "const test = require('node:test'), { equal } = require('assert');" +
		"const expect = (got) => ({ toBe: (want) => equal(got, want) });"
	return expectsOne(head, expressions...)
}

func nodeTestProject(command string) files {
	return testCommand(command).and(files{
		"package.json": `{"imports": {"#b": "./src/b.js"}}`,
		"src/a.js":     cjs(1), "src/b.js": cjs(1), "src/two.js": cjs(2), "src/dir/index.js": cjs(1),
		"src/late.mjs": esm(1), "src/fixture.txt": "1", "src/program.sh": "echo 1",
		"a.test.js": nodeTest("require('./src/a')", "(await import('./src/late.mjs')).default"),
		"b.test.js": nodeTest("require('#b')", startsChild),
		"c.test.js": nodeTest("require('./src/dir')", fmt.Sprintf(readsFile, "src/fixture.txt")),
	})
}

func TestNodesOwnRunnerRunsOnlyTheFilesThatAnEditReaches(t *testing.T) {
	r := newRunnerMachine(t, "node").repo("app", nodeTestProject("node --test"))
	r.reruns(nil, pass, "a b c")
	run := r.reruns(files{"src/a.js": cjs("+1"), "src/unrelated.js": "", "README": ""}, pass, "a")
	equal(t, jobOf(t, run, "test").Tests.Run, 6)
	contains(t, r.unitsThatRan()["a"], "src/a.js")
	r.commit(nil)
	r.reruns(files{"src/late.mjs": esm(2), "src/dir.js": cjs(2)}, fail, "a c")
	r.git("stash", "-qu")
	r.reruns(files{"src/fixture.txt": "2", "src/program.sh": "echo 2"}, fail, "b c")
	r.git("stash", "-qu")
	r.git("rm", "-q", "src/a.js")
	r.reruns(nil, fail, "a")
	r.git("stash", "-qu")
	r.reruns(files{"package.json": `{"imports": {"#b": "./src/two.js"}}`}, fail, "a b c")
}

// twoFiles is a project for Jest or Vitest in which each test file has a module of its own.
func twoFiles(command string) files {
	return testCommand(command).and(files{
		"package.json": "{}", ".gitignore": "coverage\nreport*\nnode_modules\n", "src/a.js": cjs(1), "src/b.js": cjs(1),
		"a.test.js": expectsOne("", "require('./src/a')"), "b.test.js": expectsOne("", "require('./src/b')"),
	})
}

func TestFilesThatAreJudgedTogetherAllRun(t *testing.T) {
	const vitest = "vitest run --globals "
	for name, project := range map[string]files{
		"a threshold": twoFiles(`jest -i --coverage --coverageThreshold '{"global": {"lines": 100}}'`),
		"a pipe":      twoFiles("jest -i --verbose 2>&1 | grep b.test.js"),
		"a teardown":  twoFiles("jest -i --globalTeardown ./end.js").and(files{"end.js": cjs("() => {}")}),
		"threads":     twoFiles(vitest + "--pool threads"),
		"one process": twoFiles(vitest + "--no-isolate"),
		"a pipe from node": twoFiles("node --test | grep src/b").and(files{
			"a.test.js": nodeTest("require('./src/a')"), "b.test.js": nodeTest("require('./src/b')"),
		}),
	} {
		t.Run(name, func(t *testing.T) {
			r := newRunnerMachine(t, "jest", "vitest").repo("app", project)
			r.check(pass)
			r.reruns(files{"src/a.js": cjs("+1")}, pass, "a b")
		})
	}
}

func TestAReportThatALaterStepReadsIsWhole(t *testing.T) {
	for name, project := range map[string]files{
		"jest":   twoFiles("jest -i --coverage && grep src/b.js coverage/lcov.info"),
		"vitest": twoFiles("vitest run --globals --reporter junit --outputFile report && grep b.test.js report"),
	} {
		t.Run(name, func(t *testing.T) {
			r := newRunnerMachine(t, name).repo("app", project)
			r.check(pass)
			r.write(files{"src/a.js": cjs("+1")})
			r.check(pass)
		})
	}
}

func TestAnErrorOutsideAllTestsIsNotForgotten(t *testing.T) {
	for name, project := range map[string]files{
		"vitest": twoFiles("vitest run --globals").and(files{
			"b.test.js": expectsOne("Promise.reject(new Error('lost'));",
				"await new Promise((go) => setTimeout(go, 0, 1))"),
		}),
		"node": twoFiles("node --test").and(files{
			"a.test.js": nodeTest("require('./src/a')"),
			"b.test.js": nodeTest("1") + "process.on('exit', () => { throw new Error('lost'); });",
		}),
	} {
		t.Run(name, func(t *testing.T) {
			r := newRunnerMachine(t, name).repo("app", project)
			r.check(fail)
			r.write(files{"src/a.js": cjs("+1")})
			r.check(fail)
		})
	}
}

func TestASetUpThatReadsTheTestFilesRunsForEach(t *testing.T) {
	r := newRunnerMachine(t, "jest").repo("app", twoFiles("jest -i --globalSetup ./global.js").and(files{
		"global.js": cjs("() => { process.env.IS_LONG = " + fmt.Sprintf(readsFile, "a.test.js") + ".length > 200; }"),
		"b.test.js": expectsOne("", "process.env.IS_LONG === 'false'"),
	}))
	r.check(pass)
	r.reruns(files{"a.test.js": r.read("a.test.js") + strings.Repeat(";", 200)}, fail, "a b")
}

func TestARunThatIsCutShortKeepsItsFinishedFiles(t *testing.T) {
	for name, command := range map[string]string{
		"jest": "jest -i", "vitest": "vitest run --globals --maxWorkers 1", "node": "node --test --test-concurrency 1",
	} {
		t.Run(name, func(t *testing.T) {
			test := func(expression string) string { return expectsOne("", expression) }
			if name == "node" {
				test = func(expression string) string { return nodeTest(expression) }
			}
			// Each runner starts with the largest file, or the first by name.
			r := newRunnerMachine(t, name).repo("app", twoFiles(command).and(files{
				"a.test.js": test("require('./src/a')") + strings.Repeat(";", 200),
				"b.test.js": test("require('./src/b')") + strings.Repeat(";", 100), "src/b.js": cjs(2),
				"c.test.js": test("await require('./src/c')"),
				"src/c.js":  cjs("new Promise(() => setInterval(() => {}, 1000))"),
			}))
			r.check(fail, "--fail-fast")
			r.reruns(files{"src/b.js": cjs(1), "src/c.js": cjs(1)}, pass, "b c")
		})
	}
}

// Like ts-jest with a file of types, the transformer reads a module that no test loads, and only once.
func TestWhatJestKeepsBetweenFilesCountsForEach(t *testing.T) {
	r := newRunnerMachine(t, "jest").repo("app", twoFiles("jest -i --no-cache").and(files{
		"package.json": `{"jest": {"transform": {"src/[ab].js": "./transform.js"}, "testEnvironment": "./env.js"}}`,
		"transform.js": "let types;" + cjs(`{process: (code) => ({
			code: code + "module.exports *= " + (types ??= `+fmt.Sprintf(readsFile, "src/types.js")+`)})}`),
		"env.js": "const { createRequire } = require('module');" + cjs(`class
			extends createRequire(require.main.filename)('jest-environment-node').TestEnvironment {
			async setup() { this.global.lent = require('./src/lent'); } }`),
		"src/types.js": "1", "src/lent.js": cjs(1),
		"a.test.js": expectsOne("", "require('./src/a')", "require('./src/lent')"),
		"b.test.js": expectsOne("", "require('./src/b')", "lent"),
	}))
	r.check(pass)
	r.reruns(files{"src/lent.js": cjs("+1")}, pass, "a b")
	r.reruns(files{"src/types.js": "2"}, fail, "a b")
}
