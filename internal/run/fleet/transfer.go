package fleet

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"actiond/internal/sys/disk"
	"actiond/internal/sys/environ"
	"actiond/internal/sys/git"
)

// ErrNotPortable means that only the daemon's machine can check the tree out.
var ErrNotPortable = errors.New("its files pass through a git filter, such as LFS, whose data workers do not get, or are missing from a partial clone")

const refsFile = "packed-refs"

// source is a repository with the objects that a worker needs from it.
type source struct {
	repo *git.Repo
	tips []string
}

// sourcesOf lists the snapshot's own repository, then its submodules'.
func sourcesOf(ctx context.Context, repo *git.Repo, snapshot git.Snapshot) ([]source, error) {
	const maxAttributes = 1 << 20
	defer repo.Close()
	snapshot, err := repo.WithView(ctx, snapshot)
	if err != nil {
		return nil, err
	}
	if snapshot.View.Decoded || snapshot.View.Absent > 0 {
		return nil, ErrNotPortable
	}
	tree, err := repo.Tree(ctx, snapshot.Files())
	if err != nil {
		return nil, err
	}
	sources := []source{{repo: repo, tips: strings.Fields(snapshot.Tree + " " + snapshot.Commit.ID + " " + tree.ID)}}
	for _, file := range tree.Files {
		if strings.HasSuffix(file.Path, ".gitattributes") {
			if content, _ := tree.Read(ctx, file.Path, maxAttributes); strings.Contains(string(content), "filter=") {
				return nil, ErrNotPortable
			}
		}
		if file.Mode != git.ModeSubmodule {
			continue
		}
		submodule, inside, err := tree.Submodule(ctx, file)
		if err != nil {
			return nil, err
		}
		nested, err := sourcesOf(ctx, submodule, inside)
		if err != nil {
			return nil, err
		}
		nested[0].tips = append(nested[0].tips, file.ID)
		sources = append(sources, nested...)
	}
	return sources, nil
}

// objectsOf returns what the refs of a packed-refs file point at.
func objectsOf(refs string) (ids []string) {
	for line := range strings.Lines(refs) {
		if id, _, _ := strings.Cut(line, " "); git.IsObjectID(id) {
			ids = append(ids, id)
		}
	}
	return ids
}

// mirror brings the worker's bare copy of the repository up to the order.
// Submodules' objects go into the same copy.
func (c orderClient) mirror(ctx context.Context) (git.Location, error) {
	o := c.order
	if !filepath.IsLocal(o.RepoID) || !filepath.IsLocal(o.RepoName) {
		return git.Location{}, fmt.Errorf("%q cannot name a repository", o.RepoName)
	}
	dir := c.home.Path("mirrors", o.RepoID, o.RepoName+".git")
	location := git.Location{GitDir: dir, CommonDir: dir, ObjectFormat: o.ObjectFormat}
	if err := os.MkdirAll(filepath.Dir(dir), 0o700); err != nil {
		return location, err
	}
	lock, err := disk.Lock(ctx, dir+".lock")
	if err != nil {
		return location, err
	}
	defer lock.Close()
	runner, err := git.NewRunner(c.env.With(environ.Env{"GIT_DIR": dir}), dir)
	// A copy has refs only once it is whole: a crash may have cut its making short.
	if err == nil && !disk.StampOf(filepath.Join(dir, refsFile)).Exists() {
		if err = errors.Join(disk.RemoveAll(dir), os.Mkdir(dir, 0o700)); err == nil {
			_, err = runner.Run(ctx, "init", "--quiet", "--bare", "--template=", "--object-format="+o.ObjectFormat)
		}
	}
	if err == nil {
		err = c.fetch(ctx, runner, dir)
	}
	return location, err
}

func (c orderClient) fetch(ctx context.Context, runner git.Runner, dir string) error {
	o := c.order
	index := func(pack io.Reader) error { return runner.Stream(ctx, pack, io.Discard, "index-pack", "--stdin") }
	// The refs of the last order stand for all that this copy holds whole.
	refsPath, shallowPath := filepath.Join(dir, refsFile), filepath.Join(dir, "shallow")
	lastRefs, _ := os.ReadFile(refsPath)       // a new copy has none
	lastShallow, _ := os.ReadFile(shallowPath) // nor has a deep one this
	held := objectsOf(string(lastRefs))
	if string(lastShallow) != o.Shallow {
		held = nil
	}
	slices.Sort(held)
	refs, fetched := o.Refs, false
	for i, tips := range o.Tips {
		for n, tip := range tips[:min(len(tips), 4)] { // the rest are in Refs
			refs += fmt.Sprintf("%s refs/snapshot/%d-%d\n", tip, i, n)
		}
		if slices.ContainsFunc(tips, func(tip string) bool { _, ok := slices.BinarySearch(held, tip); return !ok }) {
			if err := c.request(ctx, http.MethodPost, fmt.Sprint("pack/", i), encoded(held), index); err != nil {
				return fmt.Errorf("fetching the tree: %w", err)
			}
			fetched = true
		}
	}
	if os.Remove(shallowPath); o.Shallow != "" {
		if err := disk.Replace(shallowPath, []byte(o.Shallow), 0o600); err != nil {
			return err
		}
	}
	err := disk.Replace(refsPath, []byte(refs), 0o600)
	if err == nil && fetched {
		// It joins the packs once there are many. They work unjoined too.
		_, _ = runner.Run(ctx, "-c", "gc.autoDetach=false", "-c", "gc.packRefs=false", "gc", "--auto", "--quiet")
	}
	return err
}
