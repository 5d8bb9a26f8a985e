package daemon

import (
	"bytes"
	"fmt"
	"io"
	"runtime"
	"sync"
	"time"

	"actiond/internal/core/verdict"
	"actiond/internal/door/api"
	"actiond/internal/run/engine"
)

// bounds are the upper ends of the duration buckets, in seconds.
var bounds = [...]float64{0.01, 0.05, 0.25, 1, 5, 15, 60, 300, 1800}

// metrics holds the counts since the daemon started. It writes the text format
// of Prometheus itself, because the client library's start-up would slow every command.
type metrics struct {
	mu      sync.Mutex
	runs    map[verdict.Verification]int
	jobs    map[verdict.Outcome]int
	cached  int
	ended   int
	seconds float64
	buckets [len(bounds)]int
}

// watchEngine counts the engine's runs as they end.
func watchEngine(e *engine.Engine) *metrics {
	s := &metrics{runs: map[verdict.Verification]int{}, jobs: map[verdict.Outcome]int{}}
	e.Feed.Observe(func(notice engine.Notice) {
		if !notice.Run.Running {
			s.count(notice.Run)
		}
	})
	return s
}

func (s *metrics) count(run verdict.Run) {
	seconds := time.Since(run.CreatedAt).Seconds()
	s.mu.Lock()
	defer s.mu.Unlock()
	s.runs[run.Verification]++
	s.ended, s.seconds = s.ended+1, s.seconds+seconds
	for i, bound := range bounds {
		if seconds <= bound {
			s.buckets[i]++
		}
	}
	for _, job := range run.Jobs {
		if s.jobs[job.Outcome]++; job.Cached {
			s.cached++
		}
	}
}

// write prints the counts, and the daemon's state.
func (s *metrics) write(w io.Writer, status api.DaemonStatus) {
	var out page
	s.writeCounts(&out)
	var memory runtime.MemStats
	runtime.ReadMemStats(&memory)
	connected := 0
	if status.LGHConnected {
		connected = 1
	}
	out.family("actiond_live_runs", "gauge", "Runs that are queued or running.")("", status.LiveRuns)
	out.family("actiond_lgh_connected", "gauge", "1 while LGH's socket is being read.")("", connected)
	out.family("actiond_build_info", "gauge", "The running version.")(fmt.Sprintf("{version=%q}", status.Version), 1)
	out.family("process_start_time_seconds", "gauge", "When the daemon started, in Unix time.")("", status.StartedAt.Unix())
	out.family("go_goroutines", "gauge", "Goroutines that exist.")("", runtime.NumGoroutine())
	out.family("go_memstats_sys_bytes", "gauge", "Memory obtained from the system.")("", memory.Sys)
	_, _ = out.WriteTo(w) // fails only when the client has gone
}

func (s *metrics) writeCounts(out *page) {
	s.mu.Lock()
	defer s.mu.Unlock()
	sample := out.family("actiond_runs_total", "counter", "Runs that have ended, by verdict.")
	for _, verification := range []verdict.Verification{verdict.Pass, verdict.Fail, verdict.Unknown} {
		sample(fmt.Sprintf("{verification=%q}", verification), s.runs[verification])
	}
	sample = out.family("actiond_jobs_total", "counter", "Jobs of the runs that have ended, by outcome.")
	for _, outcome := range []verdict.Outcome{verdict.Passed, verdict.Failed, verdict.Skipped, verdict.Error, verdict.Cancelled} {
		sample(fmt.Sprintf("{outcome=%q}", outcome), s.jobs[outcome])
	}
	out.family("actiond_cached_jobs_total", "counter", "Jobs that reused an earlier pass.")("", s.cached)
	sample = out.family("actiond_run_duration_seconds", "histogram", "Time from request to verdict.")
	for i, bound := range bounds {
		sample(fmt.Sprintf(`_bucket{le="%g"}`, bound), s.buckets[i])
	}
	sample(`_bucket{le="+Inf"}`, s.ended)
	sample("_sum", s.seconds)
	sample("_count", s.ended)
}

type page struct{ bytes.Buffer }

// family starts a metric, and returns the function that adds its samples.
func (p *page) family(name, kind, help string) (sample func(suffix string, value any)) {
	fmt.Fprintf(p, "# HELP %s %s\n# TYPE %[1]s %[3]s\n", name, help, kind)
	return func(suffix string, value any) { fmt.Fprintf(p, "%s%s %v\n", name, suffix, value) }
}
