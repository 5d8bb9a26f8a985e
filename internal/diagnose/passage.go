package diagnose

import (
	"bytes"
	"slices"

	"actiond/internal/diagnose/frame"
	"actiond/internal/diagnose/rules"
)

const (
	maxPassage   = 2000 // lines
	maxParagraph = 100  // lines on either side of a line that no rule knows
)

// follows reports whether line i directly continues the output of line i-1.
func (a *analysis) follows(i int) bool {
	return i > 0 && i < len(a.lines) && a.lines[i].inFocus && a.lines[i-1].inFocus && a.lines[i].gap == 0 && a.lines[i].step == a.lines[i-1].step
}

// ruleAt returns the strongest rule whose passage starts at line i, or nil.
func (a *analysis) ruleAt(i int) *rules.Rule {
	l := &a.lines[i]
	for len(l.Rules) > 0 && !a.applies(l.Rules[0], i) {
		l.Rules = l.Rules[1:]
	}
	if len(l.Rules) == 0 {
		return nil
	}
	return l.Rules[0]
}

func (a *analysis) applies(rule *rules.Rule, i int) bool {
	if rule.Next != "" && !a.comesWithin(rule.Next, i, 3, false) {
		return false
	}
	if rule.Within != "" && !a.comesWithin(rule.Within, i, 60, true) {
		return false
	}
	if rule.Before != "" && a.firstMatch(rule.Before) < i {
		return false
	}
	return rule.After == "" || a.firstMatch(rule.After) >= 0 && a.firstMatch(rule.After) < i
}

// firstMatch returns the first line in focus that matches a pattern, or -1.
func (a *analysis) firstMatch(pattern string) int {
	first, ok := a.firstOf[pattern]
	if !ok {
		first = slices.IndexFunc(a.lines, func(l line) bool { return l.inFocus && l.matches(pattern) })
		a.firstOf[pattern] = first
	}
	return first
}

func (a *analysis) comesWithin(pattern string, i, limit int, sameParagraph bool) bool {
	for j := i + 1; j <= i+limit && a.follows(j) && (!sameParagraph || !a.lines[j].blank()); j++ {
		if a.lines[j].matches(pattern) {
			return true
		}
	}
	return false
}

// passageEnd returns the last line of the passage that rule starts at head.
func (a *analysis) passageEnd(rule *rules.Rule, head int) int {
	if rule.Until == "" && rule.Through == "" {
		return a.hangingEnd(rule, head, maxPassage)
	}
	last := head
	for i := head + 1; i < head+maxPassage && a.follows(i); i++ {
		l := &a.lines[i]
		if l.matches(rule.Through) {
			return i
		}
		if l.matches(rule.Until) || a.interrupts(rule, i) {
			break
		}
		if !l.blank() {
			last = i
		}
	}
	return last
}

// interrupts reports whether line i starts a passage that rule's cannot hold.
func (a *analysis) interrupts(rule *rules.Rule, i int) bool {
	next := a.ruleAt(i)
	switch {
	case next == nil:
		return false
	case rule == nil, rule.WrapsUp && next != rule:
		return next.Strength >= rules.Thrown
	case rule.Strength == rules.Diagnostic && next.Strength == rules.Diagnostic:
		return true
	}
	return next == rule || next.Strength > rule.Strength && next.Strength >= rules.Listed
}

// hangingEnd returns the last line that hangs from head: indented further, or
// part of a stack trace or of a quoted piece of source. rule may be nil.
func (a *analysis) hangingEnd(rule *rules.Rule, head, most int) int {
	last, indent := head, a.lines[head].indent()
	for i := head + 1; i <= head+most && i-last <= 3 && a.follows(i); i++ {
		l := &a.lines[i]
		if l.blank() {
			continue
		}
		hangs := l.indent() > indent && !l.aftermath() || continues(l.body) || a.follows(i+1) && isCaret(a.lines[i+1].body)
		if !hangs && i == last+1 && rule != nil && rule.Strength >= rules.Thrown && rule.Strength != rules.Diagnostic {
			hangs = a.stackResumes(i)
		}
		if !hangs || a.interrupts(rule, i) {
			break
		}
		last = i
	}
	return last
}

// taggedEnd returns the last line of the block that a build tool marks as one error, if line i is in one.
func (a *analysis) taggedEnd(i int) int {
	last := i
	for j := i + 1; j < i+maxPassage && a.follows(j) && a.lines[last].tagged && (a.lines[j].tagged || a.lines[j].indent() > 0); j++ {
		if a.lines[j].tagged {
			last = j
		}
	}
	return last
}

