package e2e

import (
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"

	"actiond/internal/core/verdict"
	"actiond/internal/door/api"
	"actiond/internal/forge/lgh"
	"actiond/internal/sys/git"
)

// connectedHub returns an LGH with the repository demo, and a service that has joined it.
func connectedHub(m shell, content files) (*hub, shell, web) {
	h := newHub(m)
	repo := h.add("demo", content)
	site := h.serve()
	h.listen()
	return h, repo, site
}

func TestPushToLGHIsCheckedAndReportedBack(t *testing.T) {
	m := newMachine(t)
	hold := m.gate("hold")
	h, repo, site := connectedHub(m, oneCheck(hold.command()+"; test ! -e broken"))
	repo.git("commit", "-q", "--amend", "-m", "Add the thing, Task: AB-12")
	good := push(repo)
	id := h.emit(good)
	hold.await()
	h.awaitStatus(good.New, "pending")
	equal(t, m.daemon().LGHConnected, true)
	equal(t, len(parse[[]api.Action](site.ask(200, "GET /api/actions/by-event/"+id))), 2) // the hold ends by itself
	hold.open()
	jobs := site.awaitEvent(id)
	equal(t, summary(jobs), "main/echo:passed main/unit:passed")
	job := jobs[0]
	equal(t, fmt.Sprintln(job.Repo, job.EventID, job.EventType, job.TriggerReason, job.Intent, job.CommitSHA, job.CommitAuthor, job.CompletedAt.IsZero()),
		fmt.Sprintln("demo.git", id, "git.push", "git.push", "AB-12", good.New, job.Commit.Author, false))
	h.awaitStatus(good.New, "success")
	equal(t, slices.Index(h.history("demo", good.New), "success"), len(h.history("demo", good.New))-1)
	contains(t, site.ask(200, "GET /api/lgh/status/demo/"+good.New).body, `"overall":"success"`)
	site.ask(404, "GET /api/lgh/status/demo/"+noCommit)
	contains(t, site.ask(200, "GET /api/lgh/ping").body, "online")

	repo.commit(files{"broken": ""})
	bad := push(repo)
	hold.open()
	equal(t, summary(site.awaitEvent(h.emit(bad))), "main/echo:passed main/unit:failed")
	h.awaitStatus(bad.New, "failure")
	equal(t, len(parse[[]api.Action](site.ask(200, "GET /api/actions?repo=demo.git"))), 4)
}

func TestUnknownVerdictNeverShowsGreenInLGH(t *testing.T) {
	h, repo, site := connectedHub(newMachine(t), files{"README": "nothing to check"})
	for _, c := range []struct {
		content files
		reason  string
	}{
		{nil, "no check applies"},
		{oneCheck("echo more >>README; cat README"), "changed 1 tracked file"},
		{files{".actiond.yml": "checks: ["}, "`actiond show "},
		{config("checks: {ship: {run: 'true', on: [tag]}}"), "no check applies"},
	} {
		repo.commit(c.content)
		change := push(repo)
		jobs := site.anonymous().awaitEvent(h.emit(change))
		failed := slices.DeleteFunc(jobs, func(job api.Action) bool { return job.Status != verdict.StatusFailed })
		equal(t, len(failed), 1)
		contains(t, failed[0].Progress, c.reason)
		h.awaitStatus(change.New, "error")
		lacks(t, fmt.Sprint(h.history("demo", change.New)), "success")
	}
}

func TestLGHUpWaitsForTheVerdictAfterTheLastJob(t *testing.T) {
	m := newMachine(t)
	hold := m.gate("hold")
	git, err := exec.LookPath("git")
	must(t, err)
	// Once the check has ended, this holds the git that looks for what it changed.
	m.write(files{"bin/git": fmt.Sprintf("#!/bin/sh\nif rm %s 2>/dev/null; then %s; fi\nexec %s \"$@\"\n",
		m.scratch("checked"), hold.command(), git)})
	h, repo, site := connectedHub(m, merged(oneCheck("echo more >>README; cat README; touch "+m.scratch("checked")), files{"README": ""}))
	change := push(repo)
	id := h.emit(change)
	hold.await()
	jobs := parse[[]api.Action](site.ask(200, "GET /api/actions/by-event/"+id))
	equal(t, summary(jobs), "main/echo:passed main/unit:passed main/verdict:main:running")
	equal(t, settled(jobs), false)
	h.awaitStatus(change.New, "pending")
	hold.open()
	equal(t, summary(site.awaitEvent(id)), "main/echo:passed main/unit:passed main/verdict:main:failed")
}

