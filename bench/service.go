package main

import (
	"bufio"
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/url"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"actiond/internal/core/verdict"
	"actiond/internal/door/api"
	"actiond/internal/door/route"
	"actiond/internal/run/engine"
)

func (l *lab) status() (status api.DaemonStatus) {
	must(json.Unmarshal([]byte(l.run(l.root, l.program, "status", "--json")), &status))
	return status
}

// signIn finds the service's port and token, and opens a browser's session there.
func (l *lab) signIn() {
	l.url, l.token = l.status().URL, strings.TrimSpace(l.run(l.root, l.program, "token"))
	body := goodBodyOf(http.PostForm(l.url+"/sign-in", url.Values{"token": {l.token}})) //nolint:bodyclose // it does
	must(json.Unmarshal(body, &l.session))
}

func bodyOf(reply *http.Response, err error) []byte {
	must(err)
	defer reply.Body.Close()
	return mustGet(io.ReadAll(reply.Body))
}

func goodBodyOf(reply *http.Response, err error) []byte {
	body := bodyOf(reply, err)
	if reply.StatusCode != http.StatusOK {
		must(fmt.Errorf("%s: %s: %.300s", reply.Request.URL.Path, reply.Status, body))
	}
	return body
}

func (l *lab) send(asked route.Request) []byte {
	address := strings.TrimSuffix(l.url+asked.Path+"?"+asked.Query.Encode(), "?")
	request := mustGet(http.NewRequest(asked.Method, address, bytes.NewReader(mustGet(json.Marshal(asked.Body)))))
	request.Header.Set("Authorization", "Bearer "+l.token)
	request.Header.Set("Actiond-Key", l.session.Key)
	return goodBodyOf(http.DefaultClient.Do(request)) //nolint:bodyclose // it does
}

func call[In, Out any](l *lab, r route.Route[In, Out], in In) (out Out) {
	must(json.Unmarshal(l.send(r.Request(in)), &out))
	return out
}

// standInForLGH points the service at an HTTP server that agrees to everything.
func (l *lab) standInForLGH() (folder string, stop func()) {
	statuses := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "{}") }))
	folder = filepath.Join(l.root, ".localgithub")
	l.write(folder+"/config.yaml", fmt.Sprintf("bind_address: 127.0.0.1\nport: %d\n", statuses.Listener.Addr().(*net.TCPAddr).Port))
	return folder, statuses.Close
}

// lghPush stands in for LGH, and then does what `lgh up` does after its push.
func lghPush(l *lab) {
	const event = `{"id":"e%d","type":"git.push","repo":"demo.git","payload":{"changes":{"refs/heads/main":{"new":%q}}}}`
	folder, stop := l.standInForLGH()
	defer stop()
	dir, bare := l.repo("demo", noOpProject(50, 1)), folder+"/repos/demo.git"
	l.run(dir, "git", "init", "-q", "--bare", bare)
	listener := mustGet(net.Listen("unix", folder+"/lgh.sock"))
	defer listener.Close()
	socket := mustGet(listener.Accept())
	defer socket.Close()

	address, edit := l.status().URL, l.edit(filepath.Join(dir, "src/p0/q0/f0.txt"), "%d\n")
	get := func(path string) []byte { return bodyOf(http.Get(address + path)) } // LGH sends no token
	var times []time.Duration
	firstPolls := 0
	for round := range l.runs {
		edit()
		commit := strings.TrimSpace(l.run(dir, "sh", "-c", `git commit -qam edit && git push -q "$0" HEAD:refs/heads/main && git rev-parse HEAD`, bare))
		l.settle()
		start := time.Now()
		mustGet(fmt.Fprintf(socket, event+"\n", round, commit))
		get("/api/actions?limit=1")
		for poll := 1; ; poll++ {
			var jobs []api.ActionBrief
			must(json.Unmarshal(get(fmt.Sprint("/api/actions/by-event/e", round)), &jobs))
			if slices.ContainsFunc(jobs, func(job api.ActionBrief) bool { return job.Status == verdict.StatusFailed }) {
				must(fmt.Errorf("a job failed: %v", jobs))
			}
			if len(jobs) == 2 && jobs[0].Status == verdict.StatusDone {
				if poll == 1 {
					firstPolls++
				}
				break
			}
		}
		times = append(times, time.Since(start))
	}
	fmt.Printf("  LGH event to `lgh up` seeing a no-op job done   %.1f ms\n  answered on the first poll   %d of %d\n", median(times), firstPolls, l.runs)
}

// manyReaders follows a job that prints 1 MB a second.
func manyReaders(l *lab) {
	const readers, seconds, linesPerTenth = 50, 10, 1250 // of 80 bytes
	dir := l.repo("steady", map[string]string{".actiond.yml": fmt.Sprintf(
		"detect: false\nchecks:\n  steady: {run: 'for i in $(seq %d); do seq -f %%079.0f $((i*%d-%[2]d+1)) $((i*%[2]d)) & sleep 0.1; wait; done'}\n", seconds*10, linesPerTenth)})
	l.signIn()
	run := call(l, route.StartRun, route.Submission{Request: engine.Request{Dir: dir}})
	stream := l.url + "/api/actions/" + run.Jobs[0].ID + "/stream?token=" + l.token
	start := time.Now()
	var reading errgroup.Group
	for range readers {
		reading.Go(func() error { return readNumberedLines(stream, seconds*10*linesPerTenth) })
	}
	must(reading.Wait())
	took := time.Since(start)
	must(json.Unmarshal([]byte(l.run(dir, l.program, "wait", "--json", run.RunID)), &run))
	fmt.Printf("  %d readers each got all %d MB in order, in %.1f s; the job took %s\n  daemon's peak memory   %.0f MB\n",
		readers, seconds, took.Seconds(), run.Jobs[0].Duration, l.daemonMegabytes("VmHWM"))
}

func readNumberedLines(address string, want int) error {
	reply, err := http.Get(address)
	if err != nil {
		return err
	}
	defer reply.Body.Close()
	got := 0
	for frames := bufio.NewScanner(reply.Body); frames.Scan(); {
		if bytes.Contains(frames.Bytes(), []byte(`"done":true`)) && got == want {
			return nil
		}
		if bytes.HasPrefix(frames.Bytes(), []byte("data: ")) {
			if got++; !bytes.HasSuffix(frames.Bytes(), fmt.Appendf(nil, `0%d"}`, got)) {
				return fmt.Errorf("line %d came as %s", got, frames.Bytes())
			}
		}
	}
	return fmt.Errorf("the stream ended after %d of %d lines, without its final frame", got, want)
}
