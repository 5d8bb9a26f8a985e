package git

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"sync"

	"actiond/internal/core/fault"
	"actiond/internal/core/memo"
	"actiond/internal/sys/disk"
	"actiond/internal/sys/environ"
)

// Library opens repositories and remembers what it has read from them.
type Library struct {
	dir string

	locations  memo.Table[locationKey, Location]
	settings   memo.Table[string, *Settings]
	surveys    memo.Table[string, *survey]    // by git folder
	contents   memo.Table[disk.Stamp, string] // blob ids of working files
	commits    memo.Table[string, Commit]
	folders    memo.Table[string, folder]
	blobs      memo.Table[string, []byte]
	submodules memo.Table[string, string] // the folder that has a link's commit
	latest     memo.Table[string, Use]    // by working tree

	// These name private objects.
	snapshots memo.Table[string, View]       // by the state they were taken of
	readings  memo.Table[string, reading]    // the last of each working tree
	checkouts memo.Table[string, *viewDraft] // by tree and settings
	converted memo.Table[string, string]     // blobs as git checks them out
	made      memo.Table[string, string]     // trees and commits, by their recipe

	swollen sync.Map // each *Repo that is due for Trim, by its folder
}

// NewLibrary keeps each repository's private objects under dir.
func NewLibrary(dir string) *Library {
	return &Library{
		dir:        dir,
		locations:  memo.New[locationKey, Location](256),
		settings:   memo.New[string, *Settings](256),
		surveys:    memo.New[string, *survey](256),
		contents:   memo.New[disk.Stamp, string](50_000),
		commits:    memo.New[string, Commit](1024),
		folders:    memo.New[string, folder](20_000),
		blobs:      memo.New[string, []byte](512),
		submodules: memo.New[string, string](1024),
		latest:     memo.New[string, Use](256),
		snapshots:  memo.New[string, View](1024),
		readings:   memo.New[string, reading](16),
		checkouts:  memo.New[string, *viewDraft](64),
		converted:  memo.New[string, string](100_000),
		made:       memo.New[string, string](1024),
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
	held    *[]*os.File // see Hold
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
	copied.reader, copied.held = nil, nil
	return &copied
}

// Dir is our folder for this repository.
func (r *Repo) Dir() string { return filepath.Join(r.library.dir, r.Name()+"-"+r.ID()) }

// Objects is the object folder that holds snapshots and borrows the user's objects.
func (r *Repo) Objects() string { return filepath.Join(r.Dir(), "objects") }

// DecodedObjects is the object folder for what filters put out, such as decrypted files.
// No worker, patch or confined command may get at it.
func (r *Repo) DecodedObjects() string { return filepath.Join(r.Dir(), "decoded") }

// seesDecoded is only for reading: git would not store a blob that it finds there.
func (r *Repo) seesDecoded() Runner {
	return r.private.With(environ.Env{"GIT_ALTERNATE_OBJECT_DIRECTORIES": quote(r.DecodedObjects())})
}

func (r *Repo) createObjects() error {
	alternates := filepath.Join(r.Objects(), "info", "alternates")
	if disk.StampOf(alternates).Exists() && disk.StampOf(r.DecodedObjects()).Exists() {
		return nil
	}
	r.Forget()
	if err := errors.Join(os.MkdirAll(filepath.Dir(alternates), 0o700), os.MkdirAll(r.DecodedObjects(), 0o700)); err != nil {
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
	l.checkouts.Purge()
	l.converted.Purge()
	l.made.Purge()
	l.submodules.Purge()
}

// Runner returns a runner with the caller's environment and no repository.
func (r *Repo) Runner(dir string) Runner {
	runner := r.user.In(dir)
	runner.env = runner.env.Without(runner.env.Select("GIT_DIR", "GIT_WORK_TREE"))
	return runner
}

// Read runs a git command that only reads. It sees snapshots too.
func (r *Repo) Read(ctx context.Context, args ...string) (string, error) {
	return r.private.Run(ctx, args...)
}
