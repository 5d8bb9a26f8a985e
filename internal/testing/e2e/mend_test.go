package e2e

import (
	"strings"
	"testing"

	"actiond/internal/core/verdict"
	"actiond/internal/fix/fixer"
	"actiond/internal/testing/testkit"
)

const (
	shopModule = "module example.com/shop\n\ngo 1.23\n"
	untidyShop = "package shop\n\nfunc   Price() int { return 1 }\n"
	priceTest  = "package shop\n\nimport \"testing\"\n\nfunc   TestPrice(t *testing.T) {\n\tif Price() != 1 {\n\t\tt.Fatal(\"wrong price\")\n\t}\n}\n"
)

// mends requires that the advised command makes a failing tree pass, with no agent.
func (s shell) mends(files string, args ...string) {
	s.t.Helper()
	result := s.fix(0, fixer.Fixed, append([]string{"--apply"}, args...)...)
	equal(s.t, result.Evidence, fixer.Mechanical)
	equal(s.t, strings.Join(result.Files, " "), files)
	s.actiond("fix", "--no-agent").exits(0).says("nothing to fix")
}

func toolRepo(t *testing.T, content files, programs ...string) shell {
	t.Helper()
	if testkit.Need(t, programs...); testing.Short() {
		t.Skip("runs real tools")
	}
	return newMachine(t).repo("app", content)
}

func TestTheProjectsOwnToolsMendWithoutAnAgent(t *testing.T) {
	goFiles := func(check string) files {
		return files{
			"go.mod": shopModule, "a.go": untidyShop, "a_test.go": priceTest, ".actiond.yml": "checks:\n  style: " + check + "\n",
			"Makefile": "FILES := $(wildcard *.go)\nlint:\n\t@test -z \"$$(gofmt -s -l .)\"\n",
		}
	}
	for name, c := range map[string]struct {
		content         files
		program, mended string
	}{
		"behind make":  {goFiles("make lint"), "go", "a.go a_test.go"},
		"behind xargs": {goFiles(`"git ls-files 'a.*' | xargs gofmt -d | (! grep .)"`), "go", "a.go"},
		"a generator": {files{
			"source": "new\n", "made": "old\n", "generate.sh": "cp source made; cp source more\n",
			".actiond.yml": "checks:\n  fresh: sh generate.sh && git diff --exit-code\n",
		}, "sh", "made more"},
		"a linter, and then the formatter": {files{
			"a.py":         "import os\nimport sys\n\nprint(f\"a\", sys.argv)\nprint(dict(\n    a=1))\n",
			"ruff.toml":    "lint.select = ['F']\n",
			".actiond.yml": "detect: false\nchecks:\n  lint: ruff check --no-cache .\n  style: ruff format --no-cache --check .\n",
		}, "ruff", "a.py"},
		"a package's script": {files{
			"package.json": `{"scripts": {"lint": "npm run style", "style": "prettier --check src"}}`, "src/a.js": "let  a\n",
		}, "prettier", "src/a.js"},
	} {
		t.Run(name, func(t *testing.T) {
			repo := toolRepo(t, c.content, c.program)
			repo.actiond("check").exits(1).says("actiond fix --apply\n")
			repo.mends(c.mended)
		})
	}
}

func TestNamedChecksAreMendedWhileOthersGoOnFailing(t *testing.T) {
	repo := toolRepo(t, files{"go.mod": shopModule + "\nrequire example.com/gone v1.0.0\n\nreplace example.com/gone => ./gone\n",
		"gone/go.mod": "module example.com/gone\n", "a.go": strings.Replace(untidyShop, "1", "2", 1), "a_test.go": priceTest}, "go")
	repo.actiond("check", "formatter").exits(1).says("actiond fix --apply formatter")
	equal(t, repo.fix(0, fixer.Fixed, "--apply", "formatter").Evidence, fixer.Mechanical)
	repo.fix(0, fixer.Fixed, "--apply", "go-mod-tidy-check")
	lacks(t, repo.read("go.mod"), "require")
	lacks(t, repo.actiond("check").exits(1).stdout, "actiond fix")
}

func TestWhatTheToolsLeaveGoesToTheAgent(t *testing.T) {
	repo := toolRepo(t, files{"go.mod": shopModule, "a.go": strings.Replace(untidyShop, "1", "3 - 1", 1), "a_test.go": priceTest,
		".actiond.yml": `checks: {style: 'test -z "$(gofmt -l .)"'}`}, "go")
	repo.actiond("check").exits(1).says("actiond fix --apply style")
	repo.actiond("fix", "--apply").exits(1).says("have mended a part", "go-test-fast needs an agent", "OpenCode", "git apply")
	equal(t, repo.git("status", "--short"), "")
	result := repo.fix(0, fixer.Fixed, "--apply", "--rounds", "1", "--agent-command", "sed -i 's/^func Price.*/func Price() int { return 2 - 1 }/' a.go")
	equal(t, strings.Join(result.Files, " ")+" "+string(result.Evidence), "a.go a_test.go tests")
	repo.check(verdict.Pass)
}

func TestAnAgentMendsThroughMCP(t *testing.T) {
	repo := toolRepo(t, files{"go.mod": shopModule, "a.go": untidyShop}, "go")
	agent := repo.mcp("--toolsets", "coding")
	agent.call("actiond_check", arguments{"checks": []string{"formatter"}}).says(`"mendable":true`, "call actiond_fix")
	agent.call("actiond_fix", arguments{"checks": []string{"formatter"}}).says(`"applied":true`, `"files":["a.go"]`)
	contains(t, repo.read("a.go"), "func Price")
}

func TestAStaleLockfileIsMendedAndStaysStaleForTheOldTree(t *testing.T) {
	repo := toolRepo(t, files{".gitignore": "node_modules\n", "a.test.js": `require("node:test")("t", () => require("dep"))`,
		"package.json":             `{"name": "app", "scripts": {"test": "node --test a.test.js"}}`,
		"dep/package/package.json": `{"name": "dep", "version": "1.0.0"}`, "dep/package/index.js": ""}, "npm")
	repo.sh("tar czf dep.tgz -C dep package; rm -r dep; npm install --offline --silent").exits(0)
	repo.commit(files{"package.json": `{"name": "app", "scripts": {"test": "node --test a.test.js"}, "dependencies": {"dep": "file:dep.tgz"}}`})
	repo.fix(0, fixer.Fixed)
	repo.check(verdict.Fail)
	repo.mends("package-lock.json")
}

func TestOnlyHarmlessRewritingIsMechanical(t *testing.T) {
	repo := toolRepo(t, files{"want": "old\n", "tests/run.sh": "echo new >want\n",
		".actiond.yml": "detect: false\nchecks:\n  unit: sh tests/run.sh && git diff --exit-code\n"}, "sh")
	lacks(t, repo.actiond("check").exits(1).stdout, "actiond fix")
	repo.fix(1, fixer.Unfixed, "--apply", "--no-agent")

	repo.write(files{"generate.sh": "echo new >want\n", ".actiond.yml": "detect: false\nchecks:\n  fresh: sh generate.sh && git diff --exit-code\n  old: git show :want | grep old\n"})
	contains(t, repo.fix(1, fixer.Unfixed, "--apply", "--no-agent", "fresh").Reasons[0], "were dropped", "old passed before")
	equal(t, repo.read("want"), "old\n")
}
