package proc

import (
	"bufio"
	"context"
	"io"
	"os"
	"os/exec"
	"syscall"
	"testing"
	"time"
)

const (
	// family starts a child, a grandchild that loses its parent, and one that leaves the group too. All ignore TERM.
	family = `trap '' TERM; sleep 600 & (sleep 600 &); setsid sh -c 'sleep 600 &'; echo ready; `

	ownerVariable = "ACTIOND_TEST_OWNER"
)

// lifeline returns a file for a command to inherit, and a function that returns once every process with it has ended.
func lifeline(t *testing.T) (path string, awaitEnd func()) {
	path = t.TempDir() + "/lifeline"
	if err := syscall.Mkfifo(path, 0o600); err != nil {
		t.Fatal(err)
	}
	reader, err := os.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { reader.Close() })
	return path, func() {
		t.Helper()
		_ = reader.SetReadDeadline(time.Now().Add(time.Minute)) // which only turns a hang into a failure
		if said, err := io.ReadAll(reader); err != nil || string(said) != "held\n" {
			t.Fatalf("a process lives on, or none held the file: %q, %v", said, err)
		}
	}
}

func holding(path string) string { return "exec 9>" + path + "; echo held >&9; " }

func TestAllOfACommandsProcessesEndWithIt(t *testing.T) {
	path, awaitEnd := lifeline(t)
	if exit, _ := run(t, newPool(t), script(holding(path)+family+"exit 3", nil)); exit.Code != 3 {
		t.Errorf("got %+v", exit)
	}
	awaitEnd()
}

func TestAllOfACommandsProcessesEndWhenItIsCancelled(t *testing.T) {
	path, awaitEnd := lifeline(t)
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	if _, err := newPool(t).Run(ctx, script(holding(path)+family+"wait", cancelling(cancel))); err != nil {
		t.Fatal(err)
	}
	awaitEnd()
}

func TestACommandsGroupEndsWhenItsSupervisorIsKilled(t *testing.T) {
	path, awaitEnd := lifeline(t)
	// The supervisor has named the command to its owner by the time that it has reaped an orphan.
	const text = `orphan=$(true & echo $!); while kill -0 $orphan; do :; done; sleep 600 & kill -KILL $PPID; wait`
	if _, err := newPool(t).Run(t.Context(), script(holding(path)+text, io.Discard)); err == nil {
		t.Error("there was no error")
	}
	awaitEnd()
}

func TestAllOfACommandsProcessesEndWhenItsOwnerIsKilled(t *testing.T) {
	if path := os.Getenv(ownerVariable); path != "" {
		_, err := newPool(t).Run(t.Context(), script(holding(path)+family+"wait", os.Stdout))
		t.Fatalf("the owner was not killed: %v", err)
	}
	path, awaitEnd := lifeline(t)
	owner := exec.Command(os.Args[0], "-test.run=^"+t.Name()+"$")
	owner.Env = append(os.Environ(), ownerVariable+"="+path)
	out, err := owner.StdoutPipe()
	if err == nil {
		err = owner.Start()
	}
	if err != nil {
		t.Fatal(err)
	}
	line, _ := bufio.NewReader(out).ReadString('\n')
	_ = owner.Process.Kill()
	_ = owner.Wait()
	if line != "ready\n" {
		t.Fatalf("the owner said %q", line)
	}
	awaitEnd()
}
