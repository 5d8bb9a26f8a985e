package builtin

import (
	"encoding/xml"
	"path"
	"slices"
	"strings"

	"actiond/internal/core/check"
	"actiond/internal/core/shell"
	"actiond/internal/ecosystem/builtin/helper"
	"actiond/internal/ecosystem/builtin/reading"
	"actiond/internal/sys/git"
)

// javaProject is a Maven reactor or a Gradle build.
type javaProject struct {
	*project
	modules []string // their folders, the project's own first
	build   string   // the text of all build files
	tool    string   // the command that starts the build tool
	needs   []string // the programs which that takes
}

func (d *detector) detectJava() {
	var claimed []string
	for _, dir := range d.candidates("pom.xml") {
		if !slices.Contains(claimed, dir) {
			p := &javaProject{project: d.newProject("java", dir)}
			p.readReactor(dir)
			p.addMaven()
			claimed = append(claimed, p.modules...)
		}
	}
	builds := d.candidates("settings.gradle", "settings.gradle.kts", "build.gradle", "build.gradle.kts")
	var roots []string
	for _, dir := range builds {
		isOwnBuild := d.has(dir, "settings.gradle", "settings.gradle.kts") && !endsIn("buildSrc", "build-logic")(dir)
		isModule := !isOwnBuild && slices.ContainsFunc(roots, func(root string) bool { return within(dir, root) })
		// A cross-platform app's android folder cannot be built on its own.
		if isModule || slices.Contains(claimed, dir) || path.Base(dir) == "android" && d.has(path.Dir(dir), "package.json", "pubspec.yaml") {
			continue
		}
		roots = append(roots, dir)
		p := &javaProject{project: d.newProject("java", dir), modules: append([]string{dir}, below(builds, dir)...)}
		for _, module := range p.modules {
			p.build += d.read(module, "build.gradle") + d.read(module, "build.gradle.kts")
		}
		p.addGradle()
	}
}

func (p *javaProject) readReactor(dir string) {
	if dir == "." {
		dir = ""
	}
	if !p.has(dir, "pom.xml") || slices.Contains(p.modules, dir) {
		return
	}
	text := p.read(dir, "pom.xml")
	p.modules, p.build = append(p.modules, dir), p.build+text
	var pom struct {
		Modules []string `xml:"modules>module"`
	}
	if _, project, found := strings.Cut(text, "<project"); found { // which skips a declared encoding that the parser lacks
		_ = xml.Unmarshal([]byte(strings.ToValidUTF8("<project"+project, "?")), &pom) // Maven says what is wrong with it
	}
	for _, module := range pom.Modules {
		p.readReactor(path.Join(dir, strings.TrimSuffix(strings.TrimSpace(module), "pom.xml")))
	}
}

// chooseTool prefers a wrapper, here or above. One that lost its executable bit still runs.
func (p *javaProject) chooseTool(wrapper, program string) {
	for up, dir := range upward(p.dir) {
		if file, found := p.tree.Find(path.Join(dir, wrapper)); found {
			if p.tool = "./" + strings.Repeat("../", up) + wrapper; file.Mode == git.ModeFile {
				p.tool = "sh " + p.tool
			}
			return
		}
	}
	p.tool, p.needs = program, []string{program}
}

func (p *javaProject) inModules(patterns ...string) (paths []string) {
	for _, module := range p.modules {
		for _, pattern := range patterns {
			paths = append(paths, path.Join(module, pattern))
		}
	}
	return paths
}

func (p *javaProject) addGoal(builtin, goal, reader string, artifacts ...string) *check.Check {
	c := p.add(builtin, p.tool+" "+goal, reader, p.needs...)
	c.Artifacts = p.inModules(artifacts...)
	return c
}

