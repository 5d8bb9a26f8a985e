package e2e

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"syscall"
	"testing"
	"time"

	"actiond/internal/door/client"
	"actiond/internal/door/route"
	"actiond/internal/heal"
	"actiond/internal/heal/chain"
	"actiond/internal/testing/githubfake"
	"actiond/internal/testing/testkit"
)

const (
	hookSecret   = "made-up-webhook-secret"
	healedFlow   = "name: CI\n# self-heal: true\non: [push, workflow_dispatch]\njobs:\n  unit:\n    runs-on: ubuntu-latest\n    steps:\n      - uses: actions/checkout@v4\n      - run: sh tests/run.sh\n"
	healedPath   = ".github/workflows/ci.yml"
	soundAdd     = "add() { echo $(($1 + $2)); }\n"
	brokenAdd    = "add() { echo $(($1 - $2)); }\n"
	mendingAgent = "sed -i 's/$1 - $2/$2 + $1/' src/add.sh" // not back to soundAdd, which would undo the branch's change
)

// calculator is a project whose tests take no time.
func calculator() files {
	return files{healedPath: healedFlow, "src/add.sh": soundAdd, "src/mul.sh": "mul() { echo $(($1 * $2)); }\n", "tests/run.sh": `for source in src/*.sh; do . "$source"; done
expect() { [ "$2" = "$3" ] || { printf -- '--- FAIL: %s (0.00s)\n    run_test.go:3: wrong result\n' "$1"; failed=1; }; }
expect TestAdd "$(add 2 3)" 5
expect TestMul "$(mul 2 3)" 6
exit ${failed:-0}
`}
}

// rig is a service that heals acme/widgets, whose main is green.
type rig struct {
	shell
	github *githubfake.Server
	repo   *githubfake.Repo
	client *client.Client
	hook   string
}

// newRig polls only rarely, so that what happens is the webhook's doing. Its agent runs once for a fix, and may push.
func newRig(t *testing.T, agent string, env ...string) *rig {
	t.Helper()
	r := &rig{shell: newMachine(t), github: githubfake.New(t)}
	r.repo, r.client = r.github.Repo("acme/widgets"), client.Existing(r.home())
	r.shell = r.with(r.github.Env()[:2]...).with("GH_REPO=acme/widgets", "GH_OC_AUTO=true", "RETRY_DELAYS_MIN=0,0", "SCHEDULER_TICK_S=3600",
		"WEBHOOK_SECRET="+hookSecret, "WEBHOOK_HOST=127.0.0.1", "WEBHOOK_PORT=0", "PUSH_AGENT_FIXES=true").with(env...)
	r.useAgent(agent)
	r.repo.Await(r.repo.Push("main", "Start", calculator()))
	r.boot()
	return r
}

func (r *rig) useAgent(command string) {
	quoted, err := json.Marshal(command)
	must(r.t, err)
	r.write(files{"state/config.json": fmt.Sprintf(`{"agent": {"command": %s, "secondOpinion": false}}`, quoted)})
}

func (r *rig) boot() {
	r.t.Helper()
	r.actiond("start", "-d").exits(0)
	if r.hook = r.health().WebhookURL; r.hook != "" {
		r.repo.SetHook(githubfake.Hook{URL: r.hook, Secret: hookSecret})
	}
}

func (r *rig) kill(pid int) {
	r.t.Helper()
	must(r.t, syscall.Kill(pid, syscall.SIGKILL))
	eventually(r.t, "the service is dead", func() bool { return !alive(pid) })
}

func (r *rig) health() heal.Health {
	r.t.Helper()
	health, err := route.HealingHealth.Call(r.t.Context(), r.client, nil)
	must(r.t, err)
	return health
}

func (r *rig) breakAdd(branch string) string {
	return r.repo.Push(branch, "Break", files{"src/add.sh": brokenAdd})
}

// until waits for a chain to be as wanted, and fails at once if it ends otherwise.
func (r *rig) until(id int64, wanted func(chain.Detail) bool) (c chain.Detail) {
	r.t.Helper()
	eventually(r.t, fmt.Sprint("chain ", id, " is as wanted"), func() bool {
		var err error
		if c, err = route.GetChain.Call(r.t.Context(), r.client, id); err == nil && !wanted(c) && (c.State == chain.StateDone || c.State == chain.StateExhausted) {
			r.t.Fatalf("the chain ended as %s: %s\n%+v", c.State, c.Summary, c.Attempts)
		}
		return err == nil && wanted(c)
	})
	return c
}

// reaches waits for a state, and requires the attempts' outcomes then.
func (r *rig) reaches(id int64, state chain.State, outcomes string) chain.Detail {
	r.t.Helper()
	c := r.until(id, func(c chain.Detail) bool { return c.State == state })
	var got []string
	for _, attempt := range c.Attempts {
		got = append(got, string(attempt.Outcome))
	}
	if strings.Join(got, " ") != outcomes {
		r.t.Fatalf("want %q, got %+v", outcomes, c.Attempts)
	}
	return c
}

func (r *rig) says(id int64, summary string) chain.Detail {
	r.t.Helper()
	return r.until(id, func(c chain.Detail) bool { return strings.Contains(c.Summary, summary) })
}

// commitsOn counts what a branch has on top of a commit.
func (r *rig) commitsOn(branch, since string) string {
	return r.repo.Git("rev-list", "--count", since+"..refs/heads/"+branch)
}

// desk is where a confined agent reports to the test, and is told what to run.
type desk struct {
	t       *testing.T
	command string // the agent
	reports chan string
	orders  chan string
}

func newDesk(t *testing.T) desk {
	testkit.Need(t, "curl")
	d := desk{t: t, reports: make(chan string, 10), orders: make(chan string, 10)}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		report, _ := io.ReadAll(r.Body)
		d.reports <- string(report)
		select {
		case order := <-d.orders:
			_, _ = io.WriteString(w, order)
		case <-r.Context().Done():
		}
	}))
	t.Cleanup(server.Close)
	d.command = `eval "$({ cat; env; } | curl -s --noproxy '*' --data-binary @- ` + server.URL + `)"`
	return d
}

// await returns the next agent's briefing and environment.
func (d desk) await() string {
	d.t.Helper()
	select {
	case report := <-d.reports:
		return report
	case <-time.After(patience):
		d.t.Fatal("no agent came")
		return ""
	}
}

// runEvent is a webhook's payload, with only the fields that matter.
func runEvent(repo string, id int64, branch, sha, conclusion string) string {
	return fmt.Sprintf(`{"action": "completed", "repository": {"full_name": %q}, "workflow_run": {"id": %d, "name": "CI", "event": "push", "path": %q, "head_branch": %q, "head_sha": %q, "conclusion": %q}}`,
		repo, id, healedPath+"@main", branch, sha, conclusion)
}

// post sends a delivery, and returns its status and reply.
func post(address, event, contentType, signature string, body io.Reader) string {
	request, err := http.NewRequest(http.MethodPost, address, body)
	if err != nil {
		return err.Error()
	}
	request.Header = http.Header{"X-Github-Event": {event}, "Content-Type": {contentType}, "X-Hub-Signature-256": {signature}}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return err.Error()
	}
	defer response.Body.Close()
	reply, _ := io.ReadAll(response.Body)
	return fmt.Sprint(response.StatusCode, " ", strings.TrimSpace(string(reply)))
}

func (r *rig) deliver(body string) string {
	return post(r.hook, "workflow_run", "application/json", githubfake.Sign(hookSecret, body), strings.NewReader(body))
}
