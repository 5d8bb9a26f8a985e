package ecosystem

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	"actiond/internal/core/check"
	"actiond/internal/ecosystem/detect"
	"actiond/internal/sys/environ"
	"actiond/internal/sys/git"
)

type files map[string]string

func must(tb testing.TB, err error) {
	tb.Helper()
	if err != nil {
		tb.Fatal(err)
	}
}

func treeOf(tb testing.TB, content files) *git.Tree {
	tb.Helper()
	dir := tb.TempDir()
	for name, text := range content {
		must(tb, os.MkdirAll(filepath.Dir(filepath.Join(dir, name)), 0o755))
		must(tb, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o644))
	}
	env, create := environ.Env{"PATH": os.Getenv("PATH"), "HOME": tb.TempDir()}, exec.Command("git", "init", "-q", dir)
	create.Env = env.List()
	must(tb, create.Run())
	repo, err := git.NewLibrary(tb.TempDir()).Find(tb.Context(), dir, env)
	must(tb, err)
	tb.Cleanup(repo.Close)
	snapshot, err := repo.Snapshot(tb.Context())
	must(tb, err)
	tree, err := repo.Tree(tb.Context(), snapshot.Tree)
	must(tb, err)
	return tree
}

func suiteOf(tb testing.TB, content files) check.Suite {
	tb.Helper()
	suite, err := Builtins().Detect(tb.Context(), treeOf(tb, content), detect.Automation{})
	must(tb, err)
	return suite
}

// touch adds empty files.
func (f files) touch(names string) files {
	for name := range strings.FieldsSeq(names) {
		f[name] = ""
	}
	return f
}

const (
	jest      = `{"scripts": {"test": "jest"}}`
	loadTests = "def load_tests(loader, tests, pattern): ..."
	workspace = `{"workspaces": ["p/*"], "scripts": {"test": %q}}`
)

