package workflow

import (
	"cmp"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"unicode/utf16"

	"github.com/rhysd/actionlint"

	"actiond/internal/core/check"
	"actiond/internal/core/fault"
	"actiond/internal/core/usertext"
)

// GitHub's limits.
const (
	maxNesting = 10 // of workflows, and of actions
	maxName    = 100
)

// Plan is one job with one entry of its matrix.
type Plan struct {
	JobID string // in the file that was asked for, which may call another
	Name  string // as GitHub shows it: "test (1.26, ubuntu-latest)"
	// NotCovered is what is known before the run to have no local equivalent.
	NotCovered []string

	scope
	workflow *Workflow
	job      *actionlint.Job
	matrix   any
	system   string // the labels of its runner, if that has another operating system
	isOpen   bool   // its matrix is not known yet
	choice   choice
}

// scope is what the jobs of one workflow file are planned with.
type scope struct {
	inputs   object
	origin   Origin
	caller   *Plan          // of a reusable workflow
	finished map[string]any // the jobs that have run for their outputs, by keyOf
}

// choice is how a plan was asked for.
type choice struct {
	name string
	key  string // see keyOf
	want map[string]string
}

// Choose plans the job that a check names.
func Choose(job check.WorkflowJob) (*Plan, error) {
	return ChooseFrom(job, func(name string) ([]byte, error) {
		if content, found := job.Called[name]; found {
			return content, nil
		}
		return nil, fs.ErrNotExist
	})
}

// ChooseFrom is Choose for a job whose other files are not at hand.
func ChooseFrom(job check.WorkflowJob, read Read) (*Plan, error) {
	w, err := Parse(job.File, job.Content)
	if err != nil {
		return nil, err
	}
	if job.Event != "" && !slices.Contains(w.Events(), job.Event) {
		return nil, fault.New(fault.Usage, "%s does not run on %q; %s", w.file, job.Event,
			usertext.Suggest(job.Event, w.Events()))
	}
	w.Follow(read)
	within := w.scopeOf(originOf(job))
	plan, err := w.choose(job.Job, within, choice{want: job.Matrix})
	if err == nil || len(job.Matrix) > 0 {
		return plan, err
	}
	for _, id := range w.JobIDs() { // a diagnosis knows a job only by the name that GitHub shows
		if plan, err := w.choose(id, within, choice{name: job.Job}); err == nil && job.Job != "" {
			return plan, nil
		}
	}
	return nil, err
}

func (w *Workflow) scopeOf(origin Origin) scope {
	if events := w.Events(); origin.Event == "" {
		origin.Event = append(events, "push")[max(0, slices.Index(events, "push"))]
	}
	within := scope{inputs: object{}, origin: origin, finished: map[string]any{}}
	if origin.Event == "workflow_dispatch" || origin.Event == "workflow_call" {
		within.inputs = w.inputs(nil)
	}
	return within
}

// choose returns the first entry of a job's matrix that is wanted, preferring one for this operating system.
// An empty id is the only job.
func (w *Workflow) choose(id string, within scope, wanted choice) (*Plan, error) {
	plans, err := w.plans(id, within)
	if err != nil {
		return nil, err
	}
	var names []string
	var fitting []*Plan
	for _, plan := range plans {
		if names = append(names, plan.Name); plan.fits(wanted) {
			plan.choice, fitting = wanted, append(fitting, plan)
		}
	}
	listed := strings.Join(names[:min(len(names), 20)], "; ")
	switch {
	case len(fitting) == 0:
		return nil, fault.New(fault.Usage, "no matrix entry of job %s has those values: it has %s", plans[0].JobID,
			listed)
	case slices.ContainsFunc(fitting, func(p *Plan) bool { return p.job.Pos.Line != fitting[0].job.Pos.Line }):
		return nil, fault.New(fault.Usage, "job %s calls a workflow with several jobs; choose one with --job: %s",
			plans[0].JobID, listed)
	}
	return fitting[max(0, slices.IndexFunc(fitting, func(p *Plan) bool { return p.system == "" }))], nil
}

