package fleet

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/google/uuid"

	"actiond/internal/core/verdict"
	"actiond/internal/run/executor"
	"actiond/internal/run/plan"
	"actiond/internal/run/runner"
	"actiond/internal/sys/home"
)

// scripted connects a worker whose messages the test writes, and takes an order of one job as far as its start.
func (r *rig) scripted(work executor.Order) (orderClient, *trip) {
	r.t.Helper()
	w := &worker{WorkerOptions: r.options("scripted"), hello: hello{Name: "scripted"}, transport: &http.Transport{}}
	l, err := w.connect(r.t.Context())
	r.must(err)
	r.t.Cleanup(l.close)
	running := r.send(work)
	expect := func(want kind) message {
		received, err := l.receive()
		r.must(err)
		equal(r.t, received.Kind, string(want))
		return received
	}
	order := expect(kindOrder).Order
	l.send(message{Kind: kindKeys, List: []string{"key"}})
	expect(kindStart)
	return orderClient{w, l, order}, running
}

func (c orderClient) tryFile(jobID, query string) error {
	return c.call(context.Background(), http.MethodPut, ordersPath+c.order.Lease+"/jobs/"+jobID+"/file?"+query, strings.NewReader("x"), nil)
}

func TestAWorkerThatBreaksTheProtocolIsDroppedAndGivesNoResult(t *testing.T) {
	const own = "" // stands for the job's id
	passed := &verdict.Result{Outcome: verdict.Passed}
	for name, sent := range map[string]message{
		"an unknown kind":            {Kind: "hurray", Job: own},
		"the end before the results": {Kind: kindDone, Job: own},
		"no result":                  {Kind: kindFinished, Job: own},
		"no outcome":                 {Kind: kindFinished, Job: own, Result: &verdict.Result{}},
		"another job's result":       {Kind: kindFinished, Job: uuid.NewString(), Result: passed},
		"its keys again":             {Kind: kindKeys, Job: own, List: []string{"a"}},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, "{a: 'true'}")
			work := r.order()
			c, running := r.scripted(work)
			if sent.Job == own {
				sent.Job = work.Jobs[0].ID
			}
			c.link.send(sent)
			c.link.send(message{Kind: kindFinished, Job: work.Jobs[0].ID, Result: passed})
			c.link.send(message{Kind: kindDone})
			equal(t, errors.Is(running.wait().err, ErrLost), "true")
			equal(t, len(running.results), "0")
			equal(t, r.Offers(nil), "false")
		})
	}
}

func TestAWorkerReachesOnlyWhatItsOrderHasAndOnlyWhileItLasts(t *testing.T) {
	r := newRig(t, "{a: 'true'}")
	work, outside := r.order(), filepath.Join(t.TempDir(), "escaped")
	id := work.Jobs[0].ID
	c, running := r.scripted(work)
	for _, name := range []string{"", "artifacts", "artifacts/../../../escaped", "../escaped", outside, "seen.gob.gz"} {
		fails(t, c.tryFile(id, "name="+url.QueryEscape(name)), "400")
	}
	fails(t, c.tryFile(uuid.NewString(), "name=output.log"), "400")
	for _, route := range []string{"POST pack/1", "POST pack/-1", "GET outputs", "PUT outputs", "GET jobs/" + id + "/shares/0"} {
		method, path, _ := strings.Cut(route, " ")
		fails(t, c.request(t.Context(), method, path, encoded(nil), nil), "400")
	}
	for _, path := range []string{"%2E%2E/name", "a%2Fb/name", "repo/%2E%2E%2Fescaped"} {
		fails(t, c.call(t.Context(), http.MethodPut, shelvesPath+path, nil, nil), "400")
	}
	c.link.close()
	running.wait()
	fails(t, c.tryFile(id, "name=output.log"), "410")
	r.sh("cd " + string(r.home) + " && test ! -e escaped && test ! -e jobs && test ! -e " + outside)
}

func TestAResultKeepsNoArtifactOutsideItsFolderAndNoFileGetsASpecialMode(t *testing.T) {
	r := newRig(t, "{a: 'true'}")
	work := r.order()
	id := work.Jobs[0].ID
	c, running := r.scripted(work)
	r.must(c.tryFile(id, fmt.Sprint("name=artifacts/own&mode=", uint32(os.ModeSetuid|0o4700))))
	names := []string{"../../../token", "own", r.home.Path("token")}
	result := verdict.Result{Outcome: verdict.Passed, Artifacts: names}
	c.link.send(message{Kind: kindFinished, Job: id, Result: &result})
	c.link.send(message{Kind: kindDone})
	equal(t, running, "scripted: a:passed")
	equal(t, running.results["a"].Artifacts, "[own]")
	info, err := os.Stat(filepath.Join(runner.ArtifactDir(r.home.Job(id)), "own"))
	r.must(err)
	equal(t, info.Mode(), "-rwx------")
}

