package java

import (
	"encoding/xml"
	"path"
	"slices"
	"strings"

	"actiond/internal/core/check"
	"actiond/internal/core/shell"
	"actiond/internal/ecosystem/detect"
	"actiond/internal/ecosystem/reading"
	"actiond/internal/sys/git"
)

// project is a Maven reactor or a Gradle build.
type project struct {
	*detect.Project
	modules []string // their folders, the project's own first
	build   string   // the text of all build files
	tool    string   // the command that starts the build tool
	needs   []string // the programs which that takes
}

func find(d *detect.Detector) {
	var claimed []string
	for _, dir := range d.Candidates("pom.xml") {
		if !slices.Contains(claimed, dir) {
			p := &project{Project: d.NewProject(dir)}
			p.readReactor(dir)
			p.addMaven()
			claimed = append(claimed, p.modules...)
		}
	}
	builds := d.Candidates("settings.gradle", "settings.gradle.kts", "build.gradle", "build.gradle.kts")
	var roots []string
	for _, dir := range builds {
		isOwnBuild := d.Has(dir, "settings.gradle", "settings.gradle.kts") &&
			!detect.EndsIn("buildSrc", "build-logic")(dir)
		isModule := !isOwnBuild && slices.ContainsFunc(roots, func(root string) bool {
			return detect.Within(dir, root)
		})
		// A cross-platform app's android folder cannot be built on its own.
		if isModule || slices.Contains(claimed, dir) ||
			path.Base(dir) == "android" && d.Has(path.Dir(dir), "package.json", "pubspec.yaml") {
			continue
		}
		roots = append(roots, dir)
		p := &project{Project: d.NewProject(dir), modules: append([]string{dir}, detect.Below(builds, dir)...)}
		for _, module := range p.modules {
			p.build += d.Read(module, "build.gradle") + d.Read(module, "build.gradle.kts")
		}
		p.addGradle()
	}
}

func (p *project) readReactor(dir string) {
	if dir == "." {
		dir = ""
	}
	if !p.Has(dir, "pom.xml") || slices.Contains(p.modules, dir) {
		return
	}
	text := p.Read(dir, "pom.xml")
	p.modules, p.build = append(p.modules, dir), p.build+text
	var pom struct {
		Modules []string `xml:"modules>module"`
	}
	// which skips a declared encoding that the parser lacks
	if _, project, found := strings.Cut(text, "<project"); found {
		// Maven says what is wrong with it
		_ = xml.Unmarshal([]byte(strings.ToValidUTF8("<project"+project, "?")), &pom)
	}
	for _, module := range pom.Modules {
		p.readReactor(path.Join(dir, strings.TrimSuffix(strings.TrimSpace(module), "pom.xml")))
	}
}

// chooseTool prefers a wrapper, here or above. One that lost its executable bit still runs.
func (p *project) chooseTool(wrapper, program string) {
	for up, dir := range detect.Upward(p.Dir) {
		if file, found := p.Tree.Find(path.Join(dir, wrapper)); found {
			if p.tool = "./" + strings.Repeat("../", up) + wrapper; file.Mode == git.ModeFile {
				p.tool = "sh " + p.tool
			}
			return
		}
	}
	p.tool, p.needs = program, []string{program}
}

func (p *project) inModules(patterns ...string) (paths []string) {
	for _, module := range p.modules {
		for _, pattern := range patterns {
			paths = append(paths, path.Join(module, pattern))
		}
	}
	return paths
}

func (p *project) addGoal(builtin, goal, reader string, artifacts ...string) *check.Check {
	c := p.Add(builtin, p.tool+" "+goal, reader, p.needs...)
	c.Artifacts = p.inModules(artifacts...)
	return c
}

// addPlugin adds a goal if the build files have the mark of its plugin, and reports whether they do.
func (p *project) addPlugin(mark, builtin, goal, reader string, artifacts ...string) bool {
	uses := strings.Contains(p.build, mark)
	if uses {
		p.addGoal(builtin, goal, reader, artifacts...)
	}
	return uses
}

func (p *project) addQuicktest(reader, reports string) *check.Check {
	test := p.addGoal("java-quicktest", "test", reader, reports)
	isTest := func(name string) bool {
		return detect.EndsIn(".java", ".kt", ".groovy", ".scala")(name) &&
			detect.Mentions("/"+name, "/test/", "/tests/", "Test/", "Test.", "Tests.")
	}
	if !slices.ContainsFunc(p.modules, func(module string) bool { return p.AnyFile(module, nil, nil, isTest) }) {
		test.Skip = reading.NoTests
	}
	return test
}

func (p *project) useMaven() {
	p.chooseTool("mvnw", "mvn")
	if p.tool += " -B"; strings.Contains(p.build+p.Read(p.Dir, ".mvn/extensions.xml"), "build-cache") {
		p.tool += " -Dmaven.build.cache.enabled=false" // it covers only declared inputs
	}
}

func (p *project) addMaven() {
	p.useMaven()
	p.addQuicktest(mavenReader, "target/surefire-reports/TEST-*.xml")
	if !p.addPlugin("maven-checkstyle-plugin", "java-checkstyle", "checkstyle:check", reading.Tool) {
		p.addPlainCheckstyle()
	}
	p.addPlugin("spotless-maven-plugin", "formatter", "spotless:check", reading.Tool)
	p.addPlugin("jacoco-maven-plugin", "coverage_report", "test jacoco:report", reading.Coverage,
		"target/site/jacoco/jacoco.xml")
	p.addPlugin("maven-failsafe-plugin", "integration-test", "verify", mavenReader,
		"target/failsafe-reports/TEST-*.xml")
	p.addGoal("java-build", "package -DskipTests", reading.Tool, "target/*.{jar,war}")
	p.Exclusively()
}

func (p *project) useGradle() {
	p.chooseTool("gradlew", "gradle")
	// No process outlives a check, and the build cache covers only the inputs that a task declares.
	p.tool += " --no-daemon --no-build-cache --console=plain"
}

func (p *project) addGradle() {
	p.useGradle()
	// The pattern also finds modules that have no build file of their own.
	test := p.addQuicktest(gradleReader, "")
	test.Artifacts = p.Paths("**/build/test-results/**/*.xml")
	if !p.addPlugin("checkstyle", "java-checkstyle", "checkstyleMain checkstyleTest", reading.Tool) {
		p.addPlainCheckstyle()
	}
	p.addPlugin("spotless", "formatter", "spotlessCheck", reading.Tool)
	p.addPlugin("jacoco", "coverage_report", "test jacocoTestReport", reading.Coverage,
		"build/reports/jacoco/test/*.xml")
	p.addPlugin("integrationTest", "integration-test", "integrationTest", gradleReader,
		"build/test-results/integrationTest/*.xml")
	p.addGoal("java-build", "assemble", reading.Tool, "build/libs/*.{jar,war}")
	p.Exclusively()
}

// addPlainCheckstyle serves a project that has rules but no plugin for them.
func (p *project) addPlainCheckstyle() {
	rules, sources := p.First(p.Dir, "checkstyle.xml", "config/checkstyle/checkstyle.xml"), ""
	for _, dir := range p.inModules("src/main/java") {
		if detect.Within(dir, p.Dir) && len(p.Tree.Under(dir)) > 0 {
			sources += " " + shell.Quote("./"+detect.Relative(dir, p.Dir))
		}
	}
	if rules != "" && sources != "" {
		p.Add("java-checkstyle", "checkstyle -c "+rules+sources, reading.Tool, "checkstyle")
	}
}
