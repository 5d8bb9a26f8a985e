package fleet

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"actiond/internal/ecosystem"
	"actiond/internal/run/executor"
	"actiond/internal/run/schedule"
	"actiond/internal/store/queue"
)

// Observer is the daemon's part in a remote order.
type Observer interface {
	executor.Observer
	// Assigned gives each job's key on the worker that took the order. It
	// returns whether they must run, having finished them otherwise.
	Assigned(jobs []executor.Item, worker string, keys []string) (run bool)
	// Lost returns those of a lost worker's jobs that must run again.
	Lost(jobs []executor.Item, cause error) []executor.Item
}

// part is an order on its way through one worker or, after losses, several.
type part struct {
	*Fleet
	work     executor.Order
	labels   []string
	sources  []source
	common   order // all but what depends on the jobs
	observer Observer
	suites   suites
}

// Execute is executor.Execute on a worker that has the labels. It gives up once no such worker has been connected for
// as long as patience. After an error some jobs may be unfinished, and no pass among them is confirmed.
func (f *Fleet) Execute(
	ctx context.Context, work executor.Order, labels []string, patience time.Duration, observer Observer,
) (changed []string, err error) {
	p := &part{Fleet: f, work: work, labels: labels, observer: observer}
	if p.sources, err = sourcesOf(ctx, work.Repo, work.Snapshot); err != nil {
		return nil, err
	}
	if p.common, err = describe(ctx, work, p.sources); err != nil {
		return nil, err
	}
	defer p.suites.close()
	err = f.send(ctx, &errand{
		labels: labels, priority: priorityOf(work), patience: patience,
		waiting: func() {
			for _, job := range p.work.Jobs {
				observer.Waiting(job, "waiting for a worker")
			}
		},
		use: func(s *slot) (err error) {
			a := p.assign(s, p.work.Jobs)
			defer a.end()
			changed, err = a.follow(ctx)
			return a.explain(err)
		},
		isWanted: func(lost error) bool {
			p.work.Jobs = observer.Lost(p.work.Jobs, lost)
			return len(p.work.Jobs) > 0
		},
	})
	if len(p.work.Jobs) == 0 {
		return nil, nil
	}
	return changed, err
}

func priorityOf(work executor.Order) queue.Priority {
	if work.Priority == nil {
		return queue.Normal
	}
	return map[schedule.Priority]queue.Priority{
		schedule.Awaited: queue.High, schedule.Queued: queue.Normal, schedule.Background: queue.Low,
	}[work.Priority()]
}

func describe(ctx context.Context, work executor.Order, sources []source) (order, error) {
	sent := order{
		RepoID: work.Repo.ID(), RepoName: work.Repo.Name(), ObjectFormat: work.Repo.ObjectFormat,
		Shelf: filepath.Base(work.Repo.Dir()), Snapshot: work.Snapshot, Plan: work.Plan,
		Force: work.Force || slices.ContainsFunc(work.Jobs, hasFailed), FailFast: work.FailFast, Only: work.Only,
		Restore: work.Outputs.Restore, Save: work.Outputs.Save,
	}
	// Paths and toolchains are the worker's own.
	own := ecosystem.Standard(work.Caller).With(ecosystem.Downloads(work.Caller))
	sent.Env = sent.of(work.Jobs).Plan.Used(work.Caller).Without(own)
	for _, source := range sources {
		sent.Tips = append(sent.Tips, source.tips)
	}
	shallow, _ := os.ReadFile(filepath.Join(work.Repo.CommonDir, "shallow")) // most repositories have none
	refs, err := work.Repo.Refs(ctx)
	sent.Shallow, sent.Refs = string(shallow), refs
	sent.Tips[0] = append(sent.Tips[0], objectsOf(refs)...)
	sources[0].tips = sent.Tips[0]
	return sent, err
}

// hasFailed tells a worker to believe no tool's memory. It cannot tell whether the failure was its own.
func hasFailed(job executor.Item) bool { return len(job.FailedIn) > 0 }

// of returns the order for some jobs.
func (o order) of(jobs []executor.Item) *order {
	o.Plan.Checks, o.JobIDs = nil, nil
	for _, job := range jobs {
		o.Plan.Checks, o.JobIDs = append(o.Plan.Checks, job.Check), append(o.JobIDs, job.ID)
	}
	return &o
}

// assignment is one order on one slot.
type assignment struct {
	*part
	slot  *slot
	jobs  []executor.Item
	order *order

	lease    context.Context
	revoke   context.CancelFunc
	requests sync.WaitGroup

	mu         sync.Mutex
	began      time.Time
	unfinished []executor.Item  // none for a share
	stored     map[string]int64 // bytes of output, by job
	report     []byte           // of a share
}

