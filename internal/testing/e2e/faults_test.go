package e2e

import (
	"context"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"

	"actiond/internal/core/verdict"
	"actiond/internal/door/api"
	"actiond/internal/door/client"
	"actiond/internal/door/route"
	"actiond/internal/run/engine"
	"actiond/internal/testing/testkit"
)

var (
	faultRuns = flag.Int("fault-runs", 24, "how many runs the fault test submits on each database")
	faultSeed = flag.Uint64("fault-seed", 1, "the seed of its choices")
)

// trial is a project with three checks, and how to make a tree of it that is good, bad or sly.
// A bad tree fails; a sly one passes only by rewriting itself.
type trial struct {
	project files
	tree    func(kind string, number int) files
	verify  func(verdict.Run) // nil if the verdict says all
}

func TestEveryAcceptedRunGetsOneTrueVerdictWhateverIsKilled(t *testing.T) {
	t.Parallel()
	// The checks last long enough to be caught in the act.
	onEachDatabase(t, *faultRuns, nil, trial{
		project: config(`detect: false
checks:
  build: sleep 0.05; if grep -q sly source; then echo good > source; fi; cp source built
  test: {run: sleep 0.05; grep -q good built, needs: [build]}
  lint: sleep 0.05`),
		tree: func(kind string, number int) files { return files{"source": fmt.Sprintln(kind, number)} },
	})
}

func onEachDatabase(t *testing.T, runs int, env []string, tried trial) {
	for _, database := range []string{"SQLite", "PostgreSQL"} {
		t.Run(database, func(t *testing.T) {
			m := newMachine(t).with("ACTIOND_DATABASE_URL=").with(env...)
			var postgres *testkit.Postgres
			if database == "PostgreSQL" {
				postgres = testkit.StartPostgres(t)
				m = m.with("ACTIOND_DATABASE_URL=" + postgres.URL)
				t.Cleanup(m.stopDaemon) // before its database goes
			}
			runUnderFaults(m.team(), postgres, runs, tried)
		})
	}
}

func runUnderFaults(tm team, postgres *testkit.Postgres, runs int, tried trial) {
	t, daemon, random := tm.t, client.Existing(tm.home()), rand.New(rand.NewPCG(*faultSeed, 0))
	r := tm.repo("app", tried.project)
	startWorker := func(number int) *process {
		return tm.colleague(fmt.Sprint(number)).startWorkerOf(tm.url, fmt.Sprint(number), "--slots", "3")
	}
	workers := []*process{startWorker(0), startWorker(1)}
	truth, first, faults := map[string]verdict.Verification{}, map[string]verdict.Run{}, map[string]int{}
	observe := func() (unfinished int) {
		for id := range truth {
			if _, seen := first[id]; seen {
				continue
			}
			if run, err := route.GetRun.Call(t.Context(), daemon, id); err == nil && !run.Running {
				first[id] = run
			} else {
				unfinished++
			}
		}
		return unfinished
	}
	for n := 0; len(truth) < runs; n++ {
		kind := []string{"good", "good", "bad", "sly"}[random.IntN(4)]
		r.write(tried.tree(kind, n))
		ctx, cancel := context.WithTimeout(t.Context(), patience)
		run, err := route.StartRun.Call(ctx, daemon, route.Submission{Request: engine.Request{Dir: r.dir, Env: r.env}})
		cancel()
		must(t, err)
		truth[run.RunID] = map[string]verdict.Verification{"good": pass, "bad": fail, "sly": unknown}[kind]
		eventually(t, "the backlog is short", func() bool { return observe() <= 2 })

		switch choice := random.IntN(10); {
		case (choice == 3 || n == 5) && postgres != nil:
			faults["database"]++
			postgres.Crash()
			postgres.Start()
		case choice == 0:
			faults["daemon"]++
			tm.killDaemon()
			tm.actiond("start", "-d").exits(0)
		case choice <= 2:
			faults["worker"]++
			victim := choice - 1
			must(t, workers[victim].Process.Kill())
			workers[victim].wait()
			workers[victim] = startWorker(victim)
		}
	}
	eventually(t, "every run has ended", func() bool { return observe() == 0 })
	tm.killDaemon()
	tm.actiond("start", "-d").exits(0)
	for id, want := range truth {
		run, err := route.GetRun.Call(t.Context(), daemon, id)
		must(t, err)
		if run.Verification != want || outcomes(run) != outcomes(first[id]) || run.Duration != first[id].Duration || len(run.Jobs) != 3 {
			t.Errorf("run %s should be %s; it ended as %q and now reads %q (%s)", id, want, first[id].Summary, run.Summary, outcomes(run))
		}
		if tried.verify != nil {
			tried.verify(run)
		}
	}
	onWorkers := slices.DeleteFunc(tm.jobs("--limit", "1000"), func(job api.Action) bool { return job.Worker == "" })
	if len(onWorkers) == 0 || len(faults) < 2 {
		t.Errorf("too little happened: %d jobs on workers, faults %v", len(onWorkers), faults)
	}
	t.Logf("%d runs, with these kills: %v", len(truth), faults)
}

func TestHistoryCacheAndQueueMoveToPostgreSQL(t *testing.T) {
	m := newMachine(t).with("ACTIOND_DATABASE_URL=")
	postgres, gate := testkit.StartPostgres(t), m.gate("slow")
	t.Cleanup(m.stopDaemon) // before its database goes
	r := m.repo("app", config(`checks: {good: 'true', bad: 'echo "error: no luck"; false', slow: '%s'}`, gate.command()))
	before := r.check(fail, "good", "bad")
	check := r.startCheck("slow")
	gate.await()
	must(t, check.Process.Kill())
	check.wait()
	m.actiond("migrate", "--to", postgres.URL).exits(2).says("stop")
	m.killDaemon()
	lacks(t, m.actiond("migrate", "--to", "mysql://user:hunter2@host/db").exits(2).says("postgres://").stderr, "hunter2")
	m.actiond("migrate", "--to", postgres.URL).exits(0).says("2 runs")
	m.actiond("migrate", "--to", postgres.URL).exits(2).says("empty one")

	moved := r.with("ACTIOND_DATABASE_URL=" + postgres.URL)
	equal(t, outcomes(decode[verdict.Run](moved.actiond("show", "--json", before.RunID))), outcomes(before))
	equal(t, moved.daemon().Postgres, true)
	equal(t, outcomes(moved.check(pass, "good")), "good:cached")
	equal(t, len(moved.ledger("luck")), 1)
	gate.await()
	gate.open()
	moved.actiond("wait", moved.jobs("--check", "slow")[0].ID).exits(0)
	moved.with("ACTIOND_HOME=" + m.scratch("second")).actiond("list").exits(3).says("another actiond daemon uses this database")
}

func TestADamagedDatabaseIsReportedAndLeftAsItIs(t *testing.T) {
	m := newMachine(t).with("ACTIOND_DATABASE_URL=")
	r := m.repo("app", needsGood("good"))
	r.check(pass)
	m.actiond("stop").exits(0)
	damaged := strings.Repeat("junk", 1024) + m.read(m.home().Database())[4096:]
	must(t, os.WriteFile(m.home().Database(), []byte(damaged), 0o600))
	r.actiond("check").exits(3).says("engine.db", "damaged", "backup")
	equal(t, m.read(m.home().Database()) == damaged, true)
}