// addQuicktest has a helper choose among several modules.
func (p *javaProject) addQuicktest(kind, reader, reports string) *check.Check {
	test := p.addGoal("java-quicktest", "test", reader, reports)
	if len(p.modules) > 1 && len(below(p.modules, p.dir)) == len(p.modules)-1 {
		modules := "."
		for _, module := range p.modules[1:] {
			modules += "\n" + relative(module, p.dir)
		}
		test.Env = map[string]string{helper.ModulesVariable: modules}
		test.Manual, test.Run = test.Run, helperCommand+`java-quicktest "$`+check.ResultsVariable+`" `+kind+" "+test.Run
	}
	isTest := func(name string) bool {
		return endsIn(".java", ".kt", ".groovy", ".scala")(name) && mentions("/"+name, "/test/", "/tests/", "Test/", "Test.", "Tests.")
	}
	if !slices.ContainsFunc(p.modules, func(module string) bool { return p.anyFile(module, nil, nil, isTest) }) {
		test.Skip = reading.NoTests
	}
	return test
}

func (p *javaProject) addMaven() {
	p.chooseTool("mvnw", "mvn")
	if p.tool += " -B"; strings.Contains(p.build+p.read(p.dir, ".mvn/extensions.xml"), "build-cache") {
		p.tool += " -Dmaven.build.cache.enabled=false" // it covers only declared inputs
	}
	p.addQuicktest("maven", reading.Maven, "target/surefire-reports/TEST-*.xml")
	if strings.Contains(p.build, "maven-checkstyle-plugin") {
		p.addGoal("java-checkstyle", "checkstyle:check", reading.Tool)
	} else {
		p.addPlainCheckstyle()
	}
	if strings.Contains(p.build, "spotless-maven-plugin") {
		p.addGoal("formatter", "spotless:check", reading.Tool)
	}
	if strings.Contains(p.build, "jacoco-maven-plugin") {
		p.addGoal("coverage_report", "test jacoco:report", reading.Coverage, "target/site/jacoco/jacoco.xml")
	}
	if strings.Contains(p.build, "maven-failsafe-plugin") {
		p.addGoal("integration-test", "verify", reading.Maven, "target/failsafe-reports/TEST-*.xml")
	}
	p.addGoal("java-build", "package -DskipTests", reading.Tool, "target/*.{jar,war}")
	p.exclusively()
}

func (p *javaProject) addGradle() {
	p.chooseTool("gradlew", "gradle")
	// No process outlives a check, and the build cache covers only the inputs that a task declares.
	p.tool += " --no-daemon --no-build-cache --console=plain"
	// The pattern also finds modules that have no build file of their own.
	test := p.addQuicktest("gradle", reading.Gradle, "")
	test.Artifacts = p.paths("**/build/test-results/**/*.xml")
	if strings.Contains(p.build, "checkstyle") {
		p.addGoal("java-checkstyle", "checkstyleMain checkstyleTest", reading.Tool)
	} else {
		p.addPlainCheckstyle()
	}
	if strings.Contains(p.build, "spotless") {
		p.addGoal("formatter", "spotlessCheck", reading.Tool)
	}
	if strings.Contains(p.build, "jacoco") {
		p.addGoal("coverage_report", "test jacocoTestReport", reading.Coverage, "build/reports/jacoco/test/*.xml")
	}
	if strings.Contains(p.build, "integrationTest") {
		p.addGoal("integration-test", "integrationTest", reading.Gradle, "build/test-results/integrationTest/*.xml")
	}
	p.addGoal("java-build", "assemble", reading.Tool, "build/libs/*.{jar,war}")
	p.exclusively()
}

// addPlainCheckstyle serves a project that has rules but no plugin for them.
func (p *javaProject) addPlainCheckstyle() {
	rules, sources := p.first(p.dir, "checkstyle.xml", "config/checkstyle/checkstyle.xml"), ""
	for _, dir := range p.inModules("src/main/java") {
		if within(dir, p.dir) && len(p.tree.Under(dir)) > 0 {
			sources += " " + shell.Quote("./"+relative(dir, p.dir))
		}
	}
	if rules != "" && sources != "" {
		p.add("java-checkstyle", "checkstyle -c "+rules+sources, reading.Tool, "checkstyle")
	}
}
