package workflow

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/rhysd/actionlint"

	"actiond/internal/core/ci"
	"actiond/internal/core/shell"
	"actiond/internal/sys/disk"
	"actiond/internal/sys/environ"
)

// stepRun is a step that is due.
type stepRun struct {
	*actionlint.Step
	source      ci.Source
	title       string
	env         object
	isTolerated bool // its failure would not be the job's
}

// ended is what later steps can know of one.
type ended struct {
	outcome string
	outputs any
}

// script is what a step runs.
type script struct {
	text, shell, dir string
	lacks            []string // the unknowns in those
	dirLacks         int      // how many of them are in dir
}

func (r *jobRun) status() string { return map[bool]string{false: success, true: failure}[r.failed] }

func (r *jobRun) runStep(ctx context.Context, step *actionlint.Step) (_ Step, err error) {
	if r.visits++; r.visits > maxSteps {
		return Step{}, r.workflow.errorAt(step.Pos, "the job and its actions have more than 10,000 steps")
	}
	r.contexts["job"] = partial{"job", object{"status": r.status()}}
	outer := maps.Clone(r.env)
	maps.Copy(outer, r.around)
	s := &stepRun{Step: step, source: r.workflow.sourceOf(step), title: defaultName(step),
		env: r.withEnv(outer, step.Env)}
	var name string
	r.aside(func() { // neither changes what runs
		name, s.isTolerated = cmp.Or(r.text(step.Name), s.title), r.isTolerated || r.holds(step.ContinueOnError)
	})
	end := ended{skipped, object{}}
	if r.isDue(s, name) {
		end, err = r.do(ctx, s)
	}
	conclusion := end.outcome
	if conclusion == failure && r.holds(step.ContinueOnError) {
		conclusion = success
	}
	if conclusion == failure && !r.failed && !s.isTolerated {
		r.noteUnknowns()
		r.result.Lacked = cmp.Or(append([]string{r.result.Lacked}, r.result.NotCovered...)...)
	}
	if r.failed = r.failed || conclusion == failure; !r.failed && r.depth == 0 {
		r.result.ExitCode = 0
	}
	if step.ID != nil {
		r.steps[step.ID.Value] = object{"outcome": end.outcome, "conclusion": conclusion, "outputs": end.outputs}
	}
	return Step{name, conclusion}, err
}

func (e *evaluator) holds(flag *actionlint.Bool) bool {
	return flag != nil && (flag.Value || truthy(e.value(flag.Expression)))
}

// isDue evaluates a step's `if`.
func (r *jobRun) isDue(s *stepRun, name string) (isDue bool) {
	lacked := r.aside(func() { isDue = r.condition(s.If) })
	action, isAction := s.Exec.(*actionlint.ExecAction)
	switch {
	case r.outline != nil:
		return isDue || len(lacked) > 0
	case isAction && isAmong(newUse(action, s).name, judgeNoCode):
	case len(lacked) > 0:
		r.unknowns = append(r.unknowns, lacked...)
	case !isDue && !r.failed:
		if other := r.otherEvent(s.If); other != "" {
			r.result.Notes = append(r.result.Notes, fmt.Sprintf("step %q did not run%s", name, other))
		}
	}
	return isDue
}

func (r *jobRun) do(ctx context.Context, s *stepRun) (ended, error) {
	written := r.workflow.nodeAt(s.Pos.Line)
	if child(written, "background").Value == "true" || child(written, "parallel").Kind != 0 {
		r.leaveOut(s, "steps in the background")
		return ended{skipped, unknown("steps." + text(s.ID) + ".outputs")}, nil
	}
	switch exec := s.Exec.(type) {
	case *actionlint.ExecAction:
		return r.use(ctx, newUse(exec, s))
	case *actionlint.ExecRun:
		shell, dir := exec.Shell, exec.WorkingDirectory
		if r.depth == 0 { // defaults do not reach into an action
			shell, dir = r.plan.settings(exec)
		}
		var run script
		run.lacks = r.aside(func() { run.dir = r.text(dir) })
		run.dirLacks = len(run.lacks)
		run.lacks = append(run.lacks, r.aside(func() { run.text, run.shell = r.text(exec.Run), r.text(shell) })...)
		return r.runScript(ctx, s, run)
	}
	return ended{success, object{}}, nil
}

// leaveOut notes a step that has no equivalent here.
func (r *jobRun) leaveOut(s *stepRun, what string) {
	switch {
	case r.outline != nil && !s.isTolerated:
		r.outline.Steps = append(r.outline.Steps, ci.Step{Source: s.source, Action: what})
	case r.depth > 0:
		r.gap(fmt.Sprintf("%s (%s)", what, s.source))
	case !s.isTolerated:
		r.gap(fmt.Sprintf("%s (line %d)", what, s.source.Line))
	}
}

