package retention

import (
	"errors"
	"os"
	"path/filepath"
	"testing"
	"time"

	"actiond/internal/sys/disk"
)

func TestBudgetTakesTheLongestIdleWorkspaceThatNoRunHolds(t *testing.T) {
	repos := t.TempDir()
	dir := func(name string) string { return filepath.Join(repos, "app-0123456789", name) }
	for i, name := range []string{"1", "2", "3", "4"} {
		state := filepath.Join(dir(name), "state.json")
		if err := errors.Join(os.MkdirAll(dir(name), 0o700), os.WriteFile(state, make([]byte, 10), 0o600), os.Chtimes(state, time.Time{}, hour(i+1))); err != nil {
			t.Fatal(err)
		}
	}
	held, err := disk.TryLock(dir("1") + ".lock")
	if err != nil {
		t.Fatal(err)
	}
	defer held.Close()
	deleted, err := Workspaces(repos, Limit{Bytes: 30, Spare: hour(4)})
	if deleted != 1 || err != nil || disk.StampOf(dir("2")).Exists() {
		t.Fatalf("deleted %d, %v; want the second alone", deleted, err)
	}
	if deleted, err = Workspaces(repos, Limit{Bytes: 1, Spare: hour(4)}); deleted != 1 || err != nil || !disk.StampOf(dir("4")).Exists() {
		t.Fatalf("deleted %d, %v; want the third alone", deleted, err)
	}
}

func TestIdleCachesOfAgentsGoAndPatchesStay(t *testing.T) {
	home := t.TempDir()
	idle, busy, patches := home+"/workspaces/app-0123456789/fix-1", home+"/workspaces/app-0123456789/fix-2", home+"/patches"
	for _, dir := range []string{idle, busy, patches} {
		if err := errors.Join(os.MkdirAll(dir+"/agent-caches", 0o700), os.Chtimes(dir, time.Time{}, hour(1))); err != nil {
			t.Fatal(err)
		}
	}
	held, err := disk.TryLock(busy + ".lock")
	if err != nil {
		t.Fatal(err)
	}
	defer held.Close()
	deleted, err := Workspaces(home+"/workspaces", Limit{Before: hour(2)})
	if deleted != 1 || err != nil || disk.StampOf(idle).Exists() || !disk.StampOf(patches).Exists() {
		t.Fatalf("deleted %d, %v; want the idle one alone", deleted, err)
	}
}
