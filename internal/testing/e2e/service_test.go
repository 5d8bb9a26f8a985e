package e2e

import (
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"actiond/internal/core/verdict"
	"actiond/internal/door/api"
	"actiond/internal/door/client"
)

// web is a client of the service's TCP listener.
type web struct {
	t       *testing.T
	url     string
	headers map[string]string
}

// serve starts the service, and returns a client that bears its token.
func (s shell) serve(flags ...string) web {
	s.t.Helper()
	status := decode[api.DaemonStatus](s.actiond(append([]string{"start", "-d", "--json"}, flags...)...).exits(0))
	return web{t: s.t, url: status.URL}.header("Authorization", "Bearer "+strings.TrimSpace(s.actiond("token").exits(0).stdout))
}

func (w web) header(name, value string) web {
	headers := map[string]string{name: value}
	for other, value := range w.headers {
		if other != name {
			headers[other] = value
		}
	}
	w.headers = headers
	return w
}

func (w web) anonymous() web { return web{t: w.t, url: w.url} }

// open sends a request, given as "METHOD /path".
func (w web) open(route, body string) *http.Response {
	w.t.Helper()
	method, path, _ := strings.Cut(route, " ")
	request, err := http.NewRequestWithContext(w.t.Context(), method, w.url+path, strings.NewReader(body))
	must(w.t, err)
	for name, value := range w.headers {
		request.Header.Set(name, value)
	}
	request.Host, request.Close = w.headers["Host"], true
	response, err := http.DefaultTransport.RoundTrip(request)
	must(w.t, err)
	return response
}

type answer struct {
	t      *testing.T
	header http.Header
	body   string
}

// ask requires the status, and that the API's description allows the reply.
func (w web) ask(status int, route string, body ...string) answer {
	w.t.Helper()
	response := w.open(route, strings.Join(body, ""))
	defer response.Body.Close()
	content, err := io.ReadAll(response.Body)
	must(w.t, err)
	if response.StatusCode != status {
		w.t.Fatalf("%s: want %d, got %d: %.2000s", route, status, response.StatusCode, content)
	}
	conforms(w.t, response, content)
	return answer{w.t, response.Header, string(content)}
}

func parse[T any](a answer) (value T) {
	a.t.Helper()
	must(a.t, json.Unmarshal([]byte(a.body), &value))
	return value
}

func oneCheck(command string) files {
	return files{".actiond.yml": fmt.Sprintf("detect: false\nchecks:\n  unit:\n    run: %q\n", command)}
}

func TestStartPromotesTheDaemonWithTheStartersSettings(t *testing.T) {
	m := newMachine(t)
	repo := m.repo("app", oneCheck("true"))
	repo.with("ACTIOND_TOKEN=of-the-first-caller").check(verdict.Pass)
	onDemand := m.daemon()
	equal(t, onDemand.URL, "")
	equal(t, m.read(m.home().PIDFile()), "")

	m.write(files{"other.json": `{"slots": "many"}`})
	site := m.with("ACTIOND_TOKEN=made-up-token", "ACTIOND_CONFIG_PATH=other.json").serve()
	equal(t, m.daemon().PID, onDemand.PID)
	equal(t, m.read(m.home().PIDFile()), strconv.Itoa(onDemand.PID))
	equal(t, m.actiond("token").stdout, "made-up-token\n")
	site.ask(200, "GET /api/actions")
	site.header("Authorization", "Bearer of-the-first-caller").ask(401, "GET /api/actions")
	repo.actiond("check").exits(2).says(m.scratch("other.json"))

	m.actiond("serve", "-d").exits(0).says(site.url, "keeps its settings")
	m.actiond("start").exits(0).says(site.url)
	m.actiond("status").exits(0).says("running as the service", site.url, "other.json")
	m.actiond("stop").exits(0)
	equal(t, m.read(m.home().PIDFile()), "")
	m.actiond("status", "--json").exits(0).says(`"running": false`)
}