// variablesOf returns a step's known variables, and the unknowns that matter among the others.
func variablesOf(s *stepRun, run script) (known environ.Env, lacked []string) {
	known = environ.Env{}
	for _, name := range slices.Sorted(maps.Keys(s.env)) {
		value, isUnknown := s.env[name].(unknown)
		// Most jobs pass these only for a higher rate limit, or to upload reports.
		isCourtesy := slices.Contains([]string{"github.token", "secrets.github_token", "secrets.codecov_token"},
			string(value))
		switch {
		case !isUnknown:
			known[name] = toString(s.env[name])
		case !isCourtesy || strings.Contains(run.text, name) || shell.Runs(run.text, "gh"):
			lacked = append(lacked, string(value))
		}
	}
	return known, lacked
}

func defaultName(step *actionlint.Step) string {
	switch exec := step.Exec.(type) {
	case *actionlint.ExecAction:
		return "Run " + text(exec.Uses)
	case *actionlint.ExecRun:
		first, _, _ := strings.Cut(strings.TrimSpace(text(exec.Run)), "\n")
		return "Run " + first
	}
	return ""
}

func (r *jobRun) runScript(ctx context.Context, s *stepRun, run script) (ended, error) {
	template, extension := shellCommand(run.shell)
	env, lacked := variablesOf(s, run)
	untold := unknown("steps." + text(s.ID) + ".outputs")
	switch {
	case r.err != nil:
		return ended{skipped, object{}}, r.err
	case !strings.Contains(template, "{0}"), r.outline != nil && extension != ".sh":
		r.leaveOut(s, "shell "+run.shell)
		return ended{skipped, untold}, nil
	case r.outline != nil:
		r.sketch(s, run, env, lacked)
		if outputs := spelledOutputs(run.text); outputs != nil && s.If == nil && len(run.lacks) == 0 {
			return ended{success, partial{string(untold), outputs}}, nil
		}
		return ended{success, untold}, nil
	case onlyInstallsPackages(run.text):
		r.logf("##[group]%s\nthis machine's packages are used\n##[endgroup]", s.title)
		return ended{success, object{}}, nil
	case strings.Contains(run.text, "::set-output"):
		r.gap(fmt.Sprintf("::set-output (line %d): write to $GITHUB_OUTPUT instead", s.source.Line))
	}
	r.unknowns = slices.Concat(r.unknowns, run.lacks, lacked)
	r.logf("##[group]%s", s.title)
	for line := range strings.Lines(run.text) {
		r.logf("\x1b[36;1m%s\x1b[0m", strings.TrimRight(line, "\r\n"))
	}
	r.logf("shell: %s\n##[endgroup]", template)
	dir := disk.From(r.empty, run.dir)
	if r.hasTree {
		dir = disk.From(r.root, run.dir)
	}
	if info, err := os.Stat(dir); err != nil || !info.IsDir() {
		r.logf("##[error]The step's working-directory is not a folder: %s: No such file or directory", dir)
		return ended{failure, object{}}, nil
	}

	r.folders++
	files := stepFiles{r.temp, fmt.Sprintf("step-%d", r.folders)}
	variables, scriptPath, err := files.create(run.text, extension)
	if err != nil {
		return ended{failure, object{}}, err
	}
	env = r.base.With(r.runnerVariables()).With(env).With(variables)
	env["PATH"] = strings.Join(append(slices.Clone(r.path), env["PATH"]), string(filepath.ListSeparator))
	argv := strings.Fields(template)
	for i := range argv {
		argv[i] = strings.ReplaceAll(strings.Trim(argv[i], `"'`), "{0}", scriptPath)
	}
	outcome, err := r.execute(ctx, s.Step, Command{argv, dir, env.List()})
	if err != nil {
		return ended{outcome, object{}}, err
	}

	exported, problem := files.read()
	if problem != nil {
		r.logf("##[error]%v", problem)
		return ended{failure, object{}}, nil
	}
	maps.Copy(r.env, asObject(exported.env))
	r.path = append(exported.path, r.path...)
	return ended{outcome, asObject(exported.outputs)}, nil
}

func (r *jobRun) execute(ctx context.Context, step *actionlint.Step, command Command) (outcome string, err error) {
	stepCtx, cancel := r.withTimeout(ctx, step.TimeoutMinutes)
	defer cancel()
	r.commands++
	code, err := r.host.Exec(stepCtx, command)
	switch {
	case ctx.Err() != nil:
		return cancelled, ctx.Err()
	case stepCtx.Err() != nil:
		r.logf("##[error]The action '%s' has timed out after %s minutes.", cmp.Or(text(step.Name), defaultName(step)), toString(r.minutes(step.TimeoutMinutes)))
		return failure, nil
	case err != nil:
		return failure, err
	case code == 0:
		return success, nil
	}
	r.logf("##[error]Process completed with exit code %d.", code)
	r.result.ExitCode = cmp.Or(r.result.ExitCode, code)
	return failure, nil
}

// shellCommand is the command line of GitHub's runner, where {0} is the script's file.
func shellCommand(shell string) (template, extension string) {
	switch shell {
	case "":
		return "bash -e {0}", ".sh"
	case "bash":
		return "bash --noprofile --norc -e -o pipefail {0}", ".sh"
	case "sh":
		return "sh -e {0}", ".sh"
	case "python":
		return "python {0}", ".py"
	}
	if program, _, _ := strings.Cut(shell, " "); program == "bash" || program == "sh" {
		return shell, ".sh"
	}
	return shell, ""
}
