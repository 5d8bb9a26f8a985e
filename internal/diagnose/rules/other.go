package rules

// TAP names the rule for a TAP result with a YAML block, which needs more than patterns to read.
const TAP = "tap with yaml"

const notOK = `^\s*not ok \d+ (?:- )?(?P<test>.+)`

var otherRules = []Rule{
	{
		Name: "rspec", Kind: Test, Strength: FailedTest,
		Shape: Numbered, Head: `^\s+\d+\) (?P<test>.+)`, Next: `^\s+(?:Failure/Error:|Got \d+ failures)`, After: `^Failures:$`,
		Details: []string{`^ {7}` + msg, `^\s+Failure/Error: ` + msg},
		Rerun:   "bundle exec rspec -e {test}",
		Example: "Failures:\n\n  1) Cart adds\n     Failure/Error: cart.add\n\n     NoMethodError:\n       undefined method `add'\n     # ./spec/cart_spec.rb:4:in `block'",
	},
	{
		Name: "rspec load", Kind: Test, Strength: Crashed,
		Keys: []string{"An error occurred while loading"}, Head: `^An error occurred while loading ` + file, Until: `^Finished in|^No examples found`,
		Details: []string{`^(?P<msg>[A-Z][\w:]*:)$`},
		Rerun:   "bundle exec rspec {file}",
		Example: "An error occurred while loading ./spec/cart_spec.rb.\nFailure/Error: Cart\n\nNameError:\n  uninitialized constant Cart",
	},
	{
		Name: "rspec summary", Kind: Test, Strength: Listed,
		Keys: []string{"rspec ./"}, Head: `^rspec (?P<at>` + fileLine + `) # (?P<test>.+)`,
		Rerun:   "bundle exec rspec {at}",
		Example: "rspec ./spec/cart_spec.rb:2 # Cart adds",
	},
	{
		Name: "minitest", Kind: Test, Strength: FailedTest,
		Keys: []string{"Failure:", "Error:"}, Head: `^(?:\s+\d+\) )?(?:Failure|Error):$`, Next: `^\S+#test_`, Until: `^[.EFS]+$|^Finished in|^\d+ runs, |^(?:bin/)?rails test |^\s+\d+\) `,
		Details: []string{`^(?P<test>\S+#test_.*?)(?: \[` + fileLine + `\])?(?P<msg>:)$`},
		Example: "Failure:\nCartTest#test_sum [test/cart_test.rb:9]:\n--- expected\n+++ actual\n@@ -1 +1 @@\n-[3]\n+[2]",
	},
	{
		Name: "test-unit", Kind: Test, Strength: FailedTest,
		Keys: []string{"Failure: test", "Error: test"}, Head: `^(?:Failure|Error): (?P<test>test\w*.*?\([\w:]+\))(?:: ?(?P<msg>.*))?$`, Until: `^={70}`,
		Details: []string{`^(?P<msg><.*> expected but was)$`},
		Example: "Error: test_sum(CartTest):\n  NoMethodError: undefined method `add'\nlib/cart.rb:9:in `sum'",
	},
	{
		Name: "ruby exception", Kind: exception, Strength: Thrown,
		Keys: []string{":in `", ":in '"}, Head: `^` + fileLine + `:in \S.*?': (?P<msg>.* \([A-Z][\w:]+\))$`,
		Example: "app.rb:3:in 'Cart#add': closed (IOError)\n\tfrom app.rb:9:in '<main>'",
	},
	{
		Name: "rubocop", Kind: Lint, Strength: Diagnostic,
		Keys: []string{": C: ", ": W: ", ": E: ", ": F: "}, Head: `^` + position + `: [CWEF]: ` + msg,
		Rerun:   "bundle exec rubocop {file}",
		Example: "app.rb:1:1: C: Style/Documentation: Missing top-level documentation comment.",
	},
	{
		Name: "phpunit", Kind: Test, Strength: FailedTest,
		Shape: Numbered, After: `^There (?:was|were) \d+ (?:failure|error)`, Head: `^\d+\) (?P<test>[\w\\]+::\w+)`,
		Until:   `^(?:FAILURES|ERRORS)!|^--$`,
		Rerun:   "vendor/bin/phpunit --filter {phpTest}",
		Example: "There was 1 error:\n\n1) Shop\\CartTest::testSum\nTypeError: no sum\n\n/repo/src/Cart.php:9\n\nERRORS!",
	},
	{
		Name: "pest", Kind: Test, Strength: FailedTest,
		Keys: []string{"FAILED  "}, Head: `^\s+FAILED  (?P<test>[\w\\]+ > .+?)(?:  +\w+)?$`, Until: `^\s+(?:──|Tests: )`,
		Example: "   FAILED  Tests\\CartTest > it adds\n  Failed asserting that 2 is identical to 3.\n\n  at tests/CartTest.php:9",
	},
	{
		Name: "phpstan", Kind: Typecheck, Strength: Diagnostic,
		Keys: []string{"  Line  "}, Head: `^  Line +(?P<file>\S+\.php)`, Next: `^ -{4,} -{4,}`, Until: blank,
		Details: []string{`^  :?(?P<line>\d+) +` + msg},
		Example: "  Line   src/Cart.php\n ------ -----------------\n  9      Undefined variable: $total\n ------ -----------------",
	},
	{
		Name: "php fatal", Kind: exception, Strength: Thrown,
		Keys: []string{"Fatal error: ", "Parse error: "}, Head: `^(?:PHP )?(?:Fatal|Parse) error: +(?P<msg>.*) in ` + file + `(?: on line |:)(?P<line>\d+)`,
		Example: "PHP Parse error:  syntax error, unexpected '}' in /repo/src/Cart.php on line 9",
	},
	{
		Name: "nuget", Kind: installer, Strength: Diagnostic,
		Keys: []string{"error NU1"}, Head: `^\s*(?:` + file + ` ?: )?error (?P<msg>NU1\d+: .*?)(?: \[[^\]]+\])?$`,
		Example: "/repo/Shop/Shop.csproj : error NU1101: Unable to find package LeftPad. [/repo/Shop.sln]",
	},
	{
		Name: "msbuild", Kind: Build, Strength: Diagnostic,
		Keys: []string{": error ", ": fatal error "}, Head: `^\s*(?:\d+>)?(?P<file>(?:[A-Za-z]:)?[^\s(:][^(:]*?)(?:\((?P<line>\d+)[,\d]*\))? ?: (?:fatal )?error (?P<msg>[A-Z]+\d+: .*?)(?: \[[^\]]+proj[^\]]*\])?$`,
		Example: "/repo/Shop/Cart.cs(9,13): error CS0103: The name 'total' does not exist in the current context [/repo/Shop/Shop.csproj]",
	},
	{
		Name: "dotnet test", Kind: Test, Strength: FailedTest,
		Keys: []string{"Failed "}, Head: `^\s*Failed (?P<test>[^\s(]+).* \[[^\]]+\]$`, Next: `^\s*Error Message:`, Until: `^\s*(?:Passed|Failed|Skipped)[! ]|^$`,
		Details: []string{`^\s*Error Message(?P<msg>:)$`},
		Rerun:   "dotnet test --filter {test}",
		Example: "  Failed Shop.CartTests.Adds [3 ms]\n  Error Message:\n   Assert.Equal() Failure\nExpected: 3\nActual:   2\n  Stack Trace:\n     at Shop.CartTests.Adds() in /repo/Tests/CartTests.cs:line 9",
	},
	{
		Name: "xunit", Kind: Test, Strength: Listed,
		Keys: []string{" [FAIL]"}, Head: `(?P<test>\w+\.[\w.]+)(?:\(.*\))? \[FAIL\]$`,
		Example: "    Shop.CartTests.Adds [FAIL]\n      Assert.Equal() Failure",
	},
	{
		Name: "exunit", Kind: Test, Strength: FailedTest,
		Shape: Numbered, Head: `^\s+\d+\) (?:doc)?test (?P<test>.+ \([\w.]+\))$`,
		Details: []string{`^\s+(?P<at>` + fileLine + `)$`, `^\s+(?P<msg>[A-Z*].*|match .*)`},
		Rerun:   "mix test {at}",
		Example: "  1) test adds (CartTest)\n     test/cart_test.exs:4\n     Assertion with == failed",
	},
	{
		Name: "elixir exception", Kind: exception, Strength: Thrown,
		Keys: []string{"** ("}, Head: `^\*\* (?P<msg>\([A-Z][\w.]*\) .*)`,
		Example: "** (CompileError) lib/cart.ex:4: undefined function total/0",
	},
	{
		Name: TAP, Kind: Test, Strength: FailedTest,
		Keys: []string{"not ok "}, Head: notOK, Unless: `(?i)# (?:TODO|SKIP)`, Next: `^\s+---$`, Through: `^\s+\.\.\.$`,
		Example: "not ok 2 adds\n  ---\n    file: sum.js\n    line: 4\n    found: 2\n    wanted:\n      - 3\n  ...",
	},
	{
		Name: "tap", Kind: Test, Strength: FailedTest,
		Keys: []string{"not ok "}, Head: notOK, Unless: `(?i)# (?:TODO|SKIP)`, Until: `^\s*(?:(?:not )?ok \d|1\.\.\d|$)|^[^\s#]`,
		Example: "not ok 2 adds\n# (in test file sum.bats, line 9)",
	},
	{
		Name: "perl test", Kind: Test, Strength: FailedTest,
		Keys: []string{"#   Failed test"}, Head: `^\s*#   Failed test(?: '(?P<test>.*)'$| at )`, Until: `^\s*[^#\s]|^\s*# Looks like|^$`,
		Details: []string{`^\s*#   at ` + file + ` line (?P<line>\d+)\.$`, `^\s*# +(?P<msg>(?:[^a\s]|a[^t]).*)`},
		Rerun:   "prove -lv {file}",
		Example: "#   Failed test 'adds'\n#   at t/sum.t line 4.\n#          got: '2'\n#     expected: '3'",
	},
	{
		Name: "dart analyze", Kind: Lint, Strength: Diagnostic,
		Keys: []string{"error • ", "warning • ", "info • "}, Head: `^\s*(?:error|warning|info) • (?P<msg>.+) • ` + position + ` • `,
		Example: "  error • Undefined name 'total' • lib/main.dart:12:5 • undefined_identifier",
	},
	{
		Name: "flutter test", Kind: Test, Strength: FailedTest,
		Keys: []string{"CAUGHT BY FLUTTER TEST"}, Head: `EXCEPTION CAUGHT BY FLUTTER TEST`, Through: ` \[E\]$`,
		Details: []string{`^The following .*(?P<msg>:)$`, `^\d\d:\d\d [-+~\d ]+: (?:\S+\.dart: )?(?P<test>.+) \[E\]$`},
		Example: "══╡ EXCEPTION CAUGHT BY FLUTTER TEST FRAMEWORK ╞══\nThe following TestFailure was thrown running a test:\nExpected: <3>\n  Actual: <2>\n#4 main (file:///repo/test/sum_test.dart:6:5)\n00:01 +0 -1: adds [E]",
	},
	{
		Name: "dart test", Kind: Test, Strength: FailedTest,
		Keys: []string{" [E]"}, Head: `^\d\d:\d\d [-+~\d ]+: (?:(?P<suite>\S+\.dart): )?(?P<test>.+) \[E\]$`,
		Details: []string{`^\s+(?P<file>[^\s:]+\.dart) (?P<line>\d+):\d+`},
		Example: "00:01 +0 -1: test/sum_test.dart: adds [E]\n  Expected: <3>\n    Actual: <2>\n  test/sum_test.dart 6:5  main.<fn>",
	},
	{
		Name: "shellcheck", Kind: Lint, Strength: Diagnostic,
		Keys: []string{" line "}, Head: `^In (?P<file>\S+) line (?P<line>\d+):$`, Until: blank,
		Details: []string{`\^ ?-* (?P<msg>SC\d+.*)`},
		Rerun:   "shellcheck {file}",
		Example: "In run.sh line 3:\nrm $dir\n   ^--^ SC2086 (info): Double quote to prevent globbing and word splitting.",
	},
	{
		Name: "terraform", Kind: Unknown, Strength: Thrown,
		Keys: []string{"│ Error: "}, Head: `^│ Error: ` + msg, Until: `^╵`,
		Details: []string{`on (?P<file>\S+) line (?P<line>\d+)`},
		Example: "│ Error: Unsupported argument\n│ \n│   on main.tf line 4, in resource \"a\" \"b\":\n╵",
	},
	{
		Name: "docker build", Kind: docker, Strength: Suspicious,
		Keys: []string{"failed to solve", "did not complete successfully", "returned a non-zero code"}, WrapsUp: true,
		Example: "ERROR: failed to solve: failed to compute cache key: \"/app\": not found",
	},
	{
		Name: "git lfs", Kind: checkout, Strength: Suspicious,
		Keys: []string{"smudge filter lfs failed", "failed to fetch some objects"}, WrapsUp: true,
		Example: "fatal: logo.png: smudge filter lfs failed",
	},
	{
		Name: "audit", Kind: vulnerable, Strength: Thrown,
		Keys:    []string{"vulnerabilities found", "vulnerability found", "known vulnerabilit", "Your code is affected by"},
		Unless:  `(?i)\b(?:no|0) (?:known )?vuln`,
		Example: "error: 2 vulnerabilities found!",
	},
	{
		Name: "coverage", Kind: coverage, Strength: Listed,
		Keys:    []string{"coverage threshold for", "does not meet global threshold", "Coverage failure: ", "FAIL Required test coverage", "Coverage checks have not been met"},
		Example: "FAIL Required test coverage of 90% not reached. Total coverage: 81.00%",
	},
}