func TestPassOnOneBranchDoesNotCoverAnothersUnknown(t *testing.T) {
	h, repo, site := connectedHub(newMachine(t), files{".actiond.yml": "detect: false\nchecks:\n  unit: {run: 'true', refs: [refs/heads/main]}\n"})
	main := push(repo)
	site.awaitEvent(h.emit(git.RefChange{Ref: "refs/heads/draft", New: main.New}, main))
	eventually(t, "main's verdict is posted", func() (posted bool) {
		h.locked(func() {
			posted = slices.ContainsFunc(h.statuses["demo "+main.New], func(s lgh.Status) bool { return s.Name == "verdict:main" && s.Status == "success" })
		})
		return posted
	})
	equal(t, h.overall("demo", main.New), "error")
	lacks(t, fmt.Sprint(h.history("demo", main.New)), "success")
}

func TestRetryUpdatesLGHButCannotPassForAJobThatNeverRan(t *testing.T) {
	m := newMachine(t)
	h, repo, site := connectedHub(m, files{".actiond.yml": fmt.Sprintf(
		"detect: false\nchecks:\n  first: {run: 'test -e %s'}\n  second: {run: 'true', needs: [first]}\n", m.scratch("mended"))})
	change := push(repo)
	first := site.awaitEvent(h.emit(change))[0]
	h.awaitStatus(change.New, "failure")
	m.write(files{"mended": ""})
	m.actiond("retry", first.ID).exits(0)
	h.awaitStatus(change.New, "error")
	lacks(t, fmt.Sprint(h.history("demo", change.New)), "success")
	m.actiond("retry", first.RunID).exits(0)
	h.awaitStatus(change.New, "success")
}

func TestLGHUpIsAnsweredWithoutCredentials(t *testing.T) {
	h, repo, site := connectedHub(newMachine(t), oneCheck("true"))
	stock := site.anonymous().header("Host", "localhost:3000")
	stock.ask(401, "GET /api/actions?limit=1") // any answer tells it that we are there
	id := h.emit(push(repo))
	stock.awaitEvent(id)
	for _, job := range parse[[]map[string]any](stock.ask(200, "GET /api/actions/by-event/"+id)) {
		for field := range job {
			contains(t, "id action plugin_name status progress", field)
		}
	}
	equal(t, stock.ask(200, "GET /api/actions/by-event/unheard-of").body, "[]\n")
}

func TestEachKindOfPush(t *testing.T) {
	h, repo, site := connectedHub(newMachine(t), files{".actiond.yml": "detect: false\nchecks:\n  unit: {run: 'true'}\n  ship: {run: 'true', on: [tag]}\n"})
	main := push(repo)
	repo.git("tag", "-a", "-m", "annotated", "v1")
	repo.git("checkout", "-qb", "dev")
	repo.commit(files{"dev": ""})
	dev := push(repo)
	repo.git("push", "-q", "lgh", "v1")

	equal(t, summary(site.awaitEvent(h.emit(main, dev))), "dev/echo:passed dev/unit:passed main/echo:passed main/unit:passed")
	tagged := site.awaitEvent(h.emit(git.RefChange{Ref: "refs/tags/v1", New: repo.git("rev-parse", "v1")}))
	equal(t, summary(tagged), "v1/echo:passed v1/ship:passed")
	equal(t, tagged[0].CommitSHA+tagged[0].EventType, main.New+"git.tag")
	equal(t, summary(site.awaitEvent(h.emit(git.RefChange{Ref: "refs/heads/dev", New: noCommit}))), "dev/echo:passed dev/verdict:dev:failed")
	equal(t, summary(site.awaitEvent(h.emit(git.RefChange{Ref: "refs/notes/commits", New: main.New}))),
		"/echo:passed /verdict:refs/notes/commits:failed")
	h.awaitStatus(main.New, "success")
	h.awaitStatus(dev.New, "success")

	var many []git.RefChange
	for i := range 103 {
		many = append(many, git.RefChange{Ref: fmt.Sprint("refs/heads/b", i), New: main.New})
	}
	jobs := site.awaitEvent(h.emit(many...))
	equal(t, len(jobs), 202)
	contains(t, jobs[200].Error, "3 more")
}

