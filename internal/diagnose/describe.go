package diagnose

import (
	"bytes"
	"cmp"
	"slices"
	"strings"

	"actiond/internal/diagnose/rules"
	"actiond/internal/logs/match"
)

// describe reads a candidate's passage. It returns nil if other failures say all that it does.
func (a *analysis) describe(c candidate) *failure {
	f := &failure{candidate: c, kind: rules.Unknown, fields: map[string]string{}, headline: c.head, suiteLine: noLine}
	a.delimit(f)
	if c.rule != nil {
		f.kind = c.rule.Kind
		if !a.applyRule(f) {
			return nil
		}
	}
	if !f.complete {
		a.completeMessage(f)
	}
	if c.rule != nil && c.rule.Redundant != "" && match.Lazy(c.rule.Redundant).Match([]byte(f.fields["msg"])) {
		return nil
	}
	a.followChain(f)
	a.followNesting(f)
	if f.strength() >= rules.Listed {
		f.dir = a.folderAt(f.head)
	}
	a.locate(f)
	a.blameGoTest(f)
	a.classify(f)
	a.locateManifest(f)
	f.takeLineFromMessage()
	a.blameDependency(f)
	return a.finish(f)
}

// finish derives what follows from a failure's own passage, before others are merged into it.
func (a *analysis) finish(f *failure) *failure {
	f.rerun, f.id, f.evidence = a.rerun(f), f.identity(), cmp.Or(f.evidence, a.evidence(f))
	return f
}

// delimit sets the passage and, where no rule will, the headline.
func (a *analysis) delimit(f *failure) {
	c := f.candidate
	first, last := c.head, c.last
	if c.rule == nil || c.rule.Strength <= rules.Cause && c.rule.Strength > rules.Aftermath && c.rule.Until == "" {
		first, last = a.paragraph(c.head, max(c.last, a.hangingEnd(nil, c.head, maxPassage)))
	}
	if c.strength() == rules.Thrown && a.follows(first) && a.lines[first-1].Alarm >= 3 && len(a.lines[first-1].Rules) == 0 {
		first-- // the program's own word on it
	}
	if first == last && bytes.HasSuffix(a.lines[last].body, []byte(":")) && a.follows(last+1) && !a.lines[last+1].blank() && !a.lines[last+1].aftermath() {
		last++ // what it introduces
	}
	f.passage = append(span(first, last), a.sharedReport(c)...)
	if c.rule == nil && a.lines[c.head].Heading {
		f.headline = a.mostAlarming(c.head, last)
	}
	for i := c.head - 1; i >= first; i-- {
		if complainsAlike(&a.lines[i], &a.lines[c.head], c.rule) {
			f.headline = i // of like complaints, the first
		}
	}
}

// sharedReport returns the lines under the last of several heads that follow each other.
func (a *analysis) sharedReport(c candidate) []int {
	head := c.head
	for c.rule != nil && c.rule.Shared && a.follows(head+1) && a.ruleAt(head+1) == c.rule {
		head++
	}
	if head == c.head {
		return nil
	}
	return span(head, a.passageEnd(c.rule, head))[1:]
}

func complainsAlike(l, head *line, rule *rules.Rule) bool {
	if rule != nil {
		return rule.Strength == rules.Cause && slices.Contains(l.Rules, rule)
	}
	return isBarePath(l.body) && isBarePath(head.body) ||
		l.Alarm >= max(2, head.Alarm) && !l.Heading && !l.aftermath() && (l.tagged || !head.tagged)
}

// mostAlarming returns the line that says most of those that a heading introduces.
func (a *analysis) mostAlarming(heading, last int) int {
	best := heading
	for i := heading + 1; i <= last; i++ {
		if l := &a.lines[i]; hasLetter(l.body) && !isFrame(l.body) && (best == heading || l.Alarm > a.lines[best].Alarm) {
			best = i
		}
	}
	return best
}

