package plan

import (
	"cmp"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"actiond/internal/core/check"
	"actiond/internal/core/ci"
	"actiond/internal/sys/environ"
	"actiond/internal/sys/git"
)

// suiteOf detects the checks of a tree on a machine with the usual tools.
func suiteOf(t testing.TB, files map[string]string) check.Suite {
	t.Helper()
	dir, bin := t.TempDir(), t.TempDir()
	write := func(name, text string) {
		if err := cmp.Or(os.MkdirAll(filepath.Dir(name), 0o755), os.WriteFile(name, []byte(text), 0o755)); err != nil {
			t.Fatal(err)
		}
	}
	for name, text := range files {
		write(filepath.Join(dir, name), text)
	}
	for program := range strings.FieldsSeq("go gofmt node npm npx make just task mise sh git python3 pytest ruff cmake ctest mvn xargs mkdir pre-commit") {
		write(filepath.Join(bin, program), "")
	}
	env, create := environ.Env{"PATH": os.Getenv("PATH"), "HOME": t.TempDir()}, exec.Command("git", "init", "-q", dir)
	create.Env = env.List()
	err := create.Run()
	repo, lost := git.NewLibrary(t.TempDir()).Find(t.Context(), dir, env)
	if err := cmp.Or(err, lost); err != nil {
		t.Fatal(err)
	}
	defer repo.Close()
	snapshot, err := repo.Snapshot(t.Context())
	tree, lost := repo.Tree(t.Context(), snapshot.Tree)
	if err := cmp.Or(err, lost); err != nil {
		t.Fatal(err)
	}
	suite, err := Detect(t.Context(), tree, environ.Env{"PATH": bin})
	if err != nil {
		t.Fatal(err)
	}
	return suite
}

// detectIn returns the default checks of a tree and its gaps, a line for each.
func detectIn(t testing.TB, files map[string]string) (lines []string) {
	t.Helper()
	suite := suiteOf(t, files)
	selected, err := suite.Select(check.Filter{})
	if err != nil {
		t.Fatal(err)
	}
	for _, c := range selected {
		line := c.Name + ": " + strings.ReplaceAll(c.ByHand(), "\n", "; ")
		if c.Needs != nil {
			line += fmt.Sprint(" after ", c.Needs)
		}
		if c.Skip == "" {
			lines = append(lines, line)
		}
	}
	for _, gap := range suite.NotCovered {
		lines = append(lines, "- "+gap.String())
	}
	return lines
}

const workflowFile = ".github/workflows/ci.yml"

// workflowOf has one job, whose first step is on line 7. A step that starts with a brace is written as it is.
func workflowOf(steps ...string) string {
	text := "on: [push, pull_request]\njobs:\n  test:\n    runs-on: self-hosted\n    steps:\n      - uses: actions/checkout@v4\n"
	for _, step := range steps {
		if !strings.HasPrefix(step, "{") {
			step = fmt.Sprintf("run: %q", step)
		}
		text += "      - " + step + "\n"
	}
	return text
}

func with(base map[string]string, more ...string) map[string]string {
	all := map[string]string{}
	maps.Copy(all, base)
	for pair := range slices.Chunk(more, 2) {
		all[pair[0]] = pair[1]
	}
	return all
}

var (
	goTree   = map[string]string{"go.mod": "module shop\n", "a_test.go": "package shop\n"}
	nodeTree = map[string]string{"a.test.js": "", "package.json": `{"scripts": {"test": "jest", "lint": "eslint .",
		"gen": "node gen.js", "ship": "npm publish", "check": "npm run lint && npm run ship", "cover": "c8 jest"}}`}
	pythonTree = map[string]string{"pytest.ini": "", "test_a.py": ""}
)

