// Package deno describes Deno.
package deno

import (
	"fmt"
	"path"
	"strings"

	"actiond/internal/core/check"
	"actiond/internal/core/usertext"
	"actiond/internal/ecosystem/detect"
	"actiond/internal/ecosystem/reading"
	"actiond/internal/ecosystem/spec"
	"actiond/internal/logs/match"
	"actiond/internal/sys/environ"
)

const testReader = "deno"

var manifests = []string{"deno.json", "deno.jsonc"}

// Describe returns the ecosystem.
func Describe() spec.Ecosystem {
	return spec.Ecosystem{
		Detection: detect.Rules{
			Name: "deno", Manifests: manifests, Tags: map[string]string{"deno.json deno.jsonc": "deno"},
			Checks: checks, Find: find, Tools: map[string]string{"deno": "install it from https://deno.com"},
			Lockfiles: []detect.Lockfile{{
				Name: "deno.lock", Signs: []string{"The lockfile is out of date"}, Update: "deno install --frozen=false",
			}},
			Tasks:   []*detect.TaskFile{{Programs: []string{"deno"}, Tasks: tasksCalled}},
			Menders: []detect.Mender{{Fits: "deno fmt", Drops: "--check"}},
			Commands: detect.Commands{
				"deno-test": "deno test", "deno-lint": "deno lint", "formatter": "deno fmt --check",
				detect.Lints: "deno check, deno publish --dry-run", detect.Rewrites: "deno fmt",
				detect.Idles: "deno coverage, deno info, deno cache", detect.Installs: "deno install, deno upgrade",
				detect.Publishes: "deno publish, deno deploy, deployctl", detect.Measures: "deno bench",
			},
		},
		Readers: reading.OfTotals(testReader, countTests, reading.Format{
			Obstacles: []string{"error sending request for url"},
			Empty:     []string{"No test modules found"},
			Advice:    "look at the test task, its patterns and ignored tests",
		}),
		Variables: spec.Variables{Passed: []string{"DENO_DIR"}},
		Observing: spec.Observing{Scratch: []environ.Files{{In: "$DENO_DIR|%cache/deno",
			Names: "*_cache* gen latest.txt"}}},
		Guard: spec.Guard{Settings: []string{`deno\.jsonc?`}},
	}
}

var checks = []detect.Definition{
	{Name: "deno-test", Kind: check.Test, Description: "The test task, or deno test"},
	{Name: "deno-lint", Kind: check.Lint, Description: "deno lint, where it is configured"},
}

type manifest struct {
	Tasks     map[string]any
	Lint, Fmt any
}

func readManifest(d *detect.Detector, dir string) (found manifest, err error) {
	name := path.Join(dir, d.First(dir, manifests...))
	return found, usertext.UnmarshalJSON(name, []byte(d.Read(name)), &found)
}

// find passes over the members of a workspace, and over a Node package that is only published for Deno too.
func find(d *detect.Detector) {
	top := "/"
	for _, dir := range d.Candidates(manifests...) {
		if d.Inherits(dir, "package.json") || top != "/" && detect.Within(dir, top) {
			continue
		}
		top = dir
		p := d.NewProject(dir)
		settings, _ := readManifest(d, dir) // Deno says what is wrong with it
		run := "deno test --allow-all"
		if settings.Tasks["test"] != nil {
			run = "deno task test"
		}
		isTest := func(name string) bool {
			return detect.Mentions("/"+name, "_test.", ".test.", "/test.", "/__tests__/")
		}
		if test := p.Add("deno-test", run, testReader, "deno"); !d.AnyFile(dir, nil, d.IsSideFolder, isTest) {
			test.Skip = reading.NoTests
		}
		if settings.Lint != nil {
			p.Add("deno-lint", "deno lint", reading.Linter, "deno")
		}
		if settings.Fmt != nil {
			p.Add("formatter", "deno fmt --check", reading.Tool, "deno")
		}
	}
}

func tasksCalled(call detect.TaskCall) ([]detect.Task, error) {
	words, _ := call.Arguments("")
	if len(words) < 2 || words[0] != "task" || !call.Has(call.Dir, manifests...) {
		return nil, nil
	}
	settings, err := readManifest(call.Detector, call.Dir)
	script, _ := settings.Tasks[words[1]].(string)
	if task, isTable := settings.Tasks[words[1]].(map[string]any); isTable {
		needs, _ := task["dependencies"].([]any)
		for _, need := range needs {
			script += fmt.Sprintln("deno task", need)
		}
		command, _ := task["command"].(string)
		script += command
	}
	return []detect.Task{{Name: words[1], Dir: call.Dir, Script: script}}, err
}

func countTests(t *reading.Tally, line string) {
	if strings.HasPrefix(line, "ok | ") || strings.HasPrefix(line, "FAILED | ") {
		t.AddWords(match.Lazy(`\(.*?\)`).Replace(line, ""))
	}
}
