// Package java describes Java and its kin, with Maven or Gradle.
package java

import (
	"strings"

	"actiond/internal/core/check"
	"actiond/internal/ecosystem/detect"
	"actiond/internal/ecosystem/helper"
	"actiond/internal/ecosystem/spec"
)

// Describe returns the ecosystem. It keeps no folder: Maven's target holds on to the classes of deleted files.
func Describe() spec.Ecosystem {
	return spec.Ecosystem{
		Detection: detect.Rules{
			Name: "java", Tags: map[string]string{"pom.xml build.gradle build.gradle.kts": "java"},
			Manifests: strings.Fields("pom.xml build.gradle build.gradle.kts settings.gradle settings.gradle.kts"),
			Checks:    checks, Conventions: conventions, Find: find,
			Shares: map[string][]string{"coverage_report": {"java"}, "security_scan": {"java"}},
			Tools: map[string]string{
				"mvn":        "install Maven, or commit its wrapper (mvnw)",
				"gradle":     "install Gradle, or commit its wrapper (gradlew)",
				"checkstyle": "the project has its configuration: install Checkstyle, or add its plugin to the build",
			},
		},
		Readers: readers(),
		Helpers: []helper.Command{{Name: "java-quicktest", MinArgs: 3, Run: testAffected}},
	}
}

var checks = []detect.Definition{
	{
		Name: "java-quicktest", Kind: check.Test,
		Description: "Maven or Gradle tests of the modules affected since the last pass",
	},
	{
		Name: "java-checkstyle", Kind: check.Lint, Profiles: detect.Everyday,
		Description: "Checkstyle with the project's own rules",
	},
	{
		Name: "java-build", Kind: check.Build, Profiles: detect.Release, On: detect.OnTag,
		Description: "Packages with Maven or Gradle, without tests",
	},
}

var conventions = []detect.Convention{{
	Name: "jvm-tests", What: "Java, Kotlin or Scala", Extensions: []string{".java", ".kt", ".scala", ".groovy"},
	InTests:   []string{"*Test", "*Tests", "*Spec", "*Suite"},
	Manifests: []string{"build.sbt", "build.xml", "build.mill", "build.sc"}, Run: "sbt test",
	Runners: []string{"sbt", "mill", "ant", "mvn", "mvnw", "gradle", "gradlew", "bazel test"},
	Example: "src/test/scala/com/example/CartSpec.scala",
}}
