package executor

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"
	"sync"

	"actiond/internal/sys/git"
)

// pluginEvents returns the event that each plugin of the order is given, by job id.
func (x *execution) pluginEvents(ctx context.Context) (map[string]json.RawMessage, error) {
	events, changed := map[string]json.RawMessage{}, sync.OnceValue(func() []string { return x.changedFiles(ctx) })
	for _, job := range x.Jobs {
		if job.Check.Plugin == nil {
			continue
		}
		origin := x.Origin
		if !slices.Contains(job.Check.On, origin.On) { // it was named, or runs beside the checks of a tag
			origin.On = cmp.Or(job.Check.On...)
		}
		var err error
		if events[job.ID], err = origin.Event(x.Snapshot, changed); err != nil {
			return nil, err
		}
	}
	return events, nil
}

// changedFiles lists the uncommitted work or, without any, the work of the commit.
func (x *execution) changedFiles(ctx context.Context) []string {
	base := x.Snapshot.Commit.Parent
	if x.Snapshot.Dirty() {
		base = x.Snapshot.Commit.ID
	}
	if base == "" {
		return nil
	}
	names, _ := x.Repo.Read(ctx, "diff-tree", "-r", "-z", "--name-only", base, x.Snapshot.Tree) // a shallow clone lacks the parent
	return git.Records(names)
}
