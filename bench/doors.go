package main

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/url"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"go.yaml.in/yaml/v3"

	"actiond/internal/core/finding"
	"actiond/internal/door/api"
	"actiond/internal/run/engine"
	"actiond/internal/sys/git"
)

// door is one way to read. In its text, a word in braces stands for something in the history.
type door struct {
	text string
	open func(filled string) (size int)
}

// everyDoor times all that reads, on a small history and a large one.
func everyDoor(l *lab) {
	_, stop := l.standInForLGH()
	defer stop()
	l.env = append(l.env, "HOME="+l.root)
	h := newHistory(l)
	session := h.connect("--read-only")
	defer session.Close()
	timeDoors("small: 100 jobs and a log of 100 kB; large: 10,000 jobs and 10 MB", slices.Concat(h.commands(), h.routes(), tools(session), h.pages()),
		func() *strings.Replacer { return h.grow(100, 100e3) }, func() *strings.Replacer { return h.grow(10_000, 10e6) })
	h.gitHubDoors()
}

// timeDoors opens each door after each of two steps of growth, which say what the words in braces stand for.
func timeDoors(title string, doors []door, small, large func() *strings.Replacer) {
	const tries, slowEnough = 5, 300 * time.Millisecond
	var times, sizes [2][]float64
	for i, grow := range []func() *strings.Replacer{small, large} {
		names := grow()
		for _, d := range doors {
			var took []time.Duration
			var replied int
			for began := time.Now(); len(took) < tries && time.Since(began) < slowEnough; {
				start := time.Now()
				replied = d.open(names.Replace(d.text))
				took = append(took, time.Since(start))
			}
			times[i], sizes[i] = append(times[i], median(took)), append(sizes[i], float64(replied)/1e3)
		}
	}
	fmt.Printf("  %s\n  %-58s %8s %8s %6s %9s\n", title, "", "small ms", "large ms", "ratio", "large kB")
	for i, d := range doors {
		fmt.Printf("  %-58.58s %8.1f %8.1f %6.1f %9.1f\n", d.text, times[0][i], times[1][i], times[1][i]/times[0][i], sizes[1][i])
	}
}

// history is a repository's runs, and a browser that is signed in to see them.
type history struct {
	*lab
	dir, url, token string
	session         struct{ Key string }
	jobs            int
}

const checksPerRun = 10

func newHistory(l *lab) *history {
	config := "detect: false\nchecks:\n  unit: {run: 'test ! -e bug || { cat bug; exit 1; }', inputs: [bug]}\n" +
		"  loud: {run: 'cp size size.txt; yes an ordinary line of a build log | head -c $(cat size); echo; echo \"main.go:3:1: undefined: needle\"; exit 1', artifacts: [size.txt], on: [tag]}\n"
	for i := range checksPerRun - 1 {
		config += fmt.Sprintf("  c%d: {run: 'true', inputs: [main.go]}\n", i)
	}
	h := &history{lab: l, dir: l.repo("app", map[string]string{".actiond.yml": config, "main.go": "", "bug": "", ".gitignore": "size.txt"})}
	h.signIn()
	return h
}

func (h *history) signIn() {
	h.url, h.token = h.status().URL, strings.TrimSpace(h.run(h.root, h.program, "token"))
	must(json.Unmarshal(h.read(http.PostForm(h.url+"/sign-in", url.Values{"token": {h.token}})), &h.session))
}

func (h *history) read(reply *http.Response, err error) []byte {
	must(err)
	defer reply.Body.Close()
	body, err := io.ReadAll(reply.Body)
	must(err)
	if reply.StatusCode != http.StatusOK {
		must(fmt.Errorf("%s: %s: %.300s", reply.Request.URL.Path, reply.Status, body))
	}
	return body
}

func (h *history) ask(method, path string, body any) []byte {
	content, err := json.Marshal(body)
	must(err)
	request, err := http.NewRequest(method, h.url+path, bytes.NewReader(content))
	must(err)
	request.Header.Set("Authorization", "Bearer "+h.token)
	request.Header.Set("Actiond-Key", h.session.Key)
	return h.read(http.DefaultClient.Do(request))
}

