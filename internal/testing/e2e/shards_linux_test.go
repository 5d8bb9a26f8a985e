package e2e

import (
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"

	"actiond/internal/core/verdict"
)

const shardAlways = "ACTIOND_SHARDING=always"

func (tm team) colleagues(names ...string) map[string]*process {
	tm.t.Helper()
	workers := map[string]*process{}
	for _, name := range names {
		workers[name] = tm.colleague(name).startWorkerOf(tm.url, name)
		eventually(tm.t, "worker "+name+" has joined", func() bool { return tm.knows(name) })
	}
	return workers
}

func (tm team) dismiss(workers map[string]*process) {
	tm.t.Helper()
	for name, worker := range workers {
		must(tm.t, worker.Process.Signal(syscall.SIGTERM))
		worker.wait().exits(0)
		eventually(tm.t, "worker "+name+" has left", func() bool { return !tm.knows(name) })
	}
}

// suite makes test units that each run a script of shell, and pass if that does.
type suite struct {
	program, command string
	base             files
	unit             func(name, script string) files
}

var (
	goSuite = suite{"go", "go test -v ./...", files{"go.mod": goModule}, func(name, script string) files {
		return files{name + "/" + name + "_test.go": goTest(name, fmt.Sprintf(`exec.Command("sh", "-c", %q).Run() == nil`, script), "os/exec")}
	}}
	vitestSuite = suite{"vitest", "vitest run --globals", files{"package.json": "{}", ".gitignore": "node_modules\n"}, scriptTest}
	jestSuite   = suite{"jest", "jest --runInBand", files{"package.json": `{"jest": {}}`}, scriptTest}
)

func scriptTest(name, script string) files {
	const text = "test('it', () => expect(require('child_process').spawnSync('sh', ['-c', %q]).status).toBe(0));\n"
	return files{name + ".test.js": fmt.Sprintf(text, script)}
}

// noted is a unit that also notes its name in the machine's file `ran`.
func (s suite) noted(m shell, name, script string) files {
	return s.unit(name, fmt.Sprintf("echo %s >>%s; %s", name, m.scratch("ran"), script))
}

func (s suite) project(m shell, command string, names ...string) files {
	project := testCommand(command).and(s.base)
	for _, name := range names {
		project.and(s.noted(m, name, "true"))
	}
	return project
}

// ranSince returns what has been noted since the last call.
func (s shell) ranSince() string {
	names := strings.Fields(s.read(s.scratch("ran")))
	s.write(files{s.scratch("ran"): ""})
	slices.Sort(names)
	return strings.Join(names, " ")
}

func newShardingTeam(t *testing.T, program string) team {
	return newRunnerMachine(t, program).with(shardAlways, "ACTIOND_LEARN=off").team()
}

func TestASuiteIsSpreadOverWorkersAndComesBackAsOneJob(t *testing.T) {
	for _, s := range []suite{goSuite, vitestSuite, jestSuite} {
		t.Run(s.program, func(t *testing.T) {
			tm := newShardingTeam(t, s.program)
			workers := tm.colleagues("one", "two", "three")
			r := tm.repo("app", s.project(tm.shell, s.command+" && echo then >>"+tm.scratch("ran"), "a", "b", "c", "d"))
			job := jobOf(t, r.check(pass), "test")
			equal(t, tm.ranSince(), "a b c d then")
			equal(t, fmt.Sprint(job.Units.Ran, job.Units.Shares, job.Tests.Run), "4 3 4")
			equal(t, strings.Count(r.actiond("tests", job.ID).exits(0).stdout, "passed"), 4)
			contains(t, r.actiond("why", "test").exits(0).stdout, "in 3 shares", "(on t")

			// Whichever share it is in, a failure is the job's, and nothing comes after it.
			for _, broken := range []string{"a", "b"} {
				r.write(s.noted(tm.shell, "a", ": "+broken).and(s.noted(tm.shell, "b", ": "+broken)).and(s.noted(tm.shell, broken, "false")))
				job = jobOf(t, r.check(fail), "test")
				equal(t, tm.ranSince(), "a b")
				equal(t, fmt.Sprint(job.Units.Shares, job.Tests.Run, job.Tests.Failed, len(job.Diagnosis.Signatures)), "2 4 1 1")
				for file := range s.unit(broken, "") {
					equal(t, job.Diagnosis.Signatures[0].File, file)
				}
			}

			tm.dismiss(workers)
			tm.colleagues("new")
			r.git("checkout", ".")
			r.write(s.noted(tm.shell, "c", ": edited"))
			equal(t, jobOf(t, r.check(pass), "test").Tests.Run, 4)
			equal(t, tm.ranSince(), "c then")
		})
	}
}

func TestAUnitsPassServesAnotherWorkerOnlyIfWhatItReadIsTheSameThere(t *testing.T) {
	tm := newRunnerMachine(t, "go").with("ACTIOND_LEARN=off").team()
	setup := files{".actiond.yml": "detect: false\nsetup: echo made > generated\nchecks: {test: go test ./...}", ".gitignore": "generated"}
	r := tm.repo("app", goSuite.project(tm.shell, "", "a").and(setup).and(goSuite.noted(tm.shell, "b", "grep -q good ~/setting")))
	for _, c := range []struct {
		worker, setting, ran string
		want                 verdict.Verification
	}{{"one", "good", "a b", pass}, {"same", "good", "", pass}, {"other", "evil", "b", fail}} {
		tm.colleague(c.worker).write(files{"setting": c.setting})
		workers := tm.colleagues(c.worker)
		r.write(files{"README": c.worker})
		r.check(c.want)
		equal(t, tm.ranSince(), c.ran)
		tm.dismiss(workers)
	}
}

