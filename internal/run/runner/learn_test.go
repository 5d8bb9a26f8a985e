package runner

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	"actiond/internal/core/unit"
	"actiond/internal/run/units"
	"actiond/internal/sys/proc"
)

// Python would take such bytecode for that of a next edit of the same size.
func TestWhatALearnerCachesInTheSecondOfTheCheckoutIsDropped(t *testing.T) {
	for checkedOut, isKept := range map[time.Duration]bool{time.Hour: false, -time.Hour: true} {
		task := taskIn(t, map[string]string{".git/index": ""}, "", "pytest")
		task.Scratch, task.Units = t.TempDir(), units.NewSession(units.Options{Learning: true})
		when := time.Now().Add(checkedOut)
		if err := os.Chtimes(filepath.Join(task.Root, ".git/index"), when, when); err != nil {
			t.Fatal(err)
		}
		learner := unit.Command{
			Argv: []string{"/bin/sh", "-c", `mkdir -p "$0" && : >"$0/a.pyc"`, task.cacheDir()},
			Dir:  task.Root, Env: task.Env.List(),
		}
		var procs proc.Pool
		if err := Learn(t.Context(), &procs, task, learner, false); err != nil {
			t.Fatal(err)
		}
		procs.Close()
		if _, err := os.Stat(filepath.Join(task.cacheDir(), "a.pyc")); (err == nil) != isKept {
			t.Errorf("checked out at %v from now: %v", checkedOut, err)
		}
	}
}
