// Package history reads what runs have left: lists, logs, the ledger, statistics and reports. It also deletes them in time.
package history

import (
	"cmp"
	"context"
	"io/fs"
	"os"
	"slices"

	"actiond/internal/core/fault"
	"actiond/internal/core/memo"
	"actiond/internal/logs/joblog"
	"actiond/internal/run/engine"
	"actiond/internal/run/runner"
	"actiond/internal/store"
	"actiond/internal/sys/home"
)

// Reader changes nothing, and is safe for concurrent use.
type Reader struct {
	home   home.Dir
	store  *store.Store
	engine *engine.Engine // tells of changes, and diagnoses
	books  memo.Table[store.Repo, *testBook]
}

// NewReader returns a reader of the engine's store.
func NewReader(dir home.Dir, db *store.Store, e *engine.Engine) *Reader {
	return &Reader{home: dir, store: db, engine: e, books: memo.New[store.Repo, *testBook](keptBooks)}
}

// Entry is a job with its run.
type Entry struct {
	store.Job
	Run    store.Run
	Folder string // holds its log and artifacts
}

func (r *Reader) entryOf(run store.Run, job store.Job) Entry {
	return Entry{Job: job, Run: run, Folder: r.home.Job(job.OutputID())}
}

// Job returns the job with the given id.
func (r *Reader) Job(ctx context.Context, id string) (Entry, error) {
	target, run, jobs, err := r.store.Find(ctx, id)
	if err != nil {
		return Entry{}, err
	}
	if target.JobID == "" {
		return Entry{}, fault.New(fault.NotFound, "%s is a run; `actiond show %[1]s` lists its jobs", id)
	}
	return r.entryOf(run, jobs[0]), nil
}

// Cached reports whether the job reuses an earlier pass.
func (e Entry) Cached() bool { return e.SourceID != "" }

// Why says what the job waits for, or why it did not pass.
func (e Entry) Why() string { return cmp.Or(e.Progress, e.Reason) }

// LogPath names a file that exists once the job has printed something. It is empty for a job without a folder.
func (e Entry) LogPath() string {
	if e.Folder == "" {
		return ""
	}
	return joblog.Path(e.Folder)
}

// ArtifactDir holds the files that the job lists.
func (e Entry) ArtifactDir() string { return runner.ArtifactDir(e.Folder) }

// OpenArtifact opens one of the files that the job lists.
func (e Entry) OpenArtifact(name string) (*os.File, error) {
	if !fs.ValidPath(name) {
		return nil, fault.New(fault.Usage, "%.200q is not the name of an artifact", name)
	}
	if !slices.Contains(e.Artifacts, name) {
		return nil, fault.New(fault.NotFound, "%s has no artifact %.200q", e.Name, name)
	}
	file, err := os.OpenInRoot(e.ArtifactDir(), name)
	if err != nil {
		return nil, fault.New(fault.NotFound, "the artifact is gone: %v", err)
	}
	return file, nil
}