func TestTheChecksAreThoseThatCIRuns(t *testing.T) {
	const vet, short = "go-lint: go vet ./...", "go-test-fast: go test -short ./..."
	for name, c := range map[string]struct {
		files map[string]string
		want  []string // each is the start of a line
	}{
		"flags, without measuring": {
			with(goTree, workflowFile, workflowOf("go mod download\ngo test -race -v -coverprofile c.out ./...", `test -z "$(gofmt -l .)"`)),
			[]string{"go-test-fast: go test -race ./...", "formatter: bash -ec"},
		},
		"nothing that acts": {
			with(goTree, "deploy.sh", "", workflowFile, workflowOf("sudo apt-get install x", "git config --global a b", "echo x >> ~/.bashrc",
				"rm -rf /usr/share/x", "go install x@latest", "go test ./...", "sh deploy.sh", "git push")),
			[]string{vet, "go-test-fast: go test ./..."},
		},
		"tests inside what does not run": {
			with(goTree, workflowFile, workflowOf("sudo -E go test ./a", "docker run image make test")),
			[]string{vet, short, "- sudo -E go test ./a (ci.yml:7): it needs root", "- docker run image make test"},
		},
		"the same script with other arguments": {
			with(nodeTree, workflowFile, workflowOf("npm test", "npm test -- --project b")),
			[]string{"web-test: npm run test", "web-test:test: npm test -- --project b", "web-lint"},
		},
		"steps that only serve other steps": {
			with(goTree, "tests/server.js", "", workflowFile, workflowOf("{run: exit 1, if: vars.A}", `echo "v=$(grep a b)" >> $GITHUB_OUTPUT`,
				"node tests/server.js &", "go test ./...")),
			[]string{vet, short, "- go test ./... (ci.yml:10): it comes after", "- node tests/server.js"},
		},
		"an effect in a pattern rule": {
			with(goTree, "Makefile", "test-%:\n\tgit push\n", workflowFile, workflowOf("make test-a")),
			[]string{vet, short, "- make test-a (ci.yml:7): `git push` may publish"},
		},
		"an effect deep in a task": {
			with(goTree, "Makefile", "PUSH = docker push\ntest: image\n\tgo test ./...\nimage:\n\t$(PUSH) x\n", workflowFile, workflowOf("make test")),
			[]string{vet, short, "- make test (ci.yml:7): `docker push` may publish"},
		},
		"an unknown step, and the tests after it": {
			with(goTree, workflowFile, workflowOf("frobnicate", "go vet -all ./...", "go test ./...")),
			[]string{"go-lint: go vet -all ./...", short, "- frobnicate (ci.yml:7)", "- go test ./... (ci.yml:9): it comes after"},
		},
		"a service, a secret and a missing tool": {
			with(goTree, workflowFile, workflowOf("staticcheck ./...", "{run: go test ./a, env: {K: '${{ secrets.KEY }}'}}")+
				"  db: {runs-on: x, services: {pg: {image: pg}}, steps: [{run: go test ./b}]}\n"),
			[]string{vet, short, "- staticcheck ./... (ci.yml:7): staticcheck is not", "- go test ./a (ci.yml:8): it needs the secret KEY",
				"- go test ./b (ci.yml:9): it needs the service pg"},
		},
		"some tests only, beside others that are left out": {
			with(goTree, "a/b.go", "", workflowFile, workflowOf("go test ./a/...", "go test $PACKAGES")),
			[]string{vet, "go-test-fast: go test ./a/...", "go-test-fast:all: go test -short ./...", "- go test $PACKAGES"},
		},
		"generated files are compared": {
			with(goTree, workflowFile, workflowOf("go generate ./...", "git diff --exit-code")),
			[]string{vet, short, "ci-go-generate: go generate ./...; git diff --exit-code"},
		},
		"order, folders and variables": {
			with(nodeTree, workflowFile, workflowOf("npm ci", "npm run gen", "export A=1; npm test", "npm run cover")),
			[]string{"ci-gen: npm run gen", "web-test: npm run test after [ci-gen]", "web-lint: npm run lint",
				"- npm run cover (ci.yml:10): its tests run as web-test"},
		},
		"a runner that downloads browsers": {
			with(nodeTree, "package.json", `{"scripts": {"test": "tape *.js", "test:web": "playwright-test *.js"}}`,
				workflowFile, workflowOf("npm test", "npm run test:web")),
			[]string{"web-test: npm run test", "- npm run test:web (ci.yml:8): `playwright-test *.js` may change"},
		},
		"tests after a wheel has been built": {
			with(pythonTree, workflowFile, workflowOf("python setup.py bdist_wheel", "pytest -x")),
			[]string{"python-pytest: pytest -x"},
		},
		"a linter that CI is seen not to run": {
			with(nodeTree, workflowFile, workflowOf("npm test", "npx tsc")), []string{"web-test", "ci-tsc"},
		},
		"a linter that another repository's workflow may run": {
			with(nodeTree, workflowFile, workflowOf("npm test", "npx tsc")+"  all: {uses: a/b/.github/workflows/c.yml@v1}\n"),
			[]string{"web-test", "ci-tsc", "web-lint: npm run lint", "- reusable workflow a/b"},
		},
		"a script that also publishes": {
			with(nodeTree, workflowFile, workflowOf("npm run check")), []string{"web-test", "web-lint", "- npm run check (ci.yml:7): `ship` may publish"},
		},
		"a suite that CI does not run": {
			with(goTree, "site/package.json", nodeTree["package.json"], "site/a.test.js", "", "t/a.t", "use Test", workflowFile, workflowOf("go test ./...")),
			[]string{vet, "go-test-fast: go test ./..."},
		},
		"a suite that an action may run": {
			with(goTree, "meson.build", "project('a', 'c')\ntest('a', a)", workflowFile, workflowOf("go test ./...")+"      - uses: some/meson-build@v1\n"),
			[]string{vet, "go-test-fast: go test ./...", "meson-tests", "- action some/meson-build"},
		},
		"a test framework that lies in the tests": {
			with(nil, "CMakeLists.txt", "enable_testing()\nadd_test(a a)", "tests/unity/auto/test_filter.rb", ""),
			[]string{"cmake-tests", "- the Ruby tests"},
		},
		"a suite with deep and shallow files": {
			with(nil, "CMakeLists.txt", "enable_testing()\nadd_test(a a)", "tests/a/b/test_a.rb", "", "tests/test_b.rb", ""), []string{"ruby-tests", "cmake-tests"},
		},
		"a loop over all systems": {
			with(goTree, workflowFile, workflowOf("for t in a b; do GOOS=$t go build ./...; done")),
			[]string{vet, short, "- for t in"},
		},
		"a matrix": {
			with(goTree, workflowFile, strings.Replace(workflowOf("go test ${{ matrix.flags }} ./..."), "runs-on: self-hosted",
				"runs-on: ${{ matrix.os }}\n    strategy: {matrix: {os: [self-hosted, windows-latest], flags: ['', -race]}}", 1)),
			[]string{vet, "go-test-fast: go test ./...", "- go test -race ./... (ci.yml:8): another entry", "- job test (ci.yml:3): it runs on Windows"},
		},
		"just":  {with(goTree, "justfile", "ci: unit\nunit:\n  @go test ./...\n", workflowFile, workflowOf("just ci")), []string{vet, "go-test-fast: just ci"}},
		"Task":  {with(goTree, "Taskfile.yml", "tasks: {test: {deps: [u]}, u: {cmds: [go test ./...]}}", workflowFile, workflowOf("task test")), []string{vet, "go-test-fast: task test"}},
		"mise":  {with(goTree, "mise.toml", "[tasks.test]\nrun = 'go test ./...'", workflowFile, workflowOf("mise run test")), []string{vet, "go-test-fast: mise run test"}},
		"Maven": {with(nil, "pom.xml", "<project/>", "src/test/ATest.java", "", workflowFile, workflowOf("mvn install")), []string{"java-quicktest: mvn -B verify"}},
		"tox": {
			with(pythonTree, "tox.ini", "[testenv]\ncommands =\n  pytest -x {posargs}\n  docs: sphinx-build\n[testenv:lint]\ncommands = ruff check .\n",
				workflowFile, workflowOf("tox -e py,lint")),
			[]string{"python-pytest: pytest -x", "ci-ruff-check: ruff check ."},
		},
		"nox": {
			with(pythonTree, "noxfile.py", "@nox.session\ndef tests(session):\n    session.run('pytest', '-x', *session.posargs)\n", workflowFile, workflowOf("nox -s tests")),
			[]string{"python-pytest: pytest -x"},
		},
		"a folder that a step makes": {
			with(nil, "CMakeLists.txt", "enable_testing()", workflowFile, workflowOf("mkdir b && cd b\ncmake ..\nctest")),
			[]string{"ci-cmake: mkdir b; (cd b && cmake ..)", "cmake-tests: mkdir b 2>/dev/null || true; (cd b && ctest) after"},
		},
		"tests that run before benchmarks": {
			with(goTree, workflowFile, workflowOf("go test -race -bench . -benchmem ./...", "go test -tags b ./...", "go test -run=- -bench=. ./a")),
			[]string{vet, "go-test-fast: go test -race ./...", "go-test-fast:test: go test -tags b ./...",
				"- go test -race -bench . -benchmem ./... (ci.yml:7): its tests run as go-test-fast,", "- go test -run=- -bench=. ./a (ci.yml:9): it is a bench"},
		},
		"a job that is there for its benchmarks": {
			with(goTree, ".github/workflows/bench.yml", workflowOf("go test -bench=. ./a")), []string{vet, short, "- job test (bench.yml:3): it is a bench"},
		},
		"tests under a coverage tool that is missing": {
			with(pythonTree, workflowFile, workflowOf("coverage run --branch -m pytest --doctest-modules", "python -X dev -m coverage run -m unittest a")),
			[]string{"python-pytest: python3 -m pytest --doctest-modules", "ci-unittest: python -X dev -m unittest a"},
		},
		"test programs that the job has built": {
			with(nil, "tests/main.c", "", workflowFile, workflowOf("./early_test")+"  b: {runs-on: x, steps: [{run: cmake -B out tests}, {run: out/sum_test}, {run: out/shop}]}\n"),
			[]string{"ci-cmake: cmake -B out tests", "ci-sum-test: cmake -B out tests && out/sum_test after [ci-cmake]", "- ./early_test (ci.yml:7)", "- out/shop (ci.yml:8)"},
		},
		"a compiler that is missing": {
			with(nil, "CMakeLists.txt", "enable_testing()", workflowFile, workflowOf("cmake -DCMAKE_C_COMPILER=gcc-7 .", "ctest")),
			[]string{"cmake-tests: cmake -S", "- cmake -DCMAKE_C_COMPILER=gcc-7 . (ci.yml:7): gcc-7 is not installed", "- ctest (ci.yml:8): it comes after"},
		},
		"the same tests on another build": {
			with(nil, "CMakeLists.txt", "enable_testing()", workflowFile, workflowOf("cmake .", "ctest")+"  b: {runs-on: x, steps: [{run: cmake -DASAN=1 .}, {run: ctest}]}\n"),
			[]string{"ci-cmake: cmake .", "cmake-tests: ctest after [ci-cmake]", "ci-cmake:b", "- job b (ci.yml:9): its tests run only on"},
		},
		"a script that is named for CI": {
			with(goTree, "ci-lint.sh", "frobnicate", workflowFile, workflowOf("./ci-lint.sh")), []string{vet, short, "ci-lint: ./ci-lint.sh"},
		},
		"two jobs that build in one folder": {
			with(nil, "tests/main.c", "", workflowFile, workflowOf("mkdir b; cd b; cmake ../tests; ./a_test")+
				"  b: {runs-on: x, steps: [{run: mkdir b; cd b; cmake -DASAN=1 ../tests; ./b_test}]}\n"),
			[]string{"ci-cmake: mkdir b", "ci-a-test: mkdir b; (cd b && cmake ../tests) && (cd b && ./a_test)", "- job b (ci.yml:8): another job"},
		},
		"a package that only CI installs": {
			with(pythonTree, "setup.py", "", workflowFile, workflowOf("pip install -e .", "pytest -x")), []string{"python-pytest: PYTHONPATH=. pytest -x"},
		},
		"a shell with options": {
			with(goTree, workflowFile, workflowOf("{run: go test -race ./..., shell: 'bash -el {0}'}")), []string{vet, "go-test-fast: go test -race ./..."},
		},
		"jobs of one name in two workflows": {
			with(goTree, workflowFile, strings.Replace(workflowOf("go test ./..."), "self-hosted", "windows-latest", 1),
				".github/workflows/b.yml", strings.Replace(workflowOf("go test -race ./..."), "self-hosted", "windows-latest", 1)),
			[]string{vet, short, "- job test (ci.yml:3): it runs on Windows", "- job test (b.yml:3): it runs on Windows"},
		},
		"hooks": {
			with(goTree, ".pre-commit-config.yaml", "repos: [{hooks: [{id: check-yaml}]}]",
				"lefthook.yml", "pre-commit:\n  commands:\n    a: {run: go vet ./...}\n    b: {glob: '*.{py,pyi}', run: 'ruff check {staged_files}'}\n    c: {run: git push}\n"),
			[]string{vet, short, "ci-lint-hooks: pre-commit run", "ci-ruff-check: bash -ec 'git diff --cached"},
		},
		"files that cannot be read": {
			with(goTree, workflowFile, "on: push\njobs: [\n", ".github/workflows/b.yml", workflowOf("just test"), "justfile", "test:\ngo test\n",
				"lefthook.yml", "pre-commit:\n\tx: y\n"),
			[]string{vet, short, "- .github/workflows/ci.yml (ci.yml:2): it cannot be read", "- just test (b.yml:7): justfile:2", "- lefthook.yml (lefthook.yml:2)"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			got := detectIn(t, c.files)
			lacks := func(want string) bool {
				return !slices.ContainsFunc(got, func(line string) bool { return strings.HasPrefix(line, want) })
			}
			if len(got) != len(c.want) || slices.ContainsFunc(c.want, lacks) {
				t.Errorf("got\n%s\nwant\n%s", strings.Join(got, "\n"), strings.Join(c.want, "\n"))
			}
			windows := map[string]string{}
			for name, text := range c.files {
				if windows[name] = text; !strings.HasSuffix(name, ".xml") && name != "go.mod" {
					windows[name] = "\ufeff" + strings.ReplaceAll(text, "\n", "\r\n")
				}
			}
			if saved := detectIn(t, windows); !slices.Equal(saved, got) {
				t.Errorf("as saved on Windows, it gives\n%s", strings.Join(saved, "\n"))
			}
		})
	}
}

