package java

import (
	"slices"
	"strings"

	"actiond/internal/core/shell"
	"actiond/internal/ecosystem/detect"
	"actiond/internal/ecosystem/spec"
	"actiond/internal/logs/match"
)

func diagnosis() spec.Diagnosis {
	return spec.Diagnosis{
		ForeignFolders: []string{"/.m2/", "/.gradle/"},
		ForeignRoots: strings.Fields(`
			java/ javax/ jdk/ sun/ com/sun/ kotlin/ kotlinx/ scala/ junit/ org/junit/ org/testng/ org/opentest4j/
			org/assertj/ org/hamcrest/ org/mockito/ org/gradle/ worker/org/gradle/ org/apache/maven/ org/codehaus/
			org/springframework/`),
		Fields: map[string]func(spec.Failure) string{
			"gradle": gradleProgram, "mavenTest": testJoinedBy("#"), "gradleTest": testJoinedBy("."),
		},
		Reruns: map[string]spec.Rerun{"mvn": rerunMaven},
	}
}

func gradleProgram(f spec.Failure) string {
	if !f.Has("gradlew") && (f.Has("build.gradle") || f.Has("build.gradle.kts")) {
		return "gradle"
	}
	return "./gradlew"
}

// rerunMaven keeps the check's wrapper.
func rerunMaven(rest string, check spec.Check) string {
	if calls := shell.Calls(check.Command); len(calls) > 0 {
		words := calls[0].Written
		if at := slices.IndexFunc(words, detect.EndsIn("/mvnw")); at == 0 || at == 1 && words[0] == "sh" {
			return strings.Join(words[:at+1], " ") + " " + rest
		}
	}
	return ""
}

func testJoinedBy(separator string) func(spec.Failure) string {
	return func(f spec.Failure) string {
		class, method := javaTest(f.Test)
		if match.Groups(`^[\w$]+$`, method) == nil {
			return class // a display name, which no filter matches
		}
		return class + separator + method + "*" // JUnit 4 adds a test's parameters to its name
	}
}

// javaTest splits "Class > method()", "method(Class)" or "Class.method".
func javaTest(test string) (class, method string) {
	bare := func(name string) string { return name[:strings.IndexAny(name+"(", "([")] }
	if titles := strings.Split(test, " > "); len(titles) > 1 {
		if method = bare(titles[1]); len(titles) > 2 && !strings.Contains(titles[1], "(") ||
			strings.Contains(method, " ") {
			return titles[0] + "*", "*" // a nested class, or a display name that no filter matches
		}
		return titles[0], method
	}
	name := bare(test)
	if dot := strings.LastIndexAny(name, ".>"); dot >= 0 {
		return name[:dot], name[dot+1:]
	}
	return strings.TrimSuffix(test[strings.LastIndexByte(test, '(')+1:], ")"), name
}
