package workflow

import (
	"cmp"
	"fmt"
	"maps"
	"runtime"
	"slices"
	"strings"

	"github.com/rhysd/actionlint"

	"actiond/internal/core/check"
	"actiond/internal/core/fault"
)

// Plan is one job with one entry of its matrix.
type Plan struct {
	JobID string
	Name  string // as GitHub shows it: "test (1.26, ubuntu-latest)"
	// NotCovered is what is known before the run to have no local equivalent.
	NotCovered []string

	workflow *Workflow
	job      *actionlint.Job
	matrix   any
	foreign  bool // the job is meant for another operating system
}

// Choose plans the job that a check names.
func Choose(job check.WorkflowJob) (*Plan, error) {
	w, err := Parse(job.File, job.Content)
	if err != nil {
		return nil, err
	}
	plan, err := w.Plan(job.Job, job.Matrix)
	if err == nil || len(job.Matrix) > 0 {
		return plan, err
	}
	for _, id := range w.JobIDs() { // a diagnosis knows a job only by the name that GitHub shows
		plans, err := w.Plans(id)
		if i := slices.IndexFunc(plans, func(p *Plan) bool { return p.Name == job.Job }); i >= 0 {
			return plans[i], err
		}
	}
	return nil, err
}

// Plan chooses a job and the first entry of its matrix that has the wanted
// values, preferring one for this operating system. An empty id is the only job.
func (w *Workflow) Plan(id string, want map[string]string) (*Plan, error) {
	plans, err := w.Plans(id)
	if err != nil {
		return nil, err
	}
	var names []string
	var fitting []*Plan
	for _, plan := range plans {
		if names = append(names, plan.Name); plan.has(want) {
			fitting = append(fitting, plan)
		}
	}
	if len(fitting) == 0 {
		return nil, fault.New(fault.Usage, "no matrix entry of job %s has those values: it has %s",
			plans[0].JobID, strings.Join(names[:min(len(names), 20)], "; "))
	}
	return fitting[max(0, slices.IndexFunc(fitting, func(p *Plan) bool { return !p.foreign }))], nil
}

func (p *Plan) has(want map[string]string) bool {
	for key, value := range want {
		if have := member(p.matrix, key); have == nil || order(have, value) != 0 && toString(have) != value {
			return false
		}
	}
	return true
}

// Plans returns a plan for each entry of a job's matrix: at least one.
func (w *Workflow) Plans(id string) ([]*Plan, error) {
	job, err := w.job(id)
	if err != nil {
		return nil, err
	}
	e := &evaluator{workflow: w, contexts: object{"inputs": w.inputs()}}
	e.checkSyntax(job)
	var entries []variant
	if job.Strategy != nil && job.Strategy.Matrix != nil {
		if entries = e.matrix(job); len(entries) == 0 && len(e.unknowns) == 0 {
			e.at = job.Strategy.Matrix.Pos
			e.fail("the matrix has no entries")
		}
	}
	gaps := notCovered(job)
	for _, name := range e.unknowns {
		gaps = append(gaps, "the matrix depends on "+name)
	}
	if len(entries) == 0 {
		entries = []variant{{}}
	}
	var plans []*Plan
	for _, entry := range entries {
		plans = append(plans, e.plan(job, entry, gaps))
	}
	return plans, e.err
}

func (e *evaluator) plan(job *actionlint.Job, entry variant, gaps []string) *Plan {
	p := &Plan{JobID: job.ID.Value, NotCovered: slices.Clone(gaps), workflow: e.workflow, job: job, matrix: entry.values}
	e.contexts["matrix"] = entry.values
	p.Name = cmp.Or(e.text(job.Name), p.JobID)
	if len(entry.shown) > 0 && (job.Name == nil || !job.Name.ContainsExpression()) {
		var values []string
		for _, key := range entry.shown {
			values = append(values, toString(entry.values[key]))
		}
		p.Name += " (" + strings.Join(values, ", ") + ")"
	}
	if job.RunsOn != nil {
		labels := join(e.value(job.RunsOn.LabelsExpr), " ")
		for _, label := range job.RunsOn.Labels {
			labels += " " + e.text(label)
		}
		if system := systemOf(labels); system != "" && system != runtime.GOOS {
			p.foreign = true
			p.NotCovered = append(p.NotCovered, fmt.Sprintf("the job runs on %s, and this is %s", strings.TrimSpace(labels), runnerOS()))
		}
	}
	return p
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
	if job.WorkflowCall != nil {
		gaps = append(gaps, "reusable workflow "+text(job.WorkflowCall.Uses))
	}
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
	for _, step := range job.Steps {
		if action, ok := step.Exec.(*actionlint.ExecAction); ok && localEquivalent(action) == "" {
			gaps = append(gaps, actionGap(step, action))
		}
	}
	return gaps
}

func actionGap(step *actionlint.Step, action *actionlint.ExecAction) string {
	return fmt.Sprintf("action %s (line %d)", text(action.Uses), step.Pos.Line)
}

// checksOutTree reports whether an action only puts the commit's tree into the workspace.
func checksOutTree(action *actionlint.ExecAction) bool {
	return strings.HasPrefix(strings.ToLower(text(action.Uses)), "actions/checkout@") &&
		action.Inputs["repository"] == nil && action.Inputs["path"] == nil && action.Inputs["ref"] == nil
}

// localEquivalent says what stands in for an action here, if anything does.
func localEquivalent(action *actionlint.ExecAction) string {
	name, _, versioned := strings.Cut(strings.ToLower(text(action.Uses)), "@")
	_, repository, _ := strings.Cut(name, "/")
	switch {
	case !versioned:
	case checksOutTree(action):
		return "the workspace already holds the tree"
	case name == "actions/cache" || strings.HasPrefix(name, "actions/cache/"):
		return "this machine's caches are used"
	case strings.HasPrefix(repository, "setup-"):
		return "this machine's toolchain is used, whatever its version"
	}
	return ""
}

// Script is the text of one `run` step, with its expressions as they are written.
type Script struct{ Dir, Run string }

// Scripts lists the job's `run` steps.
func (p *Plan) Scripts() (scripts []Script) {
	for _, step := range p.job.Steps {
		if run, ok := step.Exec.(*actionlint.ExecRun); ok {
			_, dir := p.settings(run)
			scripts = append(scripts, Script{text(dir), text(run.Run)})
		}
	}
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
