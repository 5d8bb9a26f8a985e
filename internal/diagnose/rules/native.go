package rules

const rustPanic = `thread '(?P<thread>[^']*)'(?: \(\d+\))? panicked at (?:'(?P<msg>.*)', ` + position + `$|` + position + `(?P<msg>:)$|'(?P<msg>.*))`

const cargoGaveUp = `^error: (?:could not compile|aborting due)`

var nativeRules = []Rule{
	{
		Name: "cargo doctest", Kind: Test, Strength: FailedTest,
		Keys: []string{") stdout ----"}, Head: `^---- (?P<test>(?P<suite>(?P<file>\S+)) - .*\(line (?P<line>\d+)\)) stdout ----$`, Until: `^failures:$`,
		Details: []string{rustPanic, `^(?P<msg>error\b.*)`},
		Rerun:   "cargo test --doc {suite}",
		Example: "---- src/lib.rs - total (line 3) stdout ----\nerror[E0425]: cannot find function `sum` in this scope\n --> src/lib.rs:4:1",
	},
	{
		Name: "cargo test", Kind: Test, Strength: FailedTest,
		Keys: []string{" stdout ----"}, After: `^failures:$`, Head: `^---- (?P<test>.+) stdout ----$`, Until: `^failures:$`,
		Details: []string{rustPanic, `^(?P<msg>(?:\S+: )?[Ee]rror\b.*)`},
		Rerun:   "cargo test {test}",
		Example: "failures:\n\n---- tests::adds stdout ----\nthread 'tests::adds' panicked at 'no sum', src/lib.rs:9:5\n\nfailures:",
	},
	{
		Name: "nextest", Kind: Test, Strength: FailedTest,
		Keys: []string{"FAIL ["}, Head: `^\s+FAIL \[ *[\d.]+s\] (?:\(.*?\) )?\S+ (?P<test>\S+)$`, Next: `(?i)std(?:out|err)`, Until: `^\s+(?:PASS|FAIL|SLOW|Summary) \[|^\s+Cancell?ing `,
		Details: []string{`^\s*(?P<msg>error(?:\[E\d+\])?: .*)`, rustPanic},
		Rerun:   "cargo nextest run {test}",
		Example: "        FAIL [   0.005s] shop tests::adds\n  stderr ───\n    thread 'tests::adds' panicked at src/lib.rs:9:5:\n    no sum",
	},
	{
		Name: "cargo test progress", Kind: Test, Strength: Listed,
		Keys: []string{"... FAILED", "FAIL ["}, Unless: `\(line \d+\)`, Head: `^test (?P<test>.+?)(?: - should panic)? \.\.\. FAILED$|^\s+FAIL \[ *[\d.]+s\] (?:\(.*?\) )?\S+ (?P<test>\S+)$`,
		Rerun:   "cargo test {test}",
		Example: "        FAIL [   0.005s] shop tests::adds",
	},
	{
		Name: "rust panic", Kind: exception, Strength: Thrown,
		Keys: []string{" panicked at "}, Head: rustPanic, Until: blank + `|^make|^error`,
		Hint:    "Set `RUST_BACKTRACE=1` for a stack trace.",
		Example: "thread 'main' panicked at src/main.rs:2:5:\nno cart",
	},
	{
		Name: "rust stack overflow", Kind: Crash, Strength: Crashed,
		Keys: []string{"has overflowed its stack"}, Head: `^thread '(?:(?P<test>[^']+::[^']+)|[^']*)'(?: \(\d+\))? has (?P<msg>overflowed its stack)`,
		Hint: "Look for a recursion without an end, or a very large local value.", Rerun: "cargo test {test}",
		Example: "thread 'tests::adds' has overflowed its stack\nfatal runtime error: stack overflow",
	},
	{
		Name: "c assertion", Kind: Crash, Strength: Crashed,
		Keys: []string{": Assertion `"}, Head: `^\S+: ` + fileLine + `: .*: (?P<msg>Assertion .* failed)`,
		Example: "shop: main.c:2: main: Assertion `total == 3' failed.",
	},
	{
		Name: "c++ exception", Kind: exception, Strength: Thrown,
		Keys:    []string{"terminate called after throwing"},
		Example: "terminate called after throwing an instance of 'std::runtime_error'\n  what():  no cart",
	},
	{
		Name: "compiler crash", Kind: compilerBug, Strength: Crashed,
		Keys:    []string{"internal compiler error: ", "thread 'rustc' panicked", "frontend command failed"},
		Example: "main.c:4:1: internal compiler error: Segmentation fault",
	},
	{
		Name: "cargo deny", Kind: vulnerable, Strength: Diagnostic,
		Keys: []string{"error[vulnerability]", "error[unmaintained]", "error[unsound]", "error[yanked]"}, Head: `^error\[\w+\]: ` + msg,
		Rerun:   "cargo deny check advisories",
		Example: "error[vulnerability]: Overflow in left-pad\n   ┌─ /repo/Cargo.lock:9:1",
	},
	{
		Name: "cargo audit", Kind: vulnerable, Strength: Crashed,
		Keys: []string{"Crate:  "}, Head: `^Crate: +\S+$`, Within: `^Solution: `, Before: `^error: \d+ vulnerabilit`, Until: blank,
		Details: []string{`^Title: +` + msg},
		Rerun:   "cargo audit",
		Example: "Crate:     left-pad\nTitle:     Overflow in left-pad\nSolution:  Upgrade to >=2\n\nerror: 1 vulnerability found!",
	},
	{
		Name: "bazel test", Kind: Test, Strength: Listed,
		Keys: []string{" FAILED in ", " TIMEOUT in "}, Head: `^(?P<test>@*[\w.+~-]*//\S+) +(?:FAILED|TIMEOUT) in `,
		Rerun:   "bazel test --test_output=errors {test}",
		Example: "//cart:cart_test      FAILED in 0.3s",
	},
	{
		Name: "clippy", Kind: Lint, Strength: Diagnostic,
		Keys: []string{"error: "}, Head: `^error: ` + msg, Next: `^\s*--> `, Within: `clippy::|rust-clippy|-D warnings`, Until: blank,
		Rerun:   "cargo clippy --all-targets -- -D warnings",
		Example: "error: unneeded `return` statement\n --> src/lib.rs:2:5\n  = note: `-D clippy::needless-return` implied by `-D warnings`",
	},
	{
		Name: "rustc", Kind: Build, Strength: Diagnostic,
		Keys: []string{"error: ", "error["}, Head: `^\s*error(?:: |\[E\d+\]: )` + msg, Unless: cargoGaveUp, Next: `^\s*--> \S+\.rs:`, Until: blank,
		Rerun:   "cargo check --all-targets",
		Example: "error[E0425]: cannot find value `total` in this scope\n --> src/lib.rs:2:5",
	},
	{
		Name: "cargo", Kind: Build, Strength: Suspicious,
		Keys: []string{"failed to run custom build command", "error: linking with"}, WrapsUp: true,
		Example: "error: linking with `cc` failed: exit status: 1",
	},
	{
		Name: "rustfmt", Kind: format, Strength: Diagnostic,
		Keys: []string{"Diff in "}, Head: `^Diff in ` + file + `(?::| at line )(?P<line>\d+):`, Until: `^[^ +-]`, Message: "{file} is not formatted",
		Hint: "Run `cargo fmt`.", Rerun: "cargo fmt --check",
		Example: "Diff in /repo/src/lib.rs at line 3:\n-fn a(){}\n+fn a() {}",
	},
	{
		Name: "linker", Kind: link, Strength: Diagnostic,
		Keys:    []string{"undefined reference to", "multiple definition of", "ld: cannot find", "Undefined symbols for", "undefined symbol: ", "error LNK", "ld: library "},
		Head:    `(?:^` + file + `:(?:(?P<line>\d+)|\(\S+\)): |: |^)(?P<msg>(?:undefined reference to|multiple definition of|cannot find -l|Undefined symbols for|error: undefined symbol: |(?:fatal )?error LNK|library .*not found).*)`,
		Example: "/usr/bin/ld: cannot find -lz: No such file or directory",
	},
	{
		Name: "sanitizer", Kind: Crash, Strength: Crashed,
		Keys: []string{"Sanitizer: "}, Head: `(?:ERROR|WARNING): (?P<msg>\w+Sanitizer: .*)`, Through: `^SUMMARY: `,
		Example: "==12==ERROR: AddressSanitizer: heap-use-after-free on address 0x602000000010\n    #0 0x4011f6 in main /repo/main.c:6:10\nSUMMARY: AddressSanitizer: heap-use-after-free",
	},
	{
		Name: "googletest", Kind: Test, Strength: FailedTest,
		Keys: []string{": Failure"}, Head: `^` + fileLine + `: Failure$`, Through: `^\[  FAILED  \]`,
		Details: []string{`^\[  FAILED  \] (?P<test>[^\s,]+)`},
		Example: "sum_test.cc:9: Failure\nExpected equality of these values:\n  2\n  3\n[  FAILED  ] Sum.Adds (0 ms)",
	},
	{
		Name: "ctest", Kind: Test, Strength: Listed,
		Keys: []string{"***Failed", "***Exception", "***Timeout"}, Head: `Test +#\d+: (?P<test>\S.*?) \.*\*\*\*(?:Failed|(?P<msg>[A-Za-z: ]*[A-Za-z]))`,
		Above: `^Test project (?P<build>.+)`, Until: `^\s+Start +\d+: |Test +#\d+: |^\d+% tests passed`,
		Details: []string{`^` + position + `: ?(?P<msg>.*(?i:fail|error|assert).*)`, `^\s*(?P<msg>.*(?i:fail|error|assert|expected).*)`},
		Rerun:   "ctest --test-dir {build} --output-on-failure --no-tests=error -R {ctestTest}",
		Example: "Test project /repo/build\n1/2 Test #1: sum ..........***Failed    0.01 sec\nsum.c:9: check failed: 2 == 3",
	},
	{
		Name: "cmake package", Kind: installer, Strength: Crashed,
		Keys: []string{"CMake Error"}, Head: `^\s*CMake Error at ` + fileLine + `.*(?P<msg>:)$`, Next: `Could NOT find|By not providing|Could not find a package conf|required packages? w`,
		Example: "CMake Error at CMakeLists.txt:4 (find_package):\n  Could NOT find ZLIB (missing: ZLIB_LIBRARY)",
	},
	{
		Name: "cmake", Kind: Build, Strength: Crashed,
		Keys: []string{"CMake Error"}, Head: `^\s*CMake Error(?: at ` + fileLine + `.*(?P<msg>:)$|: ` + msg + `)`,
		Example: "CMake Error at CMakeLists.txt:4 (add_executable):\n  Cannot find source file: main.c",
	},
	{
		Name: "make", Kind: Build, Strength: Thrown,
		Keys: []string{".  Stop."}, Head: `^(?:(?P<file>\S+):(?P<line>\d+)|\S+): \*\*\* (?P<msg>.*?)\.  Stop\.`,
		Example: "Makefile:3: *** missing separator.  Stop.",
	},
	{
		Name: "xctest", Kind: Test, Strength: FailedTest,
		Keys: []string{": error: -[", " : XCT"}, Head: `^` + fileLine + `: error: (?P<test>-\[.+?\]|\S+) : ` + msg,
		Example: "/repo/Tests/CartTests.swift:9: error: -[CartTests testSum] : XCTAssertEqual failed: 2 is not equal to 3",
	},
	{
		Name: "swift testing", Kind: Test, Strength: FailedTest,
		Keys: []string{" recorded an issue "}, Head: `Test (?P<test>.+?) recorded an issue .*?at ` + position + `: ` + msg,
		Example: "✘ Test adds() recorded an issue at CartTests.swift:9:5: Expectation failed: (total → 2) == 3",
	},
}
