package verdict

import "strings"

// The reason of a job that was held back is these words around the name of its need.
const (
	blockedPrefix = "it needs "
	blockedSuffix = ", which did not pass"
)

// Blocked is the result of a job that cannot run because its need ended as it did. Behind a failure
// it is skipped, which leaves the word to that failure. Behind a need that had nothing to do it is
// an error, since no other job would say that a wanted check has not run.
func Blocked(need string, ended Result) Result {
	if ended.Outcome == Skipped && blocker(ended.Outcome, ended.Reason) == "" {
		return Errorf("it needs %s, which was skipped (%s); remove that need from .actiond.yml", need, ended.Reason)
	}
	return Result{Outcome: Skipped, Reason: blockedPrefix + need + blockedSuffix}
}

// blocker names the need behind which a job was skipped, or returns "".
func blocker(outcome Outcome, reason string) string {
	rest, starts := strings.CutPrefix(reason, blockedPrefix)
	need, ends := strings.CutSuffix(rest, blockedSuffix)
	if outcome != Skipped || !starts || !ends {
		return ""
	}
	return need
}
