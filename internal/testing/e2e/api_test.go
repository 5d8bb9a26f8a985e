package e2e

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"strings"
	"sync"
	"testing"

	"github.com/getkin/kin-openapi/openapi3"
	"github.com/getkin/kin-openapi/openapi3filter"
	"github.com/getkin/kin-openapi/routers"
	"github.com/getkin/kin-openapi/routers/legacy"
	"github.com/prometheus/common/expfmt"
	"github.com/prometheus/common/model"

	"actiond/internal/core/verdict"
	"actiond/internal/door/api"
	"actiond/internal/door/server"
)

var described = sync.OnceValues(func() (routers.Router, error) {
	text, err := server.Description()
	if err != nil {
		return nil, err
	}
	document, err := openapi3.NewLoader().LoadFromData(text)
	if err != nil {
		return nil, err
	}
	document.Servers = nil // any port
	return legacy.NewRouter(document)
})

// conforms holds a JSON reply against the OpenAPI document.
func conforms(t *testing.T, response *http.Response, body []byte) {
	t.Helper()
	if response.Header.Get("Content-Type") != "application/json" {
		return
	}
	router, err := described()
	must(t, err)
	route, parameters, err := router.FindRoute(response.Request)
	must(t, err)
	must(t, openapi3filter.ValidateResponse(context.Background(), &openapi3filter.ResponseValidationInput{
		RequestValidationInput: &openapi3filter.RequestValidationInput{Request: response.Request, Route: route, PathParams: parameters},
		Status:                 response.StatusCode, Header: response.Header, Body: io.NopCloser(bytes.NewReader(body)),
		Options: &openapi3filter.Options{IncludeResponseStatus: true},
	}))
}

func TestTokenIsNeededExceptOnTheOpenRoutes(t *testing.T) {
	m := newMachine(t)
	site := m.serve()
	token, stranger := strings.TrimSpace(m.actiond("token").stdout), site.anonymous()
	contains(t, stranger.ask(200, "GET /api/health").body, `"status":"ok"`, `"service":"actiond"`)
	document, err := openapi3.NewLoader().LoadFromData([]byte(site.ask(200, "GET /api/openapi.yaml").body))
	must(t, err)
	var open []string
	for _, path := range document.Paths.InMatchingOrder() {
		for method, operation := range document.Paths.Value(path).Operations() {
			route := method + " " + strings.NewReplacer("{", "", "}", "").Replace(path)
			switch {
			case operation.Security != nil:
				open = append(open, route)
			case strings.HasSuffix(operation.Summary, "socket only"):
				site.ask(403, route, `{"env":["A=b"]}`)
			default:
				stranger.ask(401, route)
			}
		}
	}
	for _, route := range open {
		contains(t, "GET /api/health, POST /api/plugins/reload, GET /api/actions/by-event/event_id", route)
	}
	stranger.ask(200, "GET /api/actions?token="+token)
	stranger.header("X-ActionD-Token", token).ask(200, "GET /api/actions")
	stranger.header("Authorization", "bearer "+token).ask(200, "GET /api/actions")
	stranger.header("Authorization", "Bearer "+token[1:]).ask(401, "GET /api/actions")
	stranger.ask(401, "GET /api/actions?token=")
	stranger.ask(401, "GET /api/actions/by-event/..%2F..%2Fledger/x")

	before := m.daemon()
	site.header(api.HeaderBuilt, "9000000000000000000").header(api.HeaderProgram, program).ask(200, "GET /api/daemon")
	equal(t, m.daemon().StartedAt, before.StartedAt)
}

func TestChosenTokenReplacesTheFilesOnTCPOnly(t *testing.T) {
	m := newMachine(t)
	site := m.with("ACTIOND_TOKEN=made-up-token").serve()
	site.header("Authorization", "Bearer "+strings.TrimSpace(m.read("state/token"))).ask(401, "GET /api/actions")
	m.actiond("list").exits(0)
	m.write(files{"state/token": "made-up-token"})
	m.actiond("list").exits(0)
	m.write(files{"state/token": "wrong"})
	m.actiond("list").says("the token is missing or wrong")
	m.write(files{"state/token": "made-up-token"})
}

