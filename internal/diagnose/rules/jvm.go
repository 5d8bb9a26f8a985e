package rules

const jvmError = `^\s*(?P<msg>(?:[\w$]+\.)+[\w$]*(?:Error|Exception|Failure|Throwable)\b.*)`

var jvmRules = []Rule{
	{
		Name: "surefire", Kind: javaTest, Strength: FailedTest,
		Keys: []string{"<<< FAILURE!", "<<< ERROR!"}, Head: `^(?P<test>\S.*?) +(?:-- )?Time elapsed: .*<<< `, Unless: `^Tests run:`,
		Until:   `^(?:\[INFO\]|\[WARN|Running |Results|Tests run:)`,
		Details: []string{jvmError},
		Rerun:   "mvn test -Dtest={mavenTest} -Dsurefire.failIfNoSpecifiedTests=false",
		Example: "[ERROR] shop.CartTest.adds -- Time elapsed: 0.01 s <<< FAILURE!\norg.opentest4j.AssertionFailedError: expected: <3> but was: <2>\n\tat org.junit.jupiter.api.Assertions.assertEquals(Assertions.java:145)\n\tat shop.CartTest.adds(CartTest.java:9)",
	},
	{
		Name: "surefire summary", Kind: javaTest, Strength: Listed,
		Keys: []string{"Test.", "Tests.", "Test>"}, After: `^(?:Failures|Errors|Failed tests|Tests in error): *$`,
		Head:    `^  (?P<test>[A-Z][\w$]*[.>][\w$.]+):(?:\d+)\S* ` + msg,
		Rerun:   "mvn test -Dtest={mavenTest} -Dsurefire.failIfNoSpecifiedTests=false",
		Example: "[ERROR] Failures: \n[ERROR]   CartTest.adds:9 expected: <3> but was: <2>",
	},
	{
		Name: "surefire crash", Kind: javaTest, Strength: Crashed,
		Keys: []string{"forked VM terminated without"}, Head: `(?P<msg>The forked VM terminated without .*)`, Until: `^\s*at |^$`,
		Details: []string{`^(?P<test>(?:\w+\.)+[A-Z][\w$]*)$`},
		Hint:    "Look for `System.exit` or a native crash in that test, and read the `.dumpstream` files in target/surefire-reports.",
		Example: "[ERROR] The forked VM terminated without properly saying goodbye. VM crash or System.exit called?\n[ERROR] Crashed tests:\n[ERROR] shop.CartTest",
	},
	{
		Name: "gradle test", Kind: javaTest, Strength: FailedTest,
		Keys: []string{" FAILED"}, Head: `^(?P<test>[^\s>].* > .+|(?:\w+\.)+[A-Z]\w*\.\w+) FAILED$`,
		Details: []string{jvmError, ` at (?P<file>\w+\.(?:java|kt|groovy|scala)):(?P<line>\d+)$`},
		Rerun:   "{gradle} test --tests {gradleTest}",
		Example: "CartTest > adds() FAILED\n    org.opentest4j.AssertionFailedError at CartTest.java:9",
	},
	{
		Name: "sbt test", Kind: javaTest, Strength: FailedTest,
		Keys:    []string{" failed: ", "*** FAILED ***"},
		Head:    `^Test (?P<test>[\w$]+\.\S+) failed: ` + msg + `|^\s*- (?P<test>.+) \*\*\* FAILED \*\*\*`,
		Example: "[error] Test shop.CartTest.adds failed: java.lang.AssertionError: no sum, took 0.002s",
	},
	{
		Name: "ant test", Kind: javaTest, Strength: FailedTest,
		Keys: []string{"Testcase: "}, Head: `^Testcase: (?P<test>\S+?)(?: took |:\s+(?:FAILED|Caused an ERROR))`, Next: `^\t(?:FAILED|Caused an ERROR|at )`, Until: `^$|^Testcase: `,
		Details: []string{jvmError},
		Example: "    [junit] Testcase: testSum took 0.1 sec\n    [junit] \tFAILED\n    [junit] junit.framework.AssertionFailedError: no sum",
	},
	{
		Name: "maven compiler", Kind: maven, Strength: Diagnostic,
		Keys: []string{".java:[", ".kt:[", ".scala:["}, Head: `^` + file + `:\[(?P<line>\d+)(?:,\d+)?\] (?:error: )?` + msg,
		Rerun:   "mvn test-compile",
		Example: "[ERROR] /repo/src/main/java/Cart.java:[3,13] cannot find symbol\n  symbol: variable total",
	},
	{
		Name: "checkstyle", Kind: Lint, Strength: Diagnostic,
		Keys: []string{".java:"}, Head: `^(?:\[ant:checkstyle\] \[ERROR\] )?` + position + `: (?P<msg>.* \[[A-Z][a-z]+\w+\])$`,
		Example: "[ERROR] /repo/src/Cart.java:12:5: Missing a Javadoc comment. [MissingJavadocMethod]",
	},
	{
		Name: "kotlin", Kind: Build, Strength: Diagnostic,
		Keys: []string{".kt:", ".kts:"}, Head: `^e: (?:file://)?` + file + `: ?\(?(?P<line>\d+)[:,] ?\d+\)?:? ` + msg,
		Example: "e: file:///repo/src/Cart.kt:3:13 Unresolved reference: total",
	},
	{
		Name: "scala", Kind: Build, Strength: Diagnostic,
		Keys: []string{".scala:"}, Head: `^(?:-- .*Error: )?(?P<file>/\S+\.scala):(?P<line>\d+)(?::\d+)?:? ` + msg, Next: `^[\s|]*\^+$`,
		Example: "[error] /repo/src/Cart.scala:3:13: not found: value total\n[error]   val n = total\n[error]           ^",
	},
	{
		Name: "maven pom", Kind: maven, Strength: Diagnostic,
		Keys: []string{"Non-parseable POM", "Malformed POM"}, Head: `^\s*\S+ POM (?P<file>\S+): (?P<msg>.*?)(?: \(position: .*)? @ (?:\S+, )?line (?P<line>\d+)`,
		Rerun:   "mvn validate",
		Example: "[FATAL] Non-parseable POM /repo/pom.xml: Unrecognised tag: 'versio' (position: START_TAG seen @3:9)  @ line 3, column 9",
	},
	{
		Name: "maven", Kind: maven, Strength: Suspicious,
		Keys: []string{"Failed to execute goal", "or one of its dependencies could not", "Non-resolvable "},
		Head: `Failed to execute goal (?:[\w.-]+:(?P<task>[\w-]+):)?|could not|Non-`, WrapsUp: true, Generic: true,
		Until:   `^\[INFO\]|^[^\s\[].*(?:exited|failure)`,
		Example: "[ERROR] Failed to execute goal org.example:check-plugin:1.0:check on project shop: Rule 0 failed",
	},
	{
		Name: "gradle", Kind: gradle, Strength: Thrown,
		Keys: []string{"What went wrong:"}, Head: `^\* What went wrong:`, Until: `^\* Try:|^BUILD FAILED`, Generic: true,
		Above:   `^(?:Build file|Settings file|Script) '(?P<file>.+)' line: (?P<line>\d+)$`,
		Details: []string{`^Execution failed for task '(?P<task>[^']+)'`, `^\s*> ` + msg, `^(?P<msg>[^*].*)`},
		Nested:  true,
		Rerun:   "{gradle} {task}",
		Example: "* What went wrong:\nExecution failed for task ':app:jar'.\n> Entry a.txt is a duplicate\n\n* Try:",
	},
	{
		Name: "jvm exception", Kind: exception, Strength: Thrown,
		Keys: []string{"Exception in thread"}, Head: `^Exception in thread "[^"]*" ` + msg,
		Example: "Exception in thread \"main\" java.lang.IllegalStateException: closed\n\tat shop.Cart.add(Cart.java:9)",
	},
}
