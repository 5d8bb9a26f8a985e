package e2e

import (
	"fmt"
	"strings"
	"testing"

	"actiond/internal/core/verdict"
)

// Every test here compares the file "answer" with 1, and each is the only one in its file where the runner allows.
func TestARerunCommandFailsUntilTheCodeIsMended(t *testing.T) {
	const compares = `() => require('assert').equal(require('fs').readFileSync('answer', 'utf8'), '1')`
	scripts := func(head string, bodies ...string) files {
		project := files{"package.json": "{}"}
		for i, body := range bodies {
			project[fmt.Sprintf("test/t%d.test.js", i)] = head + strings.ReplaceAll(body, "CHECK", compares) + ";\n"
		}
		return project
	}
	titles := []string{
		`describe('empty', () => { it('', CHECK); })`,
		`describe('a > b', () => { it("-it's $x (1+1) [a] \\d", CHECK); })`,
		`describe('wide', () => { it('two  spaces\nand a line', CHECK); })`,
	}
	const nodeTest = "const {describe, it} = require('node:test');\n"
	for name, c := range map[string]struct {
		program, command string
		failures         int
		project          files
	}{
		"Jest":   {"jest", "jest -i", 3, scripts("", titles...)},
		"Vitest": {"vitest", "vitest run", 3, scripts("import {describe, it} from 'vitest';\n", titles...)},
		"Mocha":  {"mocha", "mocha", 3, scripts("", titles...)},
		"node:test": {"node", "node --test", 4, scripts(nodeTest,
			append(titles[:3:3], `it('outer', t => t.test('inner', CHECK))`)...)},
		"Go": {"go", "go test ./...", 3, files{"go.mod": "module app\n\ngo 1.22\n", "a_test.go": `package app
import ("os"; "testing")
func TestOdd(t *testing.T) {
	for _, name := range []string{"", "it's (1+1) $x", "a/b|c"} {
		t.Run(name, func(t *testing.T) {
			if answer, _ := os.ReadFile("answer"); string(answer) != "1" { t.Error("wrong for", name) }
		})
	}
}`}},
		"pytest": {systemPython, "python3 -m pytest", 3, files{"tests/test_a.py": `import pytest
class TestOdd:
    @pytest.mark.parametrize("name", ["", "it's - $x [a]", "a.b::c"])
    def test_it(self, name):
        assert open("answer").read() == "1"
`}},
		"cargo": {"cargo", "cargo test", 1, files{
			"Cargo.toml": "[package]\nname = \"app\"\nversion = \"0.1.0\"\nedition = \"2021\"\n[lib]\ndoctest = false\n",
			"src/lib.rs": "mod a { #[test] fn r#match() { assert_eq!(std::fs::read_to_string(\"answer\").unwrap(), \"1\"); } }\n",
		}},
		"CTest": {"cmake", "cmake -B build && cd build && ctest --output-on-failure", 2, files{
			"CMakeLists.txt": "cmake_minimum_required(VERSION 3.19)\nproject(a NONE)\nenable_testing()\n" +
				"foreach(name \"c++\" \"two words\")\n  add_test(NAME \"${name}\" COMMAND grep 1 ${CMAKE_SOURCE_DIR}/answer)\nendforeach()\n",
		}},
	} {
		t.Run(name, func(t *testing.T) {
			content := config("detect: false\nchecks:\n  test: {dir: app, run: %q}\n", c.command)
			content[".gitignore"], content["app/answer"] = "build\ntarget\nCargo.lock\nnode_modules\n__pycache__\n", "2"
			for path, text := range c.project {
				content["app/"+path] = text
			}
			repo := newToolMachine(t, c.program).repo("shop", content)
			found := jobOf(t, repo.check(verdict.Fail), "test").Diagnosis.Signatures
			if len(found) < c.failures { // a name with a line break may be found twice
				t.Errorf("want %d findings, got %d", c.failures, len(found))
			}
			for _, s := range found {
				t.Logf("%q: %s", s.Test, s.Rerun)
				if ran := repo.sh(s.Rerun); ran.code == 0 {
					t.Errorf("for %q, %v", s.Text, ran)
				}
			}
			repo.write(files{"app/answer": "1"})
			for _, s := range found {
				repo.sh(s.Rerun).exits(0)
			}
		})
	}
}

func TestANewFailureLeadsAnInheritedOne(t *testing.T) {
	const fails = "package app\nimport \"testing\"\nfunc Test%s(t *testing.T) { t.Fatal(%[1]q) }\n"
	repo := newToolMachine(t, "go").repo("shop", testCommand("go test ./...").and(files{
		"go.mod": "module app\n\ngo 1.22\n", "a_test.go": fmt.Sprintf(fails, "Old"),
	}))
	repo.check(verdict.Fail)
	repo.write(files{"z_test.go": fmt.Sprintf(fails, "New")})
	found := jobOf(t, repo.check(verdict.Fail), "test").Diagnosis
	equal(t, found.Signatures[0].Test+" "+found.Signatures[1].Test+" "+found.SuspectFiles[0], "TestNew TestOld z_test.go")
}
