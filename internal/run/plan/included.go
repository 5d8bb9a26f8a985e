package plan

import (
	"context"
	"crypto/sha256"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"sync"

	"github.com/bmatcuk/doublestar/v4"

	"actiond/internal/core/check"
	"actiond/internal/core/fault"
	"actiond/internal/core/memo"
	"actiond/internal/ecosystem"
	"actiond/internal/sys/disk"
	"actiond/internal/sys/git"
)

// Limits of `include`.
const (
	maxIncluded     = 10_000
	maxIncludedSize = 256 << 20
)

// Included is the files that git ignores and a workspace gets all the same, each with its digest.
// Their content never enters a tree, so no worker, agent or history has it.
type Included map[string]string

// included finds them in the checkout: those that the suite names, and the settings of tools.
func included(ctx context.Context, repo *git.Repo, snapshot git.Snapshot, suite check.Suite) (Included, error) {
	if repo.Root == "" {
		return nil, nil
	}
	var names []string
	dirs := []string{""}
	for _, setup := range suite.Setups {
		dirs = append(dirs, setup.Dir)
	}
	for _, dir := range slices.Compact(slices.Sorted(slices.Values(dirs))) {
		for _, name := range ecosystem.Known().Files.Settings {
			if disk.StampOf(filepath.Join(repo.Root, dir, name)).IsRegular() {
				names = append(names, path.Join(dir, name))
			}
		}
	}
	for _, glob := range suite.Include {
		for _, pattern := range []string{glob,
			glob + "/**"} { // one that matches nothing is for another user's checkout
			_ = doublestar.GlobWalk(os.DirFS(repo.Root), pattern, func(name string, _ fs.DirEntry) error {
				if names = append(names, name); len(names) > 2*maxIncluded {
					return fs.ErrInvalid
				}
				return nil
			}, doublestar.WithFilesOnly(), doublestar.WithNoFollow())
		}
	}
	if len(names) == 0 {
		return nil, nil
	}
	return digestIgnored(ctx, repo, snapshot, names)
}

// ignoredNames makes the usual request cost no process.
var ignoredNames = sync.OnceValue(func() memo.Table[string, []string] { return memo.New[string, []string](64) })

func digestIgnored(ctx context.Context, repo *git.Repo, snapshot git.Snapshot, names []string) (Included, error) {
	names, err := ignoredNames().Load(memo.Key(repo.Root, snapshot.Files(), names), func() ([]string, error) {
		tree, err := repo.Tree(ctx, snapshot.Files())
		if err != nil {
			return nil, err
		}
		if names = slices.DeleteFunc(names, tree.Has); len(names) == 0 {
			return nil, nil
		}
		// One that another commit merely lacks is not ignored.
		listed, err := repo.Runner(repo.Root).Run(ctx, slices.Concat([]string{
			"--literal-pathspecs", "ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--",
		}, foldersOf(names))...)
		ignored := slices.Sorted(slices.Values(git.Records(listed)))
		return slices.DeleteFunc(names, func(name string) bool {
			_, is := slices.BinarySearch(ignored, name)
			return !is
		}), err
	})
	found, size := Included{}, int64(0)
	for _, name := range names {
		size += disk.StampOf(filepath.Join(repo.Root, name)).Size
		if len(found) >= maxIncluded || size > maxIncludedSize {
			return nil, fault.New(fault.Usage,
				"`include` in .actiond.yml takes more than %d files or %d MB; have a `setup` make them",
				maxIncluded, maxIncludedSize>>20)
		}
		if _, digest, err := ReadIncluded(repo.Root, name); err == nil {
			found[name] = digest
		}
	}
	return found, err
}

// foldersOf keeps a command line short, where there are many names.
func foldersOf(names []string) []string {
	const many = 100
	for len(names) > many {
		shorter := slices.Clone(names)
		for i, name := range shorter {
			shorter[i] = path.Dir(name)
		}
		names = slices.Compact(slices.Sorted(slices.Values(shorter)))
	}
	return names
}

// ReadIncluded returns a file of the checkout, with its digest.
func ReadIncluded(root, name string) (content []byte, digest string, err error) {
	stamp := disk.StampOf(filepath.Join(root, name))
	if !stamp.IsRegular() {
		return nil, "", fs.ErrNotExist
	}
	content, err = os.ReadFile(filepath.Join(root, name))
	return content, memo.Key(sha256.Sum256(content), stamp.IsProgram()), err
}
