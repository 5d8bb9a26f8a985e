package e2e

import (
	"fmt"
	"net/http"
	"os"
	"strings"
	"testing"

	"actiond/internal/core/finding"
	"actiond/internal/core/verdict"
	"actiond/internal/forge/actions"
	fake "actiond/internal/testing/githubfake"
)

// watched is a clone of acme/widgets whose user is signed in to a fake GitHub.
type watched struct {
	shell
	server *fake.Server
	remote *fake.Repo
}

// newWatched also proves, for every test that uses it, that nothing but GET was sent.
func newWatched(t *testing.T) watched {
	m, server := newMachine(t), fake.New(t)
	w := watched{m.with(server.Env()[:2]...).repo("widgets", files{"README": ""}), server, server.Repo("acme/widgets")}
	w.git("remote", "add", "origin", server.URL+"/acme/widgets.git")
	w.write(files{m.scratch("bin/gh"): "#!/bin/sh\nexit 1\n"}) // no stored login
	t.Cleanup(func() { w.requests() })
	return w
}

func (w watched) requests() []fake.Request {
	requests := w.server.Requests()
	for _, request := range requests {
		if request.Method != http.MethodGet || request.Storage && request.Authorization != "" {
			w.t.Errorf("sent %+v", request)
		}
	}
	return requests
}

func (w watched) red(jobs ...fake.JobSpec) *fake.RunHandle {
	return w.remote.AddRun(fake.Run{Conclusion: "failure", Jobs: jobs})
}

func (s shell) diagnoseRun(args ...string) actions.Answer {
	s.t.Helper()
	return decode[actions.Answer](s.actiond(append([]string{"diagnose", "--json"}, args...)...).exits(0).says(`"repositoryWrites": false`))
}

func redJob(name, output string) fake.JobSpec {
	return fake.JobSpec{
		Name: name, Conclusion: "failure", Steps: []fake.Step{{Name: "Run the tests", Conclusion: "failure"}},
		Log: fake.Stamped(output + "##[error]Process completed with exit code 1.\n"),
	}
}

func TestDiagnoseFindsTheRunHoweverItIsNamed(t *testing.T) {
	w := newWatched(t)
	w.actiond("diagnose", "--json").exits(0).says(`"runId": 0`, `"conclusion": "none"`)
	run := w.red(redJob("test (1)", failedGoTest), redJob("test (2)", failedGoTest), redJob("lint", "a.go:3:1: undefined: x\n"), fake.JobSpec{Name: "test (3)", Conclusion: "cancelled"})
	other := w.remote.AddRun(fake.Run{Branch: "topic", Conclusion: "failure", Jobs: []fake.JobSpec{redJob("test", failedGoTest)}})
	outside := w.in(w.root)
	for _, c := range []struct {
		from shell
		args string
		run  int64
		jobs int
	}{
		{w.shell, "", run.ID, 2},
		{w.shell, "--branch topic", other.ID, 1},
		{outside, "--repo acme/widgets", other.ID, 1},
		{outside, fmt.Sprint("--repo acme/widgets --job LINT --run ", run.ID), run.ID, 1},
		{outside, run.URL(), run.ID, 2},
		{outside, run.JobURL(2), run.ID, 1},
	} {
		answer := c.from.diagnoseRun(append(strings.Fields(c.args), "--no-ledger")...)
		equal(t, fmt.Sprint(c.args, answer.RunID, len(answer.Jobs)), fmt.Sprint(c.args, c.run, c.jobs))
	}
	w.actiond("diagnose", "--no-ledger").exits(0).says(run.URL(), "cancelled, which is no cause: 1 job", "TestSum", "in 1 more: test (2)", "Run the tests", "undefined: x")
	if _, err := os.Stat(w.home().Path("engine.db")); err == nil {
		t.Error("the daemon was started")
	}
}

