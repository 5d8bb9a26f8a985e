package explain

import (
	"context"

	"actiond/internal/core/verdict"
	"actiond/internal/ecosystem"
	"actiond/internal/logs/joblog"
)

// remedy returns how the project's own tools would mend a failure, or nil.
func (x *Explainer) remedy(ctx context.Context, end Ending) *verdict.Remedy {
	failedTests := end.Tests != nil && end.Tests.Failed > 0
	if end.Outcome != verdict.Failed || end.TimedOut || failedTests || end.Check.Run == "" || end.Check.HasEffects() {
		return nil
	}
	repo, err := x.host.Library.Open(end.Run.Location, x.host.Env(nil))
	if err != nil {
		return nil
	}
	defer repo.Close()
	tree, err := repo.Tree(ctx, end.Run.Tree)
	if err != nil {
		return nil
	}
	log := endsOf(joblog.Path(x.host.Home.Job(end.JobID)))
	remedy, exists := ecosystem.Builtins().RemedyFor(ctx, tree, end.Check.Check, log)
	if !exists {
		return nil
	}
	return &verdict.Remedy{Run: remedy.Run, Creates: remedy.Creates}
}
