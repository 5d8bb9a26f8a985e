package e2e

import (
	"os"
	"path/filepath"
	"testing"
)

func TestOnlyChangedFilesAreRewritten(t *testing.T) {
	r := newMachine(t).repo("app", config("checks: {stamp: 'pwd; ls -i stays'}").and(files{"stays": "", "changes": "1"}))
	first := r.log(jobOf(t, r.check(pass), "stamp"))
	before, err := os.Stat(filepath.Join(r.workspaces()[0], "stays"))
	must(t, err)
	r.write(files{"changes": "2"})
	equal(t, r.log(jobOf(t, r.check(pass), "stamp")), first)
	after, err := os.Stat(filepath.Join(r.workspaces()[0], "stays"))
	must(t, err)
	equal(t, after.ModTime(), before.ModTime())
}

func TestADamagedWorkspaceIsRebuilt(t *testing.T) {
	r := newMachine(t).repo("app", needsGood("good"))
	r.write(files{"uncommitted": "x"})
	r.check(pass)
	for _, damage := range []string{
		"echo evil > source", "rm source", "rm -rf .git", "rm -rf ../../git", "echo junk | tee ../../git/*/index", "echo junk > ../../state.json",
		"touch ../../git/$(ls ../../git)/index.lock", "rm -rf \"$PWD\"", "rm -rf ../../../objects", "rm -rf ../../../../*",
	} {
		r.actiond("stop").exits(0) // so that cleaning has ended
		r.check(pass)
		r.in(r.workspaces()[0]).sh(damage).exits(0)
		equal(t, damage+" "+outcomes(r.check(pass, "--force")), damage+" test:passed")
	}
}
