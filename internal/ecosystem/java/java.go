// Package java describes Java and its kin, with Maven or Gradle.
package java

import (
	"strings"

	"actiond/internal/core/check"
	"actiond/internal/ecosystem/detect"
	"actiond/internal/ecosystem/spec"
	"actiond/internal/sys/environ"
	"actiond/internal/sys/sandbox"
	"actiond/internal/sys/toolchain"
)

// Describe returns the ecosystem. It keeps no folder: Maven's target holds on to the classes of deleted files.
func Describe() spec.Ecosystem {
	const gradleHome = "$GRADLE_USER_HOME|~/.gradle"
	manifests := strings.Fields("pom.xml build.gradle build.gradle.kts settings.gradle settings.gradle.kts")
	marks := map[string]string{"spring-boot": "springframework.boot", "quarkus": "io.quarkus"}
	return spec.Ecosystem{
		Detection: detect.Rules{
			Name: "java", Tags: map[string]string{"pom.xml build.gradle build.gradle.kts": "java"},
			Manifests: manifests, TestTools: []string{"mvn", "gradle"},
			Checks: checks, Conventions: conventions, Find: find, Commands: commands(), Adapt: adapt,
			Shares: map[string][]string{"coverage_report": {"java"}, "security_scan": {"java"}},
			Menders: []detect.Mender{
				{Fits: "mvn spotless:check, mvnw spotless:check", Drops: "spotless:check", Adds: "spotless:apply"},
				{Fits: "gradle spotlessCheck, gradlew spotlessCheck", Drops: "spotlessCheck", Adds: "spotlessApply"},
			},
			Tools: map[string]string{
				"mvn":        "install Maven, or commit its wrapper (mvnw)",
				"gradle":     "install Gradle, or commit its wrapper (gradlew)",
				"checkstyle": "the project has its configuration: install Checkstyle, or add its plugin to the build",
			},
		},
		Readers: readers(),
		Variables: spec.Variables{
			Passed: strings.Fields(`
				JAVA_HOME JAVA_TOOL_OPTIONS CLASSPATH MAVEN_HOME M2_HOME MAVEN_OPTS MAVEN_ARGS GRADLE_HOME
				GRADLE_USER_HOME GRADLE_OPTS ANDROID_HOME`),
			SearchPaths: []string{"CLASSPATH"},
		},
		Prepare: []func(*spec.Launch) error{bypassCaches},
		Observing: spec.Observing{Scratch: []environ.Files{
			{In: gradleHome, Names: "caches daemon native .tmp"}, {In: "/tmp", Names: "hsperfdata_*"},
		}},
		Tools: toolchain.Signs{
			Pins: []string{".java-version"}, Managers: []string{"$JENV_ROOT|~/.jenv"},
			Versions: map[string]string{"java": "-version"},
			Settings: []environ.Files{
				{In: "~", Names: ".m2/settings.xml"}, {In: gradleHome, Names: "gradle.properties"},
				{In: "$JAVA_HOME", Names: "release"},
			},
		},
		Sandbox: sandbox.Places{
			Caches: []sandbox.Cache{
				{Program: "java", Variable: "GRADLE_USER_HOME", Default: "~/.gradle"},
				{Program: "java", Variable: "MAVEN_OPTS", Option: "-Dmaven.repo.local=", Default: "~/.m2/repository"},
			},
			Shared: []environ.Files{
				{In: gradleHome, Names: "caches wrapper daemon native .tmp"}, {In: "~", Names: ".m2/repository"},
			},
			Needs:    []environ.Files{{In: "~", Names: ".sdkman .jdks .m2/wrapper .m2/toolchains.xml"}},
			Settings: []string{".gradle/gradle.properties", ".m2/settings.xml"},
		},
		Files:     spec.Files{LocalPaths: manifests},
		Diagnosis: diagnosis(),
		Guard: spec.Guard{
			Settings: []string{
				`pom\.xml|\.mvn/.*|mvnw|[\w.-]*\.gradle(\.kts)?|gradle\.properties|gradlew`,
				`junit-platform\.properties|checkstyle[\w-]*\.xml`,
			},
			Narrows: []string{`\b(skipTests|testFailureIgnore|ignoreFailures)\b`},
			Skips:   []string{`^@(Disabled|Ignore)\b`},
		},
		Programs:   [][2]string{{"java", "to check Java projects"}},
		Runtimes:   map[string]string{"pom.xml build.gradle build.gradle.kts gradle.lockfile": "java"},
		Stacks:     []string{"java"},
		Frameworks: map[string]map[string]string{"pom.xml": marks, "build.gradle": marks, "build.gradle.kts": marks},
	}
}

// bypassCaches keeps the build tools from answering with a remembered result.
func bypassCaches(l *spec.Launch) error {
	l.Env.Append("GRADLE_OPTS", " ", "-Dorg.gradle.caching=false")
	l.Env.Append("MAVEN_OPTS", " ", "-Dmaven.build.cache.enabled=false")
	return nil
}

var checks = []detect.Definition{
	{
		Name: "java-quicktest", Kind: check.Test,
		Description: "Maven or Gradle tests",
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