func TestALostWorkerCostsOnlyItsShare(t *testing.T) {
	for _, lost := range []string{"the job's own", "a helper"} {
		t.Run(lost, func(t *testing.T) {
			tm := newShardingTeam(t, "go")
			workers, gate := tm.colleagues("one", "two"), tm.gate("both")
			// Of units that have never run, the first stays with the job.
			project := goSuite.project(tm.shell, goSuite.command)
			r := tm.repo("app", project.and(goSuite.noted(tm.shell, "a", gate.command())).and(goSuite.noted(tm.shell, "b", gate.command())))
			check := r.startCheck()
			pids := []int{gate.await(), gate.await()}
			victim, want := tm.jobs()[0].Worker, "a a b"
			if lost == "a helper" {
				victim, want = map[string]string{"one": "two", "two": "one"}[victim], "a b b"
			}
			must(t, workers[victim].Process.Kill())
			eventually(t, "its unit has gone", func() bool { return !alive(pids[0]) || !alive(pids[1]) })
			gate.open()
			gate.await()
			gate.open()
			equal(t, jobOf(t, check.wait().verdict(pass), "test").Tests.Run, 2)
			equal(t, tm.ranSince(), want)
		})
	}
}

func TestAShareRunsOnlyWhereItsRunnerWouldDoTheSame(t *testing.T) {
	tm := newShardingTeam(t, "go")
	tm.colleagues("one")
	tm.colleague("odd").with("PATH=/odd:"+envOf(tm.shell, "PATH")).startWorkerOf(tm.url, "odd")
	eventually(t, "the odd worker has joined", func() bool { return tm.knows("odd") })
	then := " && echo then >>" + tm.scratch("ran")
	r := tm.repo("app", goSuite.project(tm.shell, goSuite.command+then, "a", "b"))
	equal(t, jobOf(t, r.check(pass), "test").Tests.Run, 2)
	equal(t, tm.ranSince(), "a b then")
	lacks(t, r.actiond("why", "test").exits(0).stdout, "(on ")

	// Not even the job's own worker can repeat this one, so it starts over, and stays whole from then on.
	r.write(testCommand("SEED=$$ " + goSuite.command + then))
	equal(t, jobOf(t, r.check(pass), "test").Tests.Run, 2)
	equal(t, len(strings.Fields(tm.ranSince())), 4)
	equal(t, jobOf(t, r.check(pass, "--force"), "test").Units.Shares, 0)
	equal(t, tm.ranSince(), "a b then")
}

func envOf(s shell, name string) string { return strings.TrimSpace(s.sh("echo $" + name).stdout) }

func TestASmallSuiteStaysWhole(t *testing.T) {
	tm := newRunnerMachine(t, "go").with("ACTIOND_LEARN=off").team()
	tm.colleagues("one", "two")
	r := tm.repo("app", goSuite.project(tm.shell, goSuite.command, "a", "b"))
	for range 2 {
		equal(t, jobOf(t, r.check(pass, "--force"), "test").Units.String(), "2 packages ran, 0 reused")
	}
	tm.actiond("stop").exits(0)
	tm.with("ACTIOND_SHARDING=sometimes").actiond("start", "-d").exits(2).says("auto, always or off")
}

func TestEveryShardedRunGetsOneTrueVerdictWhateverIsKilled(t *testing.T) {
	if t.Parallel(); testing.Short() {
		t.Skip("it spends its time in test runners")
	}
	var sharded atomic.Int64
	t.Cleanup(func() {
		if t.Logf("%d jobs were sharded", sharded.Load()); sharded.Load() == 0 {
			t.Error("no suite was sharded")
		}
	})
	project := config("detect: false\nchecks: {build: 'true', test: {run: %s, needs: [build]}, lint: 'true'}", goSuite.command).and(goSuite.base)
	for _, name := range []string{"a", "b", "c"} {
		project.and(goSuite.unit(name, "if grep -q sly source; then echo good > source; fi; grep -q good source"))
	}
	onEachDatabase(t, *faultRuns/2, []string{shardAlways, "ACTIOND_LEARN=off"}, trial{
		project: project,
		tree: func(kind string, number int) files {
			tree := files{}
			for i, name := range []string{"a", "b", "c"} {
				tree[name+"/source"] = fmt.Sprintln(map[bool]string{true: kind, false: "good"}[i == number%3], number)
			}
			return tree
		},
		verify: func(run verdict.Run) {
			job := jobOf(t, run, "test")
			if job.Tests == nil || job.Tests.Run != 3 || job.Tests.Failed != map[bool]int{true: 1}[run.Verification == fail] {
				t.Errorf("run %s, which is %s, counts %v", run.RunID, run.Verification, job.Tests)
			}
			if job.Units != nil && job.Units.Shares > 0 {
				sharded.Add(1)
			}
		},
	})
}
