package fleet

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/google/uuid"

	"actiond/internal/core/verdict"
	"actiond/internal/logs/joblog"
	"actiond/internal/logs/testlog"
	"actiond/internal/run/executor"
	"actiond/internal/run/runner"
	"actiond/internal/sys/disk"
)

const logInterval = 100 * time.Millisecond

// carryOut does one order. Its jobs end when the link does.
func (w *worker) carryOut(l *link, o *order) {
	work, err := w.prepare(l, o)
	defer disk.RemoveAll(work.Outputs.Dir) //nolint:errcheck // the next start removes what stays
	if err != nil {
		l.send(message{Kind: kindDone, Text: err.Error()})
		return
	}
	defer work.Repo.Close()
	keys, cancels := make([]string, len(o.JobIDs)), map[string]context.CancelCauseFunc{}
	for i, c := range work.Plan.Checks {
		job := executor.Item{ID: o.JobIDs[i], Check: c}
		job.Ctx, cancels[job.ID] = context.WithCancelCause(l.ctx)
		defer cancels[job.ID](nil)
		keys[i], work.Jobs = c.Key, append(work.Jobs, job)
	}
	l.send(message{Kind: kindKeys, List: keys})
	answer, err := l.receive()
	for err == nil && answer.Kind == kindCancel {
		answer, err = l.receive() // late, from the order before
	}
	if answer.Kind != kindStart {
		return
	}
	cancel := func(jobID, reason string) {
		if cancel := cancels[jobID]; cancel != nil {
			cancel(errors.New(reason))
		}
	}
	for _, jobID := range answer.List {
		cancel(jobID, "cancelled before it started")
	}
	relay := &relay{worker: w, link: l, logs: map[string]*os.File{}}
	finished := make(chan message)
	go func() {
		changed, err := w.executor.Execute(l.ctx, work, relay)
		done := message{Kind: kindDone, List: changed}
		if err != nil {
			done.Text = err.Error()
		}
		if o.Save && disk.StampOf(work.Outputs.Dir).IsDir() {
			deliverOutputs(l, work.Outputs.Dir)
		}
		finished <- done
	}()
	ticker := time.NewTicker(logInterval)
	defer ticker.Stop()
	for {
		select {
		case done := <-finished:
			l.send(done)
			return
		case received := <-l.inbox:
			cancel(received.Job, received.Text)
		case <-ticker.C:
			relay.sendLogs()
		}
	}
}

func (w *worker) prepare(l *link, o *order) (work executor.Order, err error) {
	if len(o.JobIDs) == 0 || len(o.JobIDs) != len(o.Plan.Checks) || slices.ContainsFunc(o.JobIDs, func(id string) bool { return uuid.Validate(id) != nil }) {
		return work, errors.New("the order is malformed")
	}
	location, err := w.mirror(l.ctx, l, o)
	if err != nil {
		return work, err
	}
	work = executor.Order{Snapshot: o.Snapshot, Caller: w.env.With(o.Env), Force: o.Force}
	work.Outputs = executor.Outputs{Dir: w.home.Path("jobs", o.JobIDs[0]+"-outputs"), Restore: o.Restore, Save: o.Save}
	if o.Restore {
		if err := fetchOutputs(l, work.Outputs.Dir); err != nil {
			return work, err
		}
	}
	if work.Repo, err = w.library.Open(location, work.Caller); err != nil {
		return work, err
	}
	defer work.Repo.Close()
	work.Plan, err = w.planner.Rekey(l.ctx, work.Repo, o.Snapshot, o.Plan, work.Caller)
	return work, err
}

// relay passes the executor's news and the jobs' output on to the daemon.
type relay struct {
	*worker
	link *link

	mu   sync.Mutex
	logs map[string]*os.File // of the running jobs; nil until the first output
}

func (r *relay) Waiting(job executor.Item, reason string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if job.Ctx.Err() == nil { // otherwise it may have finished
		r.link.send(message{Kind: kindWaiting, Job: job.ID, Text: reason})
	}
}

func (r *relay) Started(job executor.Item) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.logs[job.ID] = nil
	r.link.send(message{Kind: kindStarted, Job: job.ID})
}

// Failing is not passed on: the daemon hears of a failure when its job ends.
func (*relay) Failing(executor.Item, string) {}

func (r *relay) Finished(job executor.Item, result verdict.Result, workspace string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	dir := r.home.Job(job.ID)
	err := r.sendLog(job.ID)
	r.logs[job.ID].Close()
	delete(r.logs, job.ID)
	if tests := testlog.Path(dir); disk.StampOf(tests).Exists() {
		err = errors.Join(err, r.link.sendFile(message{Kind: kindTests, Job: job.ID}, tests))
	}
	for i := 0; i < len(result.Artifacts) && err == nil; i++ {
		err = r.sendArtifact(job.ID, result.Artifacts[i])
	}
	if err != nil && result.Outcome == verdict.Passed {
		result = verdict.Errorf("cannot send its output to the daemon: %v", err)
	}
	_ = disk.RemoveAll(dir) // the next start removes what stays
	r.link.send(message{Kind: kindFinished, Job: job.ID, Result: &result, Text: workspace})
	r.Log.Info("job ended", "job_id", job.ID, "plugin", job.Check.Name, "outcome", result.Outcome, "delivered", r.link.ctx.Err() == nil)
}

func (r *relay) sendLogs() {
	r.mu.Lock()
	defer r.mu.Unlock()
	for jobID := range r.logs {
		_ = r.sendLog(jobID) // Finished tries again, and reports
	}
}

// sendLog sends what the job has printed since the last call.
func (r *relay) sendLog(jobID string) (err error) {
	if r.logs[jobID] == nil {
		path := joblog.Path(r.home.Job(jobID))
		if !disk.StampOf(path).Exists() {
			return nil
		}
		if r.logs[jobID], err = os.Open(path); err != nil {
			return err
		}
	}
	return r.link.sendAll(message{Kind: kindLog, Job: jobID}, r.logs[jobID])
}

func (r *relay) sendArtifact(jobID, name string) error {
	path := filepath.Join(runner.ArtifactDir(r.home.Job(jobID)), name)
	file, err := os.Open(path)
	if err != nil {
		return fmt.Errorf("artifact %s: %w", name, err)
	}
	defer file.Close()
	artifact := message{Kind: kindArtifact, Job: jobID, Text: name, Number: int(disk.StampOf(path).Mode)}
	r.link.send(artifact) // it may be empty
	return r.link.sendAll(artifact, file)
}
