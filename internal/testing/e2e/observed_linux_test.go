package e2e

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"

	"actiond/internal/testing/testkit"
)

func TestAPassThatAnotherServerHasHelpedWithHoldsForItsTreeOnly(t *testing.T) {
	testkit.Need(t, "curl")
	var isDown atomic.Bool
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		if isDown.Load() {
			w.WriteHeader(http.StatusServiceUnavailable)
		}
	}))
	defer server.Close()
	r := newMachine(t).repo("app", config("checks: {a: 'curl -sf --noproxy 127.0.0.1 %s'}", server.URL))
	r.check(pass)
	r.actiond("why").exits(0).says(fmt.Sprint("it connects to ", server.Listener.Addr()))
	equal(t, outcomes(r.check(pass)), "a:cached")
	isDown.Store(true)
	r.write(files{"README.md": ""})
	r.check(fail)
}

func TestACheckThatObservingDisturbsStartsAgainFromTheSameFiles(t *testing.T) {
	m := newMachine(t)
	r := m.repo("app", config("checks: {a: 'mkdir once && echo >> %s && actiond list'}", m.scratch("starts")))
	r.check(pass)
	equal(t, m.lines("starts"), 2)
	r.write(files{"README.md": ""})
	equal(t, outcomes(r.check(pass)), "a:passed")
	equal(t, m.lines("starts"), 3)
}