func (p *Plan) fits(wanted choice) bool {
	if wanted.name != "" {
		return p.Name == wanted.name || p.isOpen && strings.HasPrefix(wanted.name, p.Name+" (")
	}
	if wanted.key != "" && wanted.key != p.keyOf(p.job.ID.Value) {
		return false
	}
	for key, value := range wanted.want {
		has := false
		for level := p; level != nil; level = level.caller {
			have := member(level.matrix, key)
			has = has || level.isOpen || have != nil && (order(have, value) == 0 || toString(have) == value)
		}
		if !has {
			return false
		}
	}
	return true
}

// Plans returns a plan for each entry of a job's matrix, and for each job that it calls: at least one.
func (w *Workflow) Plans(id string, origin Origin) ([]*Plan, error) {
	return w.plans(id, w.scopeOf(origin))
}

func (w *Workflow) plans(id string, within scope) (plans []*Plan, err error) {
	job, err := w.job(id)
	if err != nil {
		return nil, err
	}
	e := (&Plan{scope: within, workflow: w, job: job}).evaluator()
	e.checkSyntax(job)
	var entries []variant
	if job.Strategy != nil && job.Strategy.Matrix != nil {
		if entries = e.matrix(job); len(entries) == 0 && len(e.unknowns) == 0 {
			e.at = job.Strategy.Matrix.Pos
			e.fail("the matrix has no entries")
		}
	}
	gaps, isOpen := notCovered(job), len(e.unknowns) > 0
	if isOpen {
		gaps = append(gaps, "the matrix depends on "+e.unknowns[0])
		entries = []variant{{}}
	} else if len(entries) == 0 {
		entries = []variant{{}}
	}
	for _, entry := range entries {
		p := &Plan{JobID: job.ID.Value, NotCovered: slices.Clone(gaps), scope: within, workflow: w, job: job,
			isOpen: isOpen}
		if p.matrix = entry.values; isOpen {
			p.matrix = unknown("matrix")
		}
		p.describe(e, entry.shown)
		called, err := p.called(e)
		if plans = append(plans, called...); err != nil || len(plans) > maxCombinations {
			return nil, cmp.Or(err, w.errorAt(job.Pos, "the workflows that it calls have too many jobs"))
		}
	}
	return plans, e.err
}

// describe gives a plan its name and its system.
func (p *Plan) describe(e *evaluator, shown []string) {
	e.contexts["matrix"] = p.matrix
	p.Name = cmp.Or(e.text(p.job.Name), p.JobID)
	if p.job.Name == nil || !p.job.Name.ContainsExpression() {
		if len(shown) > 0 {
			p.Name += " (" + strings.Join(shown, ", ") + ")"
		}
		if units := utf16.Encode([]rune(p.Name)); len(units) > maxName { // as the runner counts them
			p.Name = string(utf16.Decode(units[:maxName-3])) + "..."
		}
	}
	if p.caller != nil {
		p.JobID, p.Name = p.caller.JobID, p.caller.Name+" / "+p.Name
		p.NotCovered = append(p.NotCovered, p.caller.NotCovered...)
	}
	if p.job.RunsOn == nil {
		return
	}
	labels := join(e.value(p.job.RunsOn.LabelsExpr), " ")
	for _, label := range p.job.RunsOn.Labels {
		labels += " " + join(e.value(label), " ")
	}
	if system := systemOf(labels); system != "" && system != runtime.GOOS {
		p.system = strings.TrimSpace(labels)
		p.NotCovered = append(p.NotCovered, fmt.Sprintf("the job runs on %s, and this is %s", p.system, runnerOS()))
	}
}