func TestBadEventsAreSkippedOrBecomeErrorJobs(t *testing.T) {
	h, repo, site := connectedHub(newMachine(t), oneCheck("true"))
	for _, line := range []string{"not json", "{}", "", `{"id":7}`, "\xff\x00", strings.Repeat("x", 9<<20)} {
		h.announce(line)
		h.record(line)
	}
	change := push(repo)
	for _, name := range []string{"stranger", "../../src/demo"} {
		id, line := eventLine(name, change)
		h.announce(line)
		jobs := site.awaitEvent(id)
		equal(t, jobs[0].Outcome, verdict.Error)
		contains(t, jobs[0].Error, "unknown repository", "lgh add")
		lacks(t, site.anonymous().ask(200, "GET /api/actions/by-event/"+id).body, h.root)
	}
	for _, commit := range []string{strings.Repeat("a", 40), "--output=x"} {
		jobs := site.awaitEvent(h.emit(git.RefChange{Ref: change.Ref, New: commit}))
		equal(t, jobs[0].Outcome, verdict.Error)
		contains(t, jobs[0].Error, commit)
	}
	id, line := eventLine("demo", change)
	h.record(line)
	equal(t, summary(site.awaitEvent(id)), "main/echo:passed main/unit:passed")
	h.actiond("log", "--layer", "event").says("skipped a line that is no event", "the limit is")
}

func TestWorkingCopysSwitchesHoldForItsPushes(t *testing.T) {
	m := newMachine(t)
	m.write(files{"state/config.json": `{"plugins": {"mine": {"command": "true", "triggers": ["git.push"]}}}`})
	h, repo, site := connectedHub(m, files{"README": ""})
	change := push(repo)
	contains(t, summary(site.awaitEvent(h.emit(change))), "main/mine:passed")
	repo.actiond("plugins", "disable", "mine").exits(0)
	lacks(t, summary(site.awaitEvent(h.emit(change))), "mine")
}

func TestPushThatAwaitsApprovalIsPendingUntilApprovedOrSuperseded(t *testing.T) {
	h, repo, site := connectedHub(newMachine(t), files{".actiond.yml": "detect: false\nchecks:\n  deploy: {run: 'true', approval: true}\n"})
	waiting := func() (job api.Action) {
		id := h.emit(push(repo))
		eventually(t, "it waits", func() bool {
			jobs := parse[[]api.Action](site.ask(200, "GET /api/actions?status=needs_approval&event="+id))
			if len(jobs) > 0 {
				job = jobs[0]
			}
			return len(jobs) > 0
		})
		h.awaitStatus(job.CommitSHA, "pending")
		return job
	}
	older := waiting()
	repo.commit(nil)
	newer := waiting()
	h.awaitStatus(older.CommitSHA, "error")
	site.ask(200, "POST /api/actions/"+newer.ID+"/approve")
	h.awaitStatus(newer.CommitSHA, "success")
}

func TestRepoRootHoldsRepositoriesThatTheMappingsLack(t *testing.T) {
	h := newHub(newMachine(t))
	repo := h.repo("projects/unmapped", oneCheck("true"))
	site := h.serve("--repo-root", "projects")
	id, line := eventLine("unmapped", git.RefChange{Ref: "refs/heads/main", New: repo.git("rev-parse", "HEAD")})
	h.record(line)
	equal(t, summary(site.awaitEvent(id)), "main/echo:passed main/unit:passed")
}

func TestNewerPushCancelsTheOlderButNotTheOtherWayRound(t *testing.T) {
	m := newMachine(t)
	hold := m.gate("hold")
	h, repo, site := connectedHub(m, oneCheck(hold.command()))
	first := push(repo)
	older := h.emit(first)
	hold.await()
	repo.commit(files{"more": ""})
	newer := h.emit(push(repo))
	jobs := site.awaitEvent(older)
	equal(t, summary(jobs), "main/echo:passed main/unit:cancelled")
	contains(t, jobs[0].Progress, "superseded")
	h.awaitStatus(first.New, "error")
	hold.await()

	late := h.emit(first) // as the log brings one that the socket dropped
	hold.await()
	hold.open()
	hold.open()
	site.awaitEvent(late)
	equal(t, summary(site.awaitEvent(newer)), "main/echo:passed main/unit:passed")
}

