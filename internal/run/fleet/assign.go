package fleet

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"actiond/internal/ecosystem"
	"actiond/internal/logs/joblog"
	"actiond/internal/logs/testlog"
	"actiond/internal/run/executor"
	"actiond/internal/run/runner"
	"actiond/internal/sys/disk"
)

// Observer is the daemon's part in a remote order.
type Observer interface {
	executor.Observer
	// Assigned gives each job's key on the worker that took the order. It
	// returns whether they must run, having finished them otherwise.
	Assigned(jobs []executor.Item, worker string, keys []string) (run bool)
}

// Execute is executor.Execute on a worker that has the labels. After ErrLost
// some jobs may be unfinished, and no pass among them is confirmed.
func (f *Fleet) Execute(ctx context.Context, work executor.Order, labels []string, patience time.Duration, observer Observer) (changed []string, err error) {
	sources, err := sourcesOf(ctx, work.Repo, work.Snapshot)
	if err != nil {
		return nil, err
	}
	sent, err := describe(ctx, work, sources)
	if err != nil {
		return nil, err
	}
	s, err := f.acquire(ctx, labels, patience, func() {
		for _, job := range work.Jobs {
			observer.Waiting(job, "waiting for a worker")
		}
	})
	if err != nil {
		return nil, err
	}
	defer f.update(func() { s.busy = false })
	a := &assignment{Fleet: f, slot: s, work: work, sources: sources, observer: observer, unfinished: slices.Clone(work.Jobs), stored: map[string]int{}}
	s.send(message{Kind: kindOrder, Order: sent})
	changed, err = a.follow(ctx)
	if errors.Is(err, ErrLost) {
		f.log.Warn("lost a worker", "worker", s.Name, "error", err)
		err = fmt.Errorf("worker %s: %w", s.Name, err)
	}
	return changed, err
}

func describe(ctx context.Context, work executor.Order, sources []source) (*order, error) {
	sent := &order{
		RepoID: work.Repo.ID(), RepoName: work.Repo.Name(), ObjectFormat: work.Repo.ObjectFormat,
		Snapshot: work.Snapshot, Plan: work.Plan, Force: work.Force || slices.ContainsFunc(work.Jobs, hasFailed),
		Restore: work.Outputs.Restore, Save: work.Outputs.Save,
	}
	sent.Plan.Checks = nil
	for _, job := range work.Jobs {
		sent.Plan.Checks, sent.JobIDs = append(sent.Plan.Checks, job.Check), append(sent.JobIDs, job.ID)
	}
	// Paths and toolchains are the worker's own.
	own := ecosystem.Standard(work.Caller).With(ecosystem.Downloads(work.Caller))
	sent.Env = sent.Plan.Used(work.Caller).Without(own)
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

// assignment is one order on one slot.
type assignment struct {
	*Fleet
	slot       *slot
	work       executor.Order
	sources    []source
	observer   Observer
	unfinished []executor.Item
	stored     map[string]int // bytes of output, by job
}

func (a *assignment) follow(ctx context.Context) (changed []string, err error) {
	// Until the jobs start there is nothing to stop gently.
	stopWatching := context.AfterFunc(ctx, func() { _ = a.slot.fail("%v", context.Cause(ctx)) })
	defer stopWatching()
	for {
		received, err := a.slot.receive()
		switch {
		case err != nil:
			return nil, err
		case received.Kind == kindWant && received.Number >= 0 && received.Number < len(a.sources):
			from := a.sources[received.Number]
			a.slot.endPack(from.repo.Pack(ctx, from.tips, received.List, chunker{a.slot.link, message{Kind: kindPack}}))
		case received.Kind == kindWantOutputs && a.work.Outputs.Restore:
			a.slot.endPack(a.slot.sendFile(message{Kind: kindPack}, archiveOf(a.work.Outputs)))
		case received.Kind == kindOutputs && a.work.Outputs.Save:
			if err := a.slot.receiveAll(a.keepOutputs); err != nil {
				return nil, a.slot.fail("%v", err)
			}
		case received.Kind == kindKeys && len(received.List) == len(a.work.Jobs):
			if !stopWatching() || !a.observer.Assigned(a.work.Jobs, a.slot.Name, received.List) {
				a.slot.send(message{Kind: kindDone})
				return nil, context.Cause(ctx)
			}
			defer a.start()()
		case received.Kind == kindDone && received.Text != "":
			return nil, fmt.Errorf("worker %s: %s", a.slot.Name, received.Text)
		case received.Kind == kindDone && len(a.unfinished) == 0:
			return received.List, nil
		default:
			if err := a.hear(received); err != nil {
				lost := a.slot.fail("%v", err)
				if _, ours := errors.AsType[*fs.PathError](err); ours {
					return nil, err // another worker would fill the same disk
				}
				return nil, lost
			}
		}
	}
}

// start lets the jobs go and passes their cancellation on, until it is told to stop.
func (a *assignment) start() (stop func()) {
	var cancelled []string
	for _, job := range a.work.Jobs {
		if job.Ctx.Err() != nil {
			cancelled = append(cancelled, job.ID)
		}
	}
	a.slot.send(message{Kind: kindStart, List: cancelled})
	var watches []func() bool
	for _, job := range a.work.Jobs {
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

// hear takes in the news of one job.
func (a *assignment) hear(news message) error {
	position := slices.IndexFunc(a.unfinished, func(job executor.Item) bool { return job.ID == news.Job })
	if position < 0 {
		return fmt.Errorf("unexpected %.20q message", news.Kind)
	}
	job := a.unfinished[position]
	dir := a.home.Job(job.ID)
	switch {
	case news.Kind == kindWaiting:
		a.observer.Waiting(job, news.Text)
	case news.Kind == kindStarted:
		a.observer.Started(job)
	case news.Kind == kindLog:
		return a.store(job, joblog.Path(dir), 0, news.Data)
	case news.Kind == kindTests:
		return a.store(job, testlog.Path(dir), 0, news.Data)
	case news.Kind == kindArtifact && filepath.IsLocal(news.Text):
		return a.store(job, filepath.Join(runner.ArtifactDir(dir), news.Text), fs.FileMode(news.Number).Perm(), news.Data)
	case news.Kind == kindFinished && news.Result != nil && news.Result.Outcome != "":
		a.unfinished = slices.Delete(a.unfinished, position, position+1)
		news.Result.Artifacts = slices.DeleteFunc(news.Result.Artifacts, func(name string) bool { return !filepath.IsLocal(name) })
		news.Result.Recorded = false // its record is of the worker's files, and stays there
		a.observer.Finished(job, *news.Result, news.Text)
	default:
		return fmt.Errorf("malformed %.20q message", news.Kind)
	}
	return nil
}

func (a *assignment) store(job executor.Item, path string, mode fs.FileMode, data []byte) error {
	const maxOutput = 3 << 30 // above the limits that the worker applies to a log and artifacts
	if a.stored[job.ID] += len(data); a.stored[job.ID] > maxOutput {
		return errors.New("more output than a job may have")
	}
	return disk.Fill(path, os.O_APPEND, mode|0o600, bytes.NewReader(data))
}

// hasFailed tells a worker to believe no tool's memory. It cannot tell whether the failure was its own.
func hasFailed(job executor.Item) bool { return len(job.FailedIn) > 0 }
