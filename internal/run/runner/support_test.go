package runner

import (
	"errors"
	"os"
	"path/filepath"
	"testing"
)

func TestSupportFilesFollowNoLinkOutOfTheWorkspace(t *testing.T) {
	for _, link := range []string{".git", supportFolder} {
		root, outside := t.TempDir(), t.TempDir()
		link = filepath.Join(root, link)
		if err := errors.Join(os.MkdirAll(filepath.Dir(link), 0o700), os.Symlink(outside, link)); err != nil {
			t.Fatal(err)
		}
		err := Task{Root: root}.lend("file", nil)
		if written, _ := os.ReadDir(outside); err == nil || len(written) > 0 {
			t.Errorf("%s: got %v, and wrote %v", link, err, written)
		}
	}
}