func TestEachAttemptOfARunCountsOnceInTheLedger(t *testing.T) {
	w := newWatched(t)
	run := w.red(redJob("test", failedGoTest))
	for range 2 {
		contains(t, w.diagnoseRun().Markdown, "first time seen")
	}
	run.Rerun()
	run.Finish("failure", redJob("test", failedGoTest))
	contains(t, w.diagnoseRun().Markdown, "seen 2×")
	contains(t, w.diagnoseRun(run.URL()+"/attempts/1").Markdown, "seen 2×")
	records := decode[[]finding.Record](w.actiond("ledger", "--json").exits(0))
	equal(t, fmt.Sprint(len(records), records[0].Count, records[0].LastRepo), "1 2acme/widgets")
}

func TestEachRefusalByGitHubHasItsOwnRemedy(t *testing.T) {
	w := newWatched(t)
	for _, command := range []string{"diagnose", "watch", "watch --commit HEAD"} {
		for _, c := range []struct{ env, args, cause, remedy string }{
			{"GH_TOKEN=", "", "there is no token", "gh auth login"},
			{"GH_TOKEN=made-up-and-expired", "", "rejected the token in GH_TOKEN", "renew it"},
			{"GH_TOKEN=" + fake.TokenWithoutActions, "", "may not read acme/widgets", "give it"},
			{"", "--repo acme/gadgets", "acme/gadgets was not found", "check its name"},
			{"", "--repo gadgets", "is not a repository", "OWNER/NAME"},
			{"", "--workflow nightly", "nightly", "workflow"},
		} {
			w.with(c.env).actiond(strings.Fields(command+" "+c.args)...).exits(2).says(c.cause, c.remedy)
		}
	}
	equal(t, strings.TrimSpace(w.actiond("watch", "list", "--json").stdout), "[]")
	w.actiond("diagnose", "--run", "7").exits(2).says("has no run 7", "check the id")
	w.actiond("diagnose", w.server.URL+"/acme/widgets/pull/7").exits(2).says("not the address of a run")
	w.actiond("diagnose", "7", "--repo", "acme/widgets").exits(2).says("--run ID")
	w.in(w.root).actiond("diagnose").exits(2).says("--repo OWNER/NAME", "- for standard input")
	w.red()
	w.actiond("diagnose", "--no-ledger").exits(0).says("could not start", ".github/workflows/ci.yml", "actiond check --workflow")
	w.server.Inject(fake.Fault{Times: 1, Status: http.StatusForbidden, RetryAfter: "90"})
	w.actiond("diagnose").exits(3).says("secondary rate limit", "try again in 1m")
	w.server.SetRemaining(0)
	w.actiond("diagnose").exits(3).says("hourly rate limit", "try again in")
}

func TestTheCauseOnGitHubIsFoundAmongNoiseAndLookalikes(t *testing.T) {
	w := newWatched(t)
	noisy := redJob("test", strings.Repeat("level=info msg=\"retrying after error\" ignored=true\n", 300)+failedGoTest)
	noisy.Log += fake.Stamped("Post job cleanup.\n" + strings.Repeat("Warning: failed to remove a temporary file\n", 600))
	w.red(noisy)
	equal(t, w.diagnoseRun("--no-ledger").Jobs[0].Signatures[0].Test, "TestSum")

	w.remote.Await(w.remote.Push("main", "Break", files{
		"output": "--- PASS: TestFailureIsHandled (0.00s)\n12 passed, 0 failed\n" + failedGoTest,
		ciFile:   jobWith("    - run: |\n        true || echo \"::error::timeout\"\n        cat output; exit 1\n"),
	}))
	signatures := w.diagnoseRun("--no-ledger").Jobs[0].Signatures
	equal(t, signatures[0].Test, "TestSum")
	for _, signature := range signatures {
		lacks(t, signature.Text, "timeout", "IsHandled", "0 failed")
	}
}

