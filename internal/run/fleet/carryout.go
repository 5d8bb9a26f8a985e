package fleet

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"slices"
	"time"

	"github.com/google/uuid"

	"actiond/internal/run/executor"
	"actiond/internal/run/runner"
	"actiond/internal/sys/disk"
)

// carryOut does the order. Its jobs end when the link does.
func (c orderClient) carryOut() {
	work, err := c.prepare()
	defer disk.RemoveAll(work.Outputs.Dir) //nolint:errcheck // the next start removes what stays
	if err != nil {
		c.link.send(message{Kind: kindDone, Text: err.Error()})
		return
	}
	defer work.Repo.Close()
	running := cancellations{}
	defer running.cancelAll()
	for i, check := range work.Plan.Checks {
		id := c.order.JobIDs[i]
		work.Jobs = append(work.Jobs, executor.Item{ID: id, Check: check, Ctx: running.add(c.link.ctx, id)})
	}
	if c.order.Share != nil {
		c.runShare(work, running)
	} else if c.mayStart(work, running) {
		c.runJobs(work, running)
	}
}

func (c orderClient) prepare() (work executor.Order, err error) {
	o := c.order
	isInvalid := func(id string) bool { return uuid.Validate(id) != nil }
	if len(o.JobIDs) == 0 || len(o.JobIDs) != len(o.Plan.Checks) || slices.ContainsFunc(o.JobIDs, isInvalid) {
		return work, errors.New("the order is malformed")
	}
	location, err := c.mirror(c.link.ctx)
	if err != nil {
		return work, err
	}
	work = executor.Order{
		Snapshot: o.Snapshot, Caller: c.env.With(o.Env), Force: o.Force, FailFast: o.FailFast, Only: o.Only, Team: c,
		Outputs: executor.Outputs{Dir: c.home.Path("jobs", uuid.NewString()), Restore: o.Restore, Save: o.Save},
		// It has a slot, and the job that it works for may be waiting on this worker, in all of the executor's.
		Nested: o.Share != nil,
	}
	if o.Restore {
		if err := c.fetchOutputs(work.Outputs.Dir); err != nil {
			return work, err
		}
	}
	if work.Repo, err = c.library.Open(location, work.Caller); err != nil {
		return work, err
	}
	defer work.Repo.Close()
	work.Plan, err = c.planner.Rekey(c.link.ctx, work.Repo, o.Snapshot, o.Plan, work.Caller)
	return work, err
}

// mayStart tells the daemon the jobs' keys, for which it may have passes.
func (c orderClient) mayStart(work executor.Order, running cancellations) bool {
	var keys []string
	for _, job := range work.Jobs {
		keys = append(keys, job.Check.Key)
	}
	c.link.send(message{Kind: kindKeys, List: keys})
	answer, err := c.link.receive()
	for err == nil && answer.Kind == kindCancel {
		answer, err = c.link.receive() // late, from the order before
	}
	for _, jobID := range answer.List {
		running.cancel(jobID, "cancelled before it started")
	}
	return answer.Kind == kindStart
}

func (c orderClient) runJobs(work executor.Order, running cancellations) {
	relay := &relay{orderClient: c, sent: map[string]map[string]int64{}}
	c.attend(running, relay.sendAll, func() ([]string, error) {
		changed, err := c.executor.Execute(c.link.ctx, work, relay)
		if c.order.Save && disk.StampOf(work.Outputs.Dir).IsDir() {
			err = errors.Join(err, c.deliverOutputs(work.Outputs.Dir))
		}
		return changed, err
	})
}

func (c orderClient) runShare(work executor.Order, running cancellations) {
	ctx := running.add(c.link.ctx, c.order.Lease)
	c.attend(running, func() {}, func() ([]string, error) {
		report := c.executor.RunShare(ctx, work, c.order.ShareOf, *c.order.Share)
		report.Worker = c.Name
		c.Log.Info("share ended", "job_id", c.order.ShareOf, "units", len(c.order.Share.Units), "passed", len(report.Passed), "failed", report.Failed)
		return nil, c.request(ctx, http.MethodPut, "report", encoded(report), nil)
	})
}

// attend passes cancellations on and calls tick, until the work has ended. Then it tells the daemon.
func (c orderClient) attend(running cancellations, tick func(), work func() (changed []string, err error)) {
	const interval = 100 * time.Millisecond
	finished := make(chan message)
	go func() {
		changed, err := work()
		done := message{Kind: kindDone, List: changed}
		if err != nil {
			done.Text = err.Error()
		}
		finished <- done
	}()
	ticker := time.NewTicker(interval)
	defer ticker.Stop()
	for {
		select {
		case done := <-finished:
			c.link.send(done)
			return
		case received := <-c.link.inbox:
			running.cancel(received.Job, received.Text)
		case <-ticker.C:
			tick()
		}
	}
}

// cancellations are by the id of a job, or the lease of a share.
type cancellations map[string]context.CancelCauseFunc

func (c cancellations) add(ctx context.Context, id string) context.Context {
	ctx, c[id] = context.WithCancelCause(ctx)
	return ctx
}

func (c cancellations) cancel(id, reason string) {
	if cancel := c[id]; cancel != nil {
		known := map[string]error{runner.ErrFailFast.Error(): runner.ErrFailFast}
		cancel(cmp.Or(known[reason], errors.New(reason)))
	}
}

func (c cancellations) cancelAll() {
	for _, cancel := range c {
		cancel(nil)
	}
}
