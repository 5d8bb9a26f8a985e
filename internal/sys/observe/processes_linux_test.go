package observe_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"

	"actiond/internal/sys/observe"
	"actiond/internal/testing/testkit"
)

func enter(scope string) string { return "test -e " + observe.EnterMark + "/" + scope + "; " }

func TestAScopeHasItsProcessAndThatOnesLaterChildren(t *testing.T) {
	p := newPlace(t, "touch before a b child inner after")
	observer, _ := p.run("cat before; " +
		"(" + enter("unit/a") + "test -e a; sh -c 'cat child; true'; (" + enter("unit/inner") + "cat inner); true); " +
		"(" + enter("unit/b") + "test -e " + observe.UseMark + "thing; cat b); cat after")
	scopes := observer.Take("unit/")
	equal(t, len(scopes), 3)
	equal(t, p.touched(scopes["a"]), "a:r child:r")
	equal(t, p.touched(scopes["inner"]), "inner:r")
	equal(t, p.touched(scopes["b"]), "b:r")
	equal(t, scopes["b"].Uses["thing"] && !scopes["a"].Uses["thing"], true)
	equal(t, p.touched(observer.Copy("")), "after:r")
	equal(t, p.touched(observer.Whole()), "a:r after:r b:r before:r child:r inner:r")
	equal(t, len(observer.Take("unit/")), 0)
}

func TestWhatOneScopeHasMadeIsAnInputOfAnother(t *testing.T) {
	p := newPlace(t, "")
	observer, _ := p.run("(" + enter("maker") + "echo > made; cat made); (" + enter("user") + "cat made)")
	equal(t, p.touched(observer.Copy("maker")), "made:m")
	equal(t, p.touched(observer.Copy("user")), "made:r")
}

func TestAProcessWhoseParentHasGoneIsAnOrphan(t *testing.T) {
	testkit.Need(t, "perl")
	p := newPlace(t, "touch file")
	// The child makes no call that we see while its parent lives.
	observer, _ := p.run(enter("unit") +
		`perl -e '$parent = $$; exit if fork; 1 while getppid == $parent; -e "file"' | cat`)
	equal(t, p.touched(observer.Copy(observe.Orphans)), "file:r")
}

func TestSignalsToTheObserverDoNotEndIt(t *testing.T) {
	p := newPlace(t, "touch file")
	done := make(chan struct{})
	go func() {
		defer close(done)
		for t.Context().Err() == nil {
			_ = syscall.Kill(os.Getpid(), syscall.SIGURG)
		}
	}()
	t.Cleanup(func() { <-done })
	_, out := p.run(`look() { for i in $(seq 500); do test -e file || echo lost; done; }; exec 2>&1 3>&1
		look >&3 | look >&3 | look >&3 | look`)
	equal(t, out, "")
}

func TestTheEndOfABackgroundJobMakesNoFileSeemMissing(t *testing.T) {
	_, out := newPlace(t, "touch file").run(`for i in $(seq 200); do true & test -e file || echo lost; done; wait`)
	equal(t, out, "")
}

// waits ends only when the command is stopped.
const waits = "; mkfifo never; cat never"

func TestASecondObserverStopsTheCommand(t *testing.T) {
	observer, _ := newPlace(t, "").run("act observe" + waits)
	equal(t, observer.Disturbance(), "it observes processes itself")
}

func TestACallToAnIntolerantServerStopsTheCommand(t *testing.T) {
	p := newPlace(t, "")
	p.options.Intolerant = p.serve(p.addresses()["path"]).Addr().String()
	observer, _ := p.run("act dial,unix,socket" + waits)
	equal(t, observer.Disturbance(), "it calls actiond")
}

func TestASetuidProgramStopsTheCommandOfAnOrdinaryUser(t *testing.T) {
	if os.Geteuid() == 0 {
		repeatAsNobody(t)
		return
	}
	p := newPlace(t, "cp /bin/true program; chmod u+s program")
	observer, _ := p.run("./program" + waits)
	equal(t, observer.Disturbance(), "it starts "+p.dir+"/program, which needs more rights than its caller has")
}

func repeatAsNobody(t *testing.T) {
	const nobody = 65534
	self, err := os.Executable()
	must(t, err)
	p := newPlace(t, "cp '"+self+"' copy; chmod 755 . copy")
	test := exec.CommandContext(t.Context(), filepath.Join(p.dir, "copy"), "-test.timeout=1m", "-test.run=^"+t.Name()+"$")
	test.Dir, test.Env = p.dir, append(p.env(), "ACTIOND_TEST_NO_SKIP="+os.Getenv("ACTIOND_TEST_NO_SKIP"))
	test.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: nobody, Gid: nobody}}
	if out, err := test.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
}