func TestTheDefaultProfileRunsWhatTheProjectAsksForOnce(t *testing.T) {
	members := func(root string) files {
		return files{"package.json": root, "p/a/package.json": jest, "p/b/package.json": jest}.touch("p/a/a.test.js p/b/b.test.js")
	}
	for name, c := range map[string]struct {
		tree files
		want string
	}{
		"unknown language":                   {files{}.touch("main.zig"), ""},
		"fixtures are not projects":          {files{"examples/a/package.json": jest, "test/b/package.json": jest}.touch("testdata/go.mod testdata/a.go vendor/x/Cargo.toml src/it/pom.xml docs/requirements.txt docs/conf.py"), ""},
		"tests under testdata":               {files{}.touch("go.mod a.go testdata/a_test.go"), "go-lint (go-test-fast)"},
		"nested module":                      {files{}.touch("go.mod a.go sub/go.mod sub/a_test.go"), "go-lint (go-test-fast) go-lint:sub go-test-fast:sub"},
		"ruff only when configured":          {files{}.touch("setup.py test_a.py"), "python-pytest"},
		"tests without a manifest":           {files{}.touch("tests/test_a.py"), "python-pytest"},
		"another language's script":          {files{}.touch("Cargo.toml scripts/test_release.py"), "rust-test"},
		"requirements of a chore":            {files{}.touch("setup.py test_a.py fuzzer/requirements.txt fuzzer/a.py api/requirements.txt api/test_a.py"), "python-pytest python-pytest:api"},
		"the project runs unittest":          {files{"tox.ini": "commands = {envpython} -m unittest -v {posargs}\n"}.touch("test_a.py"), "python-unittest"},
		"and pytest too":                     {files{"Makefile": "a:\n\tpython -m unittest\n\tpytest\n"}.touch("test_a.py"), "python-pytest python-unittest"},
		"load_tests beside pytest":           {files{"test_a.py": loadTests}.touch("pytest.ini"), "python-pytest python-unittest"},
		"that its CI never runs":             {files{"test_a.py": loadTests, "tox.ini": "commands = pytest {posargs}"}, "python-pytest"},
		"only doctests":                      {files{"Makefile": "a:\n\tpython3 -m doctest README.md\n"}.touch("setup.py a.py"), "python-doctest"},
		"django":                             {files{}.touch("requirements.txt manage.py shop/tests.py"), "python-unittest"},
		"a name only unittest finds":         {files{"testsums.py": "TestCase"}.touch("setup.py"), "python-pytest"},
		"unittest on one module":             {files{"Makefile": "a:\n\tpython -m unittest test_a\n"}.touch("test_a.py test_b.py"), "python-pytest python-unittest"},
		"unittest in a folder":               {files{"Makefile": "a:\n\tcd t && python -m unittest\n"}.touch("t/test_a.py"), "python-pytest"},
		"uv workspace":                       {files{"pyproject.toml": "[tool.uv.workspace]"}.touch("uv.lock p/a/pyproject.toml p/a/test_a.py"), "python-pytest"},
		"members without a top test":         {members(`{"workspaces": {"packages": ["./p/*", "!p/b"]}}`), "web-test:p/a web-test:p/b"},
		"a member with a side folder's name": {files{"package.json": `{"workspaces": ["p/*"]}`, "p/templates/package.json": jest, "p/example/package.json": jest}.touch("p/templates/a.test.js"), "web-test:p/templates"},
		"a base with a reference":            {files{"package.json": `{"workspaces": ["p/*"]}`, "tsconfig.json": `{"references": []}`, "p/a/package.json": "{}", "p/a/tsconfig.json": "{}"}.touch("p/a/a.ts"), "(web-test) web-typecheck:p/a"},
		"a list of references":               {files{"package.json": `{"workspaces": ["p/*"]}`, "tsconfig.json": `{"files": [], "references": []}`, "p/a/package.json": "{}", "p/a/tsconfig.json": "{}"}.touch("p/a/a.ts"), "(web-test) web-typecheck"},
		"top fans out":                       {members(fmt.Sprintf(workspace, "npm test --workspaces")).touch("a.test.js"), "web-test"},
		"one runner for all":                 {members(fmt.Sprintf(workspace, "vitest")), "web-test"},
		"top tests only itself":              {members(fmt.Sprintf(workspace, "mocha test")).touch("test/a.js"), "web-test web-test:p/a web-test:p/b"},
		"byte order mark":                    {files{"package.json": "\ufeff" + jest}, "web-test"},
		"library is built first":             {files{"package.json": `{"scripts": {"test": "jest", "build": "tsc"}}`}, "web-build web-test<web-build"},
		"cargo workspace":                    {files{"Cargo.toml": "[workspace]\nexclude = [\"b\"]"}.touch("a/Cargo.toml b/Cargo.toml"), "rust-test rust-test:b"},
		"maven reactor":                      {files{"pom.xml": "<project><modules><module>a</module></modules></project>"}.touch("a/pom.xml a/src/test/java/com/example/A.java b/pom.xml"), "java-quicktest (java-quicktest:b)"},
		"gradle build":                       {files{}.touch("settings.gradle a/build.gradle a/src/test/java/A.java buildSrc/settings.gradle"), "java-quicktest"},
		"make would repeat":                  {files{"Makefile": "test:\n"}.touch("go.mod a_test.go"), "go-lint go-test-fast"},
		"make runs a second suite":           {files{"Makefile": "test: unit cli\r\nunit:\r\n\tgo test ./...\r\n\r\ncli:\r\n\t@sh ./test/cli.sh\r\n"}.touch("go.mod a_test.go test/cli.sh"), "go-lint go-test-fast make-test"},
		"make wraps the only one":            {files{"Makefile": "test:\n\tsh test.sh\nother:\n\tbats t\n", "test.sh": "go test ./..."}.touch("go.mod a_test.go"), "go-lint go-test-fast"},
		"make has tests of its own":          {files{"Makefile": "all test: x\n"}.touch("tests/a.c tools/go.mod tools/a_test.go"), "go-lint:tools go-test-fast:tools make-test"},
		"the test script is make":            {files{"package.json": `{"scripts": {"test": "make test"}}`, "Makefile": "test:\n\t./test.sh\n"}.touch("test.sh a.test.js"), "web-test"},
		"tested from above":                  {files{"package.json": jest, "a/package.json": `{"scripts": {"start": "x"}}`}.touch("test/a.js"), "web-test"},
		"a placeholder":                      {files{"Makefile": "test:\n\t@echo 'no tests yet'\n\n"}, ""},
		"a last word after the tests":        {files{"Makefile": "test: $(TESTS)\n\t@echo ok\n"}, "make-test"},
		"a variable is no target":            {files{"Makefile": "test := 1\nunit-test:\n"}, ""},
	} {
		t.Run(name, func(t *testing.T) {
			suite := suiteOf(t, c.tree)
			selected, err := suite.Select(check.Filter{})
			must(t, err)
			var got []string
			for _, c := range selected {
				word := strings.Join(append([]string{c.Name}, c.Needs...), "<")
				if c.Skip != "" {
					word = "(" + word + ")"
				}
				got = append(got, word)
			}
			if strings.Join(got, " ") != c.want {
				t.Errorf("got %q, want %q", got, c.want)
			}
		})
	}
}