func TestALostLogAndARunningJobLoseNoOtherDiagnosis(t *testing.T) {
	w := newWatched(t)
	expired := redJob("ancient", "")
	expired.ExpiredLog = true
	w.remote.AddRun(fake.Run{Jobs: []fake.JobSpec{expired, redJob("test", failedGoTest), {Name: "slow"}}})
	shown := w.actiond("diagnose", "--no-ledger").exits(0).says("not finished yet: 1 job", "ancient", "GitHub has deleted the log", "TestSum")
	lacks(t, strings.ToLower(shown.stdout), "no failure")
}

func TestSettingsForGitHubComeFromTheConfiguration(t *testing.T) {
	w := newWatched(t)
	w.red(redJob("test", strings.Repeat("building\n", 100)+failedGoTest))
	settings := func(text string) { w.write(files{w.home().Path("config.json"): text}) }
	w.write(files{w.scratch("bin/my-gh"): "#!/bin/sh\necho " + fake.Token + "\n"})
	settings(`{"ghBin": "my-gh", "maxLogLines": 20, "ledgerEnabled": false, "pollIntervalSeconds": 7, "watchTimeoutMinutes": 2}`)
	job := w.with("GH_TOKEN=").diagnoseRun().Jobs[0]
	if lines := strings.Count(job.LogExcerpt, "\n") + 1; lines > 20 || job.Signatures[0].SeenCount > 0 {
		t.Errorf("got %d lines, seen %d times", lines, job.Signatures[0].SeenCount)
	}
	w.with("GH_TOKEN=").actiond("watch", "-d", "--json").exits(0).says(`"intervalSeconds": 7`, `"timeoutMinutes": 2`)
	for text, want := range map[string]string{
		`{"pollIntervalSeconds": 4}`: "pollIntervalSeconds must be at least 5",
		`{"watchTimeoutMinutes": 0}`: "watchTimeoutMinutes must be at least 1",
		`{"maxLogLines": 19}`:        "maxLogLines must be at least 20",
	} {
		settings(text)
		w.actiond("watch").exits(2).says("config.json", want)
	}
}

func TestJustAfterAPushTheOldGreenRunIsNoVerdict(t *testing.T) {
	w := newWatched(t)
	green := w.git("rev-parse", "HEAD")
	w.remote.AddRun(fake.Run{SHA: green, Conclusion: "success"})
	pushed := w.commit(files{"README": "broken"})
	w.actiond("diagnose").exits(0).says("your commit " + pushed[:8] + " has no run yet")
	w.requests()

	old := w.start(program, "watch", "--commit", "HEAD~", "--interval", "5")
	waiting := w.start(program, "watch", "--commit", "HEAD", "--interval", "5", "--json")
	asked := 0
	eventually(t, "both have asked once", func() bool { asked += len(w.requests()); return asked >= 2 })
	w.remote.AddRun(fake.Run{SHA: pushed, Conclusion: "failure", Jobs: []fake.JobSpec{redJob("test", failedGoTest)}})
	answer := decode[actions.CommitAnswer](waiting.wait().exits(1))
	equal(t, answer.Verification, verdict.Fail)
	equal(t, answer.Diagnosis.Jobs[0].Signatures[0].Test, "TestSum")
	old.wait().exits(0).says("PASS")
}

func TestDoctorNamesTheCredentialsForGitHubWithoutUsingThem(t *testing.T) {
	w := newWatched(t)
	found := w.doctor(0)
	contains(t, found, "GitHub OK the token in GH_TOKEN")
	lacks(t, found, fake.Token)
	contains(t, w.with("GH_TOKEN=").doctor(0), "GitHub INFO there is no token")
	contains(t, w.with("GH_APP_ID=1").doctor(0), "GitHub WARN GH_APP_ID is set, but there is no valid key")
	equal(t, len(w.requests()), 0)
}

func TestWithoutGitHubDiagnoseExplainsTheLastCheck(t *testing.T) {
	repo := newMachine(t).repo("app", oneCheck(`echo "error: the sums are wrong"; false`))
	repo.actiond("diagnose").exits(2).says("nothing has been checked here yet", "--repo OWNER/NAME")
	repo.check(fail)
	repo.actiond("diagnose").exits(0).says("the sums are wrong", "the last check")
}
