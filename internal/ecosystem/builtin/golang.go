package builtin

import (
	"path"
	"slices"
	"strings"

	"golang.org/x/mod/modfile"

	"actiond/internal/core/check"
	"actiond/internal/ecosystem/builtin/reading"
	"actiond/internal/sys/environ"
)

func (d *detector) detectGo() {
	for _, dir := range d.candidates("go.mod") {
		nested := below(d.folders["go.mod"], dir)
		has := func(match func(string) bool) bool { return d.anyFile(dir, nested, reading.IsIgnoredByGo, match) }
		if !has(endsIn(".go")) {
			continue
		}
		p := d.newProject("go", dir)
		inWorkspace := p.joinGoWorkspace()
		if d.has(dir, "go.sum") && !d.has(dir, "vendor/modules.txt") {
			// Fetches just what the build needs, and leaves every complaint to the checks.
			p.setUp("go-download", check.Setup{SelfContained: true, Command: check.Command{
				Run: "go list -e -deps -test ./... >/dev/null || true", Inputs: p.paths("go.mod", "go.sum"), Env: p.env, Tools: tools("go"),
			}})
		}
		p.addGoLint()
		p.addGoTests(has(endsIn("_test.go")))
		if d.automates("-tags integration", "-tags=integration") || has(func(name string) bool {
			return strings.HasSuffix(name, "_test.go") && strings.Contains(name, "integration")
		}) {
			p.addGoTest("integration-test", "-count=1 -tags=integration")
		}
		if !inWorkspace { // `go mod tidy` ignores go.work, and would look for the sibling modules on the network
			p.add("go-mod-tidy-check", "go mod tidy -diff", reading.Go, "go")
		}
		p.addGoExtras()
	}
}

// joinGoWorkspace switches off a go.work that leaves this module out, since Go would refuse to work there.
func (p *project) joinGoWorkspace() (joined bool) {
	for _, dir := range upward(p.dir) {
		if !p.has(dir, "go.work") {
			continue
		}
		work, err := modfile.ParseWork("go.work", []byte(p.read(dir, "go.work")), nil)
		joined = err != nil || slices.ContainsFunc(work.Use, func(use *modfile.Use) bool { return path.Join(dir, use.Path) == path.Clean(p.dir) })
		if !joined {
			p.env = map[string]string{"GOWORK": "off"}
		}
		break
	}
	return joined
}

func (p *project) addGoLint() {
	if p.inherits(p.dir, ".golangci.yml", ".golangci.yaml", ".golangci.toml", ".golangci.json") {
		lint := p.add("go-lint", "golangci-lint run --allow-parallel-runners ./...", reading.Go, "go", "golangci-lint")
		lint.Env = environ.Env(lint.Env).With(environ.Env{"GOLANGCI_LINT_CACHE": "${" + check.ResultsVariable + "}"})
	} else {
		p.add("go-lint", "go vet ./...", reading.Go, "go").Exclusive = p.goBuildTurn()
	}
}

// goBuildTurn keeps `go vet` and `go test` apart. At once, both compile what has changed; in turn, one does.
func (p *project) goBuildTurn() string { return "go:" + p.dir }

func (p *project) addGoTest(name, flags string) *check.Check {
	test := p.add(name, helperCommand+`go-test "$`+check.ResultsVariable+`" `+flags, reading.GoTest, "go")
	test.Manual = "go test " + flags + " ./..."
	return test
}

func (p *project) addGoTests(hasTests bool) {
	// Tags that every `go test` of the project has are part of its build, unless they choose the slow tests.
	tags := strings.Replace(sharedFlag("go test", `-tags[ =][\w,]+`, p.ownCommands()), "-tags ", "-tags=", 1)
	if namesSlowTests(tags) {
		tags = ""
	}
	fast := p.addGoTest("go-test-fast", "-short"+tags)
	if fast.Exclusive = p.goBuildTurn(); !hasTests {
		fast.Skip = reading.NoTests
		return
	}
	p.addGoTest("go-race", "-race"+tags)
	const profile = outputDir + "/coverage.out"
	coverage := p.add("coverage_report", "mkdir -p "+outputDir+" && go test -count=1"+tags+" -coverprofile="+profile+" ./... && go tool cover -func="+profile, reading.Coverage, "go")
	coverage.Artifacts = p.paths(profile)
	p.add("benchmark", "go test -run '^$' -bench . -benchmem ./...", reading.Benchmark, "go")
}

func (p *project) addGoExtras() {
	if p.automates("gosec") {
		p.add("gosec-scan", "gosec -severity high ./...", reading.Security, "go", "gosec")
	}
	p.add("formatter", helperCommand+"gofmt", reading.Tool, "gofmt")
	p.add("go-build", helperCommand+"go-build "+outputDir+"/bin", reading.Go, "go").Artifacts = p.paths(outputDir + "/bin")
}
