package diagnose

import (
	"bytes"
	"slices"
	"strconv"
	"strings"

	"actiond/internal/diagnose/rules"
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
	a.completeMessage(f)
	if c.rule != nil && c.rule.Redundant != "" && rules.Pattern(c.rule.Redundant).MatchString(f.fields["msg"]) {
		return nil
	}
	a.followChain(f)
	a.locate(f)
	a.classify(f)
	f.rerun = a.rerun(f)
	f.id = f.identity()
	return f
}

// delimit sets the passage and, where no rule will, the headline.
func (a *analysis) delimit(f *failure) {
	c := f.candidate
	first, last := c.head, c.last
	if c.rule == nil || c.rule.Strength <= rules.Cause && c.rule.Strength > rules.Aftermath && c.rule.Until == "" {
		first, last = a.paragraph(c.head, max(c.last, a.hangingEnd(nil, c.head)))
	}
	if c.rule != nil && c.rule.Strength == rules.Thrown && a.follows(first) && a.lines[first-1].Alarm >= 3 && len(a.lines[first-1].Rules) == 0 {
		first-- // the program's own word on it
	}
	f.passage = span(first, last)
	if c.rule == nil && a.lines[c.head].Heading {
		f.headline = a.mostAlarming(c.head, last)
	}
	for i := c.head - 1; c.rule == nil && i >= first; i-- { // of like complaints, the first
		l, h := &a.lines[i], &a.lines[c.head]
		if isBarePath(l.body) && isBarePath(h.body) || l.Alarm >= max(2, h.Alarm) && !l.Heading && !l.aftermath() {
			f.headline = i
		}
	}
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
	const link, distance = `^\s*(?:The above exception was the direct cause|During handling of the above exception)`, 4
	root := noLine
	for head := f.head; head >= distance && a.lines[head-2].matches(link); {
		at := slices.IndexFunc(a.ranked, func(c candidate) bool { return c.rule == f.rule && c.last < head && c.last >= head-2*distance })
		if at < 0 || len(f.passage) > maxPassage {
			break
		}
		f.passage = append(f.passage, span(a.ranked[at].head, head-1)...)
		head, root = a.ranked[at].head, a.ranked[at].last
	}
	if root != noLine {
		f.fields["msg"] += "; caused by " + string(bytes.TrimSpace(a.mask(root).body))
	}
}

func (a *analysis) applyRule(f *failure) bool {
	rule := f.rule
	a.capture(f, rule.Head, f.head)
	if rule.Name == rules.GoTest && !a.readGoTest(f) {
		return false
	}
	for i := f.head - 1; rule.Above != "" && i >= max(0, f.head-maxPassage); i-- {
		if a.capture(f, rule.Above, i) {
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
		f.fields["msg"] = ":"
	}
	return true
}

// capture fills the fields that are still empty from the groups of pattern on line i.
func (a *analysis) capture(f *failure, pattern string, i int) bool {
	if !a.lines[i].matches(pattern) {
		return false
	}
	re := rules.Pattern(pattern)
	for g, value := range re.FindSubmatch(a.mask(i).body) {
		name := re.SubexpNames()[g]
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

// completeMessage adds what follows a message that only introduces it, such as the values that were compared.
func (a *analysis) completeMessage(f *failure) {
	const comparison = `^\s*(?:E\s+)?(?:[Ee]xpected|[Rr]eceived|[Aa]ctual|left|right|got|want|symbol)(?: \w+)? *: +\S`
	message := f.fields["msg"]
	if message == "" {
		message = string(bytes.TrimSpace(a.mask(f.headline).body))
	}
	parts, cause := []string{message}, ""
	if message == ":" || message == "|-" { // the message starts on the next line
		parts = nil
	}
	rest := f.passage[slices.Index(f.passage, f.headline)+1:]
	for n, i := range rest {
		l := &a.lines[i]
		introduced := len(parts) == 0 || len(parts) < 3 && strings.HasSuffix(parts[len(parts)-1], ":")
		switch {
		case !hasLetter(l.body) && !bytes.ContainsAny(l.body, "0123456789") || isFrame(l.body):
		case n < 6 && (introduced || len(parts) < 4 && l.matches(comparison)):
			if len(parts) == 0 {
				f.headline = i
			}
			parts = append(parts, string(a.mask(i).body))
		case bytes.HasPrefix(bytes.TrimSpace(l.body), []byte("Caused by: ")):
			cause = string(a.mask(i).body)
		}
	}
	message = strings.Join(strings.Fields(strings.Join(parts, " ")), " ")
	if root := strings.TrimPrefix(strings.TrimSpace(cause), "Caused by: "); !strings.Contains(message, root) {
		message += "; caused by " + root
	}
	f.fields["msg"] = message
}

// locate finds the repository's files that the passage names.
func (a *analysis) locate(f *failure) {
	var places, starts []place // where it failed; where its test starts
	for _, i := range f.passage[:min(len(f.passage), 300)] {
		if f.rule != nil && f.rule.InnermostLast && len(places)+len(starts) > 0 && bytes.HasPrefix(a.lines[i].body, []byte("---")) {
			break // captured output follows
		}
		switch {
		case len(placesIn(a.lines[i].body)) == 0:
		case i == f.suiteLine:
			starts = placesIn(a.mask(i).body)
		default:
			places = append(places, placesIn(a.mask(i).body)...)
		}
	}
	if f.rule != nil && f.rule.InnermostLast {
		slices.Reverse(places)
	}
	places = append(places, starts...)
	slices.SortStableFunc(places, func(x, y place) int { return min(y.line, 1) - min(x.line, 1) })
	if file := f.fields["file"]; file != "" {
		number, _ := strconv.Atoi(f.fields["line"])
		places = slices.Insert(places, 0, place{file, number})
	}
	if suite := f.fields["suite"]; suite != "" {
		places = append(places, place{suite, 0})
	}
	a.adopt(f, places)
	if f.rule != nil && f.rule.Message != "" && len(f.files) > 0 {
		f.fields["msg"] = strings.ReplaceAll(f.rule.Message, "{file}", f.files[0])
	}
}

// adopt makes the places that lie in the repository the files of f.
func (a *analysis) adopt(f *failure, places []place) {
	for _, p := range places {
		path, ok := a.paths.resolve(p.file, f.fields["package"])
		if !ok || slices.Contains(f.files, path) {
			continue
		}
		if len(f.files) == 1 && strings.HasSuffix(path, "/"+f.files[0]) && p.line == f.line && p.line > 0 {
			f.files[0] = path // the same place, spelled in full
			continue
		}
		if f.files = append(f.files, path); len(f.files) == 1 {
			f.line = p.line
		} else if len(f.files) == maxSuspects {
			break
		}
	}
}
