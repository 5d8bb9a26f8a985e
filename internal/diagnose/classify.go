package diagnose

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"actiond/internal/core/finding"
	"actiond/internal/diagnose/rules"
	"actiond/internal/logs/match"
)

// classify refines the kind that a failure has from its rule: by a known cause
// in its passage, else by the exit code, and last by what the step was doing.
func (a *analysis) classify(f *failure) {
	mayBeSymptom := slices.Contains([]*rules.Kind{rules.Timeout, rules.Build, rules.Crash}, f.kind) || f.kind.Category == finding.Dependency
	if f.strength() == rules.Cause && !mayBeSymptom {
		return
	}
	if cause, at := a.causeOf(f); cause != nil {
		if f.kind = cause; cause.Transient && at != f.headline {
			f.addCause(a.words(at))
		}
	} else if f.strength() <= rules.Suspicious && a.classifyByExitCode(f) {
		return
	}
	if f.kind == rules.Unknown && a.lines[f.head].step.Chore {
		f.kind = rules.Runner
	}
	a.classifyByWork(f)
	if f.kind.Category == finding.Unknown && (f.rule != nil || a.lines[f.headline].Alarm > 0) {
		kind := *f.kind
		kind.Category = rules.BySubject(f.fields["msg"] + " " + strings.Join(f.files[:min(len(f.files), 1)], ""))
		f.kind = &kind
	}
}

func (a *analysis) classifyByExitCode(f *failure) bool {
	code := cmp.Or(a.lines[f.head].step.ExitCode, a.opts.ExitCode)
	if a.lines[f.head].Alarm < 2 || f.strength() == rules.Aftermath {
		f.exitCode = code // the words alone do not tell this failure from another
	}
	kind := cmp.Or(rules.ByExitCode(code), rules.ByExitCode(exitCodeIn(f.fields["msg"])))
	f.kind = cmp.Or(kind, f.kind)
	return kind != nil
}

func (a *analysis) classifyByWork(f *failure) {
	generic := f.rule != nil && f.rule.Generic && f.kind == f.rule.Kind
	unexplained := f.rule == nil && a.lines[f.headline].Alarm == 0 && len(f.files) == 0
	if f.kind.Category != finding.Unknown && !generic || unexplained {
		return
	}
	switch work := a.workOf(f); {
	case work == nil:
	case f.kind == rules.Unknown && work != rules.Test && work != rules.Build:
		f.kind = &rules.Kind{Type: work.Type, Category: work.Category} // a command's name is no ground for advice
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

// blameDependency names the package in whose build an installer has met the failure.
func (a *analysis) blameDependency(f *failure) {
	const reach = 200 // lines
	const building = "Failed to (?:download and )?build:? `([\\w.-]+==[^` ]+)`|× Building wheel for (\\S+) .*did not run"
	if f.kind.Transient || f.kind.Category == finding.Test {
		return
	}
	for i := f.head; i > f.head-reach && a.follows(i) && !isEcho(a.lines[i-1].body); i-- {
		if found := match.Lazy(building).Find(a.lines[i-1].body); found != nil {
			f.fields["msg"], f.kind = "building "+a.masker.string(string(found[1])+string(found[2]))+": "+f.fields["msg"], rules.DependencyBuild
			return
		}
	}
}

// causeOf returns a known cause of f and its line. Tests and source code may
// mention anything, so for those only the message counts.
func (a *analysis) causeOf(f *failure) (*rules.Kind, int) {
	// A file that could not be loaded has run no test.
	isTest := f.kind.Category == finding.Test && f.fields["test"] != "" && !isBarePath([]byte(f.fields["test"]))
	if !isTest {
		if kind, at := a.exhaustionNear(f.head); kind != nil {
			return kind, at
		}
	}
	lines := []int{f.headline}
	if f.strength() < rules.Listed {
		lines = append(lines, f.passage...)
	}
	var found *rules.Kind
	at := noLine
	for _, i := range lines {
		for _, rule := range a.lines[i].Rules {
			switch {
			case rule.Strength != rules.Cause, isTest && !rule.Kind.BeatsTest:
			case rule.Kind == rules.Toolchain: // whatever it has broken
				return rule.Kind, i
			case f.strength() == rules.Diagnostic && !rule.Kind.Transient:
			case rule.Kind == rules.Timeout && i != f.headline:
			case found == nil, found.Category == finding.Dependency && rule.Kind.Transient: // it exists, but could not be fetched
				found, at = rule.Kind, i
			}
		}
	}
	return found, at
}

// exhaustionNear looks for a full disk or a lack of memory around a line. The tools
// that run next, or at the same time, complain of missing or damaged files instead.
func (a *analysis) exhaustionNear(head int) (*rules.Kind, int) {
	const reach = 30
	first := head
	for first > head-reach && a.follows(first) && !a.lines[first-1].Success {
		first--
	}
	for i := first; i <= head || i < head+reach && a.follows(i); i++ {
		for _, rule := range a.lines[i].Rules {
			quoted := i >= head && (a.lines[i].indent() > 0 || a.lines[i].Rules[0].Strength >= rules.Listed)
			if !quoted && !a.lines[i].familiar && (rule.Kind == rules.DiskFull || rule.Kind == rules.OutOfMemory) {
				return rule.Kind, i
			}
		}
	}
	return nil, noLine
}

func exitCodeIn(message string) int {
	code := 0
	if m := match.Groups(`(?:exit code|exit status|exited with|\] Error):? (\d+)`, message); m != nil {
		code, _ = strconv.Atoi(m[1]) // too many digits are no exit code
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