// stackResumes reports whether line i is part of a message of several lines that a stack trace follows.
func (a *analysis) stackResumes(i int) bool {
	for j := i; j < i+10 && a.follows(j) && len(a.lines[j].Rules) == 0; j++ {
		if isFrame(a.lines[j].body) {
			return true
		}
	}
	return false
}

func isFrame(body []byte) bool {
	text := bytes.TrimLeft(body, " \t")
	return len(text) < len(body) && hasAnyPrefix(text, "at ", "from ", `File "`, "... ", "❯ ") ||
		bytes.HasSuffix(text, []byte("'")) && (bytes.Contains(text, []byte(":in `")) || bytes.Contains(text, []byte(":in '")))
}

func isCaret(body []byte) bool {
	return bytes.IndexByte(body, '^') >= 0 && len(bytes.Trim(body, " \t^~|")) == 0
}

func continues(body []byte) bool {
	return isFrame(body) || isCaret(body) || hasAnyPrefix(body, "Caused by:", "Require stack:", "note: ", "help: ", "hint: ") ||
		bytes.Contains(body, []byte(": note: "))
}

func hasAnyPrefix(text []byte, prefixes ...string) bool {
	for _, prefix := range prefixes {
		if len(text) >= len(prefix) && text[0] == prefix[0] && string(text[:len(prefix)]) == prefix {
			return true
		}
	}
	return false
}

// paragraph grows a line that no tool's rule explains into the lines that belong with it.
func (a *analysis) paragraph(head, last int) (int, int) {
	if first, end, ok := a.shortOutput(head, last); ok {
		return first, end
	}
	first := head
	for first > head-maxParagraph && a.follows(first) {
		above := first - 1
		if l := &a.lines[above]; !l.blank() && len(bytes.Trim(l.body, " )]}.'\"")) == 0 && a.follows(above) {
			above-- // the end of a message that held a line break
		}
		if !a.akin(above, head) {
			break
		}
		first = above
	}
	for last < head+maxParagraph && a.follows(last+1) {
		next := last + 1
		introduced := bytes.HasSuffix(bytes.TrimSpace(a.lines[last].body), []byte(":"))
		for introduced && a.lines[next].blank() && a.follows(next+1) {
			next++
		}
		l := &a.lines[next]
		if l.blank() || l.aftermath() || l.Boilerplate || l.familiar || l.Success || !introduced && !a.akin(next, head) && l.distance > 8 {
			break
		}
		last = a.hangingEnd(nil, next, maxPassage)
	}
	return first, last
}

// shortOutput returns all that a failed command printed around a passage, if that is only a few lines.
func (a *analysis) shortOutput(first, last int) (int, int, bool) {
	const short = 12
	belongs := func(i int) bool { return !a.lines[i].aftermath() && !a.lines[i].Boilerplate && !a.lines[i].familiar }
	start := first
	for ; a.follows(start) && first-start < short && belongs(start-1) && !isEcho(a.lines[start-1].body); start-- {
	}
	if a.lines[first].step.Ending != frame.Failed || first-start == short || a.follows(start) && !isEcho(a.lines[start-1].body) {
		return 0, 0, false
	}
	end := last
	for ; a.follows(end+1) && belongs(end+1); end++ {
		if end-last == short {
			return 0, 0, false
		}
	}
	for a.lines[start].blank() {
		start++
	}
	for a.lines[end].blank() {
		end--
	}
	return start, end, true
}

// isEcho reports whether a line is a command that a script or a package manager echoed.
func isEcho(body []byte) bool { return hasAnyPrefix(body, "$ ", "> ", "+ ", "[command]") }

// akin reports whether line i sounds like part of the failure at head.
func (a *analysis) akin(i, head int) bool {
	l, h := &a.lines[i], &a.lines[head]
	if l.blank() || l.familiar || l.Boilerplate || a.ruleAt(i) != nil && l.aftermath() {
		return false
	}
	return l.Alarm >= 2 || len(l.Rules) > 0 || l.tagged && h.tagged || l.red && h.red || isBarePath(l.body) ||
		h.indent() > 0 && l.indent() == h.indent()
}

func span(first, last int) []int {
	indexes := make([]int, 0, last-first+1)
	for i := first; i <= last; i++ {
		indexes = append(indexes, i)
	}
	return indexes
}
