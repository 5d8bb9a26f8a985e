package workflow

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/rhysd/actionlint"

	"actiond/internal/sys/environ"
)

func (r *jobRun) runStep(ctx context.Context, index int, step *actionlint.Step) (err error) {
	r.contexts["job"] = partial{"job", object{"status": map[bool]string{false: success, true: failure}[r.failed]}}
	// What a step's name, or the env of a step that runs no command, reads changes no result.
	noted := len(r.unknowns)
	env := r.withEnv(r.env, step.Env)
	envUnknowns := slices.Clone(r.unknowns[noted:])
	name := cmp.Or(r.text(step.Name), defaultName(step))
	r.unknowns = r.unknowns[:noted]
	if strings.Contains(text(step.If), "env") {
		r.unknowns = append(r.unknowns, envUnknowns...)
	}

	outcome, outputs := skipped, any(object{})
	runs := r.condition(step.If)
	switch exec := step.Exec.(type) {
	case *actionlint.ExecAction:
		if runs {
			outcome, outputs = r.standIn(step, exec)
		} else if len(r.unknowns) == noted && !r.failed { // GitHub would skip it too
			r.result.NotCovered = slices.DeleteFunc(r.result.NotCovered, func(gap string) bool { return gap == actionGap(step, exec) })
		}
	case *actionlint.ExecRun:
		if runs {
			r.unknowns = append(r.unknowns, envUnknowns...)
			outcome, outputs, err = r.runScript(ctx, index, step, exec, env)
		}
	}

	conclusion := outcome
	if allowed := step.ContinueOnError; outcome == failure && allowed != nil && (allowed.Value || truthy(r.value(allowed.Expression))) {
		conclusion = success
	}
	if r.failed = r.failed || conclusion == failure; !r.failed {
		r.result.ExitCode = 0
	}
	if step.ID != nil {
		r.steps[step.ID.Value] = object{"outcome": outcome, "conclusion": conclusion, "outputs": outputs}
	}
	r.result.Steps = append(r.result.Steps, Step{name, conclusion})
	return err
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

func (r *jobRun) standIn(step *actionlint.Step, action *actionlint.ExecAction) (outcome string, outputs any) {
	equivalent := localEquivalent(action)
	if equivalent == "" || checksOutTree(action) { // an action that we do not know may check out too
		r.dir = r.host.Workspace
	}
	r.logf("##[group]%s\n%s\n##[endgroup]", defaultName(step), cmp.Or(equivalent, "not covered: actions do not run here"))
	name := "steps." + text(step.ID) + ".outputs"
	if equivalent == "" {
		return skipped, unknown(name)
	}
	return success, partial{name, object{"cache-hit": ""}} // nothing was restored
}

func (r *jobRun) runScript(ctx context.Context, index int, step *actionlint.Step, run *actionlint.ExecRun, env environ.Env) (outcome string, outputs any, err error) {
	script := r.text(run.Run)
	shell, dir := r.settings(run)
	template, extension := shellCommand(shell)
	if r.err != nil {
		return skipped, object{}, r.err
	}
	if !strings.Contains(template, "{0}") {
		r.gap(fmt.Sprintf("shell %s (line %d)", shell, step.Pos.Line))
		return skipped, unknown("steps." + text(step.ID) + ".outputs"), nil
	}
	if strings.Contains(script, "::set-output") {
		r.gap(fmt.Sprintf("::set-output (line %d): write to $GITHUB_OUTPUT instead", step.Pos.Line))
	}
	r.logf("##[group]%s", defaultName(step))
	for line := range strings.Lines(script) {
		r.logf("\x1b[36;1m%s\x1b[0m", strings.TrimRight(line, "\r\n"))
	}
	r.logf("shell: %s\n##[endgroup]", template)
	if info, err := os.Stat(dir); err != nil || !info.IsDir() {
		r.logf("##[error]The step's working-directory is not a folder: %s: No such file or directory", dir)
		return failure, object{}, nil
	}

	files := stepFiles{r.temp, fmt.Sprintf("step-%d", index+1)}
	variables, scriptPath, err := files.create(script, extension)
	if err != nil {
		return failure, object{}, err
	}
	env = r.base.With(env).With(variables)
	env["PATH"] = strings.Join(append(slices.Clone(r.path), env["PATH"]), string(filepath.ListSeparator))
	argv := strings.Fields(template)
	for i := range argv {
		argv[i] = strings.ReplaceAll(strings.Trim(argv[i], `"'`), "{0}", scriptPath)
	}
	if outcome, err = r.execute(ctx, step, Command{argv, dir, env.List()}); err != nil {
		return outcome, object{}, err
	}

	exported, problem := files.read()
	if problem != nil {
		r.logf("##[error]%v", problem)
		return failure, object{}, nil
	}
	r.env, r.path = r.env.With(exported.env), append(exported.path, r.path...)
	return outcome, asObject(exported.outputs), nil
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

func (r *jobRun) settings(run *actionlint.ExecRun) (shell, dir string) {
	shellSetting, dirSetting := r.plan.settings(run)
	if dir = r.text(dirSetting); !filepath.IsAbs(dir) {
		dir = filepath.Join(r.dir, dir)
	}
	return r.text(shellSetting), dir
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
	return shell, ""
}
