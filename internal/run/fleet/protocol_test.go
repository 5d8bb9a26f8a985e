package fleet

import (
	"bytes"
	"errors"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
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
func (r *rig) scripted(work executor.Order) (*link, *errand) {
	r.t.Helper()
	w := &worker{WorkerOptions: r.options("scripted"), hello: hello{Name: "scripted"}, transport: &http.Transport{}}
	l, err := w.connect(r.t.Context())
	r.must(err)
	r.t.Cleanup(l.close)
	running := r.send(work)
	expect := func(want kind) {
		received, err := l.receive()
		r.must(err)
		equal(r.t, received.Kind, string(want))
	}
	expect(kindOrder)
	l.send(message{Kind: kindKeys, List: []string{"key"}})
	expect(kindStart)
	return l, running
}

func TestAWorkerThatBreaksTheProtocolIsDroppedAndGivesNoResult(t *testing.T) {
	const own = "" // stands for the job's id
	passed := &verdict.Result{Outcome: verdict.Passed}
	for name, sent := range map[string]message{
		"an unknown kind":             {Kind: "hurray", Job: own},
		"the end before the results":  {Kind: kindDone, Job: own},
		"no result":                   {Kind: kindFinished, Job: own},
		"no outcome":                  {Kind: kindFinished, Job: own, Result: &verdict.Result{}},
		"another job's result":        {Kind: kindFinished, Job: uuid.NewString(), Result: passed},
		"a log under another name":    {Kind: kindLog, Job: "../escaped", Data: []byte("x")},
		"an artifact above its place": {Kind: kindArtifact, Job: own, Text: "../../../escaped", Data: []byte("x")},
		"an artifact without a name":  {Kind: kindArtifact, Job: own, Data: []byte("x")},
		"a repository that is none":   {Kind: kindWant, Job: own, Number: 1},
		"one below the first":         {Kind: kindWant, Job: own, Number: -1},
		"outputs that nobody wants":   {Kind: kindOutputs, Job: own},
		"outputs of no earlier stage": {Kind: kindWantOutputs, Job: own},
		"too many keys":               {Kind: kindKeys, Job: own, List: []string{"a", "b"}},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, "{a: 'true'}")
			work := r.order()
			l, running := r.scripted(work)
			if sent.Job == own {
				sent.Job = work.Jobs[0].ID
			}
			l.send(sent)
			l.send(message{Kind: kindFinished, Job: work.Jobs[0].ID, Result: passed})
			l.send(message{Kind: kindDone})
			equal(t, errors.Is(running.wait().err, ErrLost), "true")
			equal(t, len(running.results), "0")
			equal(t, r.Offers(nil), "false")
			r.sh("cd " + string(r.home) + " && test ! -e escaped && test ! -e jobs")
		})
	}
}

func TestAnArtifactWithAnAbsoluteNameIsNotWritten(t *testing.T) {
	r := newRig(t, "{a: 'true'}")
	work, outside := r.order(), filepath.Join(t.TempDir(), "escaped")
	l, running := r.scripted(work)
	l.send(message{Kind: kindArtifact, Job: work.Jobs[0].ID, Text: outside, Data: []byte("x")})
	fails(t, running.wait().err, "malformed")
	r.sh("test ! -e " + outside)
}

func TestAResultKeepsNoArtifactOutsideItsFolderAndNoFileGetsASpecialMode(t *testing.T) {
	r := newRig(t, "{a: 'true'}")
	work := r.order()
	id := work.Jobs[0].ID
	l, running := r.scripted(work)
	l.send(message{Kind: kindArtifact, Job: id, Text: "own", Number: int(os.ModeSetuid | 0o4700)})
	names := []string{"../../../token", "own", r.home.Path("token")}
	result := verdict.Result{Outcome: verdict.Passed, Artifacts: names}
	l.send(message{Kind: kindFinished, Job: id, Result: &result})
	l.send(message{Kind: kindDone})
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
			l, running := r.scripted(work)
			l.send(message{Kind: kindFinished, Job: work.Jobs[0].ID, Result: &verdict.Result{Outcome: verdict.Passed}})
			last(l)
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
		(&worker{home: home.Dir(root + "/worker")}).carryOut(l, &c.order)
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
	request, reply := httptest.NewRequest(http.MethodGet, Route, nil), httptest.NewRecorder()
	request.Header.Set(versionHeader, "0.0.1")
	New(home.Dir(t.TempDir()), nil).Serve(t.Context())(reply, request)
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
