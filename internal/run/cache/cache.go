// Package cache finds the earlier passes that stand for a run's checks.
package cache

import (
	"cmp"
	"context"
	"slices"
	"time"

	"actiond/internal/core/check"
	"actiond/internal/core/memo"
	"actiond/internal/run/evidence"
	"actiond/internal/run/plan"
	"actiond/internal/store"
	"actiond/internal/sys/disk"
	"actiond/internal/sys/home"
)

const (
	// otherTrees is how many passes on other trees are tried for one check.
	otherTrees = 3
	// mostRemembered is the most facts of a record that stays in memory.
	mostRemembered = 5000
)

// Cache is safe for concurrent use.
type Cache struct {
	home    home.Dir
	store   *store.Store
	records memo.Table[disk.Stamp, *evidence.Record]
}

// New returns the cache of the passes in the store.
func New(dir home.Dir, db *store.Store) *Cache {
	return &Cache{home: dir, store: db, records: memo.New[disk.Stamp, *evidence.Record](48)}
}

// Find returns by key the passes that hold in a tree, and for each other check why none does.
func (c *Cache) Find(
	ctx context.Context, planned plan.Plan, tree *evidence.Tree,
) (map[string]store.Job, map[string]string, error) {
	var keys []string
	for _, wanted := range planned.Checks {
		keys = append(keys, wanted.Key)
	}
	since := time.Now().Add(-check.PassLifetime)
	exact, err := c.store.Passes(ctx, keys, since)
	if err != nil {
		return nil, nil, err
	}
	passes, misses := map[string]store.Job{}, map[string]string{}
	for _, wanted := range planned.Checks {
		miss := ""
		holds := func(pass store.Job) bool {
			why := c.whyNot(pass, tree)
			if miss = cmp.Or(miss, why); why == "" {
				passes[wanted.Key] = pass
			}
			return why == ""
		}
		if pass, found := exact[wanted.Key]; found && holds(pass) {
			continue
		}
		var others []store.Job
		if wanted.Cacheable() && !planned.Unobserved {
			if others, err = c.onOtherTrees(ctx, wanted, since); err != nil {
				return nil, nil, err
			}
		}
		isAnother := func(pass store.Job) bool { return pass.Key != wanted.Key && holds(pass) }
		if !slices.ContainsFunc(others, isAnother) {
			misses[wanted.Key] = miss
		}
	}
	return passes, misses, nil
}

// onOtherTrees returns the passes that might stand for a check. None does where the check itself has failed.
func (c *Cache) onOtherTrees(ctx context.Context, wanted plan.Check, since time.Time) ([]store.Job, error) {
	if failures, err := c.store.FailuresWith(ctx, wanted.Key, 1); err != nil || len(failures) > 0 {
		return nil, err
	}
	return c.store.LatestPasses(ctx, wanted.Base, since, otherTrees)
}

// whyNot says what has changed since a pass, or returns "".
func (c *Cache) whyNot(pass store.Job, tree *evidence.Tree) string {
	if !pass.Recorded {
		return "" // it was found by its whole key
	}
	path := evidence.RecordPath(c.home.Job(pass.ID))
	stamp := disk.StampOf(path)
	record, known := c.records.Get(stamp)
	if !known {
		if record = evidence.Load[evidence.Record](path); record == nil {
			return evidence.Lost.Describe()
		}
		if len(record.Facts) <= mostRemembered {
			c.records.Add(stamp, record)
		}
	}
	return record.Broken(tree)
}

// Keep lets later runs reuse a job's pass: on other trees too, if all that it did was seen.
func Keep(ctx context.Context, tx store.Tx, job store.Job, planned plan.Check) error {
	switch {
	case !planned.Cacheable() || job.Narrowed:
		return nil
	case job.Recorded && job.Unseen == "":
		return tx.KeepPass(ctx, job, planned.Base)
	}
	return tx.KeepPass(ctx, job, "")
}

// Evict forgets the passes that a job's failure contradicts.
func Evict(ctx context.Context, tx store.Tx, job store.Job, planned plan.Check) error {
	if !job.Refuted {
		if err := tx.NarrowPasses(ctx, planned.Base); err != nil {
			return err
		}
	}
	return tx.DropPasses(ctx, job.Key, planned.Key) // which differ on a worker, and for a part of the tests
}
