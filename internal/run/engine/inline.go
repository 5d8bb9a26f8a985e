package engine

import (
	"context"
	"errors"
	"os"
	"sync"
	"time"

	"github.com/google/uuid"

	"actiond/internal/core/verdict"
	"actiond/internal/store"
	"actiond/internal/sys/disk"
	"actiond/internal/sys/home"
)

// StartInline makes this the engine of one command. It shares the history, the
// cache and the workspaces with any daemon, and executes only its own runs.
func (e *Engine) StartInline() error {
	name := uuid.NewString()
	if err := os.MkdirAll(e.Host.Home.Path("owners"), 0o700); err != nil {
		return err
	}
	lock, err := disk.TryLock(e.Host.Home.Path("owners", name))
	if err != nil {
		return err
	}
	own := &inline{engine: e, name: name, lock: lock}
	e.dispatch = own
	e.ExpireApprovals(e.ctx)
	own.runs.Wait() // or the command's end would cancel the runs that this has woken
	return nil
}

type inline struct {
	engine *Engine
	name   string
	lock   *os.File // tells other processes that we are alive
	runs   sync.WaitGroup
}

func (i *inline) owner() string                                   { return i.name }
func (*inline) enqueue(context.Context, store.Tx, *liveRun) error { return nil }

func (i *inline) release(run *liveRun) {
	i.runs.Go(func() { _ = i.engine.execute(i.engine.ctx, run.id, nil) }) // its followers get the error
	i.runs.Go(func() { i.heedCancelRequests(run) })
}

func (i *inline) close() {
	i.runs.Wait()
	os.Remove(i.lock.Name())
	i.lock.Close()
}

// endIfOrphaned ends a run whose command died while running it without the daemon.
func (e *Engine) endIfOrphaned(ctx context.Context, run store.Run) error {
	if run.Owner == "" {
		return nil
	}
	lock, err := disk.TryLock(e.Host.Home.Path("owners", run.Owner))
	if errors.Is(err, disk.ErrLocked) {
		return nil
	}
	if err == nil {
		defer lock.Close()
		defer os.Remove(lock.Name())
	}
	return e.abort(ctx, run.ID, verdict.Errorf("the command that ran it without the daemon was killed"))
}

// cancelRequest is the file that asks a command's own engine to stop a job or a run.
// That engine has no socket, and no signal may reach its sandbox.
func cancelRequest(dir home.Dir, owner, id string) string {
	return dir.Path("owners", owner+".cancel-"+id)
}

// heedCancelRequests returns once the run has ended.
func (i *inline) heedCancelRequests(run *liveRun) {
	isAsked := func(id string) bool { return disk.StampOf(cancelRequest(i.engine.Host.Home, i.name, id)).Exists() }
	poll := time.NewTicker(FollowPoll)
	defer poll.Stop()
	for {
		select {
		case <-run.ended:
			return
		case <-i.engine.ctx.Done():
			return
		case <-poll.C:
		}
		for id := range run.jobs {
			if isAsked(id) || isAsked(run.id) {
				run.cancel(id, errors.New("cancelled by another command"))
			}
		}
	}
}
