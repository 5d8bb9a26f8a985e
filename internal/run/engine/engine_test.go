package engine

import (
	"context"
	"log/slog"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"

	"actiond/internal/core/verdict"
	"actiond/internal/run/schedule"
	"actiond/internal/store"
	"actiond/internal/sys/home"
	"actiond/internal/sys/proc"
	"actiond/internal/testing/testkit"
)

func TestMain(m *testing.M) {
	proc.SuperviseIfAsked()
	m.Run()
}

// rig is an engine with one slot. The check of each of its repositories tells the test
// what its file "label" says, and then waits to be let go.
type rig struct {
	*testing.T
	*Engine
	dir string
}

func newRig(t *testing.T) rig {
	r := rig{T: t, dir: t.TempDir()}
	state := home.Dir(filepath.Join(r.dir, "state"))
	r.must(state.Create())
	r.must(os.WriteFile(state.Path("config.json"), []byte(`{"slots": 1}`), 0o600))
	r.must(syscall.Mkfifo(filepath.Join(r.dir, "started"), 0o600))
	r.must(syscall.Mkfifo(filepath.Join(r.dir, "go"), 0o600))
	db, err := store.Open(t.Context(), testkit.Database(t))
	r.must(err)
	r.Engine = New(state, db, slog.New(slog.DiscardHandler))
	r.must(r.StartInline())
	t.Cleanup(func() {
		r.Close()
		db.Close()
	})
	return r
}

func (r rig) must(err error) {
	r.Helper()
	if err != nil {
		r.Fatal(err)
	}
}

// submit checks the repository with that label's first letter, after an edit.
func (r rig) submit(label string, request Request) string {
	r.Helper()
	const config = "detect: false\nchecks:\n  quick: {run: 'true', inputs: [.actiond.yml]}\n" +
		"  slow: cat label > ~/started; cat ~/go\n"
	request.Dir = filepath.Join(r.dir, label[:1])
	request.Env = []string{"PATH=" + os.Getenv("PATH"), "HOME=" + r.dir, "GIT_CONFIG_NOSYSTEM=1"}
	if request.Names == nil {
		request.Names = []string{"slow"}
	}
	create := exec.Command("git", "init", "-q", request.Dir)
	create.Env = request.Env
	r.must(create.Run())
	r.must(os.WriteFile(filepath.Join(request.Dir, ".actiond.yml"), []byte(config), 0o600))
	r.must(os.WriteFile(filepath.Join(request.Dir, "label"), []byte(label), 0o600))
	run, err := r.Submit(r.Context(), request)
	r.must(err)
	return run.RunID
}

// started waits for the check of that label to start.
func (r rig) started(want string) {
	r.Helper()
	label, err := os.ReadFile(filepath.Join(r.dir, "started"))
	r.must(err)
	if string(label) != want {
		r.Fatalf("%s started, not %s", label, want)
	}
}

func (r rig) letGo() { r.must(os.WriteFile(filepath.Join(r.dir, "go"), nil, 0o600)) }

// leave follows a run, and goes away before its end.
func (r rig) leave(id string) {
	ctx, cancel := context.WithCancel(r.Context())
	defer cancel()
	_, _ = r.Follow(ctx, id, nil, func(verdict.Run) bool { cancel(); return false })
}

func (r rig) verdict(id string) verdict.Run {
	r.Helper()
	run, err := r.Follow(r.Context(), id, nil, nil)
	r.must(err)
	return run
}

func TestAnEditSupersedesOnlyWhatNobodyWants(t *testing.T) {
	for name, c := range map[string]struct {
		request    Request
		then       func(rig, string)
		superseded bool
	}{
		"its follower has left":     {Request{}, rig.leave, true},
		"it runs in the background": {Request{Background: true}, func(r rig, id string) { r.Detach(id) }, true},
		"its caller will ask later": {Request{}, func(r rig, id string) { r.Detach(id) }, false},
		"its follower is to come":   {Request{}, func(rig, string) {}, false},
		"it has a check more":       {Request{Names: []string{"quick", "slow"}}, rig.leave, false},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := newRig(t)
			old := r.submit("a1", c.request)
			r.started("a1")
			c.then(r, old)
			newer := r.submit("a2", Request{})
			if !c.superseded {
				r.letGo()
			}
			if got := r.verdict(old); got.Success == c.superseded || c.superseded && got.Jobs[0].Reason != errSuperseded.Error() {
				t.Errorf("got %+v", got)
			}
			r.started("a2")
			r.letGo()
			if got := r.verdict(newer); !got.Success {
				t.Errorf("the newer run: %+v", got)
			}
		})
	}
}

func TestARunsPriorityFollowsWhoWaitsForIt(t *testing.T) {
	r := newRig(t)
	id := r.submit("a1", Request{Background: true})
	r.Detach(id)
	r.started("a1")
	expect := func(when string, want schedule.Priority) {
		t.Helper()
		if got := r.live.get(id).priority(); got != want {
			t.Errorf("%s: got %d, want %d", when, got, want)
		}
	}
	expect("in the background", schedule.Background)
	if joined := r.submit("a1", Request{}); joined != id {
		t.Fatal("an equal request has a run of its own")
	}
	expect("once asked for", schedule.Awaited)
	r.leave(id)
	expect("once left", schedule.Queued)
	r.letGo()
}
