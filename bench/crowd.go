package main

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"actiond/internal/core/verdict"
	"actiond/internal/door/api"
	"actiond/internal/door/route"
	"actiond/internal/run/engine"
)

// simulatedWorkers finds where one daemon ends. Its workers speak the protocol, deliver 10 kB of log and run nothing.
func simulatedWorkers(l *lab) {
	const workers, jobsPerRun, submitters, rounds = 200, 10, 30, 10
	l.signIn()
	token := strings.TrimSpace(l.run(l.root, l.program, "token", "--worker"))
	ctx, disconnect := context.WithCancel(context.Background())
	defer disconnect()
	alone, ordered := l.daemonMegabytes("VmRSS"), make(chan time.Time, 1)
	for number := range workers {
		w := &simulated{lab: l, token: token, ordered: ordered, version: l.status().Version}
		go w.serve(w.connect(ctx, number))
	}
	for len(l.status().Workers) < workers {
		time.Sleep(10 * time.Millisecond)
	}
	before := l.daemonCPU()
	time.Sleep(10 * time.Second)
	fmt.Printf("  %d idle workers: %.0f MB (%.0f without), %.1f%% of a core\n",
		workers, l.daemonMegabytes("VmRSS"), alone, (l.daemonCPU()-before).Seconds()*10)

	single := l.repo("single", manyChecks(1, "true"))
	var delays []time.Duration
	for range 200 {
		start := time.Now()
		must(l.submit(single))
		delays = append(delays, (<-ordered).Sub(start))
	}
	fmt.Printf("  from the request to a worker's order: %.1f ms in the median, %s at the 99th percentile\n",
		median(delays), slices.Sorted(slices.Values(delays))[197].Round(time.Millisecond/10))

	var dirs []string
	for i := range submitters {
		dirs = append(dirs, l.repo(fmt.Sprint("busy", i), manyChecks(jobsPerRun, "true")))
	}
	var submitting errgroup.Group
	before, start := l.daemonCPU(), time.Now()
	for _, dir := range dirs {
		submitting.Go(func() (err error) {
			for round := 0; round < rounds && err == nil; round++ {
				err = l.submit(dir)
			}
			return err
		})
	}
	must(submitting.Wait())
	const jobs = jobsPerRun * submitters * rounds
	fmt.Printf("  %d jobs, %d at a time: %.0f a second, %s of CPU each with git's, %.0f MB at the peak\n", jobs, jobsPerRun*submitters,
		jobs/time.Since(start).Seconds(), ((l.daemonCPU() - before) / jobs).Round(time.Millisecond/10), l.daemonMegabytes("VmHWM"))
}

// submit checks a repository through the API, and requires a pass.
func (l *lab) submit(dir string) (err error) {
	defer recoverFailure(&err)
	frames := l.send(route.StartRun.Request(route.Submission{
		Request: engine.Request{Dir: dir, Env: l.env}, Streaming: route.Streaming{Follow: true},
	}))
	var last api.Frame
	for line := range strings.Lines(string(frames)) {
		must(json.Unmarshal([]byte(line), &last))
	}
	if last.Run == nil || last.Run.Verification != verdict.Pass {
		return fmt.Errorf("no pass: %.500s", frames)
	}
	return nil
}

// daemonCPU is the time that the daemon and its children have used. It needs Linux.
func (l *lab) daemonCPU() (used time.Duration) {
	_, stat, _ := strings.Cut(string(mustGet(os.ReadFile(fmt.Sprintf("/proc/%d/stat", l.status().PID)))), ") ")
	for _, ticks := range strings.Fields(stat)[11:15] {
		used += time.Duration(mustGet(strconv.Atoi(ticks))) * 10 * time.Millisecond
	}
	return used
}

// simulated is a worker with one slot.
type simulated struct {
	*lab
	token, version string
	ordered        chan<- time.Time
	uploads        http.Transport
	encoder        *json.Encoder
}

type fields map[string]any

func (w *simulated) request(ctx context.Context, method, path string, body io.Reader) *http.Request {
	request := mustGet(http.NewRequestWithContext(ctx, method, w.url+"/workers/"+path, body))
	request.Header.Set("Authorization", "Bearer "+w.token)
	return request
}

func (w *simulated) connect(ctx context.Context, number int) io.Reader {
	request := w.request(ctx, http.MethodGet, "connect", nil)
	request.Header.Set("Connection", "Upgrade")
	request.Header.Set("Upgrade", "actiond-worker")
	request.Header.Set("Actiond-Worker-Version", w.version)
	link := mustGet(new(http.Transport).RoundTrip(request)).Body.(io.ReadWriteCloser) //nolint:bodyclose // when ctx ends
	context.AfterFunc(ctx, func() { link.Close() })
	w.encoder = json.NewEncoder(link)
	w.say("hello", fields{"hello": fields{"instance": fmt.Sprint(number), "name": fmt.Sprint(number)}})
	return link
}

// say leaves a broken link to the check that then does not pass.
func (w *simulated) say(kind string, message fields) {
	message["kind"] = kind
	_ = w.encoder.Encode(message)
}

func (w *simulated) serve(link io.Reader) {
	var received struct {
		Kind  string
		Order struct {
			Lease  string
			JobIDs []string
		}
	}
	for messages, log := json.NewDecoder(link), strings.Repeat("a line of its output\n", 500); messages.Decode(&received) == nil; {
		switch order := received.Order; received.Kind {
		case "ping":
			w.say("ping", fields{})
		case "order":
			select {
			case w.ordered <- time.Now():
			default:
			}
			w.say("keys", fields{"list": order.JobIDs})
		case "start":
			job := order.JobIDs[0]
			w.say("started", fields{"job": job})
			path := "orders/" + order.Lease + "/jobs/" + job + "/file?name=output.log"
			goodBodyOf(w.uploads.RoundTrip(w.request(context.Background(), http.MethodPut, path, strings.NewReader(log)))) //nolint:bodyclose // it does
			w.say("finished", fields{"job": job, "result": verdict.Result{Outcome: verdict.Passed}})
			w.say("done", fields{})
		}
	}
}
