package git

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"actiond/internal/sys/environ"
)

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
	return scratchIndex{Runner: r.private.With(environ.Env{"GIT_INDEX_FILE": file}), dir: dir, file: file}, err
}

func (s scratchIndex) remove() { _ = os.RemoveAll(s.dir) } // what stays only takes room