func TestCommandsFollowTheProject(t *testing.T) {
	const depends = `{"dependencies": {"a": "1"}}`
	for want, tree := range map[string]files{
		"npm ci":                           files{"package.json": depends}.touch("package-lock.json"),
		"--no-package-lock":                {"package.json": depends},
		"bun install --frozen-lockfile":    files{"package.json": depends}.touch("bun.lock"),
		"yarn install --immutable":         files{"package.json": `{"packageManager": "yarn@4.1.0"}`}.touch("yarn.lock package-lock.json"),
		"npm run prepare":                  {"package.json": `{"scripts": {"prepare": "tsc"}}`},
		"\neslint . && jest\n":             {"package.json": `{"scripts": {"test": "eslint . --fix && jest --watchAll"}}`},
		"tsc --build":                      files{"package.json": "{}", "tsconfig.json": `{"files": [], "references": []}`}.touch("a.ts"),
		"package.json:2: invalid":          {"package.json": "{\n,}"},
		"version-check -e .\n":             {"pyproject.toml": "[build-system]\nrequires = []\n[project]\nname = 'my-shop'", "my_shop/__init__.py": "v = version('my-shop')"},
		"poetry install":                   files{}.touch("pyproject.toml poetry.lock a.py"),
		"uv sync --locked --extra test":    files{"pyproject.toml": "[project.optional-dependencies]\ntest = []\ngpu = []"}.touch("uv.lock a.py"),
		" 'b>1' -e '.[test]'":              files{"pyproject.toml": "[build-system]\nrequires = []\n[project.optional-dependencies]\ntest = ['a']\n[dependency-groups]\ndev = [{include-group = 'x'}]\nx = ['b>1']"}.touch("a.py"),
		"-m pytest --cov":                  files{"requirements-dev.txt": "pytest_cov>=4\r\n"}.touch("test_a.py"),
		"unittest discover -s t\n":         files{"Makefile": "a:\n\tpython -m unittest discover -v -s t\n"}.touch("t/test_a.py"),
		"*_test.py tests.py' ":             files{"a/tests.py": "class A(TestCase)", "testing.py": "", "vendor/testb.py": "TestCase"}.touch("test_a.py"),
		"pytest --doctest-modules src\n":   files{"tox.ini": "deps =\n  pytest\ncommands =\n  coverage run -m pytest -v --cov=a \\\n --doctest-modules {posargs:src}\n"}.touch("test_a.py"),
		"pytest -W error --junit":          files{".github/workflows/a.yml": "- run: pip install pytest\n- run: uv run pytest -m fast -W error tests\n"}.touch("test_a.py"),
		"-s ./a/tests -t ./. -p test_a.py": files{"a/tests/test_a.py": loadTests}.touch("a/__init__.py a/tests/__init__.py"),
		"mypy --strict a\n":                files{"Makefile": "a:\n\t@mypy --strict a\n"}.touch("mypy.ini a/a.py"),
		" -short -tags=a,b ./...\n":        files{"Makefile": "a:\n\tgo test -tags a,b ./...\n"}.touch("go.mod a_test.go"),
		"--all-features --no-fail":         files{".github/workflows/a.yml": "- name: cargo test\n  run: cargo test --all-features\n"}.touch("Cargo.toml"),
		"check -r pins.txt 'mock>1'\n":     files{"pins.txt": "a", "tox.ini": "[testenv]\r\nsetenv = A=1\r\ndeps =\r\n  pytest\r\n# note\r\n  mock>1 # why\r\n  py27: six\r\n  -r{toxinidir}/pins.txt\r\n[testenv:docs]\r\ndeps = sphinx"}.touch("test_a.py"),
		"no test script that runs":         files{"package.json": "{}"}.touch("tests.js"),
		"sh ./../mvnw -B test":             files{}.touch("mvnw a/pom.xml a/src/test/java/A.java"),
		"cargo test --workspace --locked":  files{}.touch("Cargo.toml Cargo.lock"),
		"\ncargo clippy --locked --all-features -- -Dclippy::pedantic\n": files{"Makefile": "a:\n\tcargo clippy --all-features -- -Dclippy::pedantic\n\tcargo clippy --fix\n"}.touch("Cargo.toml Cargo.lock"),
		"\ncargo clippy && cargo clippy --tests\n":                       files{".github/workflows/a.yml": "- run: cargo clippy\n- run: cargo clippy --tests\n"}.touch("Cargo.toml"),
		"\ncargo clippy --locked -- -D warnings\n":                       files{".github/workflows/a.yml": "env:\n  RUSTFLAGS: -Dwarnings\n- run: cargo clippy --locked\n"}.touch("Cargo.toml Cargo.lock"),
		"--workspace --all-targets -- -D warnings":                       files{"Makefile": "a:\n\tcargo clippy $(FLAGS)\n"}.touch("Cargo.toml"),
		"--bins --tests --examples -- -D":                                files{"benches/a.rs": "#![feature(test)]"}.touch("Cargo.toml clippy.toml"),
		"npm run prepare || true)":                                       {"package.json": `{"scripts": {"prepare": "npm run build", "build": "tsc"}}`},
		"npm run postinstall)":                                           {"package.json": `{"scripts": {"postinstall": "npm run build && node gen.js", "build": "tsc"}}`},
		"./ && npm run prepare)":                                         files{"package.json": `{"scripts": {"prepare": "tsc", "build": "tsc"}}`}.touch("dist/a.js"),
		"gosec -severity high":                                           files{"Makefile": "scan:\n\tgosec ./...\n"}.touch("go.mod a.go"),
		"\nmake test\n":                                                  files{"Makefile": "test:\n"}.touch("tests/a.c tools/go.mod tools/a_test.go"),
	} {
		suite, commands := suiteOf(t, tree), "\n"
		for _, setup := range suite.Setups {
			commands += setup.Run + "\n"
		}
		for _, c := range suite.Checks {
			commands += c.Run + "\n" + c.Refusal
		}
		if !strings.Contains(commands, want) {
			t.Errorf("want %q in:%s", want, commands)
		}
	}
}

