package engine

import (
	"errors"
	"log/slog"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"actiond/internal/core/check"
	"actiond/internal/core/verdict"
	"actiond/internal/store"
	"actiond/internal/sys/home"
	"actiond/internal/testing/testkit"
)

func TestAPushThatCannotBeCheckedGetsAJobThatSaysWhy(t *testing.T) {
	dir, repo := home.Dir(t.TempDir()), t.TempDir()
	db, err := store.Open(t.Context(), testkit.Database(t))
	if err != nil {
		t.Fatal(err)
	}
	defer db.Close()
	e := New(dir, db, slog.New(slog.DiscardHandler))
	defer e.Close()
	if err := e.StartInline(); err != nil {
		t.Fatal(err)
	}
	commit := func(config string) string {
		if err := os.WriteFile(filepath.Join(repo, ".actiond.yml"), []byte(config), 0o600); err != nil {
			t.Fatal(err)
		}
		script := exec.Command("sh", "-c", "git init -q && git add -A && git -c user.name=T -c user.email=t@example.com commit -qm work && git rev-parse HEAD")
		script.Dir, script.Env = repo, []string{"PATH=" + os.Getenv("PATH"), "GIT_CONFIG_NOSYSTEM=1"}
		id, err := script.Output()
		if err != nil {
			t.Fatal(err)
		}
		return strings.TrimSpace(string(id))
	}
	var notices []Notice
	e.Feed.Observe(func(notice Notice) { notices = append(notices, notice) })
	cases := []struct {
		push     Push
		job, why string
	}{
		{Push{Dir: repo, Commit: commit("chekcs: {}\n")}, snapshotJob, ".actiond.yml:1"},
		{Push{Dir: repo, Commit: strings.Repeat("1", 40)}, snapshotJob, "has no commit"},
		{Push{Unknown: errors.New("no such repository")}, snapshotJob, "no such repository"},
	}
	var pushes []Push
	for _, c := range cases {
		c.push.RepoName, c.push.EventID, c.push.Ref, c.push.On = "demo", "e1", "refs/heads/main", check.OnPush
		pushes = append(pushes, c.push)
	}
	runs, err := e.SubmitPushes(t.Context(), pushes)
	if err != nil || len(notices) != len(cases) {
		t.Fatalf("%d notices, error %v", len(notices), err)
	}
	for i, c := range cases {
		run := runs[i]
		if len(run.Jobs) != 1 || run.Jobs[0].Name != c.job || !strings.Contains(run.Jobs[0].Reason, c.why) || run.Verification != verdict.Unknown || run.Repo != "demo" {
			t.Errorf("push %d: want one %s job saying %q, got %+v", i, c.job, c.why, run)
		}
		if notices[i].Run.RunID != run.RunID || notices[i].EventID != "e1" {
			t.Errorf("push %d: notice %+v", i, notices[i])
		}
	}
}
