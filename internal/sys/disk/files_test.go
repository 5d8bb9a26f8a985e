package disk

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func TestGlobTakesItsFolderLiterally(t *testing.T) {
	top := t.TempDir()
	for _, dir := range []string{`a[b]*?\`, "abx"} {
		if err := Fill(filepath.Join(top, dir, "logs", "1.log"), os.O_TRUNC, 0o600, strings.NewReader("")); err != nil {
			t.Fatal(err)
		}
	}
	dir := filepath.Join(top, `a[b]*?\`)
	if got := Glob(dir, "*/*.log", "none"); !slices.Equal(got, []string{dir + "/logs/1.log"}) {
		t.Errorf("found %q", got)
	}
	if got := Glob("", "*"); got != nil {
		t.Errorf("found %q without a folder", got)
	}
}

func TestStampsNoticeAFileThatComesOrGrows(t *testing.T) {
	path := filepath.Join(t.TempDir(), "new", "file")
	for range 2 {
		stamps := Stamps{}
		stamps.Watch(path)
		if !stamps.Unchanged() {
			t.Fatal("nothing has changed yet")
		}
		if err := Fill(path, os.O_APPEND, 0o600, strings.NewReader("x")); err != nil {
			t.Fatal(err)
		}
		stamps.Watch(path) // the first look counts
		if stamps.Unchanged() {
			t.Error("the change went unnoticed")
		}
	}
	if content, _ := os.ReadFile(path); string(content) != "xx" {
		t.Errorf("the file holds %q", content)
	}
}
