package diagnose

import (
	"cmp"
	"fmt"
	"slices"

	"actiond/internal/core/shell"
	"actiond/internal/diagnose/frame"
	"actiond/internal/diagnose/rules"
)

// lastOutput returns the last few lines that the job printed.
func (a *analysis) lastOutput() []int {
	var last []int
	for i := len(a.lines) - 1; i >= 0 && len(last) < 5; i-- {
		if l := &a.lines[i]; l.inFocus && !l.blank() && (len(a.failedSteps) == 0 || l.step == a.failedSteps[0]) {
			last = append(last, i)
		}
	}
	slices.Reverse(last)
	return last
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
	f := &failure{kind: rules.Timeout, headline: noLine, passage: a.lastOutput(), fields: map[string]string{"msg": "timed out"}}
	if a.opts.Command != "" {
		f.fields["msg"] = oneLine(a.opts.Command) + ": timed out"
	}
	if len(f.passage) > 0 {
		f.headline = f.passage[len(f.passage)-1]
	}
	f.score = provenScore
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
	f := &failure{kind: cmp.Or(rules.ByExitCode(step.ExitCode), rules.Unknown), headline: noLine, passage: a.lastOutput()}
	if len(f.passage) > 0 {
		f.headline = f.passage[len(f.passage)-1]
	} else if f.passage = a.script(step); len(f.passage) > 0 {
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
	f.fields = map[string]string{"msg": message}
	return a.finish(f)
}
