package rules

// GoTest names the rule for a failed Go test, whose output needs more than patterns to follow.
const GoTest = "go test"

const (
	goPosition = `^\s*(?:vet: )?(?P<file>(?:[A-Za-z]:)?[^\s:]+\.go):(?P<line>\d+):\d+: `
	goResult   = `^(?:FAIL|ok|PASS)(?:\s|$)|^exit status \d`
)

var goRules = []Rule{
	{
		Name: GoTest, Kind: goTest, Strength: FailedTest,
		Keys: []string{"--- FAIL: Benchmark"}, Head: `^\s*--- FAIL: (?P<test>\S+?)(?:-\d+)?$`,
		Rerun:   "go test {package} -run NONE -bench {goTest}",
		Example: "--- FAIL: BenchmarkSum-2\n    sum_test.go:9: no input\nFAIL\nFAIL\texample.com/m/sum\t0.1s",
	},
	{
		Name: GoTest, Kind: goTest, Strength: FailedTest,
		Keys: []string{"--- FAIL: "}, Head: `^\s*--- FAIL: (?P<test>\S+)`,
		Details: []string{
			`^panic: (?P<msg>.+?)(?: \[recovered.*\])?$`,
			`^\s+Error Trace:\s+` + fileLine,
			`^\s+Error:\s+\t` + msg,
		},
		Rerun:   "go test {package} -run {goTest}",
		Example: "--- FAIL: TestSum (0.00s)\n    sum_test.go:9: \n        \tError Trace:\t/repo/sum/sum_test.go:9\n        \tError:      \tNot equal: \n        \t            \texpected: 3\n        \t            \tactual  : 2\nFAIL\nFAIL\texample.com/m/sum\t0.1s",
	},
	{
		Name: "gotestsum", Kind: goTest, Strength: FailedTest,
		Keys: []string{"=== FAIL: "}, Head: `^=== FAIL: (?P<dir>\S+) (?P<test>\S+) \(`, Next: `^\s+\S+\.go:\d+:|^panic: `, Until: `^=== |^DONE \d`,
		Details: []string{`^panic: ` + msg, `^\s+Error:\s+\t` + msg, `^\s+` + fileLine + `: ?(?P<msg>.*)`},
		Rerun:   "go test ./{dir} -run {goTest}",
		Example: "=== Failed\n=== FAIL: internal/sum TestSum (0.00s)\n    sum_test.go:9: got 2, want 3\n\nDONE 4 tests, 1 failure in 0.3s",
	},
	{
		Name: "ginkgo", Kind: Test, Strength: FailedTest,
		Keys: []string{"• [FAILED]", "• [PANICKED]", "• [TIMEDOUT]"}, Head: `^• \[[A-Z]+\]`, Until: `^-{30}$`,
		Details: []string{`^(?P<test>[^\s/].*)`, `^\s+\[[A-Z]+\] ` + msg, `^\s+In \[\w+\] at: ` + fileLine},
		Example: "• [FAILED] [0.1 seconds]\nCart [It] adds\n/repo/cart_test.go:7\n\n  [FAILED] no sum\n  In [It] at: /repo/cart_test.go:9 @ 01/02/26 03:04:05",
	},
	{
		Name: "go race", Kind: goRace, Strength: FailedTest,
		Keys: []string{"WARNING: DATA RACE"}, Head: `^WARNING: (?P<msg>DATA RACE)`, Until: `^={18}`,
		Details: []string{`^\s+(?P<package>\S+?)\.(?P<test>Test\w+)[.(]`},
		Rerun:   "go test -race {package} -run {goTest}",
		Example: "WARNING: DATA RACE\nWrite at 0x00c000 by goroutine 8:\n  example.com/m.TestSum.func1()\n      /repo/sum_test.go:22 +0x33\n==================",
	},
	{
		Name: "go test timeout", Kind: Timeout, Strength: FailedTest,
		Keys: []string{"test timed out after"}, Head: `^panic: (?P<msg>test timed out after .*)`, Through: goResult,
		Details: []string{`^\t+(?P<test>Test\S+/\S+) \(`, `^\t+(?P<test>Test\S+) \(`, `^FAIL\s+(?P<package>\S+)`, `^\t(?P<file>\S+_test\.go):(?P<line>\d+)`},
		Rerun:   "go test {package} -run {goTest}",
		Example: "panic: test timed out after 10m0s\n\trunning tests:\n\t\tTestWait (10m0s)\nFAIL\texample.com/m\t600.1s",
	},
	{
		Name: "go panic", Kind: Crash, Strength: Crashed,
		Keys: []string{"panic: ", "fatal error: "}, Head: `^(?P<msg>(?:panic|fatal error): .*)`, Next: `^goroutine \d+ |^\[signal |^runtime stack`,
		Through: goResult,
		Hint:    "Start at {file}, the innermost frame in your own code.",
		Example: "panic: assignment to entry in nil map\n\ngoroutine 1 [running]:\nmain.main()\n\t/repo/main.go:5 +0x1d\nexit status 2",
	},
	{
		Name: "go modules", Kind: goModTidy, Strength: Diagnostic,
		Keys:    []string{"missing go.sum entry", "updates to go.mod needed", "no required module provides", "inconsistent vendoring"},
		Head:    `(?:` + goPosition + `|^go: |^)(?P<msg>(?:\S+ )?(?:missing go.sum entry|updates to go.mod needed|no required module provides|inconsistent vendoring).*)`,
		Example: "go: updates to go.mod needed; to update it:\n\tgo mod tidy",
	},
	{
		Name: "go mod tidy -diff", Kind: goModTidy, Strength: Diagnostic,
		Keys: []string{"--- current/go."}, Head: `^--- current/(?P<file>go\.(?:mod|sum))$`, Until: `^[^-+ @]`, Message: "{file} is not tidy",
		Rerun:   "go mod tidy -diff",
		Example: "--- current/go.mod\n+++ tidy/go.mod\n@@ -4 +4 @@\n+\texample.com/lib v1.0.0",
	},
	{
		Name: "go packages", Kind: goBuild, Strength: Diagnostic,
		Keys: []string{"import cycle not allowed", "found packages "}, Head: `^\s*(?P<msg>imports .*: import cycle not allowed.*|found packages \w+ \(\S+\.go\) and .*)`,
		Rerun:   "go vet ./...",
		Example: "package example.com/m/a\n\timports example.com/m/b\n\timports example.com/m/a: import cycle not allowed",
	},
	{
		Name: "govulncheck", Kind: vulnerable, Strength: Crashed,
		Keys: []string{"Vulnerability #"}, Head: `^Vulnerability #\d+: ` + msg, Before: `^Your code is affected by [1-9]`,
		Rerun:   "govulncheck ./...",
		Example: "Vulnerability #1: GO-2025-0001\n    Found in: example.com/lib@v1.0.0\n      #1: main.go:12:3: main.main calls lib.Read\n\nYour code is affected by 1 vulnerability",
	},
	{
		Name: "gosec", Kind: Lint, Strength: Diagnostic,
		Keys: []string{"] - G"}, Head: `^\[` + fileLine + `(?:-\d+)?\] - (?P<msg>G\d+ .*?)(?: \(Confidence: .*)?$`, Until: blank,
		Rerun:   "gosec {goDir}",
		Example: "[/repo/net/dial.go:12] - G402 (CWE-295): TLS InsecureSkipVerify set true. (Confidence: HIGH, Severity: HIGH)\n  > 12: InsecureSkipVerify: true,",
	},
	{
		Name: "staticcheck", Kind: Lint, Strength: Diagnostic,
		Keys: []string{" (S1", " (SA", " (ST", " (U1", " (QF"}, Head: goPosition + `(?P<msg>.* \((?:S|SA|ST|U|QF)\d{4}\))$`,
		Rerun:   "staticcheck ./...",
		Example: "sum.go:7:6: func spare is unused (U1000)",
	},
	{
		Name: "golangci-lint", Kind: golangci, Strength: Diagnostic,
		Keys: []string{".go:"}, Head: `^(?P<file>[^\s:]+\.go):(?P<line>\d+):(?:\d+:)? (?P<msg>.* \([a-z][a-z0-9_]{2,}\))$`,
		Rerun:   "golangci-lint run",
		Example: "sum.go:7:2: ineffectual assignment to n (ineffassign)\n\tn = 1\n\t^",
	},
	{
		Name: "golangci-lint version", Kind: dependency, Strength: Crashed,
		Keys: []string{"unsupported version of the configuration"}, Head: `^Error: can't load config: unsupported version of the configuration: ""`,
		Hint:    "The configuration is for golangci-lint 1. Install that, run `golangci-lint migrate`, or put `go-lint: go vet ./...` under `checks:` in .actiond.yml.",
		Example: `Error: can't load config: unsupported version of the configuration: "" See the migration guide`,
	},
	{
		Name: "go vet", Kind: goVet, Strength: Diagnostic,
		Keys: []string{
			" format %", "call needs ", " call has ", "formatting directive", "non-constant format", "lock by value", "copies lock", "unreachable code",
			"self-assignment", "struct field tag", "unkeyed fields", "cancel function", "call not used", "non-test goroutine",
		},
		Head:    goPosition + msg,
		Rerun:   "go vet {goDir}",
		Example: "# example.com/m/sum\nsum/sum.go:9:2: unreachable code",
	},
	{
		Name: "go build", Kind: goBuild, Strength: Diagnostic,
		Keys: []string{": undefined: ", ": syntax error", ": cannot ", ": missing return", "d and not used", " redeclared ", " undefined (type", ": no matching files found"}, Head: goPosition + msg,
		Rerun:   "go vet {goDir}",
		Example: "# example.com/m\n./main.go:4:2: undefined: total",
	},
	{
		Name: "go tool", Kind: goBuild, Strength: Diagnostic, Generic: true,
		Keys: []string{".go:"}, Head: goPosition + msg,
		Example: "sum.go:4:2: assignment mismatch: 1 variable but split returns 2 values",
	},
	{
		Name: "go package", Kind: goTest, Strength: Aftermath,
		Keys: []string{"FAIL"}, Head: `^FAIL(?:\t(?P<package>\S+)|$)`,
		Rerun:   "go test {package}",
		Example: "FAIL\texample.com/m\t0.1s",
	},
	{
		Name: "go mod tidy", Kind: goModTidy, Strength: Cause,
		Keys:    []string{"go mod tidy"},
		Head:    `(?i)(?:run|running|need|not|please).*go mod tidy`,
		Example: "go.sum is stale: please run go mod tidy",
	},
	{
		Name: "go download", Kind: dependency, Strength: Thrown,
		Keys: []string{"go: "}, Head: `^go: (?P<msg>.*(?:unknown revision|invalid version|requires go >=|no matching versions|errors parsing|cannot find main module|: reading |: Get ").*)`,
		Example: "go: example.com/lib@v9.0.0: invalid version: unknown revision v9.0.0",
	},
}