func TestCatchingUpLosesAndDoublesNothing(t *testing.T) {
	h := newHub(newMachine(t))
	repo := h.add("demo", oneCheck("true"))
	var ids []string
	next := func() string {
		repo.git("checkout", "-qb", fmt.Sprint("b", len(ids)))
		repo.commit(nil)
		id, line := eventLine("demo", push(repo))
		ids = append(ids, id)
		return line
	}
	h.record(next()) // history, from before the first start
	site := h.serve()
	h.listen()
	both := next()
	h.announce(both)
	h.record(both)
	site.awaitEvent(ids[1])

	h.close() // LGH restarts, and takes a push before we are back
	h.record(next())
	h.listen()
	h.announce(next()) // we die before the log has this one
	site.awaitEvent(ids[3])
	pid := h.daemon().PID
	must(t, syscall.Kill(pid, syscall.SIGKILL))
	eventually(t, "the daemon is gone", func() bool { return !alive(pid) })
	h.close()
	h.record(strings.Replace(both, ids[1], ids[3], 1))
	h.record(next())
	must(t, os.Rename(h.eventLog(), h.eventLog()+".20270102-030405"))
	h.record(next())

	h.locked(func() { h.down = true }) // LGH starts us before it opens its port
	site = h.serve()
	h.listen()
	h.announce(strings.Replace(both, `"payload":{`, `"payload":{"_replayed":true,`, 1))
	h.announce(next())
	for _, id := range slices.Backward(ids[1:]) {
		equal(t, len(site.awaitEvent(id)), 2)
	}
	equal(t, len(parse[[]verdict.Run](site.ask(200, "GET /api/runs"))), len(ids)-1)
	h.locked(func() { h.down = false })
	h.awaitStatus(repo.git("rev-parse", "HEAD"), "success")
}

func TestInterruptedPushRunsAgainWithTheServicesSecrets(t *testing.T) {
	m := newMachine(t).with("DEPLOY_TOKEN=made-up-secret-value")
	hold := m.gate("hold")
	h, repo, _ := connectedHub(m, files{".actiond.yml": fmt.Sprintf(
		"detect: false\nchecks:\n  unit: {run: '%s; test -n \"$DEPLOY_TOKEN\"', pass_env: [DEPLOY_TOKEN]}\n", hold.command())})
	change := push(repo)
	id := h.emit(change)
	hold.await()
	pid := h.daemon().PID
	must(t, syscall.Kill(pid, syscall.SIGTERM))
	eventually(t, "the daemon is gone", func() bool { return !alive(pid) })
	hold.open()
	equal(t, summary(h.serve().awaitEvent(id)), "main/echo:passed main/unit:passed")
	h.awaitStatus(change.New, "success")
}

func TestPushAdoptsTheRunThatAwaitsIt(t *testing.T) {
	m := newMachine(t)
	h, repo, site := connectedHub(m, oneCheck("echo >>"+m.scratch("tally")))
	run := repo.with("TZ=Pacific/Auckland").check(verdict.Pass)
	site.ask(200, "POST /api/runs/"+run.RunID+"/expect-push")
	change := push(repo)
	jobs := site.awaitEvent(h.emit(change))
	equal(t, jobs[0].RunID, run.RunID)
	h.awaitStatus(change.New, "success")
	equal(t, m.lines("tally"), 1)

	site.awaitEvent(h.emit(change)) // a run stands for one push only
	equal(t, m.lines("tally"), 2)
	repo.write(files{"draft": ""})
	site.ask(409, "POST /api/runs/"+repo.check(verdict.Pass).RunID+"/expect-push")
}

