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
	const javaTest, parameterised = "src/test/java/x/OddTest.java", `package x;
import org.junit.runners.Parameterized;
@org.junit.runner.RunWith(Parameterized.class)
public class OddTest {
  @Parameterized.Parameters(name = "{0}") public static Object[] names() { return new Object[] {"it's a.b, (1+1)"}; }
  public OddTest(String name) {}
  @org.junit.Test public void reads() throws Exception {
    org.junit.Assert.assertEquals("1", java.nio.file.Files.readString(java.nio.file.Path.of("answer")));
  }
}`
	for name, c := range map[string]struct {
		program, command string
		failures         int
		project          files
	}{
		"Jest":   {"jest", "jest -i", 3, scripts("", titles...)},
		"Vitest": {"vitest", "vitest run", 3, scripts("import {describe, it} from 'vitest';\n", titles...)},
		"Mocha": {"mocha", "mocha", 4, scripts("",
			append(titles[:3:3], `describe('hooked', () => { before(CHECK); it('runs', () => {}); })`)...)},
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
		"unittest": {systemPython, "python3 -m unittest discover -s tests", 2, files{"tests/test_a.py": `import unittest
class Odd(unittest.TestCase):
    def test_it(self):
        "A docstring (of sorts)."
        self.assertEqual(open("answer").read(), "1")
    def test_each(self):
        with self.subTest(name="it's"):
            self.assertEqual(open("answer").read(), "1")
`}},
		"Deno": {"deno", "deno test -A", 2, files{"a_test.js": `for (const name of ["it's $x (1+1)", "/a/"]) {
  Deno.test(name, () => { if (Deno.readTextFileSync("answer") != "1") throw new Error("wrong"); });
}`}},
		"RSpec": {"rspec", "rspec", 3, files{"spec/a_spec.rb": `describe "odd" do
  it { expect(File.read("answer")).to eq "1" }
  ["it's $x (1+1)", "two  spaces"].each { |name| it(name) { expect(File.read("answer")).to eq "1" } }
end`}},
		"Minitest": {"ruby", "ruby test/a_test.rb", 1, files{"test/a_test.rb": `require "minitest/autorun"
describe("odd") { it("it's $x (1+1)") { _(File.read("answer")).must_equal "1" } }`}},
		"PHPUnit": {"phpunit", "phpunit tests", 2, files{"tests/OddTest.php": `<?php namespace App;
class OddTest extends \PHPUnit\Framework\TestCase {
  public static function names() { return ["it's (1+1)" => [1]]; }
  /** @dataProvider names */
  public function testEach($n) { $this->assertSame("1", file_get_contents("answer")); }
  public function testIt() { $this->assertSame("1", file_get_contents("answer")); }
}`}},
		"prove": {"prove", "prove t", 1, files{"t/a.t": "use Test::More tests => 1;\nis(`cat answer`, 1, q(it's $x));\n"}},
		"Maven": {"mvn", "mvn test", 1, files{"pom.xml": pom("app", ""), ".mvn/maven.config": mavenOffline, javaTest: parameterised}},
		"Gradle": {"gradle", "gradle --no-daemon test", 1, files{javaTest: parameterised, "settings.gradle": "", "build.gradle": "apply plugin: 'java'\n" +
			"dependencies { testImplementation files('/usr/share/java/junit4.jar', '/usr/share/java/hamcrest.jar') }\ntest.inputs.file('answer')\n"}},
		"CTest": {"cmake", "cmake -B build && cd build && ctest --output-on-failure", 2, files{
			"CMakeLists.txt": "cmake_minimum_required(VERSION 3.19)\nproject(a NONE)\nenable_testing()\n" +
				"foreach(name \"c++\" \"two words\")\n  add_test(NAME \"${name}\" COMMAND grep 1 ${CMAKE_SOURCE_DIR}/answer)\nendforeach()\n",
		}},
	} {
		t.Run(name, func(t *testing.T) {
			content := config("detect: false\nchecks:\n  test: {dir: app, run: %q}\n", c.command)
			content[".gitignore"], content["app/answer"] = "build\ntarget\nCargo.lock\nnode_modules\n__pycache__\n.gradle\n.phpunit*\n", "2"
			for path, text := range c.project {
				content["app/"+path] = text
			}
			repo := newToolMachine(t, c.program).repo("shop", content)
			found := jobOf(t, repo.check(verdict.Fail), "test").Diagnosis.Signatures
			if len(found) != c.failures {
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

func TestAChangedFileThatTheFailingTestExecutesLeadsTheSuspects(t *testing.T) {
	repo := newToolMachine(t, "go").repo("shop", files{
		"go.mod":         "module app\n\ngo 1.22\n",
		"tax/tax.go":     "package tax\n\nfunc Rate() int { return 2 }\n",
		"aside/aside.go": "package aside\n",
		"cart/a_test.go": "package cart\n\nimport (\n\t\"app/tax\"\n\t\"testing\"\n)\n\nfunc TestRate(t *testing.T) {\n\tif tax.Rate() != 2 {\n\t\tt.Fatal(\"wrong\")\n\t}\n}\n",
	})
	repo.check(verdict.Pass, "go-test-fast")
	repo.write(files{"tax/tax.go": "package tax\n\nfunc Rate() int { return 3 }\n", "aside/aside.go": "package aside // edited\n"})
	found := repo.check(verdict.Fail, "go-test-fast").Jobs[0].Diagnosis
	equal(t, strings.Join(found.SuspectFiles, " "), "tax/tax.go cart/a_test.go")
}
