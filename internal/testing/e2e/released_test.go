package e2e

import (
	"database/sql"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"

	"actiond/internal/core/finding"
	"actiond/internal/sys/git"
)

// The jobs in testdata/released-state.txtar.
const (
	releasedPassed  = "f217262c"
	releasedFailed  = "5cfc6a15"
	releasedWaiting = "d162aab9"
)

// releasedMachine has the state folder, the repository and the hook that the first release left behind.
func releasedMachine(t *testing.T) shell {
	m := newMachine(t).with("ACTIOND_DATABASE_URL=")
	repo := m.in("app")
	id := git.Location{CommonDir: repo.path(".git")}.ID()
	place := strings.NewReplacer("$ROOT", m.root, "$REPO", id)
	archive, err := txtar.ParseFile("testdata/released-state.txtar")
	must(t, err)
	must(t, os.Mkdir(m.path("state"), 0o700))
	for _, file := range archive.Files {
		m.write(files{place.Replace(file.Name): place.Replace(string(file.Data))})
	}
	db, err := sql.Open("sqlite", m.path("state/engine.db"))
	must(t, err)
	_, err = db.ExecContext(t.Context(), m.read("engine.sql"))
	must(t, err)
	must(t, db.Close())

	m.sh("git init -q app && cd app && git fast-import --quiet < ../app.fast-export && git reset -q --hard").exits(0)
	// Only the state folder has the uncommitted tree on which a job failed.
	repo.write(files{"data": "bad\n"})
	repo.with("GIT_INDEX_FILE="+m.path("index"), "GIT_OBJECT_DIRECTORY="+m.path("state/workspaces/app-"+id+"/objects")).
		sh("git add -A && git write-tree").exits(0)
	repo.git("checkout", "data")

	hook, err := os.ReadFile("testdata/released-hooks/own-pre-push")
	must(t, err)
	repo.write(files{".git/hooks/pre-push": string(hook)})
	return repo
}

func TestTheRepositoryIDOfTheFirstReleaseIsKept(t *testing.T) {
	equal(t, git.Location{CommonDir: "/home/user/app/.git"}.ID(), "54c510c44e")
}

func TestTheStateFolderOfTheFirstReleaseOpensWhole(t *testing.T) {
	repo := releasedMachine(t)
	repo.actiond("list").exits(0).says(releasedPassed, releasedFailed, releasedWaiting, "needs approval")
	repo.actiond("token").exits(0).says("MADEUPTOKEN")
	repo.actiond("log", releasedFailed).exits(0).says("error: bad sums")
	shown := repo.actiond("show", releasedPassed).exits(0).stdout
	_, artifact, _ := strings.Cut(shown, "\nartifact ")
	equal(t, repo.read(strings.TrimSpace(artifact)), "report\n")

	repo.actiond("retry", releasedFailed).exits(1).says("error: bad sums")
	ledger := decode[[]finding.Record](repo.actiond("ledger", "--json").exits(0))
	equal(t, len(ledger), 1)
	equal(t, ledger[0].Count, 2)

	repo.actiond("approve", releasedWaiting).exits(0)
	repo.actiond("log", releasedWaiting).exits(0).says("built by 00592faf") // and not by a second build
	equal(t, outcomes(repo.check(pass, "spelling")), "spelling:passed")
}

// Such a daemon stays while it is busy, and has fewer routes.
func TestADaemonOfTheFirstReleaseIsNamedWhenItLacksACommand(t *testing.T) {
	m := newMachine(t)
	lacks(t, m.actiond("show", "no/such/id").exits(2).stderr, "another version")
	m.stopDaemon()

	socket, err := m.home().Socket()
	must(t, err)
	listener, err := net.Listen("unix", socket)
	must(t, err)
	old := &httptest.Server{Listener: listener, Config: &http.Server{Handler: http.NewServeMux()}}
	old.Start()
	defer old.Close()
	m.actiond("list").exits(3).says("another version of actiond", "actiond stop --force")
}

func TestTheHookOfTheFirstReleaseGuardsPushesFromItsStateFolder(t *testing.T) {
	repo := releasedMachine(t)
	repo.git("init", "-q", "--bare", repo.scratch("remote"))
	repo.sh("git push ../remote main").exits(0).says("checks passed")
	repo.commit(files{"data": "bad\n"})
	repo.sh("git push ../remote main").exits(1).says("error: bad sums", "push refused")
}