func TestHostAndOriginKeepOtherSitesOut(t *testing.T) {
	site := newMachine(t).with("ACTIOND_CORS_ORIGIN=https://ci.example.test/, http://localhost:5173").serve()
	for host, status := range map[string]int{
		"localhost:3000": 200, "LOCALHOST": 200, "[::1]:3000": 200, "ci.example.test": 200, "evil.test": 403, "localhost.evil.test:3000": 403,
	} {
		site.header("Host", host).ask(status, "GET /api/health")
	}
	for origin, status := range map[string]int{
		site.url: 200, "http://localhost:3001": 200, "https://ci.example.test": 200, "http://localhost:5173": 200,
		"http://localhost:8080": 403, "https://evil.test": 403, "null": 403,
	} {
		reply := site.header("Origin", origin).ask(status, "POST /api/actions/cleanup")
		equal(t, reply.header.Get("Access-Control-Allow-Origin") == origin, status == 200 && origin != site.url)
	}
	preflight := site.anonymous().header("Origin", "http://localhost:5173").ask(204, "OPTIONS /api/actions")
	contains(t, preflight.header.Get("Access-Control-Allow-Headers"), "Authorization")
}

func TestWebFolderServesPagesAndNothingElse(t *testing.T) {
	m := newMachine(t)
	m.write(files{"out/index.html": "home", "out/jobs.html": "jobs", "out/.env": "private", "out/assets/app.js": "code", "outside": "private"})
	must(t, os.Symlink("../outside", m.scratch("out/link")))
	site := m.serve("--web-dir", "out").anonymous()
	equal(t, site.ask(200, "GET /").body+site.ask(200, "GET /jobs").body+site.ask(200, "GET /assets/app.js").body, "homejobscode")
	for _, path := range []string{"/.env", "/link", "/assets/", "/..%2Foutside"} {
		site.ask(404, "GET "+path)
	}
}

func TestJobRoutes(t *testing.T) {
	m := newMachine(t)
	hold := m.gate("hold")
	repo := m.repo("app", files{"main.go": "", ".actiond.yml": fmt.Sprintf(`detect: false
checks:
  report: {run: 'mkdir -p out; echo "<script>" >out/page.html', artifacts: [out]}
  build: {run: 'test -e %s && { %s; }; echo "./main.go:3:1: undefined: x"; exit 1'}
`, m.scratch("slow"), hold.command())})
	site := m.serve()
	run := parse[verdict.Run](site.ask(200, "POST /api/runs", fmt.Sprintf(`{"dir":%q}`, repo.dir)))
	contains(t, site.ask(200, "POST /api/runs/"+run.RunID+"/follow").body, `"verification":"fail"`)
	report, build := "/api/actions/"+jobOf(t, run, "report").ID, "/api/actions/"+jobOf(t, run, "build").ID

	job := parse[api.Action](site.ask(200, "GET "+build))
	contains(t, job.ErrorSummary, "undefined: x")
	equal(t, *job.ExitCode, 1)
	equal(t, site.ask(200, "GET "+build+"/log?offset=2").body, m.read(job.RawLogPath)[2:])
	analysis := parse[api.ActionAnalysis](site.ask(200, "GET "+build+"/diagnose"))
	equal(t, analysis.Analysis.Type+" "+analysis.Analysis.RelatedFile+" "+analysis.Analysis.Severity, "go_build_failed main.go critical")
	contains(t, site.ask(200, "GET "+report+"/diagnose").body, `"analysis":null`)
	contains(t, site.ask(200, "GET /api/runs/"+run.RunID+"/diagnosis").body, "undefined: x")
	contains(t, site.ask(200, "GET /api/ledger").body, "undefined: x")
	equal(t, site.ask(200, "GET /api/ledger?search=unheard").body, "[]\n")

	page := site.ask(200, "GET "+report+"/artifacts/out/page.html")
	equal(t, page.body, "<script>\n")
	contains(t, fmt.Sprint(page.header), "attachment; filename=page.html", "application/octet-stream", "nosniff", "sandbox")
	site.ask(400, "GET "+report+"/artifacts/..%2Foutput.log")
	site.ask(404, "GET "+report+"/artifacts/other")

	site.ask(409, "POST "+report+"/retry")
	equal(t, parse[api.ActionReply](site.ask(200, "POST "+report+"/cancel")).Status, "error")
	m.write(files{"slow": ""})
	last := job.ID
	for range 2 {
		again := parse[api.ActionReply](site.ask(200, "POST /api/actions/"+last+"/retry"))
		equal(t, again.RetriedFrom, last)
		hold.await()
		contains(t, site.ask(200, "GET /api/actions?status=running").body, again.JobID, `"completed_at":"0001-01-01T00:00:00Z"`)
		equal(t, parse[api.ActionReply](site.ask(200, "POST /api/actions/"+again.JobID+"/cancel")).Status, "success")
		last = again.JobID
	}
	retried := parse[api.Action](site.ask(200, "GET /api/actions/"+last))
	equal(t, fmt.Sprintln(retried.Status, retried.RetryCount, retried.OriginalRun, retried.TriggerReason), fmt.Sprintln("cancelled", 2, job.ID, "retry"))

	site.ask(200, "POST /api/actions/"+last+"/retry")
	hold.await()
	equal(t, parse[api.Cleared](site.ask(200, "POST /api/actions/clear-all")).JobsDeleted, 5)
	equal(t, site.ask(200, "GET /api/actions").body, "[]\n")
}

