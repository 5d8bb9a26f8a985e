package rules

const (
	fileFailed = `^'?test failed'?$` // node:test has printed the reason above
	npmError   = `^npm (?:ERR!|error) `
	notNpm     = `^(?:[^n]|n[^p]|$)|complete log of this run|^npm (?:ERR!|error) (?:Usage:|Clean install)`
)

var nodeRules = []Rule{
	{
		Name: "jest", Kind: jest, Strength: FailedTest,
		Keys: []string{" ● "}, Head: `^\s*● (?:Test suite failed to run| (?P<msg>process\.exit .*)|(?P<test>\S.*))$`, Unless: `● (?:Console$|Validation (?:Warning|Error)|Deprecation Warning|Cannot log after)`,
		Until:   `^\s*(?:PASS|FAIL) |^Test Suites:|^Summary of all|^ › \d+ snap|^Snapshot Summary|^-+\|`,
		Above:   `^\s*FAIL +(?:\S+ +)??(?P<suite>\S+\.\w+)(?: \(.*)?$`,
		Details: []string{`^    (?P<msg>SyntaxError: (?:(?P<file>\S+\.\w+): .*\((?P<line>\d+):\d+\):?$)?.*)`},
		Rerun:   "npx jest {suite} -t {jsTest}",
		Example: "FAIL src/sum.test.js\n  ● sum › adds\n\n    expect(received).toBe(expected)\n\n    Expected: 3\n    Received: 2\n\n      at Object.toBe (src/sum.test.js:4:21)",
	},
	{
		Name: "jest settings", Kind: &Kind{Type: Build.Type, Category: Build.Category}, Strength: Crashed,
		Keys: []string{"● Validation Error"}, Head: `^● Validation Error(?P<msg>:)$`, Until: `^  Configuration Documentation`,
		Example: "● Validation Error:\n\n  Preset ts-jest not found.",
	},
	{
		Name: "jest suite", Kind: jest, Strength: Thrown,
		Keys: []string{"FAIL "}, Head: `^\s*FAIL +(?P<suite>\S+\.[cm]?[jt]sx?)(?: \(.*)?$`, Until: `^\s*(?:PASS|FAIL) |^Test Suites:`,
		Details: []string{Exception},
		Rerun:   "npx jest {suite}",
		Example: "FAIL src/sum.test.js\nadds\n    Error: no sum",
	},
	{
		Name: "vitest", Kind: Test, Strength: FailedTest,
		Keys: []string{"FAIL  "}, Head: `^\s*FAIL  (?:\|?\S+\|? +)??(?P<suite>\S+\.\w+)(?: > (?P<test>.+)| \[ .* \])$`, Until: `^⎯⎯|^ Test Files `,
		Details: []string{Exception}, Shared: true,
		Rerun:   "npx vitest run {suite} -t {jsTest}",
		Example: " FAIL  src/sum.test.ts > sum > adds\nAssertionError: expected 2 to be 3\n ❯ src/sum.test.ts:4:21",
	},
	{
		Name: "vitest unhandled", Kind: Test, Strength: Crashed,
		Keys: []string{"⎯ Unhandled ", "⎯ Uncaught ", "⎯ Startup "}, Head: `^⎯+ (?:Unhandled Rejection|Unhandled Error|Uncaught Exception|Startup Error) ⎯`,
		Until:   `^⎯⎯+(?:$|\[| Failed)|^The latest test|^ Test Files `, // the banner of all such errors may fall in between
		Details: []string{Exception, `^This error originated in "(?P<suite>[^"]+)"`},
		Rerun:   "npx vitest run {suite}",
		Example: "⎯⎯⎯⎯ Unhandled Rejection ⎯⎯⎯⎯\nError: closed\n ❯ src/sum.ts:4:21\n\nThis error originated in \"src/sum.test.ts\" test file.",
	},
	{
		Name: "playwright", Kind: Test, Strength: FailedTest,
		Shape: Numbered, Head: `^\s+\d+\) (?:\[.+?\] › )?(?P<at>` + fileLine + `):\d+ › (?P<test>.+?)[ ─]*$`,
		Details: []string{Exception},
		Rerun:   "npx playwright test {at}",
		Example: "  1) [chromium] › e2e/login.spec.ts:7:5 › signs in ───\n\n    Error: expect(locator).toBeVisible() failed",
	},
	{
		Name: "mocha", Kind: Test, Strength: FailedTest,
		Shape: Numbered, After: `^\s+\d+ failing$`, Head: `^\s+\d+\) ?(?P<test>.*?):?$`, Until: `^\S.*(?:ERR|rror|%|\|)|^[=\[>-]`,
		Details: []string{Exception, `^ {7,}(?P<subtest>\S.*):$`},
		Rerun:   "npx mocha -g {jsTest}",
		Example: "  1 failing\n\n  1) sum\n       adds:\n     AssertionError: expected 2 to equal 3\n      at Context.<anonymous> (test/sum.js:4:12)",
	},
	{
		Name: "node:test", Kind: Test, Strength: FailedTest,
		Keys: []string{"test at "}, Head: `^test at (?P<suite>\S+):\d+:\d+$`, Until: `^[^\s✖]`,
		Details: []string{`^✖ (?P<test>.+?)(?: \([\d.]+ms\))?$`, Exception, `^  ` + msg}, Redundant: fileFailed,
		Rerun:   "node --test {suite}",
		Example: "test at sum.test.js:3:1\n✖ adds (1.5ms)\n  Error: no sum\n      at TestContext.<anonymous> (/repo/sum.test.js:4:9)",
	},
	{
		Name: "node:test tap", Kind: Test, Strength: FailedTest,
		Keys: []string{"not ok "}, Head: `^\s*not ok \d+ - (?P<test>.+)`, Unless: `# (?:TODO|SKIP)`, Next: `^\s+duration_ms: `, Through: `^\s+\.\.\.$`,
		Details: []string{`^\s+location: '(?P<suite>.+):\d+:\d+'`, `^\s+error: ['"\x60](?P<msg>.+).$`, `^\s+error: (?P<msg>\|-)$`}, Redundant: `^\d+ subtests? failed|` + fileFailed,
		Rerun:   "node --test {suite}",
		Example: "not ok 1 - adds\n  ---\n  duration_ms: 1.2\n  location: '/repo/sum.test.js:3:1'\n  error: 'no sum'\n  ...",
	},
	{
		Name: "node syntax", Kind: Build, Strength: Thrown, // its stack has only the file that loaded the broken one
		Keys: []string{"SyntaxError: "}, Head: `^(?P<msg>SyntaxError: .*)`, Next: `^\s+at \S*(?:wrapSafe|[cC]ompileFunction|compileSourceTextModule|moduleStrategy) `,
		Above:   `^(?:file://)?` + fileLine + `$`,
		Example: "/repo/sum.js:9\nvar = ;\n    ^\n\nSyntaxError: Unexpected token '='\n    at wrapSafe (node:internal/modules/cjs/loader:1464:18)\n    at Object.<anonymous> (/repo/test.js:2:8)",
	},
	{
		Name: "bun test", Kind: Test, Strength: Listed,
		Keys: []string{"(fail) "}, Head: `^\(fail\) (?P<test>.+?)(?: \[[\d.]+m?s\])?$`, Until: blank,
		Above:   `^error: ` + msg + `|^(?P<msg>\w*Error: .*)|^\((?:pass|fail)\) `,
		Rerun:   "bun test -t {jsTest}",
		Example: "error: expect(received).toBe(expected)\n\nExpected: 3\nReceived: 2\n\n      at <anonymous> (/repo/sum.test.js:4:9)\n(fail) sum > adds [0.12ms]",
	},
	{
		Name: "deno test", Kind: Test, Strength: FailedTest,
		Keys: []string{" => "}, Head: `^(?P<test>\S.*) => (?P<suite>\S+):\d+:\d+$`, Next: `^error: `, After: `^ ERRORS$`, Until: `^ FAILURES$`,
		Details: []string{`^error: ` + msg},
		Example: " ERRORS\n\nadds => ./sum_test.ts:3:6\nerror: AssertionError: no sum\n    at file:///repo/sum_test.ts:4:9\n\n FAILURES",
	},
	{
		Name: "ava", Kind: Test, Strength: Listed,
		Keys: []string{"✘ [fail]: "}, Head: `^\s*✘ \[fail\]: (?P<test>.+)`,
		Example: "  ✘ [fail]: sum › adds",
	},
	{
		Name: "tsc", Kind: Typecheck, Strength: Diagnostic,
		Keys: []string{"error TS"}, Head: `(?:(?P<file>\S+\.\w+)[(:](?P<line>\d+)[,:]\d+(?:\):| -) |^\s*)error (?P<msg>TS\d+: .*)`,
		Rerun:   "npx tsc --noEmit",
		Example: "src/sum.ts(4,7): error TS2304: Cannot find name 'total'.",
	},
	{
		Name: "next build", Kind: Typecheck, Strength: Diagnostic,
		Keys: []string{"Type error: "}, Head: `^Type error: ` + msg, Above: `^` + position + `$`,
		Example: "./app/page.tsx:4:7\nType error: Cannot find name 'total'.",
	},
	{
		Name: "next prerender", Kind: &Kind{Type: Build.Type, Category: Build.Category}, Strength: Thrown,
		Keys:    []string{"Error occurred prerendering page", "Error: Failed to collect page data"},
		Example: "Error occurred prerendering page \"/cart\".",
	},
	{
		Name: "svelte-check", Kind: Typecheck, Strength: Diagnostic,
		Keys: []string{" (ts)", " (js)"}, Head: `^Error: (?P<msg>.*) \([jt]s\)$`, Above: `^` + position + `$`,
		Example: "/repo/src/routes/(shop)/[id]/+page.svelte:4:7\nError: Cannot find name 'total'. (ts)",
	},
	{
		Name: "angular", Kind: Build, Strength: Diagnostic,
		Keys: []string{" - error NG"}, Head: position + ` - error (?P<msg>NG\d+: .*)`,
		Example: "Error: src/app/cart.html:1:1 - error NG8001: 'app-sum' is not a known element",
	},
	{
		Name: "eslint", Kind: Lint, Strength: Diagnostic,
		Shape: Numbered, Head: `^\s*(?P<line>\d+):\d+\s+(?:error|Error:|✖)\s+` + msg, Above: `^(?P<file>\S+\.\w+)$`,
		Hint: "`npx eslint --fix {script}` repairs what it can.", Rerun: "npx eslint {script}",
		Example: "/repo/src/sum.js\n  4:7  error  'total' is not defined  no-undef",
	},
	{
		Name: "eslint warning", Kind: Lint, Strength: Listed,
		Shape: Numbered, Head: `^\s*(?P<line>\d+):\d+\s+warning\s+` + msg, Above: `^(?P<file>\S+\.\w+)$`, Before: `^ESLint found too many warnings`,
		Rerun:   "npx eslint --max-warnings 0 {file}",
		Example: "/repo/src/sum.js\n  4:7  warning  Unexpected console statement  no-console\n\nESLint found too many warnings (maximum: 0).",
	},
	{
		Name: "biome", Kind: Lint, Strength: Thrown,
		Keys: []string{"━━━━"}, Head: `^` + file + `(?::(?P<line>\d+):\d+)? (?:lint|format|parse|assist|organize)\S* .*━`, Next: `^\s+[×✖] `,
		Details: []string{`^\s+[×✖] ` + msg},
		Rerun:   "npx biome check {file}",
		Example: "src/sum.ts:4:7 lint/style/useConst ━━━━━━\n\n  × This let declares a variable that is only assigned once.",
	},
	{
		Name: "prettier", Kind: format, Strength: Diagnostic,
		Keys: []string{"[warn] "}, After: `^Checking formatting`, Head: `^\[warn\] (?P<file>\S+\.\w+)$`, Message: "{file} is not formatted",
		Hint: "Run `npx prettier --write {file}`.", Rerun: "npx prettier --check {file}",
		Example: "Checking formatting...\n[warn] src/sum.js",
	},
	{
		Name: "prettier syntax", Kind: Build, Strength: Diagnostic,
		Keys: []string{": SyntaxError: "}, Head: `^` + file + `: (?P<msg>SyntaxError: .*) \((?P<line>\d+):\d+\)$`,
		Example: "[error] src/sum.js: SyntaxError: Unexpected token (1:7)",
	},
	{
		Name: "node-gyp", Kind: Build, Strength: Diagnostic,
		Keys: []string{"gyp ERR! stack Error: "}, Head: `gyp ERR! stack Error: ` + msg, Unless: `failed with exit code`,
		Hint:    "A native addon could not be built. It needs Python, make, a C++ compiler and Node's headers.",
		Example: "npm error code 1\nnpm error gyp ERR! configure error\nnpm error gyp ERR! stack Error: not found: make",
	},
	{
		Name: "npm lockfile", Kind: npmLockfile, Strength: Crashed,
		Keys: []string{
			"can only install packages when your", "command can only install with an existing", "ERR_PNPM_OUTDATED_LOCKFILE", "ERR_PNPM_NO_LOCKFILE",
			"ERR_PNPM_LOCKFILE", "lockfile needs to be updated", "lockfile would have been modified", "lockfile had changes, but",
		},
		Head: `^(?:npm (?:ERR!|error) |error )?\s*` + msg, Until: notNpm,
		Example: "error Your lockfile needs to be updated, but yarn was run with `--frozen-lockfile`.",
	},
	{
		Name: "npm install", Kind: npmInstall, Strength: Crashed,
		Keys: []string{" code E"}, Head: npmError + `code E(?:RESOLVE|TARGET|40\d|NOTCACHED|BADPLATFORM|INTEGRITY|NOENT|OVERRIDE|UNSUPPORTED\w+)`, Until: notNpm,
		Details: []string{npmError + `(?P<msg>(?:ERESOLVE|notarget|40\d|notsup|enoent|request|sha\d+)\b.+)`},
		Example: "npm error code ETARGET\nnpm error notarget No matching version found for left-pad@9.",
	},
	{
		Name: "npm", Kind: Unknown, Strength: Thrown,
		Keys: []string{" code E"}, Head: npmError + `code E[A-Z_]+$`, Unless: `ELIFECYCLE`, Until: notNpm,
		Details: []string{npmError + `(?P<msg>\S+ \S+ \S.*)`},
		Example: "npm error code EWORKSPACES\nnpm error This command does not support workspaces.",
	},
	{
		Name: "pnpm or yarn install", Kind: npmInstall, Strength: Thrown,
		Keys:    []string{"ERR_PNPM_NO_MATCHING", "ERR_PNPM_FETCH", "ERR_PNPM_PEER", "Couldn't find any versions for", "No candidates found"},
		Example: " ERR_PNPM_NO_MATCHING_VERSION  No matching version found for left-pad@9",
	},
	{
		Name: "npm audit", Kind: vulnerable, Strength: Crashed,
		Keys: []string{"# npm audit report"}, Until: `^To address|^Some issues`,
		Details: []string{`^(?P<msg>.+) - https://`},
		Rerun:   "npm audit",
		Example: "# npm audit report\n\nleft-pad  <2.0.0\nSeverity: high\nInjection in left-pad - https://example.com/advisory",
	},
	{
		Name: "npm script", Kind: Build, Strength: Thrown,
		Keys: []string{"missing script: "}, Head: `(?P<msg>[Mm]issing script: .*)`,
		Hint:    "`npm run` lists the scripts that exist.",
		Example: "npm error Missing script: \"lint\"",
	},
	{
		Name: "esbuild", Kind: Build, Strength: Thrown,
		Keys: []string{"✘ [ERROR] "}, Head: `^✘ \[ERROR\] ` + msg,
		Example: "✘ [ERROR] Could not resolve \"./gone.js\"\n\n    src/app.js:1:14:",
	},
	{
		Name: "bundler", Kind: Build, Strength: Thrown,
		Keys: []string{"ERROR in ", "error during build", "RollupError: "}, Head: `^(?:ERROR in ` + file + `|error during build:)|(?P<msg>RollupError: .*)`, Until: blank,
		Details: []string{`^(?P<msg>(?:Module|\[|\w*Error|\S+ \(\d+:\d+\): ).*)`, `^file: ` + file + `(?::(?P<line>\d+))?`},
		Example: "ERROR in ./src/app.js 3:0-24\nModule parse failed: Unexpected token (3:4)",
	},
	{
		Name: "node module", Kind: npmModule, Strength: Cause,
		Keys:    []string{"Cannot find module '", "Cannot find package '", "Can't resolve '", "Failed to resolve import"},
		Example: "Cannot find module 'left-pad' from 'src/sum.js'",
	},
}
