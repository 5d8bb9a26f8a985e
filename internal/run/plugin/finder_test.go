package plugin

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func install(t testing.TB, dir, manifest string) {
	t.Helper()
	if err := os.MkdirAll(dir, 0o700); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(filepath.Join(dir, manifestName), []byte(manifest), 0o600); err != nil {
		t.Fatal(err)
	}
}

func manifestOf(name, version string) string {
	return fmt.Sprintf(`{"name": %q, "version": %q, "command": "true", "triggers": ["git.push"]}`, name, version)
}

func TestOnlyAChangeMakesTheFinderSearchAgain(t *testing.T) {
	first, second := filepath.Join(t.TempDir(), "plugins"), t.TempDir()
	install(t, second+"/deep/er/a", manifestOf("a", "1"))
	if err := os.Symlink(second, second+"/loop"); err != nil {
		t.Fatal(err)
	}
	var finder Finder
	expect := func(want string, searched bool) {
		t.Helper()
		before, got := finder.last, ""
		for _, m := range finder.Find([]string{first, second}).Manifests {
			got += m.Name + m.Version + " "
		}
		if got != want || (finder.last != before) != searched {
			t.Fatalf("got %q, want %q; searched: %t", got, want, finder.last != before)
		}
		finder.last.unsettled = false // as if the files had aged
	}
	expect("a1 ", true)
	install(t, second+"/deep/er/a/fixtures", "{")
	expect("a1 ", false)
	install(t, second+"/deep/er/a", manifestOf("a", "1.1"))
	expect("a1.1 ", true)
	install(t, first+"/a", manifestOf("a", "2"))
	expect("a2 ", true)
}

func TestABrokenManifestIsReportedWithItsFileAndCause(t *testing.T) {
	for manifest, want := range map[string]string{
		"{\n\"name\": \"a\",\n}": "manifest.json:3: invalid character",
		`{"name": "a"}`:          `needs "name", "command" and "triggers"`,
		manifestOf("a/b", ""):    "cannot name a plugin",
		`{"name": "a", "command": "x", "triggers": "git.push"}`:                                 `"triggers" should be a list`,
		`{"name": "a", "command": "x", "triggers": ["git.psh"]}`:                                `did you mean "git.push"`,
		`{"name": "a", "command": "x", "triggers": ["git.tag"], "refFilter": "[v"}`:             "not a valid pattern",
		`{"name": "a", "command": "x", "triggers": ["git.tag"], "timeout": "5"}`:                "5m0s applies",
		`{"name": "a", "command": "x", "triggers": ["git.tag"], "supported_profiles": ["ful"]}`: `did you mean "full"`,
		strings.Repeat(" ", maxManifestSize+1):                                                  "larger than the limit",
	} {
		dir := t.TempDir()
		install(t, dir+"/a", manifest)
		if problems := new(Finder).Find([]string{dir}).Problems; len(problems) != 1 || !strings.Contains(problems[0], want) || !strings.Contains(problems[0], dir) {
			t.Errorf("%.80s: got %q, want %s", manifest, problems, want)
		}
	}
}

func BenchmarkFindWithNothingChanged(b *testing.B) {
	folders := []string{b.TempDir()}
	for i := range 35 {
		install(b, fmt.Sprint(folders[0], "/p", i), manifestOf(fmt.Sprint("p", i), "1"))
	}
	var finder Finder
	finder.Find(folders)
	finder.last.unsettled = false
	for b.Loop() {
		finder.Find(folders)
	}
}
