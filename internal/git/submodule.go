package git

import (
	"context"
	"fmt"
	"path/filepath"
	"strings"

	"actiond/internal/disk"
	"actiond/internal/environ"
)

// snapshotNested snapshots the repositories inside the working tree and
// returns their index entries.
func (r *Repo) snapshotNested(ctx context.Context, paths []string) (string, error) {
	var entries []string
	for _, path := range paths {
		nested, err := r.library.Find(ctx, filepath.Join(r.Root, path), r.caller)
		if err != nil {
			return "", err
		}
		if nested.Root == r.Root {
			continue // a submodule in conflict that was never checked out
		}
		commit, err := nested.snapshotCommit(ctx)
		nested.Close()
		if err != nil {
			return "", fmt.Errorf("in %s: %w", path, err)
		}
		entries = append(entries, fmt.Sprintf("%o %s\t%s", ModeSubmodule, commit, path))
	}
	return joinRecords(entries), nil
}

// snapshotCommit returns a commit that holds the working tree. Uncommitted
// work gets a private one, which is the same for the same work.
func (r *Repo) snapshotCommit(ctx context.Context) (string, error) {
	snapshot, err := r.Snapshot(ctx)
	if err != nil || !snapshot.Dirty() {
		return snapshot.Commit.ID, err
	}
	identity := environ.Env{}
	for _, role := range []string{"GIT_AUTHOR_", "GIT_COMMITTER_"} {
		identity[role+"NAME"], identity[role+"EMAIL"], identity[role+"DATE"] = "actiond", "actiond@localhost", "@0 +0000"
	}
	args := []string{"commit-tree", "--no-gpg-sign", "-m", "Uncommitted work", snapshot.Tree}
	if snapshot.Commit.ID != "" {
		args = append(args, "-p", snapshot.Commit.ID)
	}
	return r.private.With(identity).Line(ctx, args...)
}

// Submodule opens the local repository that holds a submodule's commit.
func (t *Tree) Submodule(ctx context.Context, link File) (*Repo, Commit, error) {
	for _, dir := range t.submoduleDirs(ctx, link.Path) {
		repo, err := t.repo.library.Find(ctx, dir, t.repo.caller)
		if err != nil || repo.CommonDir == t.repo.CommonDir {
			continue
		}
		if _, err := repo.private.Run(ctx, "cat-file", "-e", link.ID); err == nil {
			commit, err := repo.Commit(ctx, link.ID)
			return repo, commit, err
		}
	}
	if t.repo.Root == "" { // a worker keeps all objects in one bare repository
		if _, err := t.repo.private.Run(ctx, "cat-file", "-e", link.ID); err == nil {
			repo := t.repo.Copy()
			commit, err := repo.Commit(ctx, link.ID)
			return repo, commit, err
		}
	}
	return nil, Commit{}, fmt.Errorf("commit %.10s of submodule %s is not on this machine; run `git submodule update --init --recursive`", link.ID, link.Path)
}

func (t *Tree) submoduleDirs(ctx context.Context, path string) []string {
	name := path
	if modules, ok := t.Find(".gitmodules"); ok {
		out, _ := t.repo.private.Run(ctx, "config", "-z", "--blob", modules.ID, "--get-regexp", `^submodule\..*\.path$`) // without it the path is the name
		for _, record := range Records(out) {
			if key, value, _ := strings.Cut(record, "\n"); value == path && !strings.Contains(key, "..") {
				name = strings.TrimSuffix(strings.TrimPrefix(key, "submodule."), ".path")
			}
		}
	}
	dirs := []string{filepath.Join(t.repo.GitDir, "modules", name), filepath.Join(t.repo.CommonDir, "modules", name)}
	if checkout := filepath.Join(t.repo.Root, path); t.repo.Root != "" && disk.StampOf(filepath.Join(checkout, ".git")).Exists() {
		dirs = append([]string{checkout}, dirs...)
	}
	return dirs
}