func TestBuiltTestProgramsCountAsRunningTheSuite(t *testing.T) {
	suite := suiteOf(t, with(nil, "tests/sum_test.c", "", workflowFile, workflowOf("cmake -B out tests", "out/sum_test")))
	if len(suite.Notes) > 0 {
		t.Errorf("got %q", suite.Notes)
	}
}

func TestTheSetUpResolvesDependenciesAsCIDoes(t *testing.T) {
	const npm, yarn = "npm install --include=dev --no-package-lock --no-audit --no-fund",
		"yarn install --frozen-lockfile --non-interactive"
	for _, c := range []struct{ lockfile, install, want string }{
		{"none", "npm install --legacy-peer-deps --loglevel=error", npm + " --legacy-peer-deps"},
		{"none", "npm i -g npm@11; npm ci --force", npm + " --force"},
		{"none", "npm ci; npm install --force react@17", npm},
		{"none", "npm ci --legacy-peer-deps; npm ci", npm},
		{"none", "cd site && npm ci --force", npm},
		{"yarn.lock", "yarn --ignore-engines", yarn + " --ignore-engines"},
		{"yarn.lock", "npm install --force", yarn},
	} {
		suite := suiteOf(t, with(nodeTree, "package.json", `{"scripts": {"test": "jest"}, "devDependencies": {"jest": "1"}}`,
			c.lockfile, "", "site/index.html", "", workflowFile, workflowOf(c.install, "npm test")))
		if len(suite.Setups) != 1 || suite.Setups[0].Run != c.want {
			t.Errorf("after %q, got %+v, want %s", c.install, suite.Setups, c.want)
		}
	}
}

