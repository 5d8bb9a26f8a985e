package proc

import (
	"bytes"
	"context"
	"errors"
	"io"
	"os"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"actiond/internal/sys/world"
)

func TestMain(m *testing.M) {
	SuperviseIfAsked()
	m.Run()
}

func newPool(t *testing.T) *Pool {
	pool := &Pool{}
	t.Cleanup(pool.Close)
	return pool
}

func script(text string, out io.Writer) Command {
	return Command{Argv: []string{"/bin/sh", "-c", text}, Dir: "/", Env: []string{"PATH=" + os.Getenv("PATH")}, Stdout: out}
}

func run(t *testing.T, pool *Pool, command Command) (Exit, string) {
	t.Helper()
	var out bytes.Buffer
	command.Stdout = &out
	exit, err := pool.Run(t.Context(), command)
	if err != nil {
		t.Fatal(err)
	}
	return exit, strings.TrimSpace(out.String())
}

func TestAnExitSaysHowTheCommandEnded(t *testing.T) {
	pool := newPool(t)
	for text, want := range map[string]Exit{"true": {}, "exit 7": {Code: 7}, "kill -KILL $$": {Code: 137, Signal: "SIGKILL"}} {
		if got, _ := run(t, pool, script(text, nil)); got != want {
			t.Errorf("%s: got %+v, want %+v", text, got, want)
		}
	}
}

func TestBothStreamsArriveInOrderAndTheInputEnds(t *testing.T) {
	command := script("echo 1; echo 2 >&2; cat", nil)
	command.Stdin = []byte("3")
	if _, out := run(t, newPool(t), command); out != "1\n2\n3" {
		t.Fatalf("got %q", out)
	}
}

func TestAChildThatHoldsTheOutputEndsWithTheCommand(t *testing.T) {
	_, out := run(t, newPool(t), script("trap '' TERM; sleep 600 & echo $!", nil))
	pid, err := strconv.Atoi(out)
	if err != nil || syscall.Kill(pid, 0) == nil {
		t.Fatalf("process %q lives on (%v)", out, err)
	}
}

// cancelling ends a context at the first output.
type cancelling context.CancelFunc

func (c cancelling) Write(p []byte) (int, error) {
	c()
	return len(p), nil
}

func TestACommandThatIgnoresTermIsKilled(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	exit, err := newPool(t).Run(ctx, script("trap '' TERM; echo ready; sleep 600", cancelling(cancel)))
	if want := (Exit{Code: 137, Signal: "SIGKILL", Stopped: true}); err != nil || exit != want {
		t.Fatalf("got %+v, %v", exit, err)
	}
}

func TestAMissingProgramIsAnErrorAndSpoilsNoLaterCommand(t *testing.T) {
	pool := newPool(t)
	_, err := pool.Run(t.Context(), Command{Argv: []string{"/no/such/program"}, Dir: "/", Stdout: io.Discard})
	if err == nil || !strings.Contains(err.Error(), "/no/such/program") {
		t.Fatalf("got %v", err)
	}
	if _, out := run(t, pool, script("echo fine", nil)); out != "fine" {
		t.Fatalf("got %q", out)
	}
}

func TestOneCommandsLimitsReachNoOther(t *testing.T) {
	pool, plain := newPool(t), script("umask; ulimit -Hn", nil)
	_, before := run(t, pool, plain)
	limited := plain
	limited.Limits = world.Current().Limits
	limited.Limits.Umask, limited.Limits.Files = 0o057, world.Limit{100, 200}
	if _, out := run(t, pool, limited); out != "0057\n200" {
		t.Errorf("with limits: got %q", out)
	}
	if _, after := run(t, pool, plain); after != before {
		t.Errorf("afterwards: got %q, want %q", after, before)
	}
}

func TestACommandIsAskedToStopBeforeItIsKilled(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	exit, err := newPool(t).Run(ctx, script("trap 'exit 0' TERM; sleep 600 & echo ready; wait", cancelling(cancel)))
	if want := (Exit{Stopped: true}); err != nil || exit != want {
		t.Fatalf("got %+v, %v", exit, err)
	}
}

func TestOutputThatCannotBeStoredStopsTheCommandWithThatError(t *testing.T) {
	reader, closed := io.Pipe()
	reader.Close()
	_, err := newPool(t).Run(t.Context(), script("echo lost; sleep 600", closed))
	if !errors.Is(err, io.ErrClosedPipe) {
		t.Fatalf("got %v", err)
	}
}
