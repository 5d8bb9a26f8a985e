package fleet

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"actiond/internal/core/fault"
	"actiond/internal/run/executor"
	"actiond/internal/run/runner"
	"actiond/internal/run/schedule"
	"actiond/internal/sys/disk"
	"actiond/internal/sys/environ"
)

// held is a check that runs until it is stopped, and a quick one.
const held = `{held: 'echo early; sleep 600', quick: 'true'}`

func TestAnOrderGoesToAWorkerWithAllItsLabels(t *testing.T) {
	r := newRig(t, "{a: 'true'}")
	r.start(r.options("plain"))
	r.start(r.options("graphics", "gpu"))
	r.start(r.options("both", "GPU", "large"))
	equal(t, r.send(r.order(), "gpu", "large", runtime.GOOS), "both: a:passed")
	equal(t, r.Offers([]string{"gpu", "small"}), "false")
}

func TestOrdersSpreadOverWorkersBeforeTheyFillOne(t *testing.T) {
	r := newRig(t, held)
	wide := r.options("wide")
	wide.Slots = 2
	r.start(wide)
	r.start(r.options("narrow"))
	<-r.send(r.order("held")).started
	equal(t, r.send(r.order("quick")), "narrow: quick:passed")
	equal(t, []int{r.Workers()[0].Busy, r.Workers()[1].Busy}, "[1 0]")
}

func TestPatienceEndsOnlyWhileNoWorkerHasTheLabels(t *testing.T) {
	r := newRig(t, held)
	r.start(r.options("plain"))
	first := r.order("held")
	var release context.CancelFunc
	first.Jobs[0].Ctx, release = context.WithCancel(t.Context())
	defer release()
	<-r.send(first).started

	behind := newTrip().run(t.Context(), r, r.order("quick"), nil, 0)
	equal(t, <-behind.waiting, "waiting for a worker")
	late := r.send(r.order("quick"), "gpu")
	hopeless := newTrip().run(t.Context(), r, r.order("quick"), []string{"gpu"}, 300*time.Millisecond)
	equal(t, errors.Is(hopeless.wait().err, ErrNoWorker), "true")

	release()
	equal(t, behind, "plain: quick:passed")
	r.start(r.options("graphics", "gpu"))
	equal(t, late, "graphics: quick:passed")
}

func TestAnOrderThatIsCancelledWhileItWaitsTakesNoSlot(t *testing.T) {
	r := newRig(t, "{a: 'true'}")
	ctx, cancel := context.WithCancelCause(t.Context())
	waiter := newTrip().run(ctx, r, r.order(), nil, longPatience)
	<-waiter.waiting
	cancel(errors.New("superseded"))
	fails(t, waiter.wait().err, "superseded")
	r.start(r.options("one"))
	equal(t, r.send(r.order()), "one: a:passed")
}

func TestALostWorkerFinishesNothingAndLeavesTheFleet(t *testing.T) {
	r := newRig(t, held)
	stop := r.start(r.options("one"))
	running := r.send(r.order("held"))
	<-running.started
	stop()
	equal(t, errors.Is(running.wait().err, ErrLost), "true")
	equal(t, len(running.results), "0")
	r.until("the worker is gone", func() bool { return len(r.Workers()) == 0 })
}

func TestOrdersThatWaitGoByTheirPriority(t *testing.T) {
	r := newRig(t, held)
	trips := map[schedule.Priority]*trip{}
	for _, priority := range []schedule.Priority{schedule.Background, schedule.Queued, schedule.Awaited} {
		work := r.order("held")
		work.Priority = func() schedule.Priority { return priority }
		trips[priority] = r.send(work)
		<-trips[priority].waiting
	}
	r.start(r.options("one"))
	<-trips[schedule.Awaited].started
	r.start(r.options("two"))
	<-trips[schedule.Queued].started
	equal(t, len(trips[schedule.Background].started), "0")
}

func TestAnOrderIsTriedOnFiveWorkersAndNoMore(t *testing.T) {
	r := newRig(t, held)
	doomed := newTrip()
	doomed.retries = true
	doomed.run(t.Context(), r, r.order("held"), nil, longPatience)
	for number := range 5 {
		stop := r.start(r.options(fmt.Sprint("worker-", number)))
		<-doomed.started
		stop()
	}
	fails(t, doomed.wait().err, "worker-4", ErrLost.Error())
	equal(t, doomed.losses, "4")
}

func TestALogArrivesWhileItsJobRunsAndCancellingSparesTheOtherJobs(t *testing.T) {
	r := newRig(t, held)
	options := r.options("one")
	options.Slots = 2
	r.start(options)
	work := r.order()
	var cancel context.CancelCauseFunc
	work.Jobs[0].Ctx, cancel = context.WithCancelCause(t.Context())
	running := r.send(work)
	r.until("the first line is here", func() bool { return r.logOf(work.Jobs[0]) == "early\n" })
	cancel(errors.New("no longer wanted"))
	equal(t, running, "one: held:cancelled quick:passed")
	equal(t, running.results["held"].Reason, "no longer wanted")
}

func TestAJobThatWasCancelledBeforehandNeverStarts(t *testing.T) {
	r := newRig(t, held)
	r.start(r.options("one"))
	work := r.order("held")
	var cancel context.CancelFunc
	work.Jobs[0].Ctx, cancel = context.WithCancel(t.Context())
	cancel()
	ended := r.send(work)
	equal(t, ended, "one: held:cancelled")
	equal(t, len(ended.started), "0")
	equal(t, r.send(r.order("quick")), "one: quick:passed")
}

