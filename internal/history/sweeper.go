package history

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/google/uuid"

	"actiond/internal/core/phrase"
	"actiond/internal/run/engine"
	"actiond/internal/run/journal"
	"actiond/internal/run/retention"
	"actiond/internal/run/units"
	"actiond/internal/run/workspace"
	"actiond/internal/store"
	"actiond/internal/sys/config"
	"actiond/internal/sys/disk"
	"actiond/internal/sys/home"
)

const (
	// deleteBatch is how many runs one transaction deletes, so that checks can go on between.
	deleteBatch = 200
	// snapshotGrace protects the objects of a snapshot whose run is not stored yet.
	snapshotGrace = time.Hour
)

// Sweeper deletes old runs, their output, the journals' records of their time, and idle workspaces.
type Sweeper struct {
	home   home.Dir
	store  *store.Store
	engine *engine.Engine
}

// NewSweeper returns a sweeper of the engine's store.
func NewSweeper(dir home.Dir, db *store.Store, e *engine.Engine) *Sweeper {
	return &Sweeper{home: dir, store: db, engine: e}
}

// Deleted counts what a sweep has deleted.
type Deleted struct{ Jobs, Folders, Workspaces int }

func (d Deleted) String() string {
	return fmt.Sprintf("Deleted %s, %s and %s.",
		phrase.Count(d.Jobs, "job"), phrase.Count(d.Folders, "output folder"), phrase.Count(d.Workspaces, "workspace"))
}

// Cleanup deletes the ended runs and the idle workspaces older than days; with all, those of tags too.
func (s *Sweeper) Cleanup(ctx context.Context, days int, all bool) (Deleted, error) {
	if all {
		retention.MakeRoom(s.home)
	}
	limit := retention.Limit{Before: retention.DaysAgo(days)}
	return s.sweep(ctx, limit, limit, !all)
}

// Clear cancels what runs, and deletes every job.
func (s *Sweeper) Clear(ctx context.Context) (Deleted, error) {
	s.engine.CancelAll(ctx, errors.New("all jobs were cleared"))
	retention.MakeRoom(s.home)
	return s.sweep(ctx, retention.Limit{Before: time.Now()}, retention.Limit{}, false)
}

// Retain deletes what is past the limits.
func (s *Sweeper) Retain(ctx context.Context, kept config.Retention) (Deleted, error) {
	return s.sweep(ctx, retention.OfRuns(kept), retention.OfWorkspaces(kept), true)
}

func (s *Sweeper) sweep(ctx context.Context, runs, workspaces retention.Limit, keepTags bool) (Deleted, error) {
	var result Deleted
	outputs, err := s.store.Outputs(ctx)
	if err != nil {
		return result, err
	}
	if result.Jobs, err = s.deleteRuns(ctx, outputs, runs, keepTags); err != nil {
		return result, err
	}
	// A folder that this database never knew may be another's, and may hold a release.
	known := foldersOf(outputs)
	mayGo := func(name string) bool { return known[name] || !keepTags }
	if result.Folders, err = s.deleteUnusedFolders(context.WithoutCancel(ctx), mayGo); err != nil {
		return result, err
	}
	if result.Workspaces, err = retention.Workspaces(s.home.Repos(), workspaces); err != nil {
		return result, err
	}
	units.Prune(s.home.Repos(), runs.Before)
	return result, errors.Join(journal.Prune(s.home, runs.Before), s.pruneSnapshots(ctx, runs.Before))
}

func (s *Sweeper) deleteRuns(ctx context.Context, outputs []store.Output, limit retention.Limit, keepTags bool) (jobs int, err error) {
	runs, jobs := retention.Runs(outputs, limit, keepTags, func(folder string) int64 { return disk.Usage(s.home.Job(folder)) })
	for batch := range slices.Chunk(runs, deleteBatch) {
		if err := s.engine.DeleteRuns(ctx, batch); err != nil {
			return 0, err
		}
	}
	return jobs, nil
}

func foldersOf(outputs []store.Output) map[string]bool {
	folders := make(map[string]bool, len(outputs))
	for _, output := range outputs {
		folders[output.Folder] = true
	}
	return folders
}

func (s *Sweeper) deleteUnusedFolders(ctx context.Context, mayGo func(name string) bool) (deleted int, err error) {
	// Folders are listed first: a job is stored before it has one.
	folders, _ := os.ReadDir(s.home.Job("")) // no job has printed anything yet
	outputs, err := s.store.Outputs(ctx)
	if err != nil {
		return 0, err
	}
	used := foldersOf(outputs)
	for _, folder := range folders {
		if used[folder.Name()] || !mayGo(folder.Name()) || uuid.Validate(folder.Name()) != nil {
			continue
		}
		// Once its run is gone no later sweep would take it, so nothing stops this one.
		removeErr := disk.RemoveAll(s.home.Job(folder.Name()))
		if err = errors.Join(err, removeErr); removeErr == nil {
			deleted++
		}
	}
	return deleted, err
}

func (s *Sweeper) pruneSnapshots(ctx context.Context, before time.Time) error {
	if latest := time.Now().Add(-snapshotGrace); before.After(latest) {
		before = latest
	}
	live, err := s.store.Runs(ctx, store.RunFilter{Unfinished: true, WithTrials: true})
	inUse := func(dir string) bool {
		return slices.ContainsFunc(live, func(run store.Run) bool { return strings.HasSuffix(dir, run.RepoID) })
	}
	if err == nil && workspace.PruneSnapshots(s.home.Repos(), before, inUse) > 0 {
		s.engine.Host.Library.Forget()
	}
	return err
}
