package workflow

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/rhysd/actionlint"

	"actiond/internal/core/phrase"
	"actiond/internal/core/verdict"
	"actiond/internal/logs/redact"
	"actiond/internal/sys/environ"
)

// Command is one process to run. Argv[0] is to be found on the PATH of Env.
type Command struct {
	Argv []string
	Dir  string
	Env  []string
}

// Host is where a plan runs.
type Host struct {
	Workspace string   // holds the tree
	Temp      string   // an empty folder for this job, which commands can write
	Env       []string // variables that look secret are dropped
	// Log gets the lines that frame each step, in GitHub's format. Exec should
	// send the command's output to the same place.
	Log io.Writer
	// Exec runs one command to its end, or until ctx is done, and returns its exit code.
	Exec func(ctx context.Context, command Command) (int, error)

	// The github context. What is left empty counts as known to GitHub only.
	Repository, SHA, Ref string
}

// Result is how a job went.
type Result struct {
	// Verification is a pass only if a step ran and everything was covered.
	Verification verdict.Verification
	Summary      string
	ExitCode     int  // of the first step that failed
	TimedOut     bool // the job's own timeout-minutes passed
	Steps        []Step
	NotCovered   []string
}

// FailedSteps names the steps that failed.
func (r Result) FailedSteps() (names []string) {
	for _, step := range r.Steps {
		if step.Conclusion == failure {
			names = append(names, redact.String(step.Name))
		}
	}
	return names
}

// Step is how a step ended, in GitHub's words: success, failure, cancelled or skipped.
type Step struct {
	Name, Conclusion string
}

// GitHub's words for how a step ended.
const (
	success   = "success"
	failure   = "failure"
	cancelled = "cancelled"
	skipped   = "skipped"
)

// jobRun is the state that steps hand on.
type jobRun struct {
	evaluator
	plan     *Plan
	host     Host
	temp     *os.Root
	dir      string      // where steps run: an empty folder until the checkout, as on GitHub
	base     environ.Env // the host's and the runner's variables
	env      environ.Env // the workflow's, the job's and those from GITHUB_ENV
	path     []string    // from GITHUB_PATH, latest first
	steps    object
	commands int
	result   Result
}

// Run runs the job's steps. An error means that the job could not be judged.
func (p *Plan) Run(ctx context.Context, host Host) (Result, error) {
	// Steps are confined and we are not, so their symbolic links must not lead us outside.
	temp, err := os.OpenRoot(host.Temp)
	if err != nil {
		return Result{}, err
	}
	defer temp.Close()
	workspace, err := os.OpenRoot(host.Workspace)
	if err != nil {
		return Result{}, err
	}
	defer workspace.Close()

	const beforeCheckout = "empty"
	if err := temp.Mkdir(beforeCheckout, 0o755); err != nil {
		return Result{}, err
	}

	r := &jobRun{plan: p, host: host, temp: temp, dir: filepath.Join(host.Temp, beforeCheckout), env: environ.Env{}, steps: object{}}
	r.evaluator = evaluator{workflow: p.workflow, files: workspace.FS()}
	r.result.NotCovered = slices.Clone(p.NotCovered)
	r.describeRunner()
	if !r.condition(p.job.If) && len(r.unknowns) == 0 {
		r.gap("the job's `if` is false here")
	} else if err := r.runSteps(ctx); err != nil {
		return Result{}, err
	}
	r.judge()
	return r.result, r.err
}

func (r *jobRun) runSteps(ctx context.Context) error {
	r.env = r.withEnv(r.env, r.workflow.tree.Env)
	r.env = r.withEnv(r.env, r.plan.job.Env)
	jobCtx, cancel := r.withTimeout(ctx, r.plan.job.TimeoutMinutes)
	defer cancel()
	for i, step := range r.plan.job.Steps {
		err := r.runStep(jobCtx, i, step)
		if ctx.Err() == nil && errors.Is(jobCtx.Err(), context.DeadlineExceeded) {
			r.result.TimedOut = true
			r.logf("##[error]The job has exceeded the maximum execution time of %s minutes", toString(r.minutes(r.plan.job.TimeoutMinutes)))
			return nil
		}
		if err = cmp.Or(ctx.Err(), err, r.err); err != nil {
			return err
		}
	}
	return nil
}

