package guard

import (
	"cmp"
	"fmt"
	"slices"

	"actiond/internal/core/phrase"
	"actiond/internal/core/testrun"
)

// Ran is the tests of one run of a check.
type Ran struct {
	Counts   *testrun.Counts // nil when it reported none
	Outcomes testrun.Outcomes
}

func (r Ran) count() int { return cmp.Or(r.Counts, &testrun.Counts{}).Run }

// Compare rejects a patch with which a passing check ran fewer tests, or skipped one that had failed,
// however that came about.
func (r *Report) Compare(check string, before, after Ran) {
	var gone, dodged []string
	for name, was := range before.Outcomes {
		is := after.Outcomes[name]
		if was != testrun.Skipped && (is == "" || is == testrun.Skipped) {
			gone = append(gone, name.ID)
		}
		if was == testrun.Failed && is == testrun.Skipped {
			dodged = append(dodged, name.ID)
		}
	}
	slices.Sort(gone)
	slices.Sort(dodged)
	message := ""
	switch {
	case after.count() < before.count():
		ran := phrase.Count(before.count(), "test")
		message = fmt.Sprintf("%s ran %s before the patch, and %d with it", check, ran, after.count())
		if len(gone) > 0 {
			message += "; it lacks " + phrase.List(gone)
		}
	case len(dodged) > 0:
		message = fmt.Sprintf("with the patch, %s skips what failed: %s", check, phrase.List(dodged))
	default:
		return
	}
	r.add(Finding{Ruling: Reject, Rule: "count", Message: message})
}
