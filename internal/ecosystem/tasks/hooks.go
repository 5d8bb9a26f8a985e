package tasks

import (
	"cmp"
	"errors"
	"maps"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"actiond/internal/core/ci"
	"actiond/internal/ecosystem/detect"
	"actiond/internal/logs/match"
)

const preCommitFile = ".pre-commit-config.yaml"

type preCommitConfig struct {
	CI    map[string]any
	Repos []struct {
		Hooks []struct{ ID, Entry string }
	}
}

// preCommitHooks returns all hooks as one task. Of one from another repository, only the name is known.
func preCommitHooks(call detect.TaskCall) ([]detect.Task, error) {
	if !slices.Contains(call.Words, "run") {
		return nil, nil
	}
	var config preCommitConfig
	err := call.ReadYAML(preCommitFile, &config)
	script := "dprint fmt\ngit diff\n" // it fails if a hook has rewritten files
	known := map[string]string{
		"ruff": "ruff check", "ruff-check": "ruff check", "mypy": "mypy", "flake8": "flake8", "eslint": "eslint",
		"golangci-lint": "golangci-lint run", "rubocop": "rubocop", "shellcheck": "shellcheck",
	}
	for _, repo := range config.Repos {
		for _, hook := range repo.Hooks {
			script += cmp.Or(hook.Entry, known[hook.ID]) + "\n"
		}
	}
	return []detect.Task{{Name: "lint-hooks", Script: script}}, err
}

// hookJobs returns what pre-commit and lefthook would run on the uncommitted work.
func hookJobs(d *detect.Detector) (jobs []ci.Job, err error) {
	if d.Tree.Has(preCommitFile) {
		var config preCommitConfig
		if err = d.ReadYAML(preCommitFile, &config); err == nil {
			step := ci.Step{Source: ci.Source{File: preCommitFile}, Run: "pre-commit run --show-diff-on-failure"}
			step.Env = map[string]string{"SKIP": "no-commit-to-branch"}
			job := ci.Job{ID: "pre-commit", IsHook: config.CI == nil, OnlyStaged: config.CI == nil}
			if config.CI != nil { // pre-commit.ci runs them on every pull request
				step.Run += " --all-files"
			}
			job.Steps = []ci.Step{step}
			jobs = append(jobs, job)
		}
	}
	if name := d.First("", "lefthook.yml", "lefthook.yaml", ".lefthook.yml", ".lefthook.yaml"); name != "" {
		more, unread := lefthookJobs(d, name)
		jobs, err = append(jobs, more...), errors.Join(err, unread)
	}
	return jobs, err
}

type lefthookCommand struct {
	Run                 yaml.Node
	Root                string
	Glob                any
	Exclude, Skip, Only any
	Group               struct{ Jobs []lefthookCommand }
}

func lefthookJobs(d *detect.Detector, file string) (jobs []ci.Job, err error) {
	type hook struct {
		Commands map[string]lefthookCommand
		Jobs     []lefthookCommand
	}
	var config struct {
		Commit hook `yaml:"pre-commit"`
		Push   hook `yaml:"pre-push"`
	}
	if err := d.ReadYAML(file, &config); err != nil {
		return nil, err
	}
	for _, hook := range []hook{config.Commit, config.Push} {
		commands := hook.Jobs
		for _, name := range slices.Sorted(maps.Keys(hook.Commands)) {
			commands = append(commands, hook.Commands[name])
		}
		for i := 0; i < len(commands); i++ {
			c := commands[i]
			if commands = append(commands, c.Group.Jobs...); c.Run.Value != "" && c.Exclude == nil && c.Skip != true &&
				c.Only == nil {
				jobs = append(jobs, c.job(file))
			}
		}
	}
	return jobs, nil
}

func (c lefthookCommand) job(file string) ci.Job {
	step := ci.Step{Source: ci.Source{File: file, Line: c.Run.Line}, Run: c.Run.Value, Dir: detect.Folder("", c.Root)}
	job := ci.Job{ID: "lefthook", IsHook: true}
	// The files must come last, as xargs puts them.
	if found := match.Groups(`(?s)^([^{}]*?) *"?\{(all|staged|push)_files\}"?\s*$`, step.Run); found != nil {
		list := "git ls-files -z --"
		if job.OnlyStaged = found[2] != "all"; job.OnlyStaged {
			list = "git diff --cached --relative --name-only --diff-filter=ACMR -z --"
		}
		step.Run = list + detect.Prefixed(" ", globsOf(c.Glob)) + " | xargs -0 -r " + found[1]
	} else if match.Groups(`\{\w+\}`, step.Run) != nil {
		step.Lacks = "lefthook's arguments"
	}
	job.Steps = []ci.Step{step}
	return job
}

// globsOf returns lefthook's patterns as git takes them.
func globsOf(value any) (globs []string) {
	list, _ := value.([]any)
	for _, item := range list {
		globs = append(globs, globsOf(item)...)
	}
	if glob, isOne := value.(string); isOne {
		before, rest, _ := strings.Cut(glob, "{")
		choices, after, _ := strings.Cut(rest, "}")
		for choice := range strings.SplitSeq(choices, ",") {
			globs = append(globs, before+choice+after)
		}
	}
	return globs
}