func FuzzNoStepOrTaskFileBreaksDetection(f *testing.F) {
	f.Add("make a && just b; task c | tox -e d; nox -s e", "a:\n\t$(MAKE) a\nb: b\n  just b\n[testenv]\ncommands={x}\n")
	f.Add("cd ../..; yarn workspace; npm run; bun; env; python -m; uv run x; mise run", "tasks: {c: {task: c}}")
	f.Fuzz(func(t *testing.T, step, tasks string) {
		files := with(nodeTree, workflowFile, workflowOf(step), "go.mod", "module a", "a.go", "", "test_a.py", "", "setup.py", "")
		for name := range strings.FieldsSeq("Makefile justfile Taskfile.yml tox.ini noxfile.py mise.toml lefthook.yml") {
			files[name] = strings.ToValidUTF8(tasks, "")
		}
		if len(detectIn(t, files)) == 0 {
			t.Error("not even the built-ins are left")
		}
	})
}

func TestOnlyTheVersionsThatOursIsNotAreNamed(t *testing.T) {
	var pins []ci.Pin
	for version := range strings.FieldsSeq("stable 20.x v22 2 22 20.1") {
		pins = append(pins, ci.Pin{Program: "node", Version: version})
	}
	if gap, _ := otherVersions(pins, "20.20.2"); gap.String() != "node 22, 2, 20.1: this machine has 20.20.2" {
		t.Errorf("got %s", gap)
	}
}
