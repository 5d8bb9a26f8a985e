package rules

const (
	pythonError = `^[\s|]*(?P<msg>(?:\w+\.)*[A-Z]\w*(?:Error|Exception|Warning|Exit|Interrupt|Failed|Expired|Timeout)\b(?::.*)?)$`
	mypyCode    = `^(?:[^\s:]+(?: .*)?  )?\[[a-z-]+\]$` // ends a message that was wrapped
	pythonFile  = `^(?P<file>(?:[A-Za-z]:)?[^\s:]+\.(?:pyi?|ipynb)):(?P<line>\d+):(?:\d+:)? `
)

var pythonRules = []Rule{
	{
		Name: "pytest", Kind: pytest, Strength: FailedTest,
		Keys: []string{"___ ", "_ test", "_ ERROR "}, Redundant: `^\[gw\d+\] \w+ -- `, // a crashed worker's test is named in the summary alone
		After:   `^=+ (?:FAILURES|ERRORS) =+$`,
		Head:    `^_+ (?:ERROR (?:collecting|at \w+ of) )?(?P<test>[^_ ].*?) _+$`,
		Until:   `^={3,} .* ={3,}$|^-+ (?:coverage:|generated xml)|^\d+ (?:failed|error)`,
		Details: []string{`^E +(?P<msg>(?:Syntax|Indentation|Tab)Error: .*)`, `^E\s+` + msg, pythonError, `^(?P<msg>Expected(?::| nothing))$`, `^(?P<suite>[^\s:]*test[^\s:/]*\.py):\d+:`}, InnermostLast: true,
		Rerun:   "pytest {pytest}",
		Example: "=== FAILURES ===\n____ test_sum ____\n>   assert add(1, 1) == 3\nE   assert 2 == 3\n\ntests/test_sum.py:4: AssertionError\n=== 1 failed in 0.1s ===",
	},
	{
		Name: "pytest-timeout", Kind: Timeout, Strength: Crashed,
		Keys: []string{"+ Timeout +"}, Head: `\+{3} Timeout \+{3}`, Next: `Stack of `, Unless: `^\++ Timeout`, Through: `^\+{3,} Timeout \+`,
		Details: []string{`^  File "[^"]+", line \d+, in (?P<test>test\w+)`}, InnermostLast: true, Message: "it timed out in {file}",
		Rerun:   "pytest -k {test}",
		Example: "tests/test_c.py +++++ Timeout +++++\n~~~ Stack of MainThread (1) ~~~\n  File \"/repo/tests/test_c.py\", line 7, in test_sort\n    wait()\n+++++ Timeout +++++",
	},
	{
		Name: "pytest conftest", Kind: pytest, Strength: Crashed,
		Keys: []string{"while loading conftest"}, Through: `^E +[\w.]+: `,
		Details: []string{`^E +(?P<msg>[\w.]+: .*)`}, InnermostLast: true,
		Rerun:   "pytest --collect-only",
		Example: "ImportError while loading conftest '/repo/conftest.py'.\nconftest.py:1: in <module>\n    import yaml\nE   ModuleNotFoundError: No module named 'yaml'",
	},
	{
		Name: "no tests", Kind: Test, Strength: Cause,
		Keys:    []string{"no tests ran in ", "No tests found, exiting with code 1", "No test files found, exiting with code 1", "No tests were executed!", "No tests found for given includes"},
		Hint:    "No test matched. Check the folder, the file names and any filter.",
		Example: "=== no tests ran in 0.01s ===",
	},
	{
		Name: "pytest summary", Kind: pytest, Strength: Listed,
		Keys: []string{"FAILED ", "ERROR "}, Head: `^(?:FAILED|ERROR) (?P<test>(?P<file>[^\s:]+\.py)(?:::[^\s\[]+(?:\[.*?\])?)?)(?: - ` + msg + `|\s*$)`,
		Rerun:   "pytest {test}",
		Example: "FAILED tests/test_sum.py::test_sum[a b] - assert 2 == 3",
	},
	{
		Name: "pytest progress", Kind: pytest, Strength: Thrown,
		Keys: []string{" FAILED"}, Head: `^(?P<test>(?P<file>[^\s:]+\.py)::.+) FAILED\b|^\[gw\d+\] .*FAILED (?P<test>(?P<file>[^\s:]+\.py)::.+)`,
		Rerun:   "pytest {test}",
		Example: "tests/test_sum.py::test_sum FAILED   [ 50%]",
	},
	{
		Name: "unittest import", Kind: Build, Strength: FailedTest,
		Keys: []string{"ERROR: "}, Head: `^ERROR: \S+ \(unittest\.loader\._FailedTest`,
		Until:   `^={70}$|^Ran \d+ tests? in`,
		Details: []string{`^(?P<msg>(?:[^I\s]|I[^m])[\w.]*(?:Error|Exception): .*|ImportError: [^F].*)`, pythonError}, InnermostLast: true, // past "ImportError: Failed to import"
		Example: "ERROR: test_sum (unittest.loader._FailedTest.test_sum)\nImportError: Failed to import test module: test_sum\nTraceback (most recent call last):\n  File \"/repo/sum.py\", line 5\n    def f(:\nSyntaxError: invalid syntax",
	},
	{
		Name: "unittest", Kind: Test, Strength: FailedTest,
		Keys: []string{"FAIL: ", "ERROR: "}, Head: `^(?:FAIL|ERROR): (?:\w+ \((?P<test>[\w.]+\.test\w*)\).*|(?P<test>\S.*))$`, Next: `^-{70}$`,
		Until:   `^={70}$|^Ran \d+ tests? in`,
		Details: []string{pythonError, `^File "(?P<file>[^"]+)", line (?P<line>\d+), in `}, InnermostLast: true, // unindented, it is a doctest's example
		Rerun:   "python -m unittest {unittest}",
		Example: "FAIL: test_sum (tests.SumTest)\n----------------------------------------------------------------------\nTraceback (most recent call last):\n  File \"tests.py\", line 5, in test_sum\n    self.assertEqual(2, 3)\nAssertionError: 2 != 3",
	},
	{
		Name: "python fatal", Kind: Crash, Strength: Crashed,
		Keys: []string{"Fatal Python error"}, Head: `(?P<msg>Fatal Python error: .*)`, Until: `^[^\sCTS]`,
		Details: []string{`^  File "(?P<file>[^"]+)", line (?P<line>\d+) in (?P<test>test\w+)`},
		Rerun:   "pytest {file} -k {test}",
		Example: "Fatal Python error: Segmentation fault\n\nCurrent thread 0x00007f (most recent call first):\n  File \"/repo/tests/test_c.py\", line 7 in test_sort",
	},
	{
		Name: "python traceback", Kind: exception, Strength: Thrown,
		Keys: []string{"Traceback (most recent call last)"}, Head: `Traceback \(most recent call last\):$`,
		Through: `^[A-Za-z_][\w.]*(?::|$)|^\s*(?:\w+\.)+[A-Z]\w*: |` + pythonError,
		Details: []string{pythonError, `^(?P<msg>[A-Za-z_][\w.]*: .*|\s*(?:\w+\.)+[A-Z]\w*: .*)`}, InnermostLast: true,
		Example: "Traceback (most recent call last):\n  File \"run.py\", line 3, in <module>\n    main()\n  File \"app/main.py\", line 8, in main\n    d['k']\nKeyError: 'k'",
	},
	{
		Name: "python syntax", Kind: Build, Strength: Thrown,
		Keys: []string{`File "`}, Head: `^\s+File "(?P<file>[^"]+)", line (?P<line>\d+)$`, Through: `^\s*\w+Error: `,
		Next: `^\s*\w+Error: `, Details: []string{pythonError},
		Example: "  File \"run.py\", line 1\n    def f(:\n          ^\nSyntaxError: invalid syntax",
	},
	{
		Name: "mypy --pretty", Kind: Typecheck, Strength: Diagnostic,
		Keys: []string{": error: "}, Head: pythonFile + `error: ` + msg, Unless: `\]$`, Next: mypyCode, Through: mypyCode, Wrapped: true,
		Rerun:   "mypy {file}",
		Example: "app/main.py:1: error: Cannot find implementation or library stub for module named\n\"yaml\"  [import-not-found]\n    import yaml",
	},
	{
		Name: "mypy", Kind: Typecheck, Strength: Diagnostic,
		Keys: []string{": error: "}, Head: pythonFile + `error: ` + msg,
		Rerun:   "mypy {file}",
		Example: "app/main.py:8: error: Name \"total\" is not defined  [name-defined]",
	},
	{
		Name: "pyright", Kind: Typecheck, Strength: Diagnostic,
		Keys: []string{" - error: "}, Head: `^\s*` + position + ` - error: ` + msg,
		Rerun:   "pyright {file}",
		Example: "  /repo/app/main.py:8:5 - error: \"total\" is not defined (reportUndefinedVariable)",
	},
	{
		Name: "ruff format", Kind: format, Strength: Diagnostic,
		Keys: []string{"Would reformat: ", "File would be reformatted"}, Head: `^(?P<msg>Would reformat: ` + file + `|unformatted: .*)`,
		Hint: "Run `ruff format`.", Rerun: "ruff format --check {file}",
		Example: "Would reformat: app/main.py",
	},
	{
		Name: "black", Kind: format, Strength: Diagnostic,
		Keys: []string{"would reformat "}, Head: `^would reformat ` + file,
		Hint: "Run `black {file}`.", Rerun: "black --check {file}",
		Example: "would reformat /repo/app/main.py",
	},
	{
		Name: "ruff", Kind: Lint, Strength: Diagnostic,
		Shape: Coded, Keys: []string{"invalid-syntax: "}, Head: `^(?P<msg>(?:[A-Z]+\d+|invalid-syntax:) .*)`, Next: `^\s*--> \S+\.(?:pyi?|ipynb):`, Until: blank,
		Hint: "`ruff check --fix` repairs what it can.", Rerun: "ruff check {file}",
		Example: "F821 Undefined name `total`\n --> app/main.py:8:5\n  |",
	},
	{
		Name: "ruff grouped", Kind: Lint, Strength: Diagnostic,
		Shape: Numbered, Head: `^ +(?P<line>\d+):\d+ +(?P<msg>[A-Z]+\d+ .*)`, Above: `^(?P<file>\S+\.pyi?):$`,
		Rerun:   "ruff check {file}",
		Example: "app/main.py:\n  1:8 F401 [*] `os` imported but unused",
	},
	{
		Name: "python linter", Kind: Lint, Strength: Diagnostic,
		Keys: []string{".py:", ".pyi:"}, Head: pythonFile + `(?P<msg>[A-Z]+\d+:? .*)`,
		Example: "app/main.py:1:1: F401 'os' imported but unused",
	},
	{
		Name: "bandit", Kind: Lint, Strength: Diagnostic,
		Keys: []string{">> Issue: ["}, Head: `^>> Issue: ` + msg, Until: `^-{20}`,
		Details: []string{`^\s+Location: ` + fileLine},
		Rerun:   "bandit {file}",
		Example: ">> Issue: [B602:subprocess_popen_with_shell_equals_true] subprocess call with shell=True identified\n   Location: ./run.py:3:0",
	},
	{
		Name: "pip network", Kind: network, Strength: Crashed,
		Keys: []string{"Retry(total=0"}, Head: `after (?P<msg>connection broken by .*)`, Next: `^\s*ERROR: Could not (?:find a version|install)`, Through: `^\s*ERROR: (?:No matching|Could not install)`,
		Example: "WARNING: Retrying (Retry(total=0)) after connection broken by 'ReadTimeoutError': /simple/a/\nERROR: Could not find a version that satisfies the requirement a\nERROR: No matching distribution found for a",
	},
	{
		Name: "pip", Kind: pipInstall, Strength: Crashed,
		Keys:    []string{"ERROR: Could not find a version", "ERROR: Cannot install", "ERROR: Could not open requirements"},
		Example: "ERROR: Cannot install a==1 and b==2 because these package versions have conflicting dependencies.",
	},
	{
		Name: "pip build", Kind: pipInstall, Strength: Suspicious,
		Keys:    []string{"subprocess-exited-with-error", "Failed building wheel", "metadata-generation-failed", "No matching distribution found"},
		Example: "  ERROR: Failed building wheel for lxml",
	},
	{
		Name: "python module", Kind: pythonModule, Strength: Cause,
		Keys:    []string{"No module named "},
		Example: "/usr/bin/python3: No module named pytest",
	},
	{
		Name: "pre-commit", Kind: Lint, Strength: Listed,
		Keys: []string{"..Failed"}, Head: `^(?P<msg>.+?)\.{2,}Failed$`, Until: `\.\.(?:Passed|Failed)$|Skipped$|^pre-commit hook|:\d+:`,
		Details: []string{`^- hook id: (?P<hook>\S+)`},
		Rerun:   "pre-commit run {hook} --all-files",
		Example: "trim trailing whitespace.......Failed\n- hook id: trailing-whitespace\n- exit code: 1\n\nFixing README.md",
	},
}