func TestBareRepositoryIsCheckedByItsHook(t *testing.T) {
	m := newMachine(t)
	hold := m.gate("hold")
	repo, bare := m.repo("app", oneCheck("test -e quick || { "+hold.command()+"; }")), m.in("central.git")
	m.git("init", "-q", "--bare", bare.dir)
	former := "#!/bin/sh\ncat >>" + m.scratch("seen") + "\n"
	bare.write(files{"hooks/post-receive": former})
	bare.actiond("hook", "install").exits(0).says("post-receive")

	repo.sh("git push " + bare.dir + " main").exits(0).says("checking in the background")
	hold.await()
	repo.commit(files{"quick": ""})
	repo.sh("git push " + bare.dir + " main").exits(0)
	jobs := decode[[]api.Action](m.actiond("list", "--json", "--repo", "central", "--check", "unit"))
	m.actiond("wait", jobs[0].ID).exits(0)
	m.actiond("wait", jobs[1].ID).exits(3).says("superseded")
	equal(t, m.lines("seen"), 2)
	bare.actiond("hook", "uninstall").exits(0)
	equal(t, bare.read("hooks/post-receive"), former)
}

// The captured events name commits that we do not have, so each gets one of ours.
func TestCapturedLGHTraffic(t *testing.T) {
	captured, err := os.ReadFile("../../../../shared/reference/lgh-captures/socket-stream.jsonl")
	if err != nil {
		t.Skip("no captures beside the checkout")
	}
	h, repo, site := connectedHub(newMachine(t), oneCheck("true"))
	other := h.add("my.app", oneCheck("true"))
	commits := map[string]string{"demo": push(repo).New, "my.app": push(other).New}
	events := map[string]bool{}
	for line := range strings.Lines(string(captured)) {
		event, err := lgh.Parse([]byte(line))
		must(t, err)
		h.announce(regexp.MustCompile(`"new":"0*[1-9a-f][0-9a-f]*"`).ReplaceAllString(string(event.Raw), `"new":"`+commits[event.Repo]+`"`))
		var want []api.Action
		for _, change := range event.Changes {
			name := strings.TrimPrefix(strings.TrimPrefix(strings.TrimPrefix(change.Ref, "refs/heads/"), "refs/tags/"), "refs/notes/commits")
			want = append(want, api.Action{Branch: name, Name: "echo", Outcome: verdict.Passed})
			if event.Type == "git.push" && change.New != noCommit && name != "" {
				want = append(want, api.Action{Branch: name, Name: "unit", Outcome: verdict.Passed})
			} else {
				unchecked := verdict.Run{Ref: change.Ref}.VerdictName()
				want = append(want, api.Action{Branch: name, Name: unchecked, Status: verdict.StatusFailed})
			}
		}
		equal(t, summary(site.awaitEvent(event.ID)), summary(want))
		events[event.ID] = true
	}
	equal(t, len(events), 14)
	h.awaitStatus(commits["demo"], "success") // the tags, to which nothing applies, have not spoilt it

	removed, err := os.ReadFile("../../../../shared/reference/lgh-captures/events-repo-removed.jsonl")
	must(t, err)
	h.record(strings.TrimSpace(string(removed)))
	eventually(t, "the removal is logged", func() bool { return strings.Contains(h.read(h.home().DaemonLog()), "repo.removed") })
}

func TestANewRepositoryGetsOnlyEcho(t *testing.T) {
	h := newHub(newMachine(t))
	h.add("demo", oneCheck("false"))
	site := h.serve()
	h.record(`{"id": "added", "type": "repo.added", "repo": "demo", "payload": {"source": "/src/demo"}}`)
	jobs := site.awaitEvent("added")
	equal(t, summary(jobs), "/echo:passed /verdict::failed")
	equal(t, jobs[0].TriggerReason, "repo.added")
	contains(t, jobs[0].Result.Summary, "repo.added", "in demo, event added")
	agent := h.mcp("--toolsets", "all")
	agent.call("actiond_actions_list", nil).says(jobs[0].ID)
	for _, tool := range []string{"actiond_action_get", "actiond_job_wait"} {
		agent.call(tool, arguments{"id": jobs[0].ID}).says(`"plugin_name":"echo"`, `"status":"done"`)
	}
	agent.call("actiond_job_log", arguments{"id": jobs[0].ID}).says(jobs[0].ID)
	agent.call("actiond_diagnose", arguments{"job_id": jobs[0].ID}).says(`"analysis":null`)
}