func (r *jobRun) judge() {
	for _, name := range r.unknowns {
		r.gap(name + " is known only on GitHub")
	}
	if r.commands > 0 && r.dir != r.host.Workspace {
		r.gap("the tree, because no actions/checkout step ran")
	}
	result := &r.result
	result.Verification = verdict.Unknown
	switch failed := slices.IndexFunc(result.Steps, func(s Step) bool { return s.Conclusion == failure }); {
	case failed >= 0:
		result.Verification, result.Summary = verdict.Fail, fmt.Sprintf("step %q failed", result.Steps[failed].Name)
	case result.TimedOut:
		result.Verification, result.Summary = verdict.Fail, "the job timed out"
	case r.commands == 0:
		result.Summary = "no `run:` step ran"
	case len(result.NotCovered) > 0:
		result.Summary = "no step failed"
	default:
		result.Verification, result.Summary = verdict.Pass, phrase.Count(r.commands, "step")+" ran"
	}
	if len(result.NotCovered) > 0 {
		result.Summary += "; not covered: " + strings.Join(result.NotCovered, "; ")
	}
}

// describeRunner fills the contexts, and the variables that mirror them.
func (r *jobRun) describeRunner() {
	event := "push"
	if events := r.workflow.Events(); !slices.Contains(events, event) && len(events) > 0 {
		event = events[0]
	}
	owner, _, _ := strings.Cut(r.host.Repository, "/")
	github := environ.Env{
		"workspace": r.host.Workspace, "event_name": event, "job": r.plan.JobID, "workflow": r.workflow.Name(),
		"repository": r.host.Repository, "repository_owner": owner, "sha": r.host.SHA, "ref": r.host.Ref,
	}
	for prefix, kind := range map[string]string{"refs/heads/": "branch", "refs/tags/": "tag"} {
		if name, ok := strings.CutPrefix(r.host.Ref, prefix); ok {
			github["ref_name"], github["ref_type"] = name, kind
		}
	}
	runner := environ.Env{"os": runnerOS(), "arch": map[string]string{"amd64": "X64", "arm64": "ARM64"}[runtime.GOARCH], "temp": r.host.Temp}

	r.base = environ.Parse(r.host.Env).With(environ.Env{"CI": "true", "GITHUB_ACTIONS": "true"})
	maps.DeleteFunc(r.base, redact.IsSecret)
	r.contexts = object{"inputs": r.workflow.inputs(), "matrix": r.plan.matrix, "steps": r.steps, "env": object{}}
	for name, properties := range map[string]environ.Env{"github": github, "runner": runner} {
		maps.DeleteFunc(properties, func(_, value string) bool { return value == "" })
		r.contexts[name] = partial{name, asObject(properties)}
		for property, value := range properties {
			r.base[strings.ToUpper(name+"_"+property)] = value
		}
	}
}

// withEnv lays an `env:` section over outer, and makes the result the env context.
func (r *jobRun) withEnv(outer environ.Env, section *actionlint.Env) environ.Env {
	r.contexts["env"] = asObject(outer)
	if section == nil {
		return outer
	}
	env := maps.Clone(outer)
	for _, variable := range inFileOrder(section.Vars, func(v *actionlint.EnvVar) *actionlint.Pos { return v.Name.Pos }) {
		env[variable.Name.Value] = r.text(variable.Value)
	}
	computed, _ := r.value(section.Expression).(object)
	for name, value := range computed {
		env[name] = toString(value)
	}
	r.contexts["env"] = asObject(env)
	return env
}

func (r *jobRun) minutes(limit *actionlint.Float) float64 {
	switch {
	case limit == nil:
		return 0
	case limit.Expression != nil:
		return toNumber(r.value(limit.Expression))
	}
	return limit.Value
}

func (r *jobRun) withTimeout(ctx context.Context, limit *actionlint.Float) (context.Context, context.CancelFunc) {
	const longest = 35 * 24 * 60 // no run on GitHub lasts longer
	if minutes := r.minutes(limit); minutes > 0 {
		return context.WithTimeout(ctx, time.Duration(min(minutes, longest)*float64(time.Minute)))
	}
	return context.WithCancel(ctx)
}

func (r *jobRun) gap(what string) {
	if !slices.Contains(r.result.NotCovered, what) {
		r.result.NotCovered = append(r.result.NotCovered, what)
	}
}

func (r *jobRun) logf(format string, args ...any) { fmt.Fprintf(r.host.Log, format+"\n", args...) }

func asObject(env environ.Env) object {
	o := make(object, len(env))
	for name, value := range env {
		o[name] = value
	}
	return o
}
