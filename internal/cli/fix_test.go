package cli

import (
	"strings"
	"testing"

	"actiond/internal/fix/fixer"
)

func TestAFixEndsWithWhatBecameOfTheFilesAndWhatToDo(t *testing.T) {
	const patch = "/my state/a.patch"
	for _, c := range []struct {
		result fixer.Result
		want   string
		offers bool
	}{
		{fixer.Result{Outcome: fixer.Fixed, Patch: patch, Applied: true}, "Applied", false},
		{fixer.Result{Outcome: fixer.Fixed, Patch: patch}, "Nothing was applied. To take", true},
		{fixer.Result{Outcome: fixer.NeedsReview, Patch: patch}, "Nothing was applied. Read the patch", true},
		{fixer.Result{Outcome: fixer.Rejected, Patch: patch}, "Nothing was applied. Do not apply", false},
		{fixer.Result{Outcome: fixer.Unfixed, Patch: patch}, "Nothing was applied. `actiond check`", false},
	} {
		got := afterFix(c.result)
		if !strings.Contains(got, c.want) || strings.HasSuffix(got, "git apply '"+patch+"'") != c.offers {
			t.Errorf("%s: got %q", c.result.Outcome, got)
		}
	}
}
