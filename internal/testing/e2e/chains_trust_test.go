package e2e

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"actiond/internal/door/route"
	"actiond/internal/heal/chain"
	"actiond/internal/testing/githubfake"
)

const generatedJob = "  fresh:\n    runs-on: ubuntu-latest\n    steps:\n      - uses: actions/checkout@v4\n" +
	"      - run: sh generate.sh\n      - run: git diff --exit-code\n"

// generated is a project whose CI compares a file with what its generator makes of this text.
func generated(text string) files {
	return files{healedPath: healedFlow + generatedJob, "generate.sh": "cp source made\n", "source": text, "made": "first\n"}
}

func TestByDefaultOnlyAMechanicalFixIsPushed(t *testing.T) {
	r := newRig(t, mendingAgent, "PUSH_AGENT_FIXES=")
	broken := r.breakAdd("topic")
	equal(t, r.says(1, "passed CI").Attempts[0].Evidence, "tests")
	contains(t, r.repo.Pulls()[0].Body, "An agent wrote", "Evidence: tests alone")
	equal(t, r.repo.Head("topic"), broken)

	r.write(files{"state/config.json": "{}"})
	stale := r.repo.Push("stale", "Edit", generated("second\n"))
	attempt := r.reaches(2, chain.StateDone, "confirmed").Attempts[0]
	equal(t, fmt.Sprint(attempt.Evidence, attempt.AgentRuns), "mechanical0")
	equal(t, r.repo.Git("show", "stale:made")+r.commitsOn("stale", stale), "second1")

	r.breakAdd("other")
	contains(t, *r.reaches(3, chain.StateExhausted, "unfixed").LastError, "no agent can run")
}

func TestAPatchThatUndoesTheBranchIsNeverPushed(t *testing.T) {
	r := newRig(t, "sed -i 's/ - / + /' src/add.sh")
	r.repo.Push("topic", "Subtract [skip ci]", files{"src/add.sh": brokenAdd})
	head := r.repo.Push("topic", "More", files{"notes": "x"})
	r.says(1, "passed CI")
	contains(t, r.repo.Pulls()[0].Body, "needs a careful review", "it undoes a change")
	equal(t, r.repo.Head("topic"), head)
}

func TestAnAgentsAnswerEndsTheChainAndAnEarlierIssueHearsOfIt(t *testing.T) {
	r := newRig(t, "echo 'TEST OUT OF DATE: it subtracts now'", "RETRY_DELAYS_MIN=60,0")
	r.breakAdd("topic")
	r.says(1, "a fix is due")
	r.actiond("chains", "issue", "1").exits(0)
	r.actiond("chains", "retry", "1").exits(0)
	r.reaches(1, chain.StateExhausted, "unfixed")

	r.breakAdd("other")
	r.says(2, "a fix is due")
	r.actiond("chains", "issue", "2").exits(0)
	r.repo.Push("other", "Mend", files{"src/add.sh": soundAdd})
	for i, want := range []string{"it subtracts now", "the branch is green"} {
		eventually(t, "the issue has heard", func() bool { return len(r.repo.Issues()[i].Comments) == 1 })
		contains(t, r.repo.Issues()[i].Comments[0], "has ended", want)
	}
}

func TestAPullRequestIsHealedOnItsMergeCommit(t *testing.T) {
	flow := strings.Replace(healedFlow, "[push, workflow_dispatch]", "pull_request", 1)
	r := newRig(t, mendingAgent+"; sed -i 's/mul /product /' src/square.sh")
	unmarked := strings.Replace(flow, "# self-heal: true\n", "", 1)
	r.repo.Push("main", "Leave", files{healedPath: unmarked})
	alone := r.breakAdd("alone")
	square := r.repo.Push("square", "Square", files{"src/square.sh": "square() { mul $1 $1; }\n",
		"src/zz.sh": `[ "$(square 3)" = 9 ] || { echo '--- FAIL: TestSquare (0.00s)'; exit 1; }` + "\n"})
	// Only main has the marker, and a new name for mul.
	r.repo.Push("main", "Rename", files{healedPath: flow, "src/mul.sh": "product() { echo $(($1 * $2)); }\n",
		"tests/run.sh": strings.Replace(calculator()["tests/run.sh"], "(mul ", "(product ", 1)})

	r.repo.OpenPull("alone", "main")
	equal(t, r.reaches(1, chain.StateDone, "confirmed").Attempts[0].BringsBase, false)
	equal(t, r.commitsOn("alone", alone), "1")

	r.repo.OpenPull("square", "main")
	attempt := r.says(2, "passed CI").Attempts[0]
	if !attempt.Proved || !attempt.BringsBase || r.repo.Head("square") != square {
		t.Errorf("got %+v", attempt)
	}
	contains(t, r.repo.Pulls()[2].Body, "It also merges `main`")
}

func TestAJobThatMayFailIsNoCause(t *testing.T) {
	r := newRig(t, mendingAgent)
	const nightly = "  nightly:\n    runs-on: ubuntu-latest\n    strategy: {matrix: {new: [true]}}\n" +
		"    continue-on-error: ${{ matrix.new }}\n    steps:\n      - run: \"echo 'error: too new'; exit 1\"\n"
	r.repo.Push("topic", "Break", files{"src/add.sh": brokenAdd, healedPath: healedFlow + nightly})
	diagnosis := r.reaches(1, chain.StateDone, "confirmed").Diagnosis
	equal(t, len(diagnosis.Jobs), 1)
	contains(t, diagnosis.Notes[0], "continue-on-error", "nightly (true)")
}

