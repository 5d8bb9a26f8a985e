package runner

import (
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"actiond/internal/sys/environ"
)

func TestSupportFilesFollowNoLinkOutOfTheWorkspace(t *testing.T) {
	for _, link := range []string{".git", SupportFolder} {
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

func TestACheckIsGuardedUnlessItsPlanSaysThatTheTreeLacksTheEcosystem(t *testing.T) {
	for stored, want := range map[string]bool{
		`{"run": "true", "guardGo": true, "guardPython": true}`: true,
		`{"run": "true", "absent": ["go", "python"]}`:           false,
	} {
		task := Task{Name: "a", Root: t.TempDir(), Checkouts: []string{t.TempDir()}, Env: environ.Env{"HOME": t.TempDir()}}
		if err := json.Unmarshal([]byte(stored), &task.Command); err != nil {
			t.Fatal(err)
		}
		launch, err := task.launch(task.Env, task.Root, nil)
		if err != nil {
			t.Fatal(err)
		}
		if (launch.Env["GOENV"] != "") != want || (launch.Env["PYTHONPATH"] != "") != want {
			t.Errorf("%s: got %v", stored, launch.Env)
		}
	}
}

func TestNoToolMayAnswerFromItsCache(t *testing.T) {
	task := taskIn(t, map[string]string{"package.json": "{}"}, "", "env")
	task.Env["GRADLE_OPTS"] = "-Xmx1g"
	run(t, task)
	for _, want := range []string{
		"TURBO_FORCE=true", "NX_SKIP_NX_CACHE=true", "WIREIT_CACHE=none", "GRADLE_OPTS=-Xmx1g -Dorg.gradle.caching=false",
		"MAVEN_OPTS=-Dmaven.build.cache.enabled=false", "GODEBUG=actiondrun=",
	} {
		if !strings.Contains(logOf(task), want) {
			t.Errorf("no %s in:\n%s", want, logOf(task))
		}
	}
}
