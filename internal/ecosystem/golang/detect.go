package golang

import (
	"path"
	"slices"
	"strings"

	"golang.org/x/mod/modfile"

	"actiond/internal/core/check"
	"actiond/internal/ecosystem/detect"
	"actiond/internal/ecosystem/reading"
	"actiond/internal/sys/environ"
)

type project struct{ *detect.Project }

func find(d *detect.Detector) {
	for _, dir := range d.Candidates("go.mod") {
		nested := detect.Below(d.Folders["go.mod"], dir)
		has := func(match func(string) bool) bool { return d.AnyFile(dir, nested, isIgnored, match) }
		if !has(detect.EndsIn(".go")) {
			continue
		}
		p := project{d.NewProject(dir)}
		inWorkspace := p.joinGoWorkspace()
		if d.Has(dir, "go.sum") && !d.Has(dir, "vendor/modules.txt") {
			// Fetches just what the build needs, and leaves every complaint to the checks.
			p.SetUp("go-download", check.Setup{SelfContained: true, OnlyDownloads: true, Command: check.Command{
				Run: "go list -e -deps -test ./... >/dev/null || true", Inputs: p.Paths("go.mod", "go.sum"), Env: p.Env,
				Tools: p.Tools("go"),
			}})
		}
		p.addGoLint()
		p.addGoTests(has(detect.EndsIn("_test.go")))
		if d.Automates("-tags integration", "-tags=integration") || has(func(name string) bool {
			return strings.HasSuffix(name, "_test.go") && strings.Contains(name, "integration")
		}) {
			p.addGoTest("integration-test", "-count=1 -tags=integration")
		}
		if !inWorkspace { // `go mod tidy` ignores go.work, and would look for the sibling modules on the network
			p.Add("go-mod-tidy-check", "go mod tidy -diff", toolReader, "go")
		}
		p.addGoExtras()
	}
}

// joinGoWorkspace switches off a go.work that leaves this module out, since Go would refuse to work there.
func (p project) joinGoWorkspace() (joined bool) {
	for _, dir := range detect.Upward(p.Dir) {
		if !p.Has(dir, "go.work") {
			continue
		}
		work, err := modfile.ParseWork("go.work", []byte(p.Read(dir, "go.work")), nil)
		joined = err != nil || slices.ContainsFunc(work.Use, func(use *modfile.Use) bool {
			return path.Join(dir, use.Path) == path.Clean(p.Dir)
		})
		if !joined {
			p.Env = map[string]string{"GOWORK": "off"}
		}
		break
	}
	return joined
}

func (p project) addGoLint() {
	if p.Inherits(p.Dir, ".golangci.yml", ".golangci.yaml", ".golangci.toml", ".golangci.json") {
		lint := p.Add("go-lint", "golangci-lint run --allow-parallel-runners ./...", toolReader, "go", "golangci-lint")
		lint.Env = environ.Env(lint.Env).With(environ.Env{"GOLANGCI_LINT_CACHE": "${" + check.ResultsVariable + "}"})
	} else {
		p.Add("go-lint", "go vet ./...", toolReader, "go").Exclusive = p.goBuildTurn()
	}
}

// goBuildTurn keeps `go vet` and `go test` apart. At once, both compile what has changed; in turn, one does.
func (p project) goBuildTurn() string { return "go:" + p.Dir }

func (p project) addGoTest(name, flags string) *check.Check {
	test := p.Add(name, detect.HelperCommand+"go-test go -json "+flags+" ./...", testReader, "go")
	test.Manual = "go test " + flags + " ./..."
	return test
}

func (p project) addGoTests(hasTests bool) {
	// Tags that every `go test` of the project has are part of its build, unless they choose the slow tests.
	tags := strings.Replace(detect.SharedFlag("go test", `-tags[ =][\w,]+`, p.OwnCommands()), "-tags ", "-tags=", 1)
	if detect.NamesSlowTests(tags) {
		tags = ""
	}
	fast := p.addGoTest("go-test-fast", "-short"+tags)
	if fast.Exclusive = p.goBuildTurn(); !hasTests {
		fast.Skip = reading.NoTests
		return
	}
	p.addGoTest("go-race", "-race"+tags)
	const profile = detect.OutputDir + "/coverage.out"
	coverage := p.Add("coverage_report", "mkdir -p "+detect.OutputDir+" && go test -count=1"+tags+
		" -coverprofile="+profile+" ./... && go tool cover -func="+profile, reading.Coverage, "go")
	coverage.Artifacts = p.Paths(profile)
	p.Add("benchmark", "go test -run '^$' -bench . -benchmem ./...", benchmarkReader, "go")
}

func (p project) addGoExtras() {
	if p.Automates("gosec") {
		p.Add("gosec-scan", "gosec -severity high ./...", reading.Security, "go", "gosec")
	}
	p.Add("formatter", detect.HelperCommand+"gofmt", reading.Tool, "gofmt").Manual = `gofmt -l . | (! grep .)`
	const bin = detect.OutputDir + "/bin"
	p.Add("go-build", detect.HelperCommand+"go-build "+bin, toolReader, "go").Artifacts = p.Paths(bin)
}
