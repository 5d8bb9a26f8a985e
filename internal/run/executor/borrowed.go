package executor

import (
	"bytes"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
)

// borrowedSource names a source file that a check has used in the user's checkout, or returns "".
// If the tree has another version of any such file, the check has judged other code, and mistake says so.
func (x *execution) borrowedSource(w *watch) (first, mistake string) {
	if w.observer == nil || !w.observer.Saw() {
		return "", ""
	}
	borrowed := w.site.Borrowed(w.observer.Whole(), x.Repo.Checkouts())
	for _, path := range slices.Sorted(maps.Keys(borrowed)) {
		if first == "" {
			first = borrowed[path]
		}
		used, usedErr := os.ReadFile(path)
		own, ownErr := os.ReadFile(filepath.Join(w.site.Root, borrowed[path]))
		if usedErr != nil || ownErr != nil || !bytes.Equal(used, own) {
			return first, fmt.Sprintf("it used %s, which differs from the tree under test; "+
				"if the command sets a search path, add to it: PYTHONPATH=src:$PYTHONPATH", path)
		}
	}
	return first, ""
}
