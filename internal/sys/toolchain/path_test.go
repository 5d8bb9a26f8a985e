package toolchain_test

import (
	"os/exec"
	"testing"
	"time"

	"actiond/internal/ecosystem"
	"actiond/internal/sys/disk"
	"actiond/internal/sys/environ"
	"actiond/internal/sys/toolchain"
)

// machine has two versions of a program named tool, and returns how to change it and how to identify that tool.
func machine(t *testing.T) (home string, sh func(script string), identify func(path string) string) {
	home = t.TempDir()
	sh = func(script string) {
		t.Helper()
		if out, err := exec.Command("sh", "-ec", `cd "$0"; `+script, home).CombinedOutput(); err != nil {
			t.Fatalf("%s: %v: %s", script, err, out)
		}
	}
	sh("mkdir bin one two; echo 1 > one/tool; echo 2 > two/tool; chmod +x */tool")
	finder := toolchain.NewFinder(ecosystem.Known().Tools)
	return home, sh, func(path string) string {
		return finder.Find(environ.Env{"HOME": home, "PATH": path}).Identify(t.Context(), []string{"tool"})
	}
}

func TestTheOrderOfThePathAndTheTargetOfALinkCount(t *testing.T) {
	home, sh, identify := machine(t)
	if identify(home+"/one:"+home+"/two") == identify(home+"/two:"+home+"/one") {
		t.Error("the order does not count")
	}
	sh("ln -s one current; ln -s ../current/tool bin/tool")
	before := identify(home + "/bin")
	sh("rm current; ln -s two current")
	if identify(home+"/bin") == before {
		t.Error("the target does not count")
	}
}

func TestALargeFolderThatIsRememberedStillShowsItsChanges(t *testing.T) {
	home, sh, identify := machine(t)
	sh("cd one; seq 100 | xargs touch; chmod +x *")
	ticker := time.NewTicker(50 * time.Millisecond)
	defer ticker.Stop()
	for !disk.StampOf(home + "/one").Settled() { // only then is it remembered
		<-ticker.C
	}
	for _, change := range []string{"echo edited >> one/tool", "mv two/tool one/7"} {
		before := identify(home + "/one")
		if identify(home+"/one") != before {
			t.Fatal("the identity changes by itself")
		}
		sh(change)
		if identify(home+"/one") == before {
			t.Errorf("%s is not seen", change)
		}
	}
}
