package diagnose

import (
	"cmp"
	"slices"
	"strings"

	"actiond/internal/diagnose/frame"
	"actiond/internal/diagnose/rules"
	"actiond/internal/logs/match"
)

const (
	// DefaultMaxSignatures is how many failures a diagnosis has at most.
	DefaultMaxSignatures = 20

	maxGuesses  = 3
	guessMargin = 0.75 // a further guess must score this close to the best
	noLine      = -1
)

// failure is a candidate that was read in full.
type failure struct {
	candidate
	id        string
	kind      *rules.Kind
	fields    map[string]string // what the rule's groups captured
	headline  int               // the line that says most, or noLine
	suiteLine int               // the line that names the test's file, or noLine
	passage   []int
	echoes    []int    // lines that list the failure again
	files     []string // of the repository; the first is where it failed
	line      int      // in the first file
	dir       string   // where its tool ran, in the repository
	complete  bool     // its message needs nothing from the lines after the headline
	renamed   bool     // its test's name is not spelled as the runner knows it
	rerun     string
	caseRerun string // in place of a rule's, for a failure that only its case tells of
	evidence  string
	exitCode  int // if it is part of the failure's identity
}

func (a *analysis) maxSignatures() int { return cmp.Or(a.opts.MaxSignatures, DefaultMaxSignatures) }

// maxExamined bounds the candidates, of which many turn out to repeat a failure.
func (a *analysis) maxExamined() int { return 10 * a.maxSignatures() }

// explain reads the best candidates, and merges those that are one failure.
func (a *analysis) explain(ranked []candidate) []*failure {
	var failures []*failure
	taken, explained := map[int]bool{}, map[*frame.Step]bool{}
	worthReading := func(c candidate) bool {
		if len(failures) == 0 || c.proven() {
			return true
		}
		step, best := a.lines[c.head].step, failures[0]
		closeGuess := !best.proven() && c.score >= best.score-guessMargin && len(failures) < maxGuesses
		return closeGuess || step.Ending == frame.Failed && !explained[step]
	}
	examined := 0
	for _, c := range ranked {
		step := a.lines[c.head].step
		switch {
		case taken[c.head]:
		case len(failures) > 0 && c.rule != nil && c.rule.WrapsUp && step == a.lines[failures[0].head].step:
			for _, i := range span(c.head, a.taggedEnd(c.last)) {
				failures[0].passage, taken[i] = append(failures[0].passage, i), true
			}
		case worthReading(c) && len(failures) < a.maxSignatures() && examined < a.maxExamined():
			examined++
			f := a.describe(c)
			if f == nil {
				continue
			}
			explained[step] = true
			for _, i := range f.passage {
				taken[i] = true
			}
			if !merge(failures, f) {
				failures = append(failures, f)
			}
		}
	}
	a.adoptListed(failures, ranked)
	for _, f := range failures {
		a.adoptAftermath(f)
	}
	return failures
}

// merge adds f to the earlier failure that it repeats, if there is one.
func merge(failures []*failure, f *failure) bool {
	for _, earlier := range failures {
		switch {
		case earlier.id == f.id:
			earlier.passage = append(earlier.passage, f.passage...)
			if f.head < earlier.head && f.rule == earlier.rule {
				earlier.headline, earlier.evidence = f.headline, f.evidence
			}
			return true
		case earlier.rule != f.rule && sameTest(earlier.fields["test"], f.fields["test"]):
			earlier.echoes = append(earlier.echoes, f.passage...)
			return true
		}
	}
	return false
}

// adoptAftermath extends a tool's report over the lines right after it on which its callers give up.
func (a *analysis) adoptAftermath(f *failure) {
	if last := slices.Max(f.passage); !f.proven() {
		f.passage = append(f.passage, span(last, a.taggedEnd(last))[1:]...)
	}
	for i := slices.Max(f.passage) + 1; f.proven() && a.follows(i) && a.ruleAt(i) != nil && a.lines[i].aftermath(); i++ {
		f.passage = append(f.passage, i)
	}
}

// adoptListed takes a test's full name and rerun command from the runner's closing list, which often has them alone.
func (a *analysis) adoptListed(failures []*failure, ranked []candidate) {
	open := slices.DeleteFunc(slices.Clone(failures), func(f *failure) bool { return f.strength() != rules.FailedTest })
	examined := 0
	for _, c := range ranked {
		if len(open) == 0 || examined == a.maxExamined() {
			return
		}
		if c.strength() != rules.Listed {
			continue
		}
		examined++
		listed := &failure{candidate: c, kind: c.rule.Kind, fields: map[string]string{}}
		a.capture(listed, c.rule.Head, c.head)
		i := slices.IndexFunc(open, func(f *failure) bool { return sameTest(f.fields["test"], listed.fields["test"]) })
		if i < 0 {
			continue
		}
		if name := listed.fields["test"]; len(name) >= len(open[i].fields["test"]) {
			open[i].fields["test"], open[i].rerun = name, cmp.Or(a.rerun(listed), open[i].rerun)
		}
		if len(open[i].files) == 0 {
			a.adopt(open[i], []place{{listed.fields["file"], 0}})
		}
		open = slices.Delete(open, i, i+1)
	}
}

// sameTest reports whether one name is the other, perhaps with a longer path before it.
func sameTest(x, y string) bool {
	xs, ys := words(x), words(y)
	if len(xs) < len(ys) {
		xs, ys = ys, xs
	}
	return len(ys) > 0 && slices.Equal(xs[len(xs)-len(ys):], ys)
}

func words(name string) []string {
	if junit4 := match.Groups(`^(\w+)(?:\[.*\])?\((\w+\.[\w.$]+)\)$`, name); junit4 != nil {
		name = junit4[2] + "." + junit4[1] // from "method[parameters](Class)"
	}
	return strings.FieldsFunc(name, func(r rune) bool { return strings.ContainsRune(" .:/#>›()\\", r) })
}
