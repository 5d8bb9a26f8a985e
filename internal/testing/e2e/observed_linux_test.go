package e2e

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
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

func TestACheckThatImportsTheUsersCheckoutDoesNotPassForAnotherTree(t *testing.T) {
	m := newToolMachine(t, systemPython)
	repo := m.repo("calc", files{
		"lib/calc.py": "SUM = 4\n", ".gitignore": "__pycache__\n",
		".actiond.yml": "checks:\n  own: PYTHONPATH=tests python3 -c 'import calc; assert calc.SUM == 3'\n",
	})
	site := strings.TrimSpace(m.sh("python3 -m site --user-site").stdout)
	m.write(files{site + "/calc.pth": repo.path("lib") + "\n"})
	repo.write(files{"lib/calc.py": "SUM = 3\n"})
	repo.check(pass) // which leaves bytecode, so that the next import does not open the source
	contains(t, jobOf(t, repo.check(unknown, "--rev", "HEAD"), "own").Reason, "lib/calc.py", "differs from the tree")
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
