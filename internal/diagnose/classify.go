package diagnose

import (
	"cmp"
	"fmt"
	"slices"

	"actiond/internal/diagnose/frame"
	"actiond/internal/diagnose/rules"
	"actiond/internal/finding"
)

// classify refines the kind that a failure has from its rule: by a known cause
// in its passage, else by the exit code, else by what the step was doing.
func (a *analysis) classify(f *failure) {
	strength := rules.Strength(0)
	if f.rule != nil {
		strength = f.rule.Strength
	}
	if strength == rules.Cause && f.kind != rules.Timeout {
		return
	}
	if cause := a.causeOf(f, strength); cause != nil {
		f.kind = cause
	} else if strength <= rules.Suspicious {
		code := cmp.Or(a.lines[f.head].step.ExitCode, a.opts.ExitCode)
		if a.lines[f.head].Alarm < 2 || strength == rules.Aftermath {
			f.exitCode = code
		}
		if kind := cmp.Or(rules.ByExitCode(code), rules.ByExitCode(exitCodeIn(f.fields["msg"]))); kind != nil {
			f.kind = kind
			return
		}
	}
	if f.kind == rules.Unknown && a.lines[f.head].step.Chore {
		f.kind = rules.Runner
	}
	generic := f.rule != nil && f.rule.Generic && f.kind == f.rule.Kind
	unexplained := f.rule == nil && a.lines[f.headline].Alarm == 0 && len(f.files) == 0
	if f.kind.Category != finding.Unknown && !generic || unexplained {
		return
	}
	switch work := a.workOf(f); {
	case work == nil:
	case f.kind == rules.Unknown && work != rules.Test && work != rules.Build:
		f.kind = work
	case f.kind.Category == finding.Unknown:
		kind := *f.kind
		kind.Category = work.Category
		f.kind = &kind
	case work.Category == finding.Lint || work.Category == finding.Typecheck:
		f.kind = work
	}
}

// workOf returns the kind of work that was being done, by the nearest name that tells, or nil.
func (a *analysis) workOf(f *failure) *rules.Kind {
	if f.fields["test"] != "" {
		return rules.Test
	}
	step := a.lines[f.head].step
	for _, name := range []string{f.fields["task"], a.commandBefore(f.head), step.Command, step.Name, a.opts.Name} {
		if kind := rules.ByCommand(name); kind != nil {
			return kind
		}
	}
	return nil
}

// causeOf returns the kind of a known cause in the passage. Tests and source
// code may mention anything, so for those only the message counts.
func (a *analysis) causeOf(f *failure, strength rules.Strength) *rules.Kind {
	lines := append([]int{f.headline}, f.passage...)
	if strength >= rules.Listed {
		lines = lines[:1]
	}
	isTest := f.kind.Category == finding.Test
	for _, i := range lines {
		for _, rule := range a.lines[i].Rules {
			switch {
			case rule.Strength != rules.Cause, isTest && !rule.Kind.BeatsTest:
			case strength == rules.Diagnostic && !rule.Kind.Transient:
			case rule.Kind == rules.Timeout && i != f.headline:
			default:
				return rule.Kind
			}
		}
	}
	return nil
}

func exitCodeIn(message string) int {
	code := 0
	if m := rules.Pattern(`(?:exit code|exit status|exited with|\] Error):? (\d+)`).FindStringSubmatch(message); m != nil {
		_, _ = fmt.Sscan(m[1], &code) // too many digits are no exit code
	}
	return code
}

// commandBefore returns the nearest command that a script echoed before line i.
func (a *analysis) commandBefore(i int) string {
	for stop := i - 200; i > stop && a.follows(i); i-- {
		if body := a.lines[i-1].body; isEcho(body) {
			return string(body)
		}
	}
	return ""
}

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

// timeout is the failure of a job that the caller had to stop.
func (a *analysis) timeout() *failure {
	f := &failure{kind: rules.Timeout, headline: noLine, passage: a.lastOutput(), fields: map[string]string{"msg": "timed out"}}
	if a.opts.Command != "" {
		f.fields["msg"] = oneLine(a.opts.Command) + ": timed out"
	}
	if len(f.passage) > 0 {
		f.headline = f.passage[len(f.passage)-1]
	}
	f.score, f.rerun, f.id = provenScore, a.rerun(f), f.identity()
	return f
}

// saysTooLittle reports whether how the job ended says more than the best guess at its output.
func (a *analysis) saysTooLittle(failures []*failure) bool {
	if len(failures) == 0 {
		return true
	}
	f := failures[0]
	stopped := rules.ByExitCode(a.failedStep().ExitCode) == rules.Timeout
	return !f.proven() && (a.silent || a.lines[f.head].aside && f.rule == nil || stopped && (f.rule == nil || f.rule.Strength < rules.Cause || f.score < 9))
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
	if exit := slices.IndexFunc(a.lines, func(l line) bool { return l.role == frame.Exit }); exit >= 0 {
		f.passage = append(f.passage, exit)
	}
	if len(f.passage) > 0 {
		f.headline = f.passage[len(f.passage)-1]
	}
	message := oneLine(cmp.Or(step.Name, step.Command, "the job")) + " failed"
	if step.ExitCode != 0 {
		message += fmt.Sprintf(" with exit code %d", step.ExitCode)
	}
	if f.kind == rules.Timeout {
		message += ": it timed out"
	}
	f.fields = map[string]string{"msg": message}
	f.rerun, f.id = a.rerun(f), f.identity()
	return f
}
