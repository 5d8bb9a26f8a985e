package runner

import (
	_ "embed"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"actiond/internal/core/check"
	"actiond/internal/core/memo"
)

// cacheDir lies beside the tree, out of the way of the project's tools.
func (t Task) cacheDir() string {
	return filepath.Join(filepath.Dir(t.Root), check.CacheFolder, memo.Key(t.Name)[:12])
}

// dropRacyCache removes what a task cached if it ended in the second of the checkout. Python and
// mypy know a file by its size and that second, so they could miss the next checkout's change.
func (t Task) dropRacyCache() {
	const clockSlack = 20 * time.Millisecond      // file times come from a coarser clock
	if !t.Command.Mentions(check.CacheVariable) { // every check of a Python project does
		return
	}
	index, err := os.Stat(filepath.Join(t.Root, ".git", "index"))
	if err == nil && time.Now().Add(-clockSlack).Unix() > index.ModTime().Unix() {
		return
	}
	since := time.Now().Add(-time.Second - 2*clockSlack)
	_ = filepath.WalkDir(t.cacheDir(), func(path string, entry fs.DirEntry, err error) error {
		if err != nil {
			return nil
		}
		if entry.IsDir() && (entry.Name() == "site-packages" || entry.Name() == "dist-packages" || t.mirrorsOtherFolder(path)) {
			return fs.SkipDir
		}
		if info, err := entry.Info(); err == nil && !entry.IsDir() && info.ModTime().After(since) {
			_ = os.Remove(path)
		}
		return nil
	})
}

// mirrorsOtherFolder reports whether a folder of the cache holds bytecode from
// outside the workspace, such as the standard library's, which no checkout changes.
func (t Task) mirrorsOtherFolder(cached string) bool {
	source, err := filepath.EvalSymlinks(strings.TrimPrefix(cached, t.cacheDir()) + "/")
	root, rootErr := filepath.EvalSymlinks(t.Root)
	source, root = strings.TrimSuffix(source, "/")+"/", root+"/"
	return err == nil && rootErr == nil && !strings.HasPrefix(root, source) && !strings.HasPrefix(source, root)
}
