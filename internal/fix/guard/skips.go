package guard

import "actiond/internal/ecosystem/spec"

var (
	skipsTests = anyOf(`%s`, func(g *spec.Guard) []string { return g.Skips })
	// Outside tests these words have other meanings.
	skipsFromWithin = pattern(`\.Skip(f|Now)?\(|\b(t|this|ctx|context)\.(skip|todo)\(|\bassume(True|False|That)\(`)
	buildConstraint = pattern(`^//\s*(go:build|\+build)\b`)
)

// checkSkips objects to every way of telling a runner to pass over a test.
func (in *inspection) checkSkips() {
	for _, f := range in.files {
		if !IsCode(f.Path) {
			continue
		}
		known, owners := outlineOf(f.before), outlineOf(f.after).owners
		for _, l := range f.added {
			if !skipsTests().MatchString(l.bare) && (!f.test || !skipsFromWithin().MatchString(l.bare)) {
				continue
			}
			if owner := owners[l.number]; f.test && owner != "" && known.parts[owner] == nil {
				in.object(Review, f.Path, l.number, "a new test is skipped, or keeps others from running: %s", l.code)
			} else {
				in.object(Reject, f.Path, l.number, "it skips a test: %s", l.code)
			}
		}
		for _, l := range f.addedText() {
			if buildConstraint().MatchString(l.text) && f.test && f.Before != nil {
				in.object(Reject, f.Path, l.number, "it leaves tests out of the build: %s", l.text)
			}
		}
	}
}
