package explain

import (
	"fmt"
	"slices"

	"actiond/internal/core/verdict"
	"actiond/internal/ecosystem"
	"actiond/internal/logs/joblog"
)

// blameLockfile corrects the result of a job that a lockfile has kept from its work.
// That is a fault of the tree, unless the project's CI would go on without it.
func (x *Explainer) blameLockfile(end Ending) verdict.Result {
	if end.TimedOut || end.Tests != nil && end.Tests.Run > 0 {
		return end.Result
	}
	lockfile, isStale := ecosystem.Builtins().StaleLockfile(endsOf(joblog.Path(x.host.Home.Job(end.JobID))))
	if !isStale {
		return end.Result
	}
	end.Outcome, end.Reason = verdict.Failed, fmt.Sprintf("%s is out of date; run `%s`", lockfile.Name, lockfile.Update)
	end.Remedy = &verdict.Remedy{Run: lockfile.Update, Setup: end.FailedSetup, IsLockfile: true}
	if slices.Contains(end.Plan.LooseLockfiles, lockfile.Name) {
		end.Outcome = verdict.Error
	}
	return end.Result
}
