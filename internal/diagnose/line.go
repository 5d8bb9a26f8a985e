package diagnose

import (
	"bytes"
	"slices"

	"actiond/internal/core/shell"
	"actiond/internal/diagnose/frame"
	"actiond/internal/diagnose/rules"
	"actiond/internal/logs/match"
)

// line is one kept line of the log.
type line struct {
	number int
	gap    int    // lines that were dropped before it
	text   []byte // as the excerpt shows it
	body   []byte // what the tool itself printed
	step   *frame.Step
	role   frame.Role
	rules.Reading

	inFocus  bool // it is output of a step that may have failed
	aside    bool // it is output of a later step, which may show the failed one's log files
	red      bool
	tagged   bool // a prefix marks it as an error
	familiar bool // the baseline has it too
	masked   bool
	wrapUp   bool    // part of a passage that only reports an earlier failure
	distance float64 // lines of substance up to the next sign that the step is ending
}

func (l *line) blank() bool { return len(bytes.TrimSpace(l.body)) == 0 }

func (l *line) indent() int {
	width := 0
	for _, c := range l.body {
		switch c {
		case ' ':
			width++
		case '\t':
			width += 8
		default:
			return width
		}
	}
	return width
}

func (l *line) matches(pattern string) bool {
	return pattern != "" && match.Lazy(pattern).Match(l.body)
}

// aftermath reports whether the line only says that something failed before it.
func (l *line) aftermath() bool {
	return len(l.Rules) > 0 && l.Rules[0].Strength == rules.Aftermath
}

// mask hides the line's secrets. Everything quoted from a line comes after it.
func (a *analysis) mask(i int) *line {
	l := &a.lines[i]
	if !l.masked {
		l.masked = true
		if masked := a.masker.line(l.text); !bytes.Equal(masked, l.text) {
			l.text = bytes.Clone(masked)
		}
		if masked := a.masker.line(l.body); !bytes.Equal(masked, l.body) {
			l.body = bytes.Clone(masked)
		}
	}
	return l
}

// inQuestion reports whether the cause may lie in a step's output. A step that
// fails without a word often checks what an earlier one did.
func (a *analysis) inQuestion(step *frame.Step) bool {
	switch {
	case a.ending == frame.Unknown:
		return step.Ending != frame.Passed
	case len(a.failedSteps) == 0 || a.silent:
		return true
	}
	return step.Ending == frame.Failed
}

// focus reads the output of the steps in question.
func (a *analysis) focus() {
	if a.ending == frame.Passed {
		return
	}
	a.silent = len(a.failedSteps) > 0 && !slices.ContainsFunc(a.lines, func(l line) bool {
		return l.role == frame.Output && l.step.Ending == frame.Failed && hasLetter(l.text)
	})
	scanner := rules.NewScanner()
	var events []goEvent
	afterFailure := false
	for i := range a.lines {
		l := &a.lines[i]
		afterFailure = afterFailure || l.step.Ending == frame.Failed
		l.aside = afterFailure && l.step.Ending == frame.Unknown
		l.inFocus = l.role == frame.Output && (l.aside || a.inQuestion(l.step)) && shell.StoppedAt(l.text) == nil
		if !l.inFocus {
			continue
		}
		var warning bool
		l.body, l.tagged, warning = unwrap(l.text)
		if event, ok := parseGoEvent(l.body); ok {
			event.index, l.body = i, bytes.TrimRight([]byte(event.Output), "\n")
			events = append(events, event)
		}
		l.body = bytes.TrimRight(l.body, " \t")
		l.Reading = scanner.Read(l.body)
		if warning {
			l.Alarm, l.Rules = l.Alarm/4, nil
		}
	}
	a.regroup(events)
}
