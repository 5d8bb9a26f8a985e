package git

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"actiond/internal/disk"
	"actiond/internal/environ"
	"actiond/internal/fault"
	"actiond/internal/memo"
)

// Location says where a repository is.
type Location struct {
	Root         string `json:"root,omitempty"` // the working tree; empty when bare
	GitDir       string `json:"gitDir"`
	CommonDir    string `json:"commonDir"` // shared by all worktrees
	ObjectFormat string `json:"objectFormat"`
}

// Name is what people call the repository. All its worktrees share it.
func (l Location) Name() string {
	dir := l.CommonDir
	if strings.HasPrefix(filepath.Base(dir), ".") {
		dir = filepath.Dir(dir)
	}
	return strings.TrimSuffix(filepath.Base(dir), ".git")
}

// Checkouts lists the user's working tree and, for a linked one, the main one,
// whose virtual environment it often borrows.
func (l Location) Checkouts() (dirs []string) {
	if l.Root != "" {
		dirs = append(dirs, l.Root)
	}
	if l.GitDir != l.CommonDir && filepath.Base(l.CommonDir) == ".git" {
		dirs = append(dirs, filepath.Dir(l.CommonDir))
	}
	return dirs
}

// Project names the repository in config.json. All its worktrees share the name.
func (l Location) Project() string {
	if filepath.Base(l.CommonDir) == ".git" {
		return filepath.Dir(l.CommonDir)
	}
	return l.CommonDir
}

// ID tells repositories of one name apart.
func (l Location) ID() string { return memo.Key(l.CommonDir)[:10] }

// Library opens repositories and remembers what it has read from them.
type Library struct {
	dir string

	locations memo.Table[locationKey, Location]
	settings  memo.Table[disk.Stamp, []Setting]
	hidden    memo.Table[disk.Stamp, []hiddenPath] // by the index's stamp
	contents  memo.Table[disk.Stamp, string]       // digests of working files
	snapshots memo.Table[string, string]           // trees, by the state they were taken of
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
		commits:   memo.New[string, Commit](1024),
		folders:   memo.New[string, *folder](20_000),
		blobs:     memo.New[string, []byte](512),
	}
}

// locationKey holds all that decides which repository a folder belongs to.
type locationKey struct {
	dir, gitDir, workTree string
	marker                string // the nearest .git
	head, config          disk.Stamp
}

// Find opens the repository that dir belongs to, as git would for a caller
// with this environment.
func (l *Library) Find(ctx context.Context, dir string, caller environ.Env) (*Repo, error) {
	dir, err := filepath.EvalSymlinks(dir)
	if err != nil {
		return nil, fault.New(fault.Usage, "%v", err)
	}
	runner, err := NewRunner(caller.Detached().With(caller.Select("GIT_DIR", "GIT_WORK_TREE", "GIT_CONFIG_*")), dir)
	if err != nil {
		return nil, err
	}
	key := locationKey{dir: dir, gitDir: caller["GIT_DIR"], workTree: caller["GIT_WORK_TREE"]}
	for parent := dir; key.marker == "" && parent != "/"; parent = filepath.Dir(parent) {
		if marker := filepath.Join(parent, ".git"); disk.StampOf(marker).Exists() {
			key.marker, key.config = marker, disk.StampOf(filepath.Join(marker, "config"))
			if !key.config.Exists() {
				key.config = disk.StampOf(marker) // a linked worktree's .git is a file
			}
		}
	}
	key.head = disk.StampOf(filepath.Join(dir, "HEAD")) // a bare repository has no marker
	location, err := l.locations.Load(key, func() (Location, error) { return Locate(ctx, runner) })
	if err != nil {
		return nil, err
	}
	return l.Open(location, caller)
}

// Locate asks git for the repository of the runner's folder.
func Locate(ctx context.Context, runner Runner) (Location, error) {
	// Outside a working tree git fails at --show-toplevel, having printed the rest.
	out, err := runner.Line(ctx, "rev-parse", "--path-format=absolute", "--git-dir", "--git-common-dir", "--show-object-format", "--show-toplevel")
	lines := strings.Split(out, "\n")
	failure, failed := errors.AsType[*Error](err)
	switch {
	case err == nil && len(lines) == 4:
		return Location{GitDir: lines[0], CommonDir: lines[1], ObjectFormat: lines[2], Root: lines[3]}, nil
	case failed && len(lines) == 3:
		return Location{GitDir: lines[0], CommonDir: lines[1], ObjectFormat: lines[2]}, nil
	case failed && strings.Contains(failure.Stderr, "not a git repository"):
		return Location{}, fault.New(fault.Usage, "%s is not in a git repository; change to one, or run `git init` here", runner.dir)
	case err == nil:
		return Location{}, fault.New(fault.Usage, "cannot read where the repository of %s is: actiond needs git 2.31 or later, and a path without line breaks", runner.dir)
	}
	return Location{}, err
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
func (l *Library) Forget() { l.snapshots.Purge() }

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

// Refs lists branches and tags in the format of a packed-refs file.
func (r *Repo) Refs(ctx context.Context) (string, error) {
	return r.user.Run(ctx, "for-each-ref", "--format=%(objectname) %(refname)", "refs/heads", "refs/remotes", "refs/tags")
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

// Resolve returns the snapshot of the commit that rev names.
func (r *Repo) Resolve(ctx context.Context, rev string) (Snapshot, error) {
	if strings.HasPrefix(rev, "-") {
		return Snapshot{}, fault.New(fault.Usage, "%q is not a revision", rev)
	}
	out, err := r.user.Line(ctx, "rev-parse", "--verify", "--quiet", rev+"^{commit}")
	if ExitedWith(err, 1) || ExitedWith(err, 128) || strings.HasPrefix(out, "^") {
		return Snapshot{}, fault.New(fault.NotFound, "%s has no commit %q; `git log --oneline --all` lists them", r.Name(), rev)
	}
	if err != nil {
		return Snapshot{}, err
	}
	commit, err := r.Commit(ctx, out)
	if err != nil {
		return Snapshot{}, fmt.Errorf("reading %s: %w", rev, err)
	}
	return Snapshot{Commit: commit, Tree: commit.Tree}, nil
}

// RefOf returns the full name of the branch or tag that rev names, if any.
func (r *Repo) RefOf(ctx context.Context, rev string) string {
	ref, err := r.user.Line(ctx, "rev-parse", "--verify", "--quiet", "--symbolic-full-name", rev)
	if err != nil || !strings.HasPrefix(ref, "refs/") {
		return ""
	}
	return ref
}

// Bases returns the commits that a snapshot's work started from, the most
// telling first: where it left the default branch, its own commit, its parent.
func (r *Repo) Bases(ctx context.Context, snapshot Snapshot) (bases []Commit) {
	if snapshot.Commit.ID == "" {
		return nil
	}
	fork := ""
	for _, trunk := range []string{"refs/remotes/origin/HEAD", "refs/heads/main", "refs/heads/master"} {
		if fork, _ = r.user.Line(ctx, "merge-base", snapshot.Commit.ID, trunk); fork != "" { // most lack one or two of these
			break
		}
	}
	for _, id := range []string{fork, snapshot.Commit.ID, snapshot.Commit.Parent} {
		if id == "" {
			continue
		}
		if commit, err := r.Commit(ctx, id); err == nil && commit.Tree != snapshot.Tree {
			bases = append(bases, commit)
		}
	}
	return bases
}