// followChain adds the Python exceptions that led to the one in f, and names the first.
func (a *analysis) followChain(f *failure) {
	const distance = 4
	root := noLine
	for head := f.head; head >= distance && a.linksExceptions(head-2); {
		at := slices.IndexFunc(a.ranked, func(c candidate) bool { return c.rule == f.rule && c.last < head && c.last >= head-2*distance })
		if at < 0 || len(f.passage) > maxPassage {
			break
		}
		f.passage = append(f.passage, span(a.ranked[at].head, head-1)...)
		head, root = a.ranked[at].head, a.ranked[at].last
	}
	if root != noLine {
		f.addCause(a.words(root))
	}
}

// followNesting makes the innermost cause of the first effect the headline.
func (a *analysis) followNesting(f *failure) {
	if f.rule == nil || !f.rule.Nested {
		return
	}
	for _, i := range f.passage[slices.Index(f.passage, f.headline)+1:] {
		if l := &a.lines[i]; l.matches(`^\s*> `) {
			if l.indent() <= a.lines[f.headline].indent() {
				break
			}
			f.headline = i
		}
	}
	f.addCause(a.words(f.headline))
}

func (a *analysis) linksExceptions(i int) bool {
	return i < len(a.lines) && hasAnyPrefix(bytes.TrimSpace(a.lines[i].body), "The above exception was the direct cause", "During handling of the above exception")
}

func (a *analysis) applyRule(f *failure) bool {
	rule := f.rule
	a.capture(f, rule.Head, f.head)
	if rule.Name == rules.GoTest && !a.readGoTest(f) || rule.Name == rules.TAP && !a.readTAP(f) {
		return false
	}
	if rule.Wrapped {
		for _, i := range f.passage[1:] {
			f.fields["msg"] += " " + a.words(i)
		}
	}
	if rule.Strength == rules.Listed && f.fields["msg"] == "" {
		a.adoptThrown(f)
	}
	for i := f.head - 1; rule.Above != "" && i >= max(0, f.head-maxPassage) && a.lines[i].step == a.lines[f.head].step; i-- {
		if a.capture(f, rule.Above, i) {
			if f.headline == i { // the report starts there
				f.passage = append(span(i, f.head-1), f.passage...)
			}
			f.echoes = append(f.echoes, i)
			break
		}
	}
	for _, pattern := range rule.Details {
		for _, i := range f.passage {
			if i != f.head && a.capture(f, pattern, i) {
				break
			}
		}
	}
	if rule.Name == rules.GoTest {
		a.readGoTestLog(f)
	}
	if subtest := f.fields["subtest"]; subtest != "" {
		f.fields["test"] = strings.TrimPrefix(f.fields["test"]+" › "+subtest, " › ")
	}
	if (rule.Strength == rules.FailedTest || f.fields["test"] != "") && f.fields["msg"] == "" {
		f.fields["msg"] = introduction
	}
	return true
}

// adoptThrown explains a test that is only listed as failed by an exception that names it.
func (a *analysis) adoptThrown(f *failure) {
	quoted := []byte("'" + f.fields["test"] + "'")
	for _, c := range a.ranked {
		if c.strength() == rules.Thrown && c.last < f.head && len(quoted) > len("''") && bytes.Contains(a.lines[c.head].body, quoted) {
			f.passage = append(span(c.head, c.last), f.passage...)
			a.capture(f, c.rule.Head, c.head)
			return
		}
	}
}

// capture fills the fields that are still empty from the groups of pattern on line i.
func (a *analysis) capture(f *failure, pattern string, i int) bool {
	p, body := match.Lazy(pattern), a.lines[i].body
	groups := p.Find(body)
	if groups == nil {
		return false
	}
	if masked := a.mask(i).body; !bytes.Equal(masked, body) {
		groups = p.Find(masked)
	}
	for g, value := range groups {
		name := p.Regexp().SubexpNames()[g]
		if name == "" || len(value) == 0 || f.fields[name] != "" {
			continue
		}
		f.fields[name] = string(bytes.TrimSpace(value))
		switch name {
		case "msg":
			f.headline = i
		case "suite":
			f.suiteLine = i
		}
	}
	return true
}
