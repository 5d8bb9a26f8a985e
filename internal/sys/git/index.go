package git

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"actiond/internal/sys/disk"
	"actiond/internal/sys/environ"
)

// UpdateIndex hands paths, if there are any, to `git update-index`.
func (r Runner) UpdateIndex(ctx context.Context, paths []string, flags ...string) (err error) {
	if len(paths) > 0 {
		args := slices.Concat([]string{"update-index"}, flags, []string{"-z", "--stdin"})
		_, err = r.Feed(ctx, joinRecords(paths), args...)
	}
	return err
}

// SetEntries puts files whose objects are known in the index. The mode 0 removes one.
func (r Runner) SetEntries(ctx context.Context, files []File) (err error) {
	if len(files) > 0 {
		_, err = r.Feed(ctx, indexInfo(files), "update-index", "--add", "--replace", "-z", "--index-info")
	}
	return err
}

// indexInfo is the input of `git update-index -z --index-info`.
func indexInfo(files []File) string {
	var entries strings.Builder
	for _, file := range files {
		fmt.Fprintf(&entries, "%o %s\t%s\x00", file.Mode, file.ID, file.Path)
	}
	return entries.String()
}

// scratchIndex runs git on an index in a temporary folder.
type scratchIndex struct {
	Runner
	dir, file string
}

func (r *Repo) newScratch() (scratchIndex, error) {
	dir, err := os.MkdirTemp(r.Dir(), "snapshot-")
	file := filepath.Join(dir, "index")
	return scratchIndex{r.private.Isolated().With(environ.Env{"GIT_INDEX_FILE": file}), dir, file}, err
}

func (s scratchIndex) remove() { _ = os.RemoveAll(s.dir) } // what stays only takes room

// CopyIndex keeps the modification time, by which git knows that it must read
// a file edited in the second of the last `git add`.
func CopyIndex(from, to string) error {
	source, err := os.Open(from)
	if errors.Is(err, fs.ErrNotExist) {
		return nil // nothing was ever added
	}
	if err != nil {
		return err
	}
	defer source.Close()
	info, err := source.Stat()
	if err != nil {
		return err
	}
	return errors.Join(disk.Fill(to, os.O_TRUNC, 0o666, source), os.Chtimes(to, time.Time{}, info.ModTime()))
}
