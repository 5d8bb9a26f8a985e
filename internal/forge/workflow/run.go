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
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/rhysd/actionlint"

	"actiond/internal/core/ci"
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
	Notes        []string // on the steps that belong to another event
	// Lacked is something that only GitHub has, and for want of which the first failed step may have failed.
	Lacked string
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

// maxSteps bounds a job with all the actions that it uses.
const maxSteps = 10_000

// session is a job's run with those of the jobs that it needs.
type session struct {
	host    Host
	temp    *os.Root // steps are confined and we are not, so their symbolic links must not lead us outside
	folders int      // that have been made there
	outline *ci.Job  // if not nil, it gets the steps, and nothing runs
}

// jobRun is the state that steps hand on.
type jobRun struct {
	*evaluator
	*session
	frame
	plan     *Plan
	root     string // GITHUB_WORKSPACE
	empty    string // where steps run until the checkout, as on GitHub
	treePath string // from root
	hasTree  bool
	base     environ.Env // the host's variables
	env      object      // the workflow's, the job's and those from GITHUB_ENV
	path     []string    // from GITHUB_PATH, latest first
	commands int
	visits   int
	result   Result
}

// frame is what a composite action has for itself.
type frame struct {
	steps       object
	around      object // the variables of the step that uses it
	depth       int
	isTolerated bool
}

// Run runs the job's steps. An error means that the job could not be judged.
func (p *Plan) Run(ctx context.Context, host Host) (Result, error) {
	temp, err := os.OpenRoot(host.Temp)
	if err != nil {
		return Result{}, err
	}
	defer temp.Close()
	r, err := (&session{host: host, temp: temp}).run(ctx, p)
	if err != nil {
		return Result{}, err
	}
	r.judge()
	return r.result, nil
}

func (s *session) run(ctx context.Context, p *Plan) (*jobRun, error) {
	p, err := s.meetNeeds(ctx, p)
	if err != nil {
		return nil, err
	}
	r := s.newRun(p)
	if r.empty, err = s.newFolder(); err != nil {
		return nil, err
	}
	r.placeTree()
	files, err := os.OpenRoot(r.root)
	if err != nil {
		return nil, err
	}
	defer files.Close()
	r.files = files.FS()
	if err := r.describeRunner(); err != nil {
		return nil, err
	}
	if !p.isDue() {
		r.gap("the job's `if` is false here" + r.otherEvent(p.job.If))
		return r, nil
	}
	if p.isOpen { // its steps would mean something else
		return r, nil
	}
	return r, cmp.Or(r.runSteps(ctx), r.err)
}

func (s *session) newRun(p *Plan) *jobRun {
	r := &jobRun{evaluator: p.evaluator(), session: s, plan: p, root: s.host.Workspace, env: object{}}
	r.steps, r.result.NotCovered = object{}, slices.Clone(p.NotCovered)
	r.contexts["steps"] = r.steps
	r.contexts["github"].(partial).known["workspace"] = r.root
	return r
}

// newFolder returns the path of one that is empty.
func (s *session) newFolder() (string, error) {
	s.folders++
	name := strconv.Itoa(s.folders)
	return filepath.Join(s.host.Temp, name), s.temp.Mkdir(name, 0o755)
}

// git runs a script of ours in the workspace. What fails there shows in the steps that rely on it.
func (s *session) git(ctx context.Context, script string) error {
	if s.outline != nil {
		return nil
	}
	argv := []string{"sh", "-c", "exec >/dev/null 2>&1; export GIT_DIR=.git\n" + script}
	_, err := s.host.Exec(ctx, Command{argv, s.host.Workspace, s.host.Env})
	return err
}

// isDue reports whether GitHub may run the job. If only GitHub knows, a run here shows all that one there could.
func (p *Plan) isDue() bool {
	e := p.evaluator()
	return (e.condition(p.job.If) || len(e.unknowns) > 0) && (p.caller == nil || p.caller.isDue())
}

// otherEvent says under which of the workflow's events a false condition would hold, or returns "".
func (r *jobRun) otherEvent(condition *actionlint.String) string {
	top := r.plan
	for top.caller != nil {
		top = top.caller
	}
	for _, event := range top.workflow.Events() {
		other := *r.plan
		other.origin.Event = event
		e := *r.evaluator
		e.contexts, e.unknowns = maps.Clone(r.contexts), nil
		e.contexts["github"] = partial{"github", other.github()}
		if e.condition(condition) {
			return fmt.Sprintf("; it runs on %s, so try --event %[1]s", event)
		}
	}
	return ""
}

func (r *jobRun) runSteps(ctx context.Context) error {
	r.env = r.withEnv(r.withEnv(r.env, r.workflow.tree.Env), r.plan.job.Env)
	jobCtx, cancel := r.withTimeout(ctx, r.plan.job.TimeoutMinutes)
	defer cancel()
	for _, step := range r.plan.job.Steps {
		ended, err := r.runStep(jobCtx, step)
		r.result.Steps = append(r.result.Steps, ended)
		if ctx.Err() == nil && errors.Is(jobCtx.Err(), context.DeadlineExceeded) {
			r.result.TimedOut = true
			r.logf("##[error]The job has exceeded the maximum execution time of %s minutes",
				toString(r.minutes(r.plan.job.TimeoutMinutes)))
			return nil
		}
		if err = cmp.Or(ctx.Err(), err, r.err); err != nil {
			return err
		}
	}
	return nil
}

func (r *jobRun) judge() {
	r.noteUnknowns()
	if r.commands > 0 && !r.hasTree {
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

func (r *jobRun) noteUnknowns() {
	for _, name := range r.unknowns {
		r.gap(name + " is known only on GitHub")
	}
}

func (e *evaluator) minutes(limit *actionlint.Float) float64 {
	switch {
	case limit == nil:
		return 0
	case limit.Expression != nil:
		return toNumber(e.value(limit.Expression))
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
