package java

import (
	"path"
	"slices"
	"strings"

	"actiond/internal/ecosystem/detect"
)

func commands() detect.Commands {
	goals := func(maven, gradle string) string {
		var phrases []string
		for programs, list := range map[string]string{"mvn mvnw": maven, "gradle gradlew": gradle} {
			for program := range strings.FieldsSeq(programs) {
				for goal := range strings.SplitSeq(list, ", ") {
					phrases = append(phrases, program+" "+goal)
				}
			}
		}
		return strings.Join(phrases, ", ")
	}
	return detect.Commands{
		"java-quicktest":  goals("test, verify, package, install", "test, check, build"),
		"java-checkstyle": goals("checkstyle:check", "checkstyleMain"),
		"formatter":       goals("spotless:check", "spotlessCheck"),
		detect.Compiles: goals("compile, test-compile, package -DskipTests*, install -DskipTests*, verify -DskipTests*",
			"assemble, classes, build -x test"),
		detect.Idles: "java -version",
		detect.Publishes: goals("deploy, install deploy, release:*, sonar:sonar, verify sonar:sonar, jib:build",
			"publish*, build publish*, check publish*, test publish*, sonar*, build sonar*, jib, release"),
	}
}

// adapt starts the build tool as the built-ins do, and keeps Maven from installing into the user's repository.
func adapt(a detect.Adopted) {
	program, arguments := path.Base(a.Words[0]), slices.Clone(a.Words[1:])
	p := &project{Project: a.Project}
	switch {
	case detect.IsAmong(program, "mvn mvnw"):
		p.useMaven()
		if at := slices.Index(arguments, "install"); at >= 0 {
			arguments[at] = "verify"
		}
	case detect.IsAmong(program, "gradle gradlew"):
		p.useGradle()
		arguments = slices.DeleteFunc(arguments, func(word string) bool {
			return detect.IsAmong(word, "--scan --daemon --no-daemon --build-cache") ||
				strings.HasPrefix(word, "--console")
		})
	default:
		return
	}
	if a.Check.Dir == a.Dir {
		a.Words = strings.Fields(p.tool)
		a.Check.Tools = a.Tools(p.needs...)
	} else {
		a.Words = a.Words[:1]
	}
	a.Check.Run = strings.Join(append(a.Words, arguments...), " ")
}
