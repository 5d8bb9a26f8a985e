// Package ruby describes Ruby.
package ruby

import (
	"path"
	"slices"
	"strings"

	"actiond/internal/core/check"
	"actiond/internal/ecosystem/detect"
	"actiond/internal/ecosystem/reading"
	"actiond/internal/ecosystem/spec"
	"actiond/internal/logs/match"
	"actiond/internal/sys/environ"
	"actiond/internal/sys/sandbox"
	"actiond/internal/sys/toolchain"
)

const testReader = "ruby"

// Describe returns the ecosystem.
func Describe() spec.Ecosystem {
	return spec.Ecosystem{
		Detection: detect.Rules{
			Name: "ruby", Manifests: []string{"Gemfile", ".rubocop.yml"}, Tags: map[string]string{"Gemfile": "ruby"},
			Checks: checks, Conventions: conventions, Find: find, Keep: []string{gems + "/"},
			Tools: map[string]string{
				"ruby": "install Ruby", "bundle": "gem install bundler", "rake": "gem install rake",
				"rspec": "gem install rspec", "rubocop": "the project has its configuration: gem install rubocop",
			},
			Launchers: "bundle exec",
			Menders: []detect.Mender{
				{Fits: "rubocop", Adds: "-a", Signs: []string{"correctable", "Correctable"}},
				{Fits: "standardrb", Adds: "--fix", Signs: []string{"--fix"}},
			},
			Commands: detect.Commands{
				"ruby-tests": "rake $, rake test*, rails test", "rspec-tests": "rspec, rake spec*",
				"ruby-rubocop":   "rubocop, rake rubocop",
				detect.Lints:     "standardrb, rake standard, rake lint, brakeman, srb tc, steep check",
				detect.Builds:    "rake compile",
				detect.Installs:  "bundle install, bundle config, bundle update, gem install, gem update, rake install",
				detect.Provides:  "rake db:*, rails db:*",
				detect.Publishes: "gem push, rake release*, rake deploy*, rake publish*, cap",
			},
		},
		Readers: reading.OfTotals(testReader, countTests, reading.Format{
			Obstacles: []string{"Bundler::GemNotFound", "bundler: command not found"},
			Advice:    "look at the Rakefile's test task, .rspec and skipped tests",
		}),
		Variables: spec.Variables{
			Passed: strings.Fields("GEM_HOME GEM_PATH RBENV_ROOT RBENV_VERSION"), Downloads: []string{"BUNDLE_*"},
		},
		Tools: toolchain.Signs{
			Pins: []string{".ruby-version"}, Managers: []string{"$RBENV_ROOT|~/.rbenv"},
			Versions:     map[string]string{"ruby": "-v"},
			Interpreters: []string{"ruby"}, Packages: []string{"lib/ruby/gems/*/gems"},
		},
		Sandbox: sandbox.Places{
			Logins: []string{".gem/credentials", ".local/share/gem/credentials"}, Settings: []string{".bundle/config", ".gemrc"},
			Needs: []environ.Files{{In: "~", Names: ".gem .rvm .rubies"}, {In: "$XDG_DATA_HOME", Names: "gem"}},
		},
		Files: spec.Files{LocalPaths: []string{"Gemfile"}},
		Diagnosis: spec.Diagnosis{
			ForeignFolders: []string{"/gems/"},
			Reruns:         map[string]spec.Rerun{"bundle exec rspec": spec.AsCalled("rspec", "--options")},
		},
		Guard: spec.Guard{Settings: []string{`\.rspec|Rakefile|\.rubocop(_todo)?\.yml`},
			Launchers: []string{"ruby"}},
	}
}

var checks = []detect.Definition{
	{Name: "ruby-tests", Kind: check.Test, Description: "Minitest or Test::Unit, through rake if that has a test task"},
	{Name: "rspec-tests", Kind: check.Test, Description: "RSpec"},
	{Name: "ruby-rubocop", Kind: check.Lint, Description: "RuboCop, where it is configured"},
}

var conventions = []detect.Convention{
	{
		Name: "ruby-tests", What: "Ruby", Extensions: []string{".rb"}, InTests: []string{"*_test", "test_*"},
		Manifests: []string{"Gemfile", "Rakefile"}, Run: "bundle exec rake test",
		Runners:      []string{"rake test", "rails test", "bundle exec rake", "minitest", "testrb"},
		Interpreters: []string{"ruby"}, Example: "test/models/user_test.rb",
		Adapt: runTests,
	},
	{
		Name: "rspec-tests", What: "RSpec", Extensions: []string{".rb"}, InTests: []string{"*_spec"},
		Manifests: []string{"Gemfile", ".rspec"}, Run: "bundle exec rspec",
		Runners: []string{"rspec", "parallel_rspec", "rake spec", "bundle exec rake"}, Interpreters: []string{"ruby"},
		Example: "spec/user_spec.rb",
		Adapt:   runSpecs,
	},
}

