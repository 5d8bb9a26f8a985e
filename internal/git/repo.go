package git

import (
	"context"
	"os"
	"path/filepath"
	"strings"

	"actiond/internal/disk"
	"actiond/internal/environ"
	"actiond/internal/fault"
	"actiond/internal/memo"
)

// Library opens repositories and remembers what it has read from them.
type Library struct {
	dir string

	locations memo.Table[locationKey, Location]
	settings  memo.Table[disk.Stamp, []Setting]
	hidden    memo.Table[disk.Stamp, []hiddenPath] // by the index's stamp
	contents  memo.Table[disk.Stamp, string]       // digests of working files
	snapshots memo.Table[string, string]           // trees, by the state they were taken of
	readings  memo.Table[string, reading]          // the last of each working tree
	commits   memo.Table[string, Commit]
	folders   memo.Table[string, *folder]
	blobs     memo.Table[string, []byte]
}

// NewLibrary keeps each repository's private objects under dir.
func NewLibrary(dir string) *Library {
	return &Library{
		dir:       dir,
		locations: memo.New[locationKey, Location](256),
		settings:  memo.New[disk.Stamp, []Setting](256),
		hidden:    memo.New[disk.Stamp, []hiddenPath](32),
		contents:  memo.New[disk.Stamp, string](50_000),
		snapshots: memo.New[string, string](1024),
		readings:  memo.New[string, reading](16),
		commits:   memo.New[string, Commit](1024),
		folders:   memo.New[string, *folder](20_000),
		blobs:     memo.New[string, []byte](512),
	}
}

// Repo is an open repository, for use by one goroutine. Close it after use.
type Repo struct {
	Location
	library *Library
	caller  environ.Env
	user    Runner // sees the user's repository alone
	private Runner // sees snapshots too, and writes beside them
	reader  *objectReader
}

// Open opens a repository whose location is known.
func (l *Library) Open(location Location, caller environ.Env) (*Repo, error) {
	if !disk.StampOf(location.GitDir).IsDir() {
		return nil, fault.New(fault.NotFound, "the repository %s is gone", location.GitDir)
	}
	repo := &Repo{Location: location, library: l, caller: caller.Detached()}
	runner, err := NewRunner(repo.caller, location.GitDir)
	if err != nil {
		return nil, err
	}
	repo.user = runner.With(environ.Env{"GIT_DIR": location.GitDir})
	if location.Root != "" {
		repo.user = repo.user.In(location.Root).With(environ.Env{"GIT_WORK_TREE": location.Root})
	}
	repo.private = repo.user.With(environ.Env{"GIT_OBJECT_DIRECTORY": repo.Objects()})
	return repo, repo.createObjects()
}

// Copy returns the same repository for use by another goroutine.
func (r *Repo) Copy() *Repo {
	copied := *r
	copied.reader = nil
	return &copied
}

// Dir is our folder for this repository.
func (r *Repo) Dir() string { return filepath.Join(r.library.dir, r.Name()+"-"+r.ID()) }

// Objects is the object folder that holds snapshots and borrows the user's objects.
func (r *Repo) Objects() string { return filepath.Join(r.Dir(), "objects") }

func (r *Repo) createObjects() error {
	alternates := filepath.Join(r.Objects(), "info", "alternates")
	if disk.StampOf(alternates).Exists() {
		return nil
	}
	r.Forget()
	if err := os.MkdirAll(filepath.Dir(alternates), 0o700); err != nil {
		return err
	}
	return disk.Replace(alternates, []byte(filepath.Join(r.CommonDir, "objects")+"\n"), 0o600)
}

// Forget drops the remembered snapshots, whose objects may have been lost.
func (r *Repo) Forget() { r.library.Forget() }

// Forget drops the remembered snapshots of all repositories.
func (l *Library) Forget() {
	l.snapshots.Purge()
	l.readings.Purge()
}

// Runner returns a runner with the caller's environment and no repository.
func (r *Repo) Runner(dir string) Runner {
	runner := r.user.In(dir).With(nil)
	delete(runner.env, "GIT_DIR")
	delete(runner.env, "GIT_WORK_TREE")
	return runner
}

// Read runs a git command that only reads. It sees snapshots too.
func (r *Repo) Read(ctx context.Context, args ...string) (string, error) {
	return r.private.Run(ctx, args...)
}

// Setting is one line of git configuration.
type Setting struct{ Key, Value string }

// Settings returns the repository's own configuration.
func (r *Repo) Settings(ctx context.Context) ([]Setting, error) {
	return r.library.settings.Load(disk.StampOf(filepath.Join(r.CommonDir, "config")), func() (settings []Setting, err error) {
		out, err := r.user.Run(ctx, "config", "--local", "--includes", "--list", "-z")
		for _, record := range Records(out) {
			key, value, hasValue := strings.Cut(record, "\n")
			if !hasValue {
				value = "true"
			}
			settings = append(settings, Setting{key, value})
		}
		return settings, err
	})
}
