package rules

const npmEpilogue = `code|errno|path|command|workspace|location|argv|node v|Linux|Darwin|Exit status|Failed at|Lifecycle|Test failed|This is|A complete|` +
	`Make sure|If you|not with|Tell the|You can|Or if|There is|Please include`

// TaskRunner names the rule for a report that a command failed.
const TaskRunner = "task runner"

// Exception matches the first line of an exception, as JavaScript and many others print it.
const Exception = `^\s*(?P<msg>` + thrown + `\b.*)`

// The names of the rules for a count of failures, and for one of a list that is marked as failed.
const summary, failedItem = "summary", "failed item"

// generalRules hold conventions that many tools share.
var generalRules = []Rule{
	{
		Name: "compiler", Kind: Build, Strength: Diagnostic, Generic: true,
		Keys: []string{"error:", "error :"}, Head: `^\s*(?:❌ +|:\w+\b)?` + position + `(?:-\d+)?: ?(?:(?:fatal )?[Ee]rror|ERROR): ?(?P<msg>.*)`,
		Example: "src/main.c:3:10: fatal error: zlib.h: No such file or directory\n    3 | #include <zlib.h>\n      |          ^~~~~~~~",
	},
	{
		Name: "annotated snippet", Kind: Build, Strength: Diagnostic, Generic: true,
		Keys: []string{"error: ", "error["}, Head: `^\s*error(?:\[[\w-]+\])?: ` + msg, Unless: cargoGaveUp, Next: `^\s*(?:-->|╭▸|┌─) \S+:\d`, Until: blank,
		Example: "error[unresolved-import]: Cannot resolve imported module\n  --> app/main.py:4:7",
	},
	{
		Name: "fatal warning", Kind: Lint, Strength: Thrown,
		Keys: []string{"warning"}, Head: `^` + position + `: ?(?i:warning): ` + msg, Before: `^(?:build finished with problems|Warning, treated as error|cc1\w*: \w+ warnings being treated|error: warnings found)`,
		Example: "docs/index.rst:4: WARNING: undefined label: 'setup'\nbuild finished with problems, 1 warning (with warnings treated as errors).",
	},
	{
		Name: "warning as error", Kind: Build, Strength: Diagnostic,
		Keys: []string{"warning: "}, Head: `^\s*warning: ` + msg, Before: `^Compilation failed due to warnings`, Until: blank,
		Example: "    warning: variable \"n\" is unused\n    └─ lib/cart.ex:9:3: Cart.add/1\n\nCompilation failed due to warnings while using the --warnings-as-errors option",
	},
	{
		Name: "mkdocs strict", Kind: Build, Strength: Diagnostic,
		Keys: []string{"WARNING "}, Head: `^WARNING +- +(?P<msg>(?:Doc(?:umentation)? file '(?P<file>[^']+)')?.*)`, Before: `^Aborted with \d+ .*in '?strict'? mode`, Wrapped: true,
		Example: "WARNING -  Doc file 'index.md' contains a link 'gone.md',\n           but the target is not found.\nAborted with 1 warnings in strict mode!",
	},
	{
		Name: "workflow command", Kind: Unknown, Strength: Thrown,
		Keys: []string{"::error"}, Head: `^::error(?: (?:.*?,)??file=(?P<file>[^,:]+)(?:,line=(?P<line>\d+))?.*?| .*?)?::(?P<msg>\S.*?)(?:%0A|$)`,
		Example: "::error file=app.js,line=4,col=7::Missing semicolon",
	},
	{
		Name: "file and message", Kind: Unknown, Strength: Suspicious,
		Shape: Located, Head: `^(?:❌ +)?` + file + `: ?(?P<line>\d+)(?::\d+)?:? ?(?P<msg>[^\s\d:].*)`, Unless: `^[^ ]*(?: ?(?i:warning|note|info|\[debug|in |  required from)|:in [\x60'<]| exit status \d+$)`,
		Example: "README.md:12:81 MD013/line-length Line length",
	},
	{
		Name: "exception", Kind: exception, Strength: Thrown,
		Keys: []string{"Error", "Exception", "Failure"}, Head: `^\s*(?:Uncaught |Unhandled exception\. |\[)?(?P<msg>` + thrown + `(?: \[\w+\])?(?::.*)?)$`, Next: `^\s+at \S|^Require stack`,
		Example: "TypeError: total is not a function\n    at add (/repo/src/cart.js:3:9)",
	},
	{
		Name: "numbered failure", Kind: Test, Strength: Thrown,
		Shape: Numbered, Head: `^\s*\d+\) (?P<test>[A-Za-z].*)`, After: `(?i)\bfail(?:ures?|ed|ing)\b`, Next: `(?i)error|exception|expect|assert|fail|message:`,
		Details: []string{Exception, `(?i)^\s*(?P<msg>(?:expect|assert).*)`},
		Example: "Failures:\n1) cart adds items\n  Message:\n    Expected 2 to be 3.",
	},
	{
		Name: failedItem, Kind: Unknown, Strength: Suspicious,
		Keys:    []string{"FAIL", "✗ ", "✘ ", "✕ ", "❌ "},
		Head:    `^\s*(?:[✗✘✕❌]|(?:--- |\[ *)?FAIL(?:ED)?(?: *\]|:)?)\s+\S.*[A-Za-z]|^.*\w.*[ .\[]FAIL(?:ED)?\]?(?: \([\d.]+ ?m?s\))?\s*$`,
		Unless:  `^\W*FAIL(?:ED)?\W*\d|^FAIL\t|^> Task|BUILD FAILED|^FAILED(?: \(|: )|TEST FAILED|^FAIL: \w+ \([\d.]+ ?s|\d+ FAIL`,
		Example: "checking the cart ... FAILED",
	},
	{
		Name: "diff", Kind: staleFiles, Strength: Suspicious,
		Keys: []string{"diff --git ", "diff -u ", "--- "}, Head: `^diff (?:--git a/|-u )(?P<file>\S+)|^--- (?:a/)?(?P<file>\S+?\.[a-z]+?)(?:\.orig)?(?:\t|$)`, Until: `^(?:[^-+ @\\idno]|n[^e]|o[^l]|i[^n]|d[^ie])`, Message: "{file} differs from what the step produces",
		Example: "diff --git a/api.pb.go b/api.pb.go\n--- a/api.pb.go\n+++ b/api.pb.go\n@@ -1 +1 @@\n-old\n+new",
	},
	{
		Name: "git status", Kind: staleFiles, Strength: Suspicious,
		Keys: []string{"Changes not staged for commit:"}, Through: `^no changes added`, Until: `^[^\sU]`, Message: "{file} differs from what the step produces",
		Details: []string{`^\s+(?:modified|deleted): +(?P<file>\S+)`},
		Example: "Changes not staged for commit:\n\tmodified:   api/api.pb.go\n\nno changes added to commit",
	},
	// These occur in most logs. Each form has a rule of its own, so that a log compiles only the patterns it needs.
	{
		Name: TaskRunner, Kind: Unknown, Strength: Aftermath,
		Keys:    []string{"*** [", "ELIFECYCLE", "ERR_PNPM_RECURSIVE_RUN", "ninja: build stopped", "rake aborted", "recipe for target", "errored after", "InvocationError", "tar: Error is not rec", "tar: Child returned", "tar: Exiting with", "E: Unable to fetch some archives"},
		Head:    `^`, // a rule with a Head holds even on a line that looks harmless
		Example: "make: *** [Makefile:2: all] Error 1",
	},
	{
		Name: TaskRunner, Kind: Unknown, Strength: Aftermath,
		Keys: []string{"npm ERR!", "npm error"}, Head: `^npm (?:ERR!|error)(?:\s*$| (?: |\S+@\S+ |gyp |\(node:\d+\) |\(Use .node --trace|` + npmEpilogue + `))`,
		Example: "npm error path /repo",
	},
	{
		Name: TaskRunner, Kind: Unknown, Strength: Aftermath,
		Keys:    []string{"exit code", "exit status", "exited with", "exited (", "non-zero", "command failed", `" failed`},
		Head:    `exit status [1-9]\d*$|Command failed|^The command ".*" failed|(?i:failed|exited|finished|returned|error).*(?:code|status|with|\():? ?-?[1-9]\d*\b`,
		Example: "error Command failed with exit code 1.",
	},
	{
		Name: TaskRunner, Kind: Unknown, Strength: Aftermath,
		Keys: []string{": exit ", ": FAIL code ", "evaluation failed :("}, Head: `^\s*(?:\S+: (?:exit|FAIL code) -?[1-9]\d* \(|evaluation failed :\()`,
		Example: "py: FAIL code 1 (0.82=setup[0.81]+cmd[0.01] seconds)",
	},
	{
		Name: summary, Kind: Unknown, Strength: Aftermath,
		Keys:    []string{"BUILD FAIL", "FAILURE: Build", " FAILED", "FAILED (", "FAILED: ", "FAIL: "},
		Head:    `^(?:(?:\[INFO\] )?BUILD FAIL|FAILURE: Build|> Task \S+ FAILED|FAILED(?: \(|: )|test result: FAILED|FAIL: \w+ \([\d.]+ ?s)`,
		Example: "BUILD FAILED in 2s",
	},
	{
		Name: summary, Kind: Unknown, Strength: Aftermath,
		Keys:    []string{"One or more ", "could not compile", "aborting due", "error: test failed", "Tests run: "},
		Head:    `^(?:(?:Error: )?One or more (?:errors|tests)|error: (?:[Cc]ould not compile|aborting due|test failed)|Tests run: .*(?:Failures|Errors): [1-9])`,
		Example: "Tests run: 3, Failures: 1, Errors: 0",
	},
	{
		Name: summary, Kind: Unknown, Strength: Aftermath,
		Keys:    []string{" fail", " error", " problem"},
		Head:    `^[\s=✖›]*(?:Tests?(?: Suites| Files)?:? +|Found |(?:\d+ \w+, )+)?[1-9]\d* (?:(?:snapshots? )?failed|failing|failures?|errors?|problems?)\b`,
		Example: "Tests:       1 failed, 2 passed, 3 total",
	},
}
