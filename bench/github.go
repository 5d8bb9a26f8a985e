package main

import (
	"context"
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"actiond/internal/door/route"
	"actiond/internal/heal/chain"
	"actiond/internal/heal/watch"
	"actiond/internal/testing/githubfake"
)

// host is what the fake GitHub needs of a benchmark.
type host struct {
	*testing.B
	root    string
	cleanUp func()
}

func (*host) Context() context.Context            { return context.Background() }
func (t *host) Cleanup(cleanUp func())            { t.cleanUp = cleanUp }
func (*host) Error(args ...any)                   { must(errors.New(fmt.Sprint(args...))) }
func (*host) Errorf(format string, values ...any) { must(fmt.Errorf(format, values...)) }
func (t *host) Fatal(args ...any)                 { t.Error(args...) }

func (t *host) TempDir() string {
	return mustGet(os.MkdirTemp(t.root, "github-"))
}

// healing is a history on GitHub: failing branches with their chains, and watches.
type healing struct {
	*history
	github          *githubfake.Server
	widgets         *githubfake.Repo
	commit          string
	chains, watches int
}

// gitHubDoors times the commands, routes and tools of chains, watches and runs, against a GitHub that answers at once.
func (h *history) gitHubDoors() {
	const secret, workflow = "made-up-secret", "# self-heal: true\non: workflow_dispatch\njobs: {unit: {runs-on: self-hosted, steps: [{uses: actions/checkout@v4}, {run: 'true'}]}}\n"
	t := &host{root: h.root}
	g := &healing{history: h, github: githubfake.New(t)}
	defer t.cleanUp()
	g.github.SetRemaining(math.MaxInt)
	g.widgets = g.github.Repo("acme/widgets")
	g.commit = g.widgets.Push("main", "Start", map[string]string{".github/workflows/ci.yml": workflow})
	h.write(filepath.Join(h.dir, ".github/workflows/ci.yml"), workflow)
	h.write(filepath.Join(h.root, "state/config.json"), `{"agent": {"command": "false"}}`)
	h.env = append(h.env, "GH_HOST=", "GH_APP_ID=", "GH_ENTERPRISE_TOKEN=", "GITHUB_ENTERPRISE_TOKEN=", g.github.Env()[0], g.github.Env()[1],
		"GH_REPO=acme/widgets", "GH_OC_AUTO=true", "RETRY_DELAYS_MIN=600", "SCHEDULER_TICK_S=3600", "WEBHOOK_SECRET="+secret, "WEBHOOK_HOST=127.0.0.1", "WEBHOOK_PORT=0")
	h.run(h.root, h.program, "stop", "--force")
	h.run(h.root, h.program, "start", "-d")
	h.signIn()
	g.widgets.SetHook(githubfake.Hook{URL: call(h.lab, route.HealingHealth, nil).WebhookURL, Secret: secret})
	session := h.connect(h.dir, "--toolsets", "all")
	defer session.Close()

	timeDoors("small: 30 chains, 10 watches and a run with 5 failed jobs of 500 kB; large: ten times as many of each", slices.Concat(
		doorsOf(g.commands, "chains list", "chains get {chain}", "chains health", "chains pause 1; chains resume 1", "chains issue 1", "chains config gh_oc_auto true",
			"watch list", "watch show {watch}", "watch wait {watch}", "watch cancel {watch}", "watch --detach", "watch --commit {commit}",
			"diagnose", "diagnose --run {run}", "check --workflow ci.yml"),
		doorsOf(h.get, "/api/chains", "/api/chains/{chain}", "/api/chains/health", "/api/watches", "/api/watches/{watch}", "/chains", "/chains/{chain}", "/watches", "/watches/{watch}"),
		toolDoors(session, "list_chains", "get_chain chain_id={chain}", "create_issue_now chain_id=1", "health",
			"ci_diagnose runId={run}", "ci_watch", "ci_watch_control", "ci_watch_control jobId={watch}"),
	), func() *strings.Replacer { return g.grow(1) }, func() *strings.Replacer { return g.grow(10) })
}

// commands runs each part of a line. Those that report the run's failure exit with 1.
func (g *healing) commands(line string) (size int) {
	for command := range strings.SplitSeq(line, ";") {
		cmd := g.command(g.dir, append([]string{g.program}, strings.Fields(command)...)...)
		out, err := cmd.CombinedOutput()
		if size += len(out); err != nil && (cmd.ProcessState.ExitCode() != 1 || !strings.Contains(string(out), "TestCase")) {
			must(fmt.Errorf("%s: %w\n%s", command, err, out))
		}
	}
	return size
}

// fail adds a branch whose run has failed.
func (g *healing) fail(jobs, logLines int) *githubfake.RunHandle {
	g.chains++
	run := githubfake.Run{Branch: fmt.Sprint("topic-", g.chains), SHA: g.commit, Conclusion: "failure"}
	g.widgets.Git("update-ref", "refs/heads/"+run.Branch, g.commit)
	for i := range jobs {
		log := strings.Repeat("an ordinary line of a build log\n", logLines) + fmt.Sprintf("--- FAIL: TestCase%d (0.00s)\n    main_test.go:3: wrong result\n", i)
		run.Jobs = append(run.Jobs, githubfake.JobSpec{Name: fmt.Sprint("unit ", i), Conclusion: "failure", Log: githubfake.Stamped(log)})
	}
	return g.widgets.AddRun(run)
}

// grow ends with the large run, which the last chain and the last watch have diagnosed.
func (g *healing) grow(scale int) *strings.Replacer {
	for g.chains < 30*scale-1 {
		g.fail(1, 100)
	}
	g.awaitTriage()
	var last watch.View
	for ; g.watches < 10*scale; g.watches++ {
		if last.JobID != "" {
			call(g.lab, route.CancelWatch, last.JobID)
		}
		last = call(g.lab, route.StartWatch, watch.Request{Repo: "acme/widgets", IntervalSeconds: 5, Env: g.env})
	}
	run := g.fail(5*scale, 8000)
	call(g.lab, route.AwaitWatch, route.WatchWait{ID: last.JobID})
	g.awaitTriage()
	return strings.NewReplacer("{chain}", fmt.Sprint(g.chains), "{watch}", last.JobID, "{run}", fmt.Sprint(run.ID), "{commit}", g.commit)
}

// awaitTriage knows a triaged chain by its next step, which is hours away.
func (g *healing) awaitTriage() {
	soon := time.Now().Add(time.Hour).UTC().Format(chain.TimeLayout)
	untriaged := func(c chain.View) bool { return c.NextRetryAt == nil || *c.NextRetryAt < soon }
	for deadline := time.Now().Add(5 * time.Minute); time.Now().Before(deadline); time.Sleep(100 * time.Millisecond) {
		chains := call(g.lab, route.ListChains, route.ChainFilter{})
		if len(chains) == g.chains && !slices.ContainsFunc(chains, untriaged) {
			return
		}
	}
	must(errors.New("the chains were not all triaged in time"))
}
