package diagnose

import (
	"cmp"
	"fmt"
	"slices"

	"actiond/internal/core/shell"
	"actiond/internal/diagnose/frame"
	"actiond/internal/diagnose/rules"
)

// atTheEnd returns a failure whose passage is the last few lines that the job printed.
func (a *analysis) atTheEnd(kind *rules.Kind) *failure {
	f := &failure{kind: kind, headline: noLine, fields: map[string]string{}}
	for i := len(a.lines) - 1; i >= 0 && len(f.passage) < 5; i-- {
		if l := &a.lines[i]; l.inFocus && !l.blank() && (len(a.failedSteps) == 0 || l.step == a.failedSteps[0]) {
			f.passage, f.headline = append(f.passage, i), max(f.headline, i)
		}
	}
	slices.Reverse(f.passage)
	return f
}

// script returns the first lines on which the CI system echoed a step's commands.
func (a *analysis) script(step *frame.Step) []int {
	const most = 20
	var script []int
	for i := 0; i < len(a.lines) && len(script) < most; i++ {
		if l := &a.lines[i]; l.step == step && (l.role == frame.Command || l.role == frame.Script) && !l.blank() {
			script = append(script, i)
		}
	}
	return script
}

// timeout is the failure of a job that the caller had to stop.
func (a *analysis) timeout() *failure {
	f := a.atTheEnd(rules.Timeout)
	f.fields["msg"], f.score = "timed out", provenScore
	if a.opts.Command != "" {
		f.fields["msg"] = oneLine(a.opts.Command) + ": timed out"
	}
	return a.finish(f)
}

// saysTooLittle reports whether how the job ended says more than the best guess at its output.
func (a *analysis) saysTooLittle(failures []*failure) bool {
	if len(failures) == 0 {
		return true
	}
	f := failures[0]
	stopped := rules.ByExitCode(a.failedStep().ExitCode) == rules.Timeout
	weak := f.strength() < rules.Cause || f.score < strongScore
	return !f.proven() && (a.silent || a.lines[f.head].aside && f.rule == nil || stopped && weak)
}

func (a *analysis) failedStep() *frame.Step {
	if len(a.failedSteps) > 0 {
		return a.failedSteps[0]
	}
	return &frame.Step{Command: a.opts.Command, ExitCode: a.opts.ExitCode}
}

// silentFailure is the failure of a job that printed nothing to explain it.
func (a *analysis) silentFailure() *failure {
	step := a.failedStep()
	f := a.atTheEnd(cmp.Or(rules.ByExitCode(step.ExitCode), rules.Unknown))
	if script := a.script(step); len(f.passage) == 0 && len(script) > 0 {
		f.passage = script
		f.headline = f.passage[max(0, slices.IndexFunc(f.passage, func(i int) bool { return a.lines[i].matches(`\bexit [1-9]`) }))]
	}
	if exit := slices.IndexFunc(a.lines, func(l line) bool { return l.role == frame.Exit }); exit >= 0 {
		if f.passage = append(f.passage, exit); f.headline == noLine || f.kind != rules.Unknown {
			f.headline = exit // its code tells the cause
		}
	}
	message := oneLine(cmp.Or(step.Name, step.Command, "the job")) + " failed"
	if notice := slices.IndexFunc(a.lines, func(l line) bool { return shell.StoppedAt(l.text) != nil }); notice >= 0 {
		message = oneLine(string(shell.StoppedAt(a.lines[notice].text))) + " failed"
	}
	if step.ExitCode != 0 {
		message += fmt.Sprintf(" with exit code %d", step.ExitCode)
	}
	if f.kind == rules.Timeout {
		message += ": it timed out"
	}
	f.fields["msg"] = message
	return a.finish(f)
}