func TestCancelledJobsAreToldApart(t *testing.T) {
	r := newRig(t, "true", "RETRY_DELAYS_MIN=60")
	cancelled := func(branch string, job githubfake.JobSpec) {
		job.Name, job.Conclusion = "unit", "cancelled"
		sha := r.repo.Push(branch, "Note [skip ci]", files{healedPath: strings.Replace(healedFlow, "    steps", "    timeout-minutes: 10\n    steps", 1)})
		r.repo.AddRun(githubfake.Run{Branch: branch, SHA: sha, Conclusion: "cancelled", Jobs: []githubfake.JobSpec{job}})
	}
	cancelled("waited", githubfake.JobSpec{Annotations: []githubfake.Annotation{
		{Message: "The job has exceeded the maximum execution time while awaiting a runner for 24h0m0s"}}})
	contains(t, r.reaches(1, chain.StateExhausted, "").Summary, "no runner took the job")

	r.github.Inject(githubfake.Fault{Path: "/annotations", Times: 1000, Status: 403})
	cancelled("stopped", githubfake.JobSpec{Log: "testing\n", Took: 9 * time.Minute})
	cancelled("hung", githubfake.JobSpec{Log: "testing\n", Took: 10*time.Minute + 15*time.Second})
	equal(t, r.says(2, "is due").HeadBranch, "hung")
}

func TestAFailedJobThatCannotBeFoundIsNamed(t *testing.T) {
	r := newRig(t, mendingAgent)
	sha := r.repo.Push("topic", "Break [skip ci]", files{"src/add.sh": brokenAdd})
	r.repo.AddRun(githubfake.Run{Branch: "topic", SHA: sha, Conclusion: "failure", Jobs: []githubfake.JobSpec{
		{Name: "unit", Conclusion: "failure", Log: "--- FAIL: TestAdd (0.00s)\n    run_test.go:3: wrong result\n"},
		{Name: "elsewhere / more", Conclusion: "failure", Log: "--- FAIL: TestAdd (0.00s)\n    run_test.go:3: wrong result\n--- FAIL: TestMore (0.00s)\n"},
	}})
	r.says(1, "passed CI")
	contains(t, r.repo.Pulls()[0].Body, "It is not proved", `"elsewhere / more" is no part of the proof`)
}

func TestNothingIsPublishedTwiceWheneverTheServiceIsKilled(t *testing.T) {
	r := newRig(t, mendingAgent, "PUSH_AGENT_FIXES=", "RETRY_DELAYS_MIN=0"+strings.Repeat(",0", 19), "MAX_AGENT_RUNS_PER_DAY=1000", often)
	random := rand.New(rand.NewPCG(*faultSeed, 0))
	var pid, left atomic.Int64 // how many more requests are answered before the kill
	killed := make(chan struct{}, 1)
	r.github.BeforeReply(func(method, path string) {
		cost := int64(1)
		if method != "GET" && !strings.HasSuffix(path, "upload-pack") {
			cost = 15 // a write is the worst moment
		}
		if left.Add(-cost) < 0 {
			if victim := pid.Swap(0); victim != 0 {
				_ = syscall.Kill(int(victim), syscall.SIGKILL)
				killed <- struct{}{}
			}
		}
	})
	kills := 0
	for round := range max(1, *faultRuns/24) {
		name := func(kind string) string { return fmt.Sprint(kind, round) }
		r.actiond("stop", "--force").exits(0)
		stale := r.repo.Push(name("stale"), "Edit", generated("second\n"))
		r.breakAdd(name("broken"))
		hopeless := githubfake.JobSpec{Name: "unit", Conclusion: "failure", Log: "git@github.com: Permission denied (publickey).\n"}
		r.repo.AddRun(githubfake.Run{Branch: name("secret"), SHA: r.repo.Push(name("secret"), "Note [skip ci]", nil), Conclusion: "failure", Jobs: []githubfake.JobSpec{hopeless}})
		atRest := func() (resting int) {
			chains, _ := route.ListChains.Call(t.Context(), r.client, route.ChainFilter{})
			for _, c := range chains {
				if c.State == chain.StateDone || c.State == chain.StateExhausted || strings.Contains(c.Summary, "passed CI") {
					resting++
				}
			}
			return resting
		}
		// Each life is likely to be longer than the last, or on a busy machine every attempt would be cut off.
		for isSpared, span := false, int64(30); !isSpared; span += span / 3 {
			r.actiond("chains", "list").exits(0) // a daemon that does not heal yet
			victim := r.daemon().PID
			left.Store(5 + random.Int64N(span))
			pid.Store(int64(victim))
			r.start(program, "start", "-d").wait()
			eventually(t, "it is killed, or at rest", func() bool { return pid.Load() == 0 || atRest() == 3*(round+1) })
			if isSpared = pid.Swap(0) != 0; !isSpared {
				<-killed
				kills++
				eventually(t, "the service is dead", func() bool { return !alive(victim) })
			}
		}
		equal(t, r.commitsOn(name("stale"), stale), "1")
		equal(t, fmt.Sprint(len(r.repo.Pulls()), len(r.repo.Issues()), len(r.repo.Issues()[round].Comments)), fmt.Sprint(round+1, round+1, 0))
		equal(t, len(r.repo.Git("for-each-ref", "--format=x", "refs/heads/actiond")), 2*round+1)
	}
	t.Logf("%d kills", kills)
}
