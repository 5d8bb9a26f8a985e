package main

import (
	"context"
	"fmt"
	"maps"
	"net/http"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"go.yaml.in/yaml/v3"

	"actiond/internal/core/finding"
	"actiond/internal/door/api"
	"actiond/internal/door/route"
	lists "actiond/internal/history"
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
	session := h.connect(h.dir, "--toolsets", "all", "--read-only")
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

// history is a repository's runs.
type history struct {
	*lab
	dir  string
	jobs int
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
		h.check()
	}
	h.write(filepath.Join(h.dir, "size"), fmt.Sprint(logBytes))
	h.check("loud")
	loud := call(h.lab, route.ListActions, lists.Filter{Limit: 1})[0]
	failure := call(h.lab, route.ListLedger, finding.LedgerFilter{Limit: 1})[0]
	deletion := []git.RefChange{{Ref: "refs/heads/gone"}} // an event that has nothing to run
	call(h.lab, route.ReceivePush, api.PushRequest{Dir: filepath.Join(h.dir, ".git"), Changes: deletion})
	pushed := call(h.lab, route.ListActions, lists.Filter{Limit: 1})[0]
	h.settle()
	return strings.NewReplacer("{job}", loud.ID, "{run}", loud.RunID, "{event_id}", pushed.EventID,
		"{failure}", failure.ID, "{file}", "size.txt", "{name}", "go-lint", "{sha}", loud.CommitSHA, "{dir}", h.dir)
}

func (h *history) check(names ...string) {
	request := engine.Request{Dir: h.dir, Names: names}
	h.send(route.StartRun.Request(route.Submission{Request: request, Streaming: route.Streaming{Follow: true}}))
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
	must(yaml.Unmarshal(h.send(route.Description.Request(nil)), &description))
	ids, paths := strings.NewReplacer("runs/{id}", "runs/{run}", "actions/{id}", "actions/{job}"), []string{"/api/actions?status=cancelled"}
	for _, path := range slices.Sorted(maps.Keys(description.Paths)) {
		if named := ids.Replace(path); description.Paths[path]["get"] != nil && !strings.Contains(named, "{id}") {
			paths = append(paths, strings.Replace(named, "recommendations", "recommendations?dir={dir}", 1))
		}
	}
	return doorsOf(h.get, paths...)
}

func (h *history) get(path string) int {
	return len(h.send(route.Request{Method: http.MethodGet, Path: path}))
}

func (h *history) pages() []door {
	return doorsOf(h.get, "/", "/runs", "/runs/{run}", "/jobs/{job}", "/jobs/{job}/log/outline", "/jobs/{job}/log/pages/0", "/jobs/{job}/log/matches?text=needle",
		"/failures", "/failures/{failure}", "/chains", "/watches", "/checks", "/checks?repo=app", "/checks/unit?repo=app")
}

// tools are those that the session offers, apart from the ones that need GitHub.
func tools(session *mcp.ClientSession) []door {
	listed := mustGet(session.ListTools(context.Background(), nil))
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
