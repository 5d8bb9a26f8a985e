package workflow

import (
	"cmp"
	"context"
	"io"
	"maps"
	"path"
	"slices"
	"strings"
	"time"

	"actiond/internal/core/ci"
	"actiond/internal/logs/match"
	"actiond/internal/sys/disk"
	"actiond/internal/sys/environ"
)

// sketchRoot stands for GITHUB_WORKSPACE in an outline.
const sketchRoot = "/github/workspace"

// Outline returns what the workflow does for pull requests and for pushes to branches. Nothing runs.
func (w *Workflow) Outline() (jobs []ci.Job, err error) {
	for _, id := range w.JobIDs() {
		before := len(jobs)
		for _, event := range w.everydayEvents() {
			if len(jobs) > before { // what a job adds for a push is mostly to publish
				break
			}
			plans, err := w.plans(id, w.scopeOf(Origin{Event: event, Ref: "refs/heads/main"}))
			if err != nil {
				return nil, err
			}
			for _, p := range slices.DeleteFunc(plans, func(p *Plan) bool { return !p.isDue() }) {
				job, err := p.outline()
				if err != nil {
					return nil, err
				}
				jobs = append(jobs, job)
			}
		}
	}
	return jobs, nil
}

func (w *Workflow) everydayEvents() (events []string) {
	pushes := keysIn(child(&w.source, "on", "push"))
	has := func(key string) bool { return slices.Contains(pushes, key) || slices.Contains(pushes, key+"-ignore") }
	types := child(&w.source, "on", "pull_request", "types")
	isForCommits := types.Kind == 0 || types.Value == "synchronize"
	for _, kind := range types.Content {
		isForCommits = isForCommits || kind.Value == "synchronize"
	}
	if slices.Contains(w.Events(), "pull_request") && isForCommits {
		events = append(events, "pull_request")
	}
	if slices.Contains(w.Events(), "push") && (has("branches") || !has("tags")) {
		events = append(events, "push")
	}
	return events
}

func (p *Plan) outline() (ci.Job, error) {
	job := ci.Job{ID: p.keyOf(p.job.ID.Value), Name: p.Name,
		Source: ci.Source{File: p.workflow.file, Line: p.job.Pos.Line}}
	r := (&session{host: Host{Workspace: sketchRoot, Log: io.Discard}, outline: &job}).newRun(p)
	r.empty = sketchRoot
	r.placeTree()
	if r.holds(p.job.ContinueOnError) {
		return job, nil
	}
	job.Timeout = time.Duration(r.minutes(p.job.TimeoutMinutes)) * time.Minute
	if p.job.Services != nil {
		job.Services = slices.Sorted(maps.Keys(p.job.Services.Value))
	}
	switch {
	case p.system != "":
		job.Obstacle = "it runs on " + map[string]string{"windows": "Windows", "darwin": "macOS",
			"linux": "Linux"}[systemOf(p.system)]
	case p.job.Container != nil && r.text(p.job.Container.Image) != "":
		job.Obstacle = "it runs in the container " + r.text(p.job.Container.Image)
	case p.job.Environment != nil:
		job.Obstacle = "it deploys to an environment"
	case p.job.WorkflowCall != nil:
		job.Steps = []ci.Step{{Source: job.Source, Action: "reusable workflow " + text(p.job.WorkflowCall.Uses)}}
	}
	r.env = r.withEnv(r.withEnv(r.env, r.workflow.tree.Env), p.job.Env)
	for _, step := range p.job.Steps {
		if _, err := r.runStep(context.Background(), step); err != nil {
			return job, err
		}
	}
	return job, r.err
}

// sketch adds a script to the outline.
func (r *jobRun) sketch(s *stepRun, run script, env environ.Env, lacked []string) {
	if s.isTolerated {
		return
	}
	tree, dir := path.Join(sketchRoot, r.treePath), disk.From(sketchRoot, run.dir)
	step := ci.Step{Source: s.source, Run: run.text, Env: env, Lacks: cmp.Or(run.lacks...)}
	if r.treePath != "" && dir == tree && len(run.lacks) == run.dirLacks { // both paths lack the same
		step.Lacks = ""
	}
	step.Pipefail = run.shell == "bash" || strings.Contains(run.shell, "pipefail")
	if step.Dir = strings.TrimPrefix(strings.TrimPrefix(dir, tree), "/"); !disk.Within(dir, tree) {
		step.Lacks = "the folder " + run.dir
	}
	// From the step's folder, a relative path does as well.
	top := cmp.Or(strings.TrimSuffix(strings.Repeat("../", len(strings.FieldsFunc(step.Dir, isSlash))), "/"), ".")
	step.Run = strings.NewReplacer(tree, top, "${GITHUB_WORKSPACE}", top, "$GITHUB_WORKSPACE", top).Replace(step.Run)
	maps.DeleteFunc(env, func(_, value string) bool { return strings.Contains(value, sketchRoot) })
	if i := slices.IndexFunc(lacked, func(name string) bool { return strings.HasPrefix(name, "secrets.") }); i >= 0 {
		step.Secret = strings.ToUpper(strings.TrimPrefix(lacked[i], "secrets."))
	}
	r.outline.Steps = append(r.outline.Steps, step)
}

// spelledOutputs returns the outputs of a script that does nothing but write them out, and nil for any other.
func spelledOutputs(script string) object {
	const output = `^echo +(?:"([\w-]+=[^"$\x60\\]*)"|'([\w-]+=[^'\\]*)'|([\w-]+=[\w./:,=-]*))` +
		` *>> *"?\$\{?GITHUB_OUTPUT\}?"?$`
	outputs := object{}
	for line := range strings.Lines(script) {
		if line = strings.TrimSpace(line); line == "" || line[0] == '#' {
			continue
		}
		found := match.Groups(output, line)
		if found == nil {
			return nil
		}
		name, value, _ := strings.Cut(cmp.Or(found[1:]...), "=")
		outputs[name] = value
	}
	return outputs
}

func isSlash(r rune) bool { return r == '/' }