// grow adds runs, of which every tenth has a new commit and a new failure, and last a job with a long log.
func (h *history) grow(jobs, logBytes int) *strings.Replacer {
	for ; h.jobs < jobs; h.jobs += checksPerRun {
		switch round := h.jobs / checksPerRun; round % 10 {
		case 0:
			h.write(filepath.Join(h.dir, "bug"), fmt.Sprintf("--- FAIL: TestCase%d (0.00s)\n    main_test.go:3: wrong result\n", round))
			h.run(h.dir, "sh", "-c", "git add -A && git commit -qm change")
		case 1:
			h.run(h.dir, "rm", "bug")
		}
		h.ask(http.MethodPost, "/api/runs?follow=true", engine.Request{Dir: h.dir})
	}
	h.write(filepath.Join(h.dir, "size"), fmt.Sprint(logBytes))
	h.ask(http.MethodPost, "/api/runs?follow=true", engine.Request{Dir: h.dir, Names: []string{"loud"}})
	var loud, pushed []api.Action
	var ledger []finding.Record
	must(json.Unmarshal(h.ask(http.MethodGet, "/api/actions?limit=1", nil), &loud))
	must(json.Unmarshal(h.ask(http.MethodGet, "/api/ledger?limit=1", nil), &ledger))
	// A deletion is an event that has nothing to run.
	h.ask(http.MethodPost, "/api/pushes", api.PushRequest{Dir: filepath.Join(h.dir, ".git"), Changes: []git.RefChange{{Ref: "refs/heads/gone"}}})
	must(json.Unmarshal(h.ask(http.MethodGet, "/api/actions?limit=1", nil), &pushed))
	h.settle()
	return strings.NewReplacer("{job}", loud[0].ID, "{run}", loud[0].RunID, "{event_id}", pushed[0].EventID, "{failure}", ledger[0].ID,
		"{file}", "size.txt", "{name}", "go-lint", "{sha}", loud[0].CommitSHA, "{dir}", h.dir)
}

func doorsOf(open func(string) int, texts ...string) (doors []door) {
	for _, text := range texts {
		doors = append(doors, door{text, open})
	}
	return doors
}

func (h *history) commands() []door {
	return doorsOf(func(line string) int {
		return len(h.run(h.dir, append([]string{h.program}, strings.Fields(line)...)...))
	},
		"version", "status", "doctor", "token", "profile", "plugins list", "plugins recommend", "list", "list --check loud", "show {job}", "show {run}",
		"log", "log --job {job}", "log {job}", "log {job} -n 20", "log {job} --search needle", "diagnose {job}", "ledger", "ledger needle",
		"report", "handoff", "chains list", "watch list")
}

// routes come from the API's description, so that a new one is timed too.
func (h *history) routes() []door {
	var description struct{ Paths map[string]map[string]any }
	must(yaml.Unmarshal(h.ask(http.MethodGet, "/api/openapi.yaml", nil), &description))
	ids, paths := strings.NewReplacer("runs/{id}", "runs/{run}", "actions/{id}", "actions/{job}"), []string{"/api/actions?status=cancelled"}
	for _, path := range slices.Sorted(maps.Keys(description.Paths)) {
		if named := ids.Replace(path); description.Paths[path]["get"] != nil && !strings.Contains(named, "{id}") {
			paths = append(paths, strings.Replace(named, "recommendations", "recommendations?dir={dir}", 1))
		}
	}
	return doorsOf(h.get, paths...)
}

func (h *history) get(path string) int { return len(h.ask(http.MethodGet, path, nil)) }

func (h *history) pages() []door {
	return doorsOf(h.get, "/", "/runs", "/runs/{run}", "/jobs/{job}", "/jobs/{job}/log/outline", "/jobs/{job}/log/pages/0", "/jobs/{job}/log/matches?text=needle",
		"/failures", "/failures/{failure}", "/chains", "/watches", "/checks", "/checks?repo=app", "/checks/unit?repo=app")
}

func (h *history) connect(flags ...string) *mcp.ClientSession {
	server := exec.Command(h.program, append([]string{"mcp", "--toolsets", "all"}, flags...)...)
	server.Dir, server.Env = h.dir, h.env
	session, err := mcp.NewClient(&mcp.Implementation{Name: "bench"}, nil).Connect(context.Background(), &mcp.CommandTransport{Command: server}, nil)
	must(err)
	return session
}

// tools are those that the session offers, apart from the ones that need GitHub.
func tools(session *mcp.ClientSession) []door {
	listed, err := session.ListTools(context.Background(), nil)
	must(err)
	calls := []string{"actiond_job_log id={job} search=needle"}
	for _, tool := range listed.Tools {
		switch tool.Name {
		case "ci_diagnose", "ci_watch", "get_chain":
		case "actiond_action_get", "actiond_job_wait", "actiond_job_log":
			calls = append(calls, tool.Name+" id={job}")
		default:
			calls = append(calls, tool.Name)
		}
	}
	return toolDoors(session, calls...)
}

func toolDoors(session *mcp.ClientSession, calls ...string) []door {
	return doorsOf(func(call string) int { return len(callTool(session, call)) }, calls...)
}

// callTool takes a tool's name and then NAME=VALUE for each argument.
func callTool(session *mcp.ClientSession, call string) string {
	words, arguments := strings.Fields(call), map[string]any{}
	for _, word := range words[1:] {
		name, value, _ := strings.Cut(word, "=")
		if arguments[name] = value; json.Valid([]byte(value)) {
			arguments[name] = json.RawMessage(value)
		}
	}
	result, err := session.CallTool(context.Background(), &mcp.CallToolParams{Name: words[0], Arguments: arguments})
	must(err)
	text := result.Content[0].(*mcp.TextContent).Text
	if result.IsError {
		must(fmt.Errorf("%s: %s", call, text))
	}
	return text
}