// assign opens the lease of an order that has yet to be sent.
func (p *part) assign(s *slot, jobs []executor.Item) *assignment {
	a := &assignment{part: p, slot: s, jobs: jobs, order: p.common.of(jobs), began: time.Now(), stored: map[string]int64{}}
	a.order.Lease = rand.Text()
	a.lease, a.revoke = context.WithCancel(s.ctx)
	p.update(func() { p.leases[a.order.Lease] = a })
	return a
}

// end returns once the worker can store nothing more.
func (a *assignment) end() {
	a.update(func() { delete(a.leases, a.order.Lease) })
	a.revoke()
	a.requests.Wait()
}

func (a *assignment) explain(err error) error {
	if errors.Is(err, ErrLost) {
		a.log.Warn("lost a worker", "worker", a.slot.Name, "error", err)
		return fmt.Errorf("worker %s: %w", a.slot.Name, err)
	}
	return err
}

func (a *assignment) follow(ctx context.Context) (changed []string, err error) {
	// Until the jobs start there is nothing to stop gently.
	stopWatching := context.AfterFunc(ctx, func() { _ = a.slot.fail("%v", context.Cause(ctx)) })
	defer stopWatching()
	a.slot.send(message{Kind: kindOrder, Order: a.order})
	for hasStarted := false; ; {
		received, err := a.slot.receive()
		switch {
		case err != nil:
			return nil, err
		case received.Kind == kindKeys && !hasStarted && len(received.List) == len(a.jobs):
			if !stopWatching() || !a.observer.Assigned(a.jobs, a.slot.Name, received.List) {
				a.slot.send(message{Kind: kindDone})
				return nil, context.Cause(ctx)
			}
			hasStarted = true
			defer a.start()()
		case received.Kind == kindDone && received.Text != "":
			return nil, fmt.Errorf("worker %s: %s", a.slot.Name, received.Text)
		case received.Kind == kindDone && hasStarted && len(a.unfinished) == 0:
			return received.List, nil
		default:
			if err := a.hear(received); err != nil {
				return nil, a.slot.fail("%v", err)
			}
		}
	}
}

// start lets the jobs go and passes their cancellation on, until it is told to stop.
func (a *assignment) start() (stop func()) {
	a.mu.Lock()
	a.unfinished = slices.Clone(a.jobs)
	a.mu.Unlock()
	var cancelled []string
	for _, job := range a.jobs {
		if job.Ctx.Err() != nil {
			cancelled = append(cancelled, job.ID)
		}
	}
	a.slot.send(message{Kind: kindStart, List: cancelled})
	var watches []func() bool
	for _, job := range a.jobs {
		watches = append(watches, context.AfterFunc(job.Ctx, func() {
			a.slot.send(message{Kind: kindCancel, Job: job.ID, Text: context.Cause(job.Ctx).Error()})
		}))
	}
	return func() {
		for _, unwatch := range watches {
			unwatch()
		}
	}
}

// unfinishedJob returns a job that the worker may still speak of.
func (a *assignment) unfinishedJob(id string) (job executor.Item, found bool) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if at := slices.IndexFunc(a.unfinished, func(job executor.Item) bool { return job.ID == id }); at >= 0 {
		return a.unfinished[at], true
	}
	return job, false
}

// hear takes in the news of one job.
func (a *assignment) hear(news message) error {
	job, found := a.unfinishedJob(news.Job)
	switch {
	case !found:
		return fmt.Errorf("unexpected %.20q message", news.Kind)
	case news.Kind == kindWaiting:
		a.observer.Waiting(job, news.Text)
	case news.Kind == kindStarted:
		a.observer.Started(job)
	case news.Kind == kindFailing:
		a.observer.Failing(job, news.Text)
	case news.Kind == kindFinished && news.Result != nil && news.Result.Outcome != "":
		a.mu.Lock()
		a.unfinished = slices.DeleteFunc(a.unfinished, func(other executor.Item) bool { return other.ID == job.ID })
		a.mu.Unlock()
		a.suites.drop(job.ID)
		news.Result.Artifacts = slices.DeleteFunc(news.Result.Artifacts, func(name string) bool { return !filepath.IsLocal(name) })
		news.Result.Recorded = false // its record is of the worker's files, and stays there
		a.observer.Finished(job, *news.Result, news.Text)
	default:
		return fmt.Errorf("malformed %.20q message", news.Kind)
	}
	return nil
}
