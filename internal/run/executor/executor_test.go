package executor

import (
	"log/slog"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"testing"

	"actiond/internal/core/check"
	"actiond/internal/core/verdict"
	"actiond/internal/run/plan"
	"actiond/internal/sys/environ"
	"actiond/internal/sys/git"
	"actiond/internal/sys/home"
	"actiond/internal/sys/proc"
)

func TestMain(m *testing.M) {
	proc.SuperviseIfAsked()
	m.Run()
}

// record notes the outcome of each job, and which of the checks had run when it started.
type record struct {
	mu       sync.Mutex
	ran      string // a file that the checks append their names to
	sawEnded map[string][]string
	outcomes []verdict.Outcome
}

func (*record) Waiting(Item, string) {}

func (*record) Failing(Item, string) {}

func (r *record) Started(job Item) {
	r.mu.Lock()
	defer r.mu.Unlock()
	names, _ := os.ReadFile(r.ran)
	r.sawEnded[job.ID] = strings.Fields(string(names))
}

func (r *record) Finished(_ Item, result verdict.Result, _ string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.outcomes = append(r.outcomes, result.Outcome)
}

func TestAJobThatWaitsForItsTurnHoldsNoSlotAndHasNotStarted(t *testing.T) {
	source, state := t.TempDir(), home.Dir(t.TempDir())
	if out, err := exec.Command("sh", "-c", `cd "$0" && git init -q && touch file && mkfifo "$1"`, source, state.Path("meeting")).CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	env := environ.Env{"PATH": os.Getenv("PATH"), "HOME": string(state)}
	repo, err := git.NewLibrary(state.Repos()).Find(t.Context(), source, env)
	if err != nil {
		t.Fatal(err)
	}
	order := Order{Repo: repo, Caller: env}
	if order.Snapshot, err = repo.Snapshot(t.Context()); err != nil {
		t.Fatal(err)
	}
	add := func(name, turn, run string) {
		c := check.New(name, check.Custom, run)
		c.Exclusive = turn
		order.Jobs = append(order.Jobs, Item{ID: name, Check: plan.Check{Check: c}, Ctx: t.Context()})
	}
	// Whichever has the first turn ends only once "free" has had the other slot.
	inTurn := []string{"a", "b", "c", "d"}
	for _, name := range inTurn {
		add(name, "shared", `test -e ~/ran || cat ~/meeting; echo `+name+` >> ~/ran`)
	}
	add("free", "", "echo > ~/meeting")
	observer := &record{ran: state.Path("ran"), sawEnded: map[string][]string{}}
	executor := New(state, 2, slog.New(slog.DiscardHandler))
	defer executor.Close()
	if _, err := executor.Execute(t.Context(), order, observer); err != nil {
		t.Fatal(err)
	}
	if want := slices.Repeat([]verdict.Outcome{verdict.Passed}, len(order.Jobs)); !slices.Equal(observer.outcomes, want) {
		t.Fatalf("outcomes: %v", observer.outcomes)
	}
	names, _ := os.ReadFile(observer.ran)
	for i, name := range strings.Fields(string(names)) {
		if saw := observer.sawEnded[name]; len(saw) != i {
			t.Errorf("%s had turn %d, but was called started after %v", name, i+1, saw)
		}
	}
}