// called returns the plans of the workflow that a job calls, or else its own.
func (p *Plan) called(e *evaluator) (plans []*Plan, err error) {
	if p.job.WorkflowCall == nil {
		return []*Plan{p}, nil
	}
	uses := text(p.job.WorkflowCall.Uses)
	content, err := p.workflow.readLocal(uses)
	if err != nil || p.depth() >= maxNesting {
		p.NotCovered = append(p.NotCovered, "reusable workflow "+uses)
		return []*Plan{p}, nil
	}
	w, err := Parse(path.Clean(uses), content)
	if err != nil {
		return nil, err
	}
	w.Follow(p.workflow.read)
	given := object{}
	for name, input := range p.job.WorkflowCall.Inputs {
		given[name] = e.deferred(input.Value)
	}
	within := scope{inputs: w.inputs(given), origin: p.origin, caller: p, finished: p.finished}
	for _, id := range w.JobIDs() {
		more, err := w.plans(id, within)
		if plans = append(plans, more...); err != nil || len(plans) > maxCombinations {
			return plans, err
		}
	}
	return plans, nil
}

func (p *Plan) depth() int {
	if p.caller == nil {
		return 1
	}
	return p.caller.depth() + 1
}

// readLocal reads a file that `uses` names in the tree.
func (w *Workflow) readLocal(uses string) ([]byte, error) {
	if !strings.HasPrefix(uses, "./") || !filepath.IsLocal(uses) {
		return nil, fs.ErrNotExist
	}
	return w.read(path.Clean(uses))
}

func systemOf(labels string) string {
	switch labels = strings.ToLower(labels); {
	case strings.Contains(labels, "windows"):
		return "windows"
	case strings.Contains(labels, "macos"):
		return "darwin"
	case strings.Contains(labels, "ubuntu"), strings.Contains(labels, "linux"):
		return "linux"
	}
	return ""
}

func runnerOS() string {
	return map[string]string{"linux": "Linux", "darwin": "macOS", "windows": "Windows"}[runtime.GOOS]
}

// checkSyntax finds a mistyped expression before any step runs.
func (e *evaluator) checkSyntax(job *actionlint.Job) {
	envs := []*actionlint.Env{e.workflow.tree.Env, job.Env}
	e.parse(conditionSource(job.If))
	for _, step := range job.Steps {
		envs = append(envs, step.Env)
		e.parse(conditionSource(step.If))
		if run, ok := step.Exec.(*actionlint.ExecRun); ok {
			e.parse(run.Run)
			e.parse(run.WorkingDirectory)
		}
	}
	for _, env := range envs {
		if env != nil {
			for _, variable := range env.Vars {
				e.parse(variable.Value)
			}
		}
	}
}

func notCovered(job *actionlint.Job) []string {
	var gaps []string
	if job.Container != nil {
		gaps = append(gaps, "container "+text(job.Container.Image))
	}
	if job.Services != nil {
		for _, name := range slices.Sorted(maps.Keys(job.Services.Value)) {
			gaps = append(gaps, "service "+name)
		}
		if job.Services.Expression != nil {
			gaps = append(gaps, "services "+job.Services.Expression.Value)
		}
	}
	return gaps
}

// Script is the text of one `run` step, with its expressions as they are written.
type Script struct{ Dir, Run string }

// Scripts lists the job's `run` steps, and those of the tree's actions that it uses.
func (p *Plan) Scripts() (scripts []Script) {
	var add func(steps []*actionlint.Step, depth int)
	add = func(steps []*actionlint.Step, depth int) {
		for _, step := range steps {
			switch exec := step.Exec.(type) {
			case *actionlint.ExecRun:
				_, dir := p.settings(exec)
				scripts = append(scripts, Script{text(dir), text(exec.Run)})
			case *actionlint.ExecAction:
				if action, _ := p.workflow.composite(text(exec.Uses)); action != nil && depth < maxNesting &&
					len(scripts) < maxSteps {
					add(action.steps(), depth+1)
				}
			}
		}
	}
	add(p.job.Steps, 0)
	return scripts
}

// settings takes the shell and folder from the step, else the job's defaults, else the workflow's.
func (p *Plan) settings(run *actionlint.ExecRun) (shell, dir *actionlint.String) {
	shell, dir = run.Shell, run.WorkingDirectory
	for _, defaults := range []*actionlint.Defaults{p.job.Defaults, p.workflow.tree.Defaults} {
		if defaults != nil && defaults.Run != nil {
			shell, dir = cmp.Or(shell, defaults.Run.Shell), cmp.Or(dir, defaults.Run.WorkingDirectory)
		}
	}
	return shell, dir
}
