package git

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"actiond/internal/core/memo"
	"actiond/internal/sys/disk"
	"actiond/internal/sys/environ"
)

// The subject of a private commit that holds a submodule's view. Its parent is the commit that is viewed.
const (
	viewSubject  = "As the checks of actiond see it"
	decodedMark  = ", decoded"
	pointersMark = ", with pointers"
)

// nestedLink is a submodule as a snapshot's tree has it, and as its view does.
type nestedLink struct {
	indexed       string
	stored, shown File
	view          View
}

// snapshotNested snapshots every submodule itself, since its flags and settings can hide edits from `git status`.
func (r *Repo) snapshotNested(ctx context.Context, submodules []File) (links []nestedLink, err error) {
	for _, file := range submodules {
		nested, err := r.library.Find(ctx, filepath.Join(r.Root, file.Path), r.caller)
		if err != nil {
			return nil, err
		}
		if nested.Root == r.Root {
			continue // its .git is no repository
		}
		link, err := nested.snapshotAs(ctx, file, r)
		if err != nil {
			return nil, fmt.Errorf("in %s: %w", file.Path, err)
		}
		links = append(links, link)
	}
	return links, nil
}

func (r *Repo) snapshotAs(ctx context.Context, link File, parent *Repo) (nestedLink, error) {
	defer r.Close()
	if r.held = parent.held; r.held != nil {
		r.hold()
	}
	snapshot, err := r.Snapshot(ctx)
	if err != nil {
		return nestedLink{}, err
	}
	return r.linkTo(ctx, snapshot, link)
}

// linkTo returns the entries that stand for a submodule's snapshot.
func (r *Repo) linkTo(ctx context.Context, snapshot Snapshot, at File) (link nestedLink, err error) {
	link = nestedLink{indexed: at.ID, stored: at, view: snapshot.View}
	link.stored.ID = snapshot.Commit.ID
	if snapshot.Dirty() {
		link.stored.ID, err = r.commitTree(ctx, snapshot.Tree, snapshot.Commit.ID, "Uncommitted work")
	}
	link.shown = link.stored
	subject := viewSubject
	if link.view.Decoded {
		subject += decodedMark
	}
	if link.view.Pointers {
		subject += pointersMark
	}
	if err == nil && (link.view.Files != snapshot.Tree || link.view.Pointers) {
		link.shown.ID, err = r.commitTree(ctx, link.view.Files, link.stored.ID, subject)
	}
	return link, err
}

// commitTree makes a private commit, which is the same for the same arguments.
func (r *Repo) commitTree(ctx context.Context, tree, parent, subject string) (string, error) {
	return r.library.made.Load(memo.Key(r.generation(), tree, parent, subject), func() (string, error) {
		identity := environ.Env{}
		for _, role := range []string{"GIT_AUTHOR_", "GIT_COMMITTER_"} {
			identity[role+"NAME"], identity[role+"EMAIL"], identity[role+"DATE"] = "actiond", "actiond@localhost", "@0 +0000"
		}
		args := []string{"commit-tree", "--no-gpg-sign", "-m", subject, tree}
		if parent != "" {
			args = append(args, "-p", parent)
		}
		return r.private.With(identity).Line(ctx, args...)
	})
}

// isOwnWorktree reports whether a link is to a worktree of this very repository, which `git add -A` takes for a submodule.
func (r *Repo) isOwnWorktree(ctx context.Context, link File) bool {
	dir := filepath.Join(r.Root, link.Path)
	if r.Root == "" || !disk.StampOf(filepath.Join(dir, ".git")).IsRegular() {
		return false
	}
	nested, err := r.library.Find(ctx, dir, r.caller)
	return err == nil && nested.CommonDir == r.CommonDir
}

// Submodule opens the local repository that holds a submodule of a view's tree, and returns its snapshot there.
func (t *Tree) Submodule(ctx context.Context, link File) (*Repo, Snapshot, error) {
	repo, err := t.holderOf(ctx, link)
	if err != nil {
		return nil, Snapshot{}, err
	}
	defer repo.Close()
	commit, err := repo.Commit(ctx, link.ID)
	view := View{Files: commit.Tree}
	if marks, isView := strings.CutPrefix(commit.Subject, viewSubject); isView && commit.Parent != "" {
		view.Decoded, view.Pointers = strings.Contains(marks, decodedMark), strings.Contains(marks, pointersMark)
		commit, err = repo.Commit(ctx, commit.Parent)
	}
	view.Of = commit.Tree
	return repo, Snapshot{Commit: commit, Tree: commit.Tree, View: view}, err
}

func (t *Tree) holderOf(ctx context.Context, link File) (*Repo, error) {
	library, key := t.repo.library, t.repo.GitDir+"\x00"+link.Path+"\x00"+link.ID
	if dir, known := library.submodules.Get(key); known {
		if repo, err := library.Find(ctx, dir, t.repo.caller); err == nil && repo.CommonDir != t.repo.CommonDir {
			return repo, nil
		}
	}
	for _, dir := range t.submoduleDirs(ctx, link.Path) {
		repo, err := library.Find(ctx, dir, t.repo.caller)
		if err == nil && repo.CommonDir != t.repo.CommonDir && repo.has(ctx, link.ID) {
			library.submodules.Add(key, dir)
			return repo, nil
		}
	}
	if t.repo.Root == "" && t.repo.has(ctx, link.ID) { // a worker keeps all objects in one bare repository
		return t.repo.Copy(), nil
	}
	return nil, absentSubmoduleError(link)
}

func (r *Repo) has(ctx context.Context, id string) bool {
	_, err := r.private.Run(ctx, "cat-file", "-e", id)
	return err == nil
}

type absentSubmoduleError File

func (e absentSubmoduleError) Error() string {
	return fmt.Sprintf("commit %.10s of submodule %s is not on this machine; run `git submodule update --init --recursive`",
		e.ID, e.Path)
}

func isAbsentSubmodule(err error) bool {
	_, absent := errors.AsType[absentSubmoduleError](err)
	return absent
}

func (t *Tree) submoduleDirs(ctx context.Context, path string) []string {
	name := path
	if modules, ok := t.Find(".gitmodules"); ok {
		// Without a record the path is the name.
		records, _ := t.repo.private.List(ctx, "config", "-z", "--blob", modules.ID, "--get-regexp", `^submodule\..*\.path$`)
		for _, record := range records {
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