func TestListsPageAndFilter(t *testing.T) {
	m := newMachine(t)
	site := m.serve()
	good, bad := m.repo("good", oneCheck("true")), m.repo("bad", oneCheck("false"))
	for range 3 {
		good.check(verdict.Pass)
	}
	bad.git("checkout", "-qb", "topic")
	bad.check(verdict.Fail)
	count := func(query string) int { return len(parse[[]json.RawMessage](site.ask(200, "GET /api/"+query))) }
	for query, want := range map[string]int{
		"actions": 4, "actions?repo=good": 3, "actions?status=failed": 1, "actions?status=done&limit=2": 2, "actions?plugin=unit": 4, "actions?plugin=other": 0,
		"runs": 4, "runs?repo=bad": 1, "runs?ref=refs/heads/main": 3, "runs?event=none": 0,
	} {
		if got := count(query); got != want {
			t.Errorf("%s lists %d, want %d", query, got, want)
		}
	}
	jobs, runs := parse[[]api.Action](site.ask(200, "GET /api/actions")), parse[[]verdict.Run](site.ask(200, "GET /api/runs"))
	equal(t, jobs[0].Repo, "bad")
	equal(t, parse[[]api.Action](site.ask(200, "GET /api/actions?before="+jobs[1].ID))[0].ID, jobs[2].ID)
	equal(t, parse[[]verdict.Run](site.ask(200, "GET /api/runs?before="+runs[1].RunID))[0].RunID, runs[2].RunID)

	parser := expfmt.NewTextParser(model.LegacyValidation)
	families, err := parser.TextToMetricFamilies(strings.NewReader(site.ask(200, "GET /metrics").body))
	must(t, err)
	equal(t, families["actiond_runs_total"].Metric[0].Counter.GetValue(), 3)
	equal(t, families["actiond_cached_jobs_total"].Metric[0].Counter.GetValue(), 2)
	eventually(t, "the failure is counted", func() bool {
		return strings.Contains(site.ask(200, "GET /metrics").body, "actiond_run_duration_seconds_count 4\n")
	})
}

func TestBadRequestsGetTheirStatusAndAReason(t *testing.T) {
	site := newMachine(t).serve()
	contains(t, site.ask(400, "POST /api/runs", `{"dir":`).body, "JSON")
	contains(t, site.ask(400, "POST /api/pushes", `{"dir":"here"}`).body, "absolute")
	contains(t, site.ask(413, "POST /api/runs", strings.Repeat(" ", 4<<20+1)).body, "4 MiB")
	for _, route := range []string{"GET /api/actions?limit=-1", "GET /api/actions?status=green", "GET /api/runs?status=done", "POST /api/actions/cleanup?days=week"} {
		site.ask(400, route)
	}
	for _, route := range []string{"GET ", "GET /log", "GET /stream", "GET /diagnose", "GET /artifacts/a", "POST /cancel", "POST /retry"} {
		contains(t, site.ask(404, strings.Replace(route, " ", " /api/actions/abcd1234", 1)).body, "there is no job")
	}
	site.ask(405, "GET /api/actions/abcd1234/cancel")
}

