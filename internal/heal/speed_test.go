package heal

import (
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"actiond/internal/run/engine"
	"actiond/internal/store"
	"actiond/internal/store/queue"
	"actiond/internal/sys/environ"
	"actiond/internal/sys/home"
	"actiond/internal/sys/proc"
	"actiond/internal/sys/sandbox"
	"actiond/internal/testing/githubfake"
)

func TestMain(m *testing.M) {
	proc.SuperviseIfAsked()
	sandbox.RunShim()
	os.Exit(m.Run())
}

const secret = "made-up-webhook-secret"

func must(b *testing.B, err error) {
	b.Helper()
	if err != nil {
		b.Fatal(err)
	}
}

// serve heals acme/widgets with an instant agent, and returns the webhook.
func serve(b *testing.B, github *githubfake.Server) http.Handler {
	ctx, dir, log := b.Context(), home.Dir(b.TempDir()), slog.New(slog.DiscardHandler)
	must(b, os.WriteFile(dir.Path("config.json"), []byte(`{"agent": {"command": "echo all right > value", "secondOpinion": false}}`), 0o600))
	db, err := store.Open(ctx, dir.Database())
	must(b, err)
	runs := engine.New(dir, db, log)
	must(b, runs.StartInline())
	h := New(runs, db, log)
	tasks, err := queue.Open(ctx, db, map[queue.Kind]queue.Handler{Task: h.Work}, log)
	must(b, err)
	h.UseQueue(tasks)
	must(b, tasks.Start(ctx))
	setup, err := h.Prepare(environ.Parse(github.Env()).With(environ.Env{
		"GH_REPO": "acme/widgets", "GH_OC_AUTO": "true", "RETRY_DELAYS_MIN": "0", "MAX_AGENT_RUNS_PER_DAY": "10000",
		"PUSH_AGENT_FIXES": "true",
		"WEBHOOK_SECRET":   secret, "WEBHOOK_HOST": "127.0.0.1", "WEBHOOK_PORT": "0",
	}))
	must(b, err)
	var running sync.WaitGroup
	run := h.Use(setup)
	running.Go(func() { run(ctx) })
	<-setup.repos[0].polled
	b.Cleanup(func() {
		running.Wait()
		setup.Close()
		must(b, tasks.Stop())
		runs.Close()
		db.Close()
	})
	return h.Webhook(setup)
}

func reportTimes(b *testing.B, times []time.Duration, names map[string]float64) {
	slices.Sort(times)
	b.ReportMetric(0, "ns/op")
	for name, share := range names {
		b.ReportMetric(times[int(share*float64(len(times)-1))].Seconds()*1000, name)
	}
}

// BenchmarkWebhookToPush runs from the delivery's arrival until the fix is on the branch. The fake's own git is included.
func BenchmarkWebhookToPush(b *testing.B) {
	for _, size := range []int{2, 5000} {
		b.Run(fmt.Sprint(size, " files"), func(b *testing.B) { webhookToPush(b, size) })
	}
}

func webhookToPush(b *testing.B, size int) {
	github := githubfake.New(b)
	repo := github.Repo("acme/widgets")
	files := map[string]string{"value": "right so far\n", ".github/workflows/ci.yml": `# self-heal: true
on: push
jobs:
  unit:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
      - run: "grep -q right value || { echo 'error: wrong value'; exit 1; }"
`}
	for i := range size - len(files) {
		files[fmt.Sprintf("d%d/f%d", i%100, i)] = fmt.Sprint(i)
	}
	repo.Await(repo.Push("main", "Start", files))
	hook, arrived, pushed := serve(b, github), make(chan time.Time, 1), make(chan time.Time, 2)
	front := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		if r.Body = io.NopCloser(strings.NewReader(string(body))); strings.Contains(string(body), `"conclusion":"failure"`) {
			arrived <- time.Now()
		}
		hook.ServeHTTP(w, r)
	}))
	b.Cleanup(front.Close)
	repo.SetHook(githubfake.Hook{URL: front.URL + "/webhook/github", Secret: secret, JSON: true})
	github.BeforeReply(func(_, path string) {
		if strings.HasSuffix(path, "/git-receive-pack") {
			pushed <- time.Now()
		}
	})
	var times []time.Duration
	for b.Loop() {
		branch := fmt.Sprint("topic-", len(times))
		repo.Push(branch, branch, map[string]string{"value": "wrong\n"})
		<-pushed // our own
		times = append(times, (<-pushed).Sub(<-arrived))
		if got := repo.Await(repo.Head(branch)); got[0] != "success" {
			b.Fatalf("the branch is %v", got)
		}
	}
	b.ReportMetric(times[0].Seconds()*1000, "first-ms") // with the first fetch and the first checkouts
	reportTimes(b, times, map[string]float64{"median-ms": 0.5})
}

// BenchmarkBurst sends 1,000 failures of 20 kB, each of another branch, while GitHub takes 50 ms a request.
func BenchmarkBurst(b *testing.B) {
	for _, senders := range []int{1, 20, 100} {
		b.Run(fmt.Sprint(senders, " senders"), func(b *testing.B) {
			github := githubfake.New(b)
			github.Repo("acme/widgets").CloneURL()
			github.SetLatency(50 * time.Millisecond)
			front := httptest.NewServer(serve(b, github))
			b.Cleanup(front.Close)
			client := &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: senders}}
			var times []time.Duration
			for b.Loop() {
				first := len(times)
				times = append(times, make([]time.Duration, 1000)...)
				var sending sync.WaitGroup
				for sender := range senders {
					sending.Go(func() {
						for id := first + sender; id < len(times); id += senders {
							times[id] = timeDelivery(b, client, front.URL, id+1)
						}
					})
				}
				sending.Wait()
			}
			reportTimes(b, times, map[string]float64{"p50-ms": 0.5, "p99-ms": 0.99})
		})
	}
}

func timeDelivery(b *testing.B, client *http.Client, address string, id int) time.Duration {
	body := fmt.Sprintf(`{"action": "completed", "repository": {"full_name": "acme/widgets", "description": %q}, "workflow_run": `+
		`{"id": %d, "path": ".github/workflows/ci.yml", "head_branch": "topic-%[2]d", "conclusion": "failure"}}`, strings.Repeat("x", 20_000), id)
	request, _ := http.NewRequest(http.MethodPost, address+"/webhook/github", strings.NewReader(body))
	request.Header = http.Header{"X-Github-Event": {"workflow_run"}, "X-Hub-Signature-256": {githubfake.Sign(secret, body)}}
	started := time.Now()
	response, err := client.Do(request)
	if err != nil {
		b.Error(err)
		return 0
	}
	defer response.Body.Close()
	if reply, _ := io.ReadAll(response.Body); response.StatusCode != http.StatusOK {
		b.Errorf("got %s", reply)
	}
	return time.Since(started)
}