func TestRestartKeepsSettingsAndProtectsRunningJobs(t *testing.T) {
	m := newMachine(t)
	m.write(files{"site/index.html": "my console"})
	hold := m.gate("hold")
	repo := m.repo("app", oneCheck(hold.command()))
	m.with("ACTIOND_TOKEN=made-up-token").serve("--web-dir", "site")
	before := m.daemon()
	checking := repo.startCheck()
	hold.await()
	m.actiond("stop").exits(2).says("busy with 1 run", "--force")
	m.actiond("restart").exits(2).says("busy with 1 run")
	hold.open()
	checking.wait().verdict(verdict.Pass)

	after := decode[api.DaemonStatus](repo.actiond("restart", "--json").exits(0))
	equal(t, after.PID, before.PID)
	equal(t, after.StartedAt.After(before.StartedAt), true)
	site := web{t: t, url: after.URL}.header("X-ActionD-Token", "made-up-token")
	site.ask(200, "GET /api/actions")
	equal(t, site.ask(200, "GET /").body, "my console")

	checking = repo.startCheck("--force")
	hold.await()
	m.actiond("stop", "--force").exits(0)
	equal(t, checking.wait().code, 3)
	m.actiond("stop").exits(0)
	m.actiond("restart").exits(0).says("is running")
}

func TestForegroundServicePrintsItsLogAndEndsOnASignal(t *testing.T) {
	m := newMachine(t)
	service := m.start(program, "start")
	eventually(t, "it answers", func() bool {
		status, _ := client.Existing(m.home()).Status(t.Context())
		return status.Service
	})
	equal(t, m.daemon().PID, service.Process.Pid)
	must(t, service.Process.Signal(os.Interrupt))
	service.wait().exits(0).says("service started")
	equal(t, strings.Count(m.read(m.home().DaemonLog()), "service started"), 1)
	equal(t, m.read(m.home().PIDFile()), "")
}

func TestAServiceUnderNohupOutlivesItsTerminal(t *testing.T) {
	m := newMachine(t)
	service := m.start("sh", "-c", "trap '' HUP; exec actiond start")
	eventually(t, "it answers", func() bool {
		status, _ := client.Existing(m.home()).Status(t.Context())
		return status.Service
	})
	for range 2 { // a restart keeps that
		must(t, service.Process.Signal(syscall.SIGHUP))
		equal(t, decode[api.DaemonStatus](m.actiond("restart", "--json").exits(0)).PID, service.Process.Pid)
	}
	m.actiond("stop").exits(0)
	service.wait().exits(0)
}

func TestBadServiceSettingsAreExplained(t *testing.T) {
	m := newMachine(t)
	taken, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	defer taken.Close()
	port := fmt.Sprint("ACTIOND_PORT=", taken.Addr().(*net.TCPAddr).Port)
	m.with(port).actiond("start").exits(2).says("another program listens on", "ACTIOND_PORT")
	m.with(port).actiond("start", "-d").exits(2).says("another program listens on")
	m.with("ACTIOND_PORT=http").actiond("start", "-d").exits(2).says("ACTIOND_PORT must be a number")
	m.with("ACTIOND_BIND=127.0.0.1:80").actiond("start", "-d").exits(2).says("without a port")
	m.actiond("start", "-d", "--web-dir", "nowhere").exits(2).says("--web-dir", "not a folder")
	equal(t, m.read(m.home().PIDFile()), "")
	m.serve().ask(200, "GET /api/health")
	m.with("ACTIOND_DATABASE_URL=postgres://db.invalid/other").actiond("list").exits(2).says("another database")
}

func TestStalePIDFileIsHealedAndItsProcessLeftAlone(t *testing.T) {
	m := newMachine(t)
	hold := m.gate("hold")
	bystander := m.start("sh", "-c", hold.command())
	m.write(files{m.home().PIDFile(): strconv.Itoa(hold.await())})
	m.actiond("status").exits(0).says("not running")
	m.actiond("stop", "--force").exits(0).says("not running")
	m.serve()
	equal(t, m.read(m.home().PIDFile()), strconv.Itoa(m.daemon().PID))
	hold.open()
	bystander.wait().exits(0)
}

func TestStartReadsTheSlotsAnew(t *testing.T) {
	m := newMachine(t)
	m.configure(`{"slots": 1}`)
	m.actiond("list").exits(0) // starts a daemon on demand
	m.configure(`{"slots": 2}`)
	m.serve()
	first, second := m.gate("first"), m.gate("second")
	checking := m.repo("app", config("checks: {a: %q, b: %q}", first.command(), second.command())).startCheck()
	first.await()
	second.await()
	first.open()
	second.open()
	checking.wait().verdict(verdict.Pass)
}