func TestAWorkerRunsNothingWhoseKeysTheDaemonHasPassesFor(t *testing.T) {
	r := newRig(t, "{a: 'true'}")
	r.start(r.options("one"))
	cached := newTrip()
	cached.cached = true
	work := r.order()
	equal(t, cached.run(t.Context(), r, work, nil, longPatience), "one:")
	ran := r.send(r.order())
	equal(t, ran, "one: a:passed")
	equal(t, slices.Equal(cached.keys, ran.keys), "true")
	equal(t, ran.keys[0] == work.Jobs[0].Check.Key, "false") // a pass there is none here
}

func TestEachOrderBringsItsOwnTreeAndTellsWhatItsChecksChanged(t *testing.T) {
	r := newRig(t, `{show: 'cat draft; git describe --tags', format: 'echo tidy > draft'}`)
	r.start(r.options("one"))
	r.sh("git tag v1")
	for _, text := range []string{"first", "second", "first"} {
		r.sh("echo " + text + " > draft")
		work := r.order("show")
		equal(t, r.send(work), "one: show:passed")
		equal(t, r.logOf(work.Jobs[0]), text+"\nv1\n")
	}
	equal(t, r.send(r.order("format")).wait().changed, "[draft]")
}

func TestATreeWithAFilterStaysHere(t *testing.T) {
	r := newRig(t, "{a: 'true'}")
	r.sh("echo '*.bin filter=lfs' > .gitattributes")
	equal(t, errors.Is(r.send(r.order()).wait().err, ErrNotPortable), "true")
}

func TestLogsAndArtifactsArriveWhole(t *testing.T) {
	r := newRig(t, `{a: {artifacts: [out], run: 'seq 100000; mkdir -p out/deep; seq 100000 > out/deep/large;
  touch out/empty out/program; chmod +x out/program; false'}}`)
	r.start(r.options("one"))
	work := r.order()
	ended := r.send(work)
	equal(t, ended, "one: a:failed")
	equal(t, ended.results["a"].Artifacts, "[out/deep/large out/empty out/program]")
	dir := runner.ArtifactDir(r.home.Job(work.Jobs[0].ID))
	r.sh("cd " + dir + "/out; seq 100000 | cmp - deep/large; test -x program -a -f empty -a ! -s empty -a ! -x empty")
	large, err := os.ReadFile(filepath.Join(dir, "out/deep/large"))
	r.must(err)
	equal(t, strings.HasPrefix(r.logOf(work.Jobs[0]), string(large)), "true")
}

func TestOutputsReachALaterStageOnAnotherWorker(t *testing.T) {
	r := newRig(t, `{build: 'mkdir dist; echo built > dist/app', deploy: 'grep -x built dist/app'}`)
	r.start(r.options("builder", "build"))
	r.start(r.options("deployer", "deploy"))
	dir := filepath.Join(t.TempDir(), "outputs")
	build, deploy := r.order("build"), r.order("deploy")
	build.Outputs, deploy.Outputs = executor.Outputs{Dir: dir, Save: true}, executor.Outputs{Dir: dir, Restore: true}
	equal(t, r.send(build, "build"), "builder: build:passed")
	equal(t, r.send(deploy, "deploy"), "deployer: deploy:passed")
	equal(t, r.send(r.order("deploy"), "deploy"), "deployer: deploy:failed") // they were that order's alone

	r.must(disk.RemoveAll(dir))
	lost := r.send(deploy, "deploy").wait()
	fails(t, lost.err, "outputs.tar")
	equal(t, len(lost.results), "0")
}

func TestACheckGetsWhatItAsksOfTheCallerAndNeverTheWorkersToken(t *testing.T) {
	r := newRig(t, `{a: {run: 'echo "$MODE,$UNASKED,$ACTIOND_WORKER_TOKEN,$HOME"', pass_env: [MODE, 'ACTIOND_W*']}}`)
	options := r.options("one")
	options.Env["ACTIOND_WORKER_TOKEN"] = options.Token
	r.start(options)
	work := r.order()
	work.Caller = work.Caller.With(environ.Env{"MODE": "strict", "UNASKED": "private"})
	equal(t, r.send(work), "one: a:passed")
	equal(t, r.logOf(work.Jobs[0]), "strict,,,"+options.Env["HOME"]+"\n")
}

func TestAWorkerGivesUpWhereTryingAgainCannotHelp(t *testing.T) {
	r := newRig(t, "{a: 'true'}")
	for want, spoil := range map[string]func(*WorkerOptions){
		"401 Unauthorized": func(o *WorkerOptions) { o.Token = Token("another") },
		"--server takes":   func(o *WorkerOptions) { o.Server = strings.TrimPrefix(o.Server, "http://") },
		"--ca":             func(o *WorkerOptions) { o.CAFile = r.source + "/.actiond.yml" },
	} {
		options := r.options("one")
		spoil(&options)
		err := RunWorker(t.Context(), options)
		fails(t, err, want)
		equal(t, fault.KindOf(err) == fault.Usage, "true")
	}
	equal(t, len(r.Workers()), "0")
}

func TestTheWorkersTokenFollowsTheDaemonsAndIsNotIt(t *testing.T) {
	equal(t, Token(daemonToken) == Token("another") || strings.Contains(Token(daemonToken), daemonToken), "false")
}
