package ecosystem

import (
	"fmt"
	"strings"
	"testing"

	"actiond/internal/core/check"
	"actiond/internal/ecosystem/detect"
)

// unrun names the suites that keep the default profile from passing under a configuration.
func unrun(t *testing.T, content files, config string) string {
	t.Helper()
	tree := treeOf(t, content)
	suite, err := check.Load(".actiond.yml", []byte(config), func() (check.Suite, error) { return Builtins().Detect(t.Context(), tree, detect.Automation{}) })
	must(t, err)
	Builtins().DropCovered(t.Context(), tree, &suite)
	selected, err := suite.Select(check.Filter{})
	must(t, err)
	var names []string
	for _, c := range selected {
		if c.Unrun {
			names = append(names, c.Name)
		}
	}
	return strings.Join(names, " ")
}

func TestEachConventionFindsItsExampleAndKnowsItsCommand(t *testing.T) {
	for _, c := range Builtins().Conventions {
		t.Run(c.Name, func(t *testing.T) {
			// The other manifest keeps a Python test from being taken for a project.
			tree := files{"CMakeLists.txt": ""}
			tree[c.Example] = strings.Join(c.Holds, "\n")
			if got := unrun(t, tree, ""); got != c.Name {
				t.Fatalf("got %q", got)
			}
			suite := suiteOf(t, tree)
			if got := unrun(t, tree, fmt.Sprintf("checks: {mine: %q}", suite.Find(c.Name).Run)); got != "" {
				t.Errorf("its own command leaves %q", got)
			}
		})
	}
}

func TestOnlyAProjectsOwnSuitesAreUnrun(t *testing.T) {
	golang := func(names string) files { return files{}.touch("go.mod a_test.go " + names) }
	for name, c := range map[string]struct {
		tree files
		want string
	}{
		"beside tested code":       {golang("test/a_test.rb test/cli.sh"), "ruby-tests shell-tests"},
		"in a sub-project":         {golang("api/Gemfile api/spec/a/b/c_spec.rb api/lib/x/spec/a_spec.rb"), "rspec-tests:api"},
		"fixtures":                 {golang("testdata/test/a_test.rb test/fixtures/a.bats test/lexers/ruby/a_test.rb test/app/Gemfile test/app/a_test.rb"), ""},
		"other people's":           {golang("vendor/a/t/a.bats deps/lua/test/a_test.lua examples/a/test/a_test.exs docs/a.bats templates/test/a_test.rb"), ""},
		"helpers":                  {golang("test/test_helper.rb test/setup.sh scripts/test-release.sh"), ""},
		"scripts of other tests":   {files{}.touch("setup.py tests/test_a.py tests/hook.sh tests/ext.c"), ""},
		"a wrapper":                {files{"test.sh": "go test ./..."}.touch("go.mod a_test.go"), ""},
		"slow tests":               {golang("test/e2e/a.bats"), ""},
		"and quick ones":           {golang("test/e2e/a.bats test/unit/a.bats"), "bats-tests"},
		"a build without tests":    {files{"CMakeLists.txt": "project(a)"}, ""},
		"one name for one suite":   {files{"CMakeLists.txt": "enable_testing()"}.touch("tests/a_test.cc"), "cmake-tests"},
		"Python in a crate":        {files{"scripts/test_a.py": "def test_a(): ...", "scripts/test_server.py": "serve()"}.touch("Cargo.toml"), "python-tests"},
		"no script in a package":   {files{"web/package.json": "{}", "web/a.test.js": "test('a')"}, "javascript-tests:web"},
		"the test script runs it":  {files{"package.json": `{"scripts": {"test": "npm run cli", "cli": "bats test"}}`}.touch("test/a.bats"), ""},
		"the test script does not": {files{"package.json": jest}.touch("test/a.bats"), "bats-tests"},
		"make test may":            {files{"Makefile": "test: $(TESTS)\n\t./run\n"}.touch("tests/a.c tests/a.bats"), ""},
		"make test runs another":   {files{"Makefile": "test:\n\tbats tests\n"}.touch("tests/a.bats spec/a_spec.rb"), "rspec-tests"},
	} {
		t.Run(name, func(t *testing.T) {
			if got := unrun(t, c.tree, ""); got != c.want {
				t.Errorf("got %q, want %q", got, c.want)
			}
		})
	}
}

func TestTheUsersConfigurationRunsASuiteOrLeavesItOut(t *testing.T) {
	tree := files{"all.sh": "# bats comes later\nbundle exec rake test\n"}.touch("test/a_test.rb test/a.bats")
	const both = "bats-tests ruby-tests"
	for config, want := range map[string]string{
		"detect: false":                                 "",
		"checks: {ruby-tests: {enabled: false}}":        "bats-tests",
		"checks: {ruby-tests: {profiles: full}}":        "bats-tests",
		"checks: {ruby-tests: ./anything}":              "bats-tests",
		"checks: {ruby-tests: {timeout: 1m}}":           both,
		"checks: {mine: ruby -Ilib test/a_test.rb}":     "bats-tests",
		`checks: {mine: 'echo "later; bats ."'}`:        both,
		`checks: {mine: "sh -c 'rubocop; bats .'"}`:     "ruby-tests",
		"checks: {mine: sh all.sh}":                     "bats-tests",
		"checks: {mine: {run: bats ., profiles: full}}": "ruby-tests",
		"checks: {unit: docker compose run app}":        "",
		"checks: {mine: just test}":                     "",
		"checks: {unit: {run: just, dir: other}}":       both,
		"checks: {unit: go test ./...}":                 both,
		"checks: {lint: rubocop test test/a_test.rb}":   both,
		"checks: {syntax: ruby -c test/a_test.rb}":      both,
		"checks: {licence: test -f LICENSE}":            both,
	} {
		if got := unrun(t, tree, config); got != want {
			t.Errorf("%s: got %q, want %q", config, got, want)
		}
	}
}

func BenchmarkFindUnrunSuitesIn20000Files(b *testing.B) {
	content := files{"web/package.json": jest}.touch("api/go.mod shop/Gemfile")
	names := []string{"api/p%d/f%d_test.go", "web/p%d/f%d.test.js", "shop/spec/p%d/f%d_spec.rb", "shop/lib/p%d/f%d.rb", "core/p%d/f%d.c"}
	for i := range 20_000 {
		content[fmt.Sprintf(names[i%len(names)], i/50, i)] = ""
	}
	tree := treeOf(b, content)
	for b.Loop() {
		suite, err := Builtins().Detect(b.Context(), tree, detect.Automation{})
		if must(b, err); suite.Find("rspec-tests:shop") == nil {
			b.Fatalf("got %v", suite.Names())
		}
	}
}
