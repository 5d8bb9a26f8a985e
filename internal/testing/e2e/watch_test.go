package e2e

import (
	"fmt"
	"net/http"
	"os"
	"strings"
	"testing"

	"actiond/internal/door/client"
	"actiond/internal/door/route"
	"actiond/internal/forge/actions"
	"actiond/internal/heal/watch"
	fake "actiond/internal/testing/githubfake"
)

func (s shell) detachWatch(args ...string) watch.View {
	s.t.Helper()
	return decode[watch.View](s.actiond(append([]string{"watch", "-d", "--json", "--interval", "5"}, args...)...).exits(0))
}

// watchState asks the daemon that is up, and never starts one.
func (s shell) watchState(id string) watch.View {
	s.t.Helper()
	view, err := route.GetWatch.Call(s.t.Context(), client.Existing(s.home()), id)
	must(s.t, err)
	return view
}

func TestAnIdleWatchCostsNoQuotaKeepsTheDaemonAndFiresOnANewFailure(t *testing.T) {
	w := newWatched(t)
	w.red(redJob("old", "error: long known\n"))
	slow := w.remote.AddRun(fake.Run{})
	view := w.with("ACTIOND_IDLE_TIMEOUT=200ms").detachWatch()
	daemon := w.daemon().PID
	w.requests()
	var idle []fake.Request
	eventually(t, "it has read its three lists again", func() bool { idle = append(idle, w.requests()...); return len(idle) >= 3 })
	for _, request := range idle {
		equal(t, request.Status, http.StatusNotModified)
	}
	equal(t, w.daemon().PID, daemon)

	slow.Finish("failure", redJob("test", failedGoTest))
	w.actiond("watch", "wait", view.JobID[:8]).exits(1).says("CI failed on main", "TestSum", "first time seen", "actiond diagnose "+slow.URL())
	ended := decode[watch.View](w.actiond("watch", "show", view.JobID, "--json").exits(0))
	equal(t, fmt.Sprint(ended.State, len(ended.Detections)), "completed1")
	contains(t, ended.Markdown, "TestSum", ended.Detections[0].Next)
	host := strings.TrimPrefix(w.server.URL, "http://")
	equal(t, ended.Detections[0].Next, fmt.Sprintf(`call ci_diagnose with repo="%s/acme/widgets" runId=%d`, host, slow.ID))
	w.actiond("ledger").exits(0).says("TestSum")
	lacks(t, w.stored(), fake.Token)
	eventually(t, "the daemon leaves", func() bool { return !alive(daemon) })
}

func TestAWatchSurvivesTheDaemonsDeathOnWhateverCredentialsAreLeft(t *testing.T) {
	w := newWatched(t)
	// The first watch's caller comes back. The second's does not, and the next daemon's token is for another GitHub.
	attended, orphan := w.detachWatch(), w.detachWatch()
	lacks(t, w.stored(), fake.Token)
	w.killDaemon()
	run := w.red(redJob("test", failedGoTest))
	elsewhere := fake.New(t)
	w.with(elsewhere.Env()[0], "GH_TOKEN=made-up-for-elsewhere").actiond("watch", "list").exits(0).says("watching")
	w.requests()

	found := decode[watch.View](w.actiond("watch", "wait", attended.JobID, "--json").exits(1))
	equal(t, found.Detections[0].RunID, run.ID)
	eventually(t, "the other has ended", func() bool { return !w.watchState(orphan.JobID).Watching })
	w.actiond("watch", "wait", orphan.JobID).exits(3).says("FAILED", "restarted", "start the watch again", "there is no token")
	lacks(t, fmt.Sprint(w.requests()), "made-up-for-elsewhere")
	equal(t, len(elsewhere.Requests()), 0)
}

func TestAContinuousWatchGoesOnWithTheNextDaemonsOwnToken(t *testing.T) {
	w := newWatched(t)
	view := w.detachWatch("--continuous", "--branch", "main")
	w.killDaemon()
	w.remote.AddRun(fake.Run{Branch: "topic", Conclusion: "failure"})
	for range 12 { // more than one answer holds
		w.red()
	}
	service := w.serve()
	first := parse[watch.View](service.ask(200, "POST /api/watches/"+view.JobID+"/wait"))
	equal(t, fmt.Sprint(first.Watching, first.Detected, len(first.Detections)), "true 12 10")
	service.ask(200, "POST /api/watches/"+view.JobID+"/cancel")
	equal(t, len(decode[watch.View](w.actiond("watch", "wait", view.JobID, "--json").exits(1)).Detections), 12)
}

func TestAWatchCanBeReadAndEndedThroughEveryDoor(t *testing.T) {
	w := newWatched(t)
	service := w.serve()
	started := service.ask(200, "POST /api/watches", `{"repo": "acme/widgets"}`)
	contains(t, started.body, `"watching":true`, `"repositoryWrites":false`, `"intervalSeconds":30`, `"timeoutMinutes":60`, `"once":true`)
	path := "/api/watches/" + parse[watch.View](started).JobID
	equal(t, parse[watch.View](service.ask(200, "POST "+path+"/wait", `{"timeoutSeconds": 1}`)).State, actions.Watching)
	w.actiond("stop").exits(2).says("watching GitHub", "--force")
	for range 2 {
		equal(t, parse[watch.View](service.ask(200, "POST "+path+"/cancel")).State, actions.WatchKilled)
	}
	equal(t, parse[watch.View](service.ask(200, "GET "+path)).Watching, false)
	service.ask(404, "GET /api/watches/abcdef")
	service.ask(400, "POST /api/watches")
	service.anonymous().ask(401, "GET /api/watches")
	w.actiond("watch", "--interval", "4").exits(2).says("from 5 seconds")
	w.actiond("watch", "--timeout", "-1").exits(2).says("from 1 minute")
	w.actiond("watch", "--no-daemon").exits(2).says("leave out --no-daemon")

	live := func() int { return strings.Count(service.ask(200, "GET /api/watches").body, `"watching":true`) }
	w.detachWatch()
	foreground := w.start(program, "watch")
	eventually(t, "both are live", func() bool { return live() == 2 })
	must(t, foreground.Process.Signal(os.Interrupt))
	foreground.wait().exits(3)
	w.actiond("stop", "--force").exits(0)
	lacks(t, w.actiond("watch", "list").exits(0).says("the daemon was stopped", "cancelled").stdout, "watching")
}
