package git

import (
	"context"
	"errors"
	"path/filepath"
	"strings"
	"unicode/utf8"

	"actiond/internal/core/fault"
	"actiond/internal/core/memo"
	"actiond/internal/sys/disk"
	"actiond/internal/sys/environ"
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
func (l Location) ID() string { return memo.Key(l.CommonDir)[:idLength] }

const idLength = 10

// IsRepoDir reports whether a folder has a name that Repo.Dir could have given it.
func IsRepoDir(dir string) bool { return IsRepoID(dir[strings.LastIndexByte(dir, '-')+1:]) }

// IsRepoID reports whether Location.ID could have given the text.
func IsRepoID(id string) bool {
	return len(id) == idLength && strings.Trim(id, "0123456789abcdef") == ""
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
	if err != nil && strings.ContainsRune(err.Error(), utf8.RuneError) { // what JSON has made of other bytes
		return nil, fault.New(fault.Usage, "%v; the path of a repository must be UTF-8, so rename that folder", err)
	}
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
