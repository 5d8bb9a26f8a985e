package fleet

import (
	"context"
	"slices"
	"strings"
	"sync"
	"time"

	"actiond/internal/core/fault"
	"actiond/internal/run/executor"
	"actiond/internal/run/schedule"
	"actiond/internal/run/units"
	"actiond/internal/store/queue"
)

// ShardingVariable holds, for the service, one of the ways to divide suites.
const ShardingVariable = "ACTIOND_SHARDING"

// Sharding says which suites are divided over free slots.
type Sharding string

// The ways to divide suites.
const (
	ShardIfFaster Sharding = "auto"
	ShardAlways   Sharding = "always"
	ShardNever    Sharding = "off"
)

// ParseSharding reads ShardingVariable.
func ParseSharding(text string) (Sharding, error) {
	switch way := Sharding(strings.ToLower(strings.TrimSpace(text))); way {
	case "":
		return ShardIfFaster, nil
	case ShardIfFaster, ShardAlways, ShardNever:
		return way, nil
	}
	return "", fault.New(fault.Usage, "%s takes auto, always or off, not %q", ShardingVariable, text)
}

// SetSharding applies to the suites that start from now on.
func (f *Fleet) SetSharding(way Sharding) { f.sharding.Store(way) }

// share is some units of a job, as a task of their own.
type share struct {
	units.Share
	cancel context.CancelFunc
	recall chan struct{}
	done   chan struct{}
	report []byte // once done; nil if no worker has run it
}

func (s *share) isAbandoned() bool {
	select {
	case <-s.done:
		return s.report == nil
	default:
		return false
	}
}

// suites has the shares of a part's jobs. They go on while the job's own worker is replaced.
type suites struct {
	mu      sync.Mutex
	byJob   map[string][]*share
	running sync.WaitGroup
}

func (s *suites) of(jobID string) []*share {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.byJob[jobID]
}

// replace stops the job's other shares.
func (s *suites) replace(jobID string, shares []*share) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, earlier := range s.byJob[jobID] {
		if !slices.Contains(shares, earlier) {
			earlier.cancel()
		}
	}
	if s.byJob == nil {
		s.byJob = map[string][]*share{}
	}
	s.byJob[jobID] = shares
}

func (s *suites) drop(jobID string) { s.replace(jobID, nil) }

// close must follow the last assignment of the part's own.
func (s *suites) close() {
	for jobID := range s.byJob {
		s.drop(jobID)
	}
	s.running.Wait()
}

// divide returns the shares that others run of a job's suite: those of a lost predecessor that still fit, and new ones.
func (a *assignment) divide(job executor.Item, offer units.Offer) (handed [][]string) {
	var shares []*share
	for _, earlier := range a.suites.of(job.ID) {
		rest := slices.DeleteFunc(slices.Clone(offer.Units), func(u schedule.Unit) bool { return slices.Contains(earlier.Units, u.Name) })
		fits := earlier.Group == offer.Group && len(rest) > 0 && len(rest)+len(earlier.Units) == len(offer.Units)
		if fits && !earlier.isAbandoned() {
			shares, offer.Units = append(shares, earlier), rest
		}
	}
	labels := slices.Concat(a.labels, a.slot.Platform)
	for _, names := range a.shard(offer.Suite, a.Free(labels)) {
		shares = append(shares, a.startShare(job, units.Share{Group: offer.Group, Units: names}, labels))
	}
	a.suites.replace(job.ID, shares)
	for _, s := range shares {
		handed = append(handed, s.Units)
	}
	return handed
}

func (a *assignment) shard(suite schedule.Suite, helpers int) [][]string {
	switch a.sharding.Load() {
	case ShardNever:
		return nil
	case ShardAlways:
		return suite.Spread(helpers)
	}
	return suite.Shard(helpers, time.Since(a.began)) // a helper needs about as long to get as far
}

func (a *assignment) startShare(job executor.Item, wanted units.Share, labels []string) *share {
	ctx, cancel := context.WithCancel(job.Ctx)
	s := &share{Share: wanted, cancel: cancel, recall: make(chan struct{}), done: make(chan struct{})}
	a.suites.running.Go(func() {
		defer close(s.done)
		_ = a.send(ctx, &errand{ // the job's own worker runs a share that has no report
			labels: labels, priority: queue.Urgent, recall: s.recall,
			waiting: func() {}, isWanted: func(error) bool { return true },
			use: func(helper *slot) (err error) {
				help := a.assign(helper, a.jobs)
				help.order.Share, help.order.ShareOf = &s.Share, job.ID
				err = help.followShare(ctx)
				if help.end(); err == nil {
					s.report = help.report
				}
				return help.explain(err)
			},
		})
	})
	return s
}

// followShare returns once the helper's slot is free again.
func (a *assignment) followShare(ctx context.Context) error {
	a.slot.send(message{Kind: kindOrder, Order: a.order})
	defer context.AfterFunc(ctx, func() {
		a.slot.send(message{Kind: kindCancel, Job: a.order.Lease, Text: "its job has ended"})
	})()
	received, err := a.slot.receive()
	if err == nil && received.Kind != kindDone {
		err = a.slot.fail("unexpected %.20q message", received.Kind)
	}
	return err
}

// collect waits for a share's report. One that has no slot is taken back, since the job's worker is idle now.
func (s *share) collect(ctx context.Context) []byte {
	for {
		select {
		case s.recall <- struct{}{}:
		case <-s.done:
			return s.report
		case <-ctx.Done():
			return nil
		}
	}
}