func TestDoctestsUnderPytestAreReadAsItsOtherTests(t *testing.T) {
	suite := suiteOf(t, files{"Makefile": "a:\n\tpytest --doctest-modules\n"}.touch("test_a.py"))
	if got, want := suite.Find("python-doctest").Reader, suite.Find("python-pytest").Reader; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestUsersChecksWaitForTheDetectedInstall(t *testing.T) {
	tree := treeOf(t, files{"web/package.json": `{"dependencies": {"a": "1"}, "scripts": {"build": "tsc", "test": "jest"}}`})
	const config = "checks:\n  e2e: {run: x, dir: web}\n  other: {run: x, dir: api}\n  web-build: {enabled: false}\n"
	suite, err := check.Load(".actiond.yml", []byte(config), func() (check.Suite, error) { return Builtins().Detect(t.Context(), tree, detect.Automation{}) })
	must(t, err)
	Builtins().Complete(tree, &suite)
	if len(suite.Find("e2e").Setups) != 1 || len(suite.Find("other").Setups) != 0 {
		t.Errorf("got %+v", suite.Checks)
	}
	if !suite.Find("web-build:web").Disabled || len(suite.Find("web-test:web").Needs) > 0 {
		t.Errorf("the build is still in the way: %+v", suite.Checks)
	}
}

func TestStarterFileChangesNothingAndItsCommandsCanBeUncommented(t *testing.T) {
	tree := treeOf(t, files{"it's #1/package.json": jest, "requirements.txt": "a", "mypy.ini": "[mypy]"}.touch("go.mod a_test.go test_a.py r/Cargo.toml j/pom.xml"))
	find := func() (check.Suite, error) { return Builtins().Detect(t.Context(), tree, detect.Automation{}) }
	want, err := find()
	must(t, err)
	got, err := check.Load(".actiond.yml", []byte(Builtins().Starter(want)), find)
	if must(t, err); !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v\nwant %+v", got, want)
	}
	edited, err := check.Load(".actiond.yml", []byte(strings.ReplaceAll(Builtins().Starter(want), "    # run:", "    run:")), find)
	must(t, err)
	for i, c := range edited.Checks {
		if c.Run != want.Checks[i].Run {
			t.Errorf("got %q, want %q", c.Run, want.Checks[i].Run)
		}
	}
}

