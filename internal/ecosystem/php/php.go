// Package php describes PHP.
package php

import (
	"path"
	"slices"
	"strings"

	"actiond/internal/core/check"
	"actiond/internal/core/shell"
	"actiond/internal/core/usertext"
	"actiond/internal/ecosystem/detect"
	"actiond/internal/ecosystem/reading"
	"actiond/internal/ecosystem/spec"
	"actiond/internal/logs/match"
)

const testReader = "phpunit"

// Describe returns the ecosystem.
func Describe() spec.Ecosystem {
	return spec.Ecosystem{
		Detection: detect.Rules{
			Name: "php", Checks: checks, Conventions: conventions,
			Tools: map[string]string{
				"composer": "install it from https://getcomposer.org",
				"phpunit":  "composer require --dev phpunit/phpunit",
			},
			Launchers: "php, composer exec",
			Tasks:     []*detect.TaskFile{{Programs: []string{"composer"}, Tasks: scriptsCalled, BringsTools: true}},
			Menders:   []detect.Mender{{Fits: "php-cs-fixer fix, pint", Drops: "--dry-run --test"}},
			Commands: detect.Commands{
				"php-tests": "phpunit, simple-phpunit, pest, paratest, artisan test",
				detect.Lints: `phpstan, psalm, phpcs, parallel-lint, php-cs-fixer --dry-run, pint --test,
					composer validate`,
				detect.Rewrites: "php-cs-fixer, pint, phpcbf",
				detect.Installs: `composer install, composer update, composer require, composer remove,
					composer config, composer global`,
				detect.Asks: "composer audit",
			},
		},
		Readers: reading.OfTotals(testReader, countTests, reading.Format{
			Empty:  []string{"No tests executed!"},
			Advice: "look at the test suites in phpunit.xml, and at skipped tests",
		}),
		Variables: spec.Variables{Downloads: []string{"COMPOSER_*"}},
		Files:     spec.Files{LocalPaths: []string{"composer.json"}},
		Diagnosis: spec.Diagnosis{
			Fields: map[string]func(spec.Failure) string{
				"phpTest": func(f spec.Failure) string { return f.Test[strings.LastIndexByte(f.Test, '\\')+1:] },
			},
			Reruns: map[string]spec.Rerun{"vendor/bin/phpunit": rerunPHPUnit},
		},
		Guard: spec.Guard{Settings: []string{`phpunit\.xml(\.dist)?`}},
	}
}

var checks = []detect.Definition{{Name: "php-tests", Kind: check.Test, Languages: []string{"php"},
	Description: "PHPUnit"}}

var conventions = []detect.Convention{
	{
		Name: "php-tests", What: "PHP", Extensions: []string{".php"}, InTests: []string{"*Test", "*Cest", "*Spec"},
		Manifests: []string{"composer.json", "phpunit.xml", "phpunit.xml.dist"}, Run: "vendor/bin/phpunit",
		Runners:      []string{"phpunit", "pest", "paratest", "codecept", "phpspec", "artisan test", "composer test"},
		Interpreters: []string{"php"}, Example: "tests/Unit/UserTest.php",
		Adapt: runTests,
	},
}

// rerunPHPUnit keeps the check's arguments, which may say where the tests are. With none found, PHPUnit 9 passes.
func rerunPHPUnit(filter string, check spec.Check) string {
	calls := shell.Calls(check.Command)
	if len(calls) != 1 || !slices.ContainsFunc(calls[0].Words, detect.EndsIn("phpunit")) || calls[0].Has("--filter") {
		return ""
	}
	return strings.Join(calls[0].Written, " ") + " " + filter
}

func runTests(p *detect.Project, c *check.Check) {
	manifest := p.Read(p.Dir, "composer.json")
	p.Prepend = map[string][]string{"PATH": p.Paths("vendor/bin")}
	if manifest != "" && !p.Has(p.Dir, "vendor/autoload.php") {
		setup := check.Setup{SelfContained: true, Outputs: p.Paths("vendor")}
		setup.Run, setup.Tools = "composer install --no-interaction --no-progress", p.Tools("composer")
		if !strings.Contains(manifest, `"classmap"`) { // which is made from the sources
			setup.Inputs = p.Paths("composer.json", "composer.lock")
		}
		p.SetUp("php-install", setup)
		p.Suite.Keep = append(p.Suite.Keep, path.Join("/", p.Dir, "vendor"))
		p.Declares = func(program string) bool { return strings.Contains(manifest, program) }
	}
	runner := "phpunit"
	if strings.Contains(manifest, `"pestphp/pest"`) {
		runner = "pest"
	}
	c.Run, c.Reader, c.Tools, c.Setups, c.Prepend = runner, testReader, p.Tools(runner), p.Setups, p.Prepend
	if !p.Has(p.Dir, "phpunit.xml", "phpunit.xml.dist", "phpunit.dist.xml") {
		if c.Run += " tests"; manifest != "" {
			c.Run += " --bootstrap vendor/autoload.php"
		}
	}
}

// scriptsCalled returns the script of composer.json that a command runs.
func scriptsCalled(call detect.TaskCall) ([]detect.Task, error) {
	var manifest struct{ Scripts map[string]any }
	err := usertext.UnmarshalJSON(path.Join(call.Dir, "composer.json"), []byte(call.Read(call.Dir, "composer.json")),
		&manifest)
	names, _ := call.Arguments("")
	for _, name := range names {
		lines, isList := manifest.Scripts[name].([]any)
		if !isList {
			lines = []any{manifest.Scripts[name]}
		}
		script := ""
		for _, line := range lines {
			if text, isText := line.(string); isText {
				script += strings.NewReplacer("@php ", "php ", "@composer ", "composer ", "@",
					"composer ").Replace(text) + "\n"
			}
		}
		if script != "" {
			return []detect.Task{{Name: name, Dir: call.Dir, Script: script}}, err
		}
	}
	return nil, nil
}

func countTests(t *reading.Tally, line string) {
	count := func(word string) int {
		return reading.Number(append(match.Groups(`\b`+word+`: (\d+)`, line), "", "")[1])
	}
	if all := match.Groups(`^OK \((\d+) tests?, `, line); all != nil {
		t.AddTotals(reading.Number(all[1]), 0, 0)
	} else if strings.HasPrefix(line, "Tests: ") && strings.Contains(line, ", Assertions: ") {
		t.AddTotals(count("Tests"), count("Failures")+count("Errors"), count("Skipped")+count("Incomplete"))
	}
}
