// Package workspace keeps the reused checkouts that checks run in. Their paths
// are stable and only changed files are rewritten, so build caches stay warm.
package workspace

import (
	"context"
	"errors"
	"log/slog"
	"os"
	"path/filepath"
	"strconv"
	"sync"
	"time"

	"actiond/internal/sys/disk"
	"actiond/internal/sys/git"
	"actiond/internal/sys/home"
)

// otherProcessPoll is how soon we notice a workspace freed by another process.
const otherProcessPoll = 100 * time.Millisecond

// Pool hands out workspaces, each to one run at a time.
type Pool struct {
	log      *slog.Logger
	cleaners sync.WaitGroup

	mu       sync.Mutex
	cleaning map[string]context.CancelFunc // each ends the spare work in that workspace
	spare    int                           // workspaces with such work
	freed    chan struct{}                 // closed and replaced whenever a workspace becomes free
}

// NewPool returns a pool. Close it to wait for its clean-up.
func NewPool(log *slog.Logger) *Pool {
	return &Pool{log: log, cleaning: map[string]context.CancelFunc{}, freed: make(chan struct{})}
}

// Close waits until every released workspace is clean.
func (p *Pool) Close() {
	p.mu.Lock()
	for _, yield := range p.cleaning {
		yield()
	}
	p.mu.Unlock()
	p.cleaners.Wait()
}

// SpareWork counts the workspaces in which spare work is going on.
func (p *Pool) SpareWork() int {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.spare
}

// Series is the number of the first of some workspaces.
type Series int

// Confined commands have workspaces of their own, so that nothing which they leave ever runs unconfined.
const (
	Ordinary Series = 1
	Confined Series = 1001
)

// Acquire waits for one of the repository's first size workspaces in the series.
func (p *Pool) Acquire(ctx context.Context, repo *git.Repo, series Series, size int) (*Workspace, error) {
	for {
		p.mu.Lock()
		workspace, err := p.take(repo, series, size)
		freed := p.freed
		p.mu.Unlock()
		if workspace != nil || err != nil {
			return workspace, err
		}
		select {
		case <-ctx.Done():
			return nil, context.Cause(ctx)
		case <-freed:
		case <-time.After(otherProcessPoll):
		}
	}
}

func (p *Pool) take(repo *git.Repo, series Series, size int) (*Workspace, error) {
	folder, err := home.MakeInPlainSight(repo.Dir())
	if err != nil {
		return nil, err
	}
	for offset := range size {
		dir := filepath.Join(folder, strconv.Itoa(int(series)+offset))
		if yield := p.cleaning[dir]; yield != nil {
			yield()
			return nil, nil // soon free, and far warmer than the next
		}
		lock, err := disk.TryLock(dir + ".lock")
		if errors.Is(err, disk.ErrLocked) {
			continue
		}
		if err != nil {
			return nil, err
		}
		return open(repo, dir, lock), nil
	}
	return nil, nil
}

// Release cleans the workspace in the background, off the caller's clock.
// Before that it does the spare work, if there is any, until someone wants the workspace.
func (p *Pool) Release(workspace *Workspace, spareWork func(context.Context)) {
	unwanted, yield := context.WithCancel(context.Background())
	p.mu.Lock()
	if p.cleaning[workspace.dir] = yield; spareWork != nil {
		p.spare++
	}
	p.wake() // whoever waits may want just this one
	p.mu.Unlock()
	p.cleaners.Go(func() {
		defer yield()
		if spareWork != nil {
			spareWork(unwanted)
		}
		if err := workspace.tidy(context.Background()); err != nil && !errors.Is(err, os.ErrNotExist) {
			p.log.Warn("workspace left for its next run to clean", "workspace", workspace.Root, "error", err)
		}
		p.mu.Lock()
		defer p.mu.Unlock()
		workspace.Lock.Close()
		if delete(p.cleaning, workspace.dir); spareWork != nil {
			p.spare--
		}
		p.wake()
	})
}

func (p *Pool) wake() {
	close(p.freed)
	p.freed = make(chan struct{})
}