func TestLanguagesComeFromTheTopFolder(t *testing.T) {
	got := Builtins().Languages(treeOf(t, files{}.touch("yarn.lock tsconfig.json sub/go.mod")).Has)
	if want := []string{"javascript", "node", "typescript", "web"}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestTheManualListsEveryBuiltInWithItsProfiles(t *testing.T) {
	manual, err := os.ReadFile("../../docs/reference/built-in-checks.md")
	must(t, err)
	for _, d := range Builtins().Definitions {
		if !regexp.MustCompile("(?m)^\\| `" + d.Name + "` \\| " + strings.Join(d.Profiles, " ") + "[ ;]").Match(manual) {
			t.Errorf("docs/reference/built-in-checks.md has no row for %s in %v", d.Name, d.Profiles)
		}
	}
}

func BenchmarkDetectIn20000Files(b *testing.B) {
	content := files{"web/package.json": jest}.touch("api/go.mod ml/pyproject.toml")
	for i := range 20_000 {
		content[fmt.Sprintf([]string{"api/p%d/f%d.go", "web/p%d/f%d.js", "ml/p%d/f%d.py"}[i%3], i/100, i)] = fmt.Sprint(i % 500)
	}
	tree := treeOf(b, content)
	for b.Loop() {
		suite, err := Builtins().Detect(b.Context(), tree, detect.Automation{})
		must(b, err)
		Builtins().Complete(tree, &suite)
	}
}

func TestCommandsAreReadAsShell(t *testing.T) {
	mypy := func(line string) files { return files{"Makefile": "a:\n\t" + line + "\n"}.touch("mypy.ini a/a.py") }
	for _, c := range []struct {
		tree        files
		check, want string
	}{
		{mypy(`echo "first; mypy --weak a" && mypy --strict a # not --weak`), "python-mypy", "mypy --strict a"},
		{mypy("if true; then mypy --strict a; fi"), "python-mypy", "mypy --strict a"},
		{mypy("mypy a || true"), "python-mypy", ")' ."},
		{mypy("mypy ${{ matrix.folder }}"), "python-mypy", ")' ."},
		{files{"Makefile": "a:\n\tgo test ./... && go build -tags a\n"}.touch("go.mod a_test.go"), "go-test-fast", "-short ./..."},
	} {
		if suite := suiteOf(t, c.tree); !strings.HasSuffix(suite.Find(c.check).Run, c.want) {
			t.Errorf("%v: got %s", c.tree, suite.Find(c.check).Run)
		}
	}
}