// gems gets those that the machine lacks. Ruby goes on finding the machine's own.
const gems = ".gems"

func find(d *detect.Detector) {
	for _, dir := range d.Candidates("Gemfile", ".rubocop.yml") {
		p := d.NewProject(dir)
		if d.Has(dir, "Gemfile") {
			install(p)
		}
		if d.Has(dir, ".rubocop.yml") {
			lint := p.Add("ruby-rubocop", "rubocop --cache false", reading.Linter, "rubocop")
			if lint.Setups, lint.Env, lint.Prepend = nil, nil, nil; p.Declares != nil && p.Declares("rubocop") {
				start(p, lint, lint.Run)
			}
		}
	}
}

func install(p *detect.Project) {
	p.Env, p.Prepend = map[string]string{"GEM_HOME": ""}, map[string][]string{"GEM_HOME": p.Paths(gems)}
	if p.Has(p.Dir, "Gemfile.lock") {
		p.Env["BUNDLE_FROZEN"] = "true"
	}
	declared := p.Read(p.Dir, "Gemfile") + p.Read(p.Dir, "Gemfile.lock")
	for _, file := range p.Tree.Under(p.Dir) {
		if path.Ext(file.Path) == ".gemspec" {
			declared += p.Read(file.Path)
		}
	}
	p.Declares = func(program string) bool { return strings.Contains(declared, program) }
	p.SetUp("ruby-install", check.Setup{SelfContained: true, Outputs: p.Paths(gems), Command: check.Command{
		Run: "bundle check || bundle install", Env: p.Env, Prepend: p.Prepend, Tools: p.Tools("bundle"),
		Inputs: p.Paths("Gemfile", "Gemfile.lock", "*.gemspec", "lib/**/version.rb"),
	}})
}

// start has a check run a command, through Bundler if its folder has a Gemfile.
func start(p *detect.Project, c *check.Check, command string) {
	c.Run, c.Tools = command, p.Tools(strings.Fields(command)[0])
	at := slices.IndexFunc(p.Projects, func(other *detect.Project) bool {
		return other.Language == "ruby" && other.Dir == p.Dir && other.Setups != nil
	})
	if at >= 0 {
		bundle := p.Projects[at]
		c.Run, c.Tools = "bundle exec "+command, p.Tools("bundle")
		c.Setups, c.Env, c.Prepend = slices.Clone(bundle.Setups), bundle.Env, bundle.Prepend
	}
}

func runTests(p *detect.Project, c *check.Check) {
	c.Reader = testReader
	switch {
	case p.Has(p.Dir, "bin/rails"):
		start(p, c, "rails test")
	case detect.Mentions(p.Read(p.Dir, "Rakefile"), "TestTask", "task :test", "task test:"):
		start(p, c, "rake test")
	default:
		const loadAll = `Dir["{test,tests}/**/{*_test,test_*}.rb"].each { |file| require "./#{file}" }`
		start(p, c, "ruby -Ilib -Itest -e '"+loadAll+"'")
	}
}

func runSpecs(p *detect.Project, c *check.Check) {
	c.Reader = testReader
	start(p, c, "rspec")
}

// countTests knows the totals of Minitest, Test::Unit and RSpec.
func countTests(t *reading.Tally, line string) {
	const (
		units = `^(\d+) (?:runs|tests), \d+ assertions, (\d+) failures, (\d+) errors, (\d+) \w+(?:, (\d+) omissions)?`
		specs = `^(\d+) examples?, (\d+) failures?(?:, (\d+) pending)?(, \d+ errors? occurred)?`
	)
	number := reading.Number
	if !reading.StartsIn(line, reading.Digits) {
		return
	}
	if n := match.Groups(units, line); n != nil {
		t.AddTotals(number(n[1]), number(n[2])+number(n[3]), number(n[4])+number(n[5]))
	} else if n := match.Groups(specs, line); n != nil && n[4] == "" {
		t.AddTotals(number(n[1]), number(n[2]), number(n[3]))
	}
}