// frames reads a stream of server-sent events, and gives each frame's id.
func frames(stream io.Reader) func() (id string, frame api.LogFrame, err error) {
	lines := bufio.NewReader(stream)
	return func() (id string, frame api.LogFrame, err error) {
		var fields [3]string
		for i := 0; i < len(fields) && err == nil; i++ {
			fields[i], err = lines.ReadString('\n')
		}
		if err == nil {
			err = json.Unmarshal([]byte(strings.TrimPrefix(fields[1], "data: ")), &frame)
		}
		return strings.TrimSpace(strings.TrimPrefix(fields[0], "id: ")), frame, err
	}
}

func TestStreamSendsBacklogThenLiveLinesAndResumes(t *testing.T) {
	m := newMachine(t)
	hold := m.gate("hold")
	m.write(files{"long": strings.Repeat("é", 100_000) + "\n"})
	repo := m.repo("app", oneCheck(fmt.Sprintf("echo one; echo two; %s; cat %s; seq 100000; printf last; exit 1", hold.command(), m.scratch("long"))))
	site := m.serve()
	checking := repo.startCheck()
	hold.await()
	route := "GET /api/actions/" + parse[[]api.Action](site.ask(200, "GET /api/actions"))[0].ID + "/stream"

	stalled := site.open(route, "") // never read, and the job must not wait for it
	defer stalled.Body.Close()
	live := site.open(route, "")
	defer live.Body.Close()
	equal(t, live.Header.Get("Content-Type"), "text/event-stream")
	next := frames(live.Body)
	afterOne, frame, err := next()
	must(t, err)
	equal(t, frame.Line, "one")
	hold.open()
	checking.wait().verdict(verdict.Fail)

	resumed := site.header("Last-Event-ID", afterOne).open(route, "")
	defer resumed.Body.Close()
	want := strings.ReplaceAll(strings.TrimPrefix(site.ask(200, strings.Replace(route, "stream", "log", 1)).body, "one"), "\n", "")
	for _, next := range []func() (string, api.LogFrame, error){next, frames(resumed.Body)} {
		var text strings.Builder
		for frame = (api.LogFrame{}); !frame.Done; text.WriteString(frame.Line) {
			_, frame, err = next()
			must(t, err)
		}
		equal(t, text.String() == want, true)
		equal(t, fmt.Sprintln(frame.IsError, frame.Status), "true failed\n")
		_, _, err = next()
		equal(t, err, io.EOF)
	}
	site.header("Last-Event-ID", "soon").ask(400, route)
}

func TestStreamMarksAPluginsStderr(t *testing.T) {
	m := newMachine(t)
	m.install("talker", `echo said; echo warned >&2; echo '{"status": "success"}'`)
	run := m.repo("app", files{"a.txt": ""}).check(verdict.Pass, "talker")
	stream := m.serve().open("GET /api/actions/"+run.Jobs[0].ID+"/stream", "")
	defer stream.Body.Close()
	marked := map[string]bool{}
	for next, done := frames(stream.Body), false; !done; {
		_, frame, err := next()
		must(t, err)
		marked[frame.Line], done = frame.IsError, frame.Done
	}
	equal(t, fmt.Sprint(marked), `map[:false said:false warned:true {"status": "success"}:false]`)
}

func TestJobsAreCounted(t *testing.T) {
	m := newMachine(t)
	repo := m.repo("app", config("{detect: false, checks: {a: 'true', b: 'true'}}"))
	repo.check(verdict.Pass)
	repo.check(verdict.Pass, "a")
	equal(t, parse[int](m.serve().ask(200, "GET /api/action-count")), 3)
}
