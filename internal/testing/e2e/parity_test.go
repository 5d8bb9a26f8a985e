package e2e

import (
	"strings"
	"testing"

	"actiond/internal/core/verdict"
)

func TestMoreEcosystemsPassAndFailWithTheirRealTools(t *testing.T) {
	const sum = "int main(void) { return 1 + 1 != 2; }\n"
	for name, c := range map[string]struct {
		programs, check, file string // the file has "1 + 1"
		project               files
	}{
		"CMake": {"cmake", "cmake-tests", "t.c", files{
			"t.c": sum, "CMakeLists.txt": "cmake_minimum_required(VERSION 3.10)\nproject(a C)\nenable_testing()\nadd_executable(t t.c)\nadd_test(NAME t COMMAND t)\n",
		}},
		"Meson": {"meson", "meson-tests", "t.c", files{"t.c": sum, "meson.build": "project('a', 'c')\ntest('t', executable('t', 't.c'))\n"}},
		"Minitest": {"ruby bundle", "ruby-tests", "test/a_test.rb", files{
			"Gemfile":        "gem 'minitest'\n",
			"test/a_test.rb": "require 'minitest/autorun'\nclass A < Minitest::Test\n  def test_a = assert_equal(2, 1 + 1)\nend\n",
		}},
		"RSpec": {"rspec rubocop", "rspec-tests", "spec/a_spec.rb", files{
			".rubocop.yml": "AllCops: {DisabledByDefault: true}\nLint/Debugger: {Enabled: true}\n", "spec/a_spec.rb": "describe('a') { it { expect(1 + 1).to eq 2 } }\n",
		}},
		"PHPUnit": {"phpunit composer", "php-tests", "tests/ATest.php", files{
			"composer.json":   "{}",
			"tests/ATest.php": "<?php\nclass ATest extends PHPUnit\\Framework\\TestCase { function testA() { $this->assertSame(2, 1 + 1); } }\n",
		}},
		"Bats": {"bats shellcheck", "bats-tests", "test/a.bats", files{
			".shellcheckrc": "", "a.sh": "#!/bin/sh\n", "test/a.bats": "@test 'sums' {\n  [ $((1 + 1)) = 2 ]\n}\n",
		}},
		"Deno": {"deno", "deno-test", "a_test.ts", files{
			"deno.json": `{"lint": {}}`, "a_test.ts": "Deno.test('sums', () => { if (Number(1 + 1) !== 2) throw new Error('wrong'); });\n",
		}},
	} {
		t.Run(name, func(t *testing.T) {
			repo := newToolMachine(t, strings.Fields(c.programs)...).with("DENO_NO_UPDATE_CHECK=1").repo("app", c.project)
			equal(t, jobOf(t, repo.check(verdict.Pass), c.check).Tests.Run, 1)
			repo.write(files{c.file: strings.Replace(c.project[c.file], "1 + 1", "1 + 2", 1)})
			equal(t, jobOf(t, repo.check(verdict.Fail), c.check).Tests.Failed, 1)
		})
	}
}

func TestWhatCIRunsDecidesAndTheRestIsNamed(t *testing.T) {
	repo := newMachine(t).repo("app", files{
		"scripts/generate.sh": "cat source > made\n", "source": "1\n", "made": "1\n",
		"scripts/test.sh": "grep -q '[12]' source\n", "scripts/lint.sh": "absent-linter .\n",
		".github/workflows/ci.yml": `on: pull_request
jobs:
  test:
    runs-on: self-hosted
    steps: [{run: sh scripts/test.sh}, {run: sh scripts/lint.sh}, {uses: acme/scan@v1}]
  fresh:
    runs-on: self-hosted
    steps: [{run: sh scripts/generate.sh}, {run: 'test -z "$(git status --porcelain)"'}]
`,
	})
	repo.write(files{"uncommitted": ""})
	run := repo.check(verdict.Pass)
	equal(t, outcomes(run), "ci-test:passed ci-lint:skipped ci-generate:passed")
	contains(t, verdict.SumUp(run.NotCovered), "absent-linter: not found", "action acme/scan (ci.yml:5)")
	contains(t, repo.sh("actiond check").stdout, "not covered: ci-lint")

	repo.write(files{"source": "2\n"})
	run = repo.check(verdict.Fail)
	contains(t, run.Rewrite.Diff, "+2")
	repo.sh(run.Rewrite.Apply).exits(0)
	repo.check(verdict.Pass)
}

func TestIncludedFilesCountAndStayPrivate(t *testing.T) {
	const value = "made-up-value-1"
	repo := newMachine(t).repo("app", files{
		".gitignore": ".env\n.npmrc\n", ".actiond.yml": "include: [.env]\nchecks: {a: 'cat .env .npmrc && grep -q value-1 .env'}",
	})
	repo.write(files{".env": "STORE=" + value + "\n", ".npmrc": "fund=false\n"})
	run := repo.check(verdict.Pass)
	if log := repo.log(jobOf(t, run, "a")); strings.Contains(log, value) || !strings.Contains(log, "fund=false") {
		t.Errorf("the log is %q", log)
	}
	equal(t, run.Dirty, false)
	equal(t, outcomes(repo.check(verdict.Pass)), "a:cached")
	repo.write(files{".env": "STORE=made-up-value-2\n"})
	repo.check(verdict.Fail)
}

func TestADetectedSetupCanBeSwitchedOff(t *testing.T) {
	repo := newToolMachine(t, "npm").repo("app", nodeProject().and(files{
		"package.json": `{"scripts": {"test": "node --test"}, "dependencies": {"absent-package": "1"}}`,
	}))
	repo.check(verdict.Unknown)
	repo.write(files{".actiond.yml": "checks: {node-install: {timeout: 1m}}"})
	contains(t, repo.sh("actiond check").exits(2).stderr, "detected set-up")
	repo.write(files{".actiond.yml": "checks: {node-install: {enabled: false}}"})
	repo.check(verdict.Pass)
}