func TestAPassIsNotConfirmedUntilTheWorkerHasSaidThatNothingChanged(t *testing.T) {
	for want, last := range map[string]func(*link){
		ErrLost.Error():  (*link).close,
		"cannot compare": func(l *link) { l.send(message{Kind: kindDone, Text: "cannot compare"}) },
	} {
		t.Run(want, func(t *testing.T) {
			r := newRig(t, "{a: 'true'}")
			work := r.order()
			c, running := r.scripted(work)
			c.link.send(message{Kind: kindFinished, Job: work.Jobs[0].ID, Result: &verdict.Result{Outcome: verdict.Passed}})
			last(c.link)
			fails(t, running.wait().err, want)
		})
	}
}

func TestAWorkerRefusesAnOrderWhoseNamesLeaveItsFolder(t *testing.T) {
	id, one := uuid.NewString(), plan.Plan{Checks: make([]plan.Check, 1)}
	for _, c := range []struct {
		order order
		want  string
	}{
		{order{RepoID: "id", RepoName: "app"}, "malformed"},
		{order{RepoID: "id", RepoName: "app", JobIDs: []string{id, id}, Plan: one}, "malformed"},
		{order{RepoID: "id", RepoName: "app", JobIDs: []string{"../../up"}, Plan: one}, "malformed"},
		{order{RepoID: "../../up", RepoName: "app", JobIDs: []string{id}, Plan: one}, "cannot name a repository"},
		{order{RepoID: "id", RepoName: "../../../up", JobIDs: []string{id}, Plan: one}, "cannot name a repository"},
	} {
		root := t.TempDir()
		near, far := net.Pipe()
		daemon, l := newLink(near, longPatience), newLink(far, longPatience)
		orderClient{&worker{home: home.Dir(root + "/worker")}, l, &c.order}.carryOut()
		answer, _ := daemon.receive()
		daemon.close()
		l.close()
		equal(t, answer.Kind, string(kindDone))
		fails(t, errors.New(answer.Text), c.want)
		made, _ := os.ReadDir(root)
		equal(t, made, "[]")
	}
}

func TestAWorkerOfAnotherVersionIsTurnedAway(t *testing.T) {
	request, reply := httptest.NewRequest(http.MethodGet, connectPath, nil), httptest.NewRecorder()
	request.Header.Set(versionHeader, "0.0.1")
	New(home.Dir(t.TempDir()), nil).Handler(t.Context()).ServeHTTP(reply, request)
	equal(t, reply.Code, "426")
	fails(t, errors.New(reply.Body.String()), `"0.0.1"`, "the same version")
}

func TestALinkEndsOnWhatItCannotRead(t *testing.T) {
	t.Parallel()
	for want, sent := range map[string][]byte{
		"unreadable message": []byte("{\"kind\": 5}\n"),
		"too long":           bytes.Repeat([]byte(" "), maxMessage+1),
	} {
		near, far := net.Pipe()
		l := newLink(near, longPatience)
		go io.Copy(io.Discard, far) //nolint:errcheck // it takes the pings until the link ends
		_, _ = far.Write(sent)      // the link may end before all is read
		_, err := l.receive()
		l.close()
		fails(t, err, ErrLost.Error(), want)
	}
}

func TestPingsKeepAnIdleLinkAndSilenceEndsItForTheWorkerFirst(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		near, far := net.Pipe()
		daemon, worker := newLink(near, daemonPatience), newLink(far, workerPatience)
		defer daemon.close()
		defer worker.close()
		<-time.After(time.Hour)
		equal(t, errors.Join(daemon.ctx.Err(), worker.ctx.Err()), "<nil>")

		lasts := func(patience time.Duration) time.Duration {
			near, _ := net.Pipe()
			l, began := newLink(near, patience), time.Now()
			defer l.close()
			_, err := l.receive()
			fails(t, err, "nothing heard")
			return time.Since(began)
		}
		// The worker's last news may be a ping newer than the daemon's.
		equal(t, lasts(workerPatience)+pingInterval < lasts(daemonPatience), "true")
	})
}
