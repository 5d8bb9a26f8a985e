package main

import (
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"time"

	"actiond/internal/door/route"
)

// These scenarios use PostgreSQL when ACTIOND_DATABASE_URL names an empty database.

func manyChecks(count int, command string) map[string]string {
	config := "detect: false\nchecks:\n"
	for i := range count {
		config += fmt.Sprintf("  c%d: {run: '%s', cache: false}\n", i, command)
	}
	return map[string]string{".actiond.yml": config}
}

func manyWorkers(l *lab) {
	dir := l.repo("sleepy", manyChecks(16, "sleep 2"))
	token := strings.TrimSpace(l.run(l.root, l.program, "token", "--worker"))
	var workers []*exec.Cmd
	defer func() {
		for _, worker := range workers {
			_ = worker.Process.Signal(syscall.SIGTERM) // it drains and exits
			_ = worker.Wait()
		}
	}()
	var seconds []float64
	for _, count := range []int{1, 8} {
		for len(workers) < count {
			worker := exec.Command(l.program, "worker", "--server", l.status().URL, "--slots", "1", "--name", fmt.Sprint(len(workers)))
			worker.Env = append(os.Environ(), "ACTIOND_WORKER_TOKEN="+token, fmt.Sprintf("ACTIOND_HOME=%s/worker-%d", l.root, len(workers)))
			must(worker.Start())
			workers = append(workers, worker)
		}
		for len(l.status().Workers) < count {
			time.Sleep(10 * time.Millisecond)
		}
		seconds = append(seconds, l.timeRun(dir, l.program, "check").Seconds())
	}
	fmt.Printf("  16 checks that sleep 2 s: %.1f s on one worker, %.1f s on 8, which is %.1fx as fast\n", seconds[0], seconds[1], seconds[0]/seconds[1])
}

// manyJobs reads the daemon's figures from /proc, so it needs Linux.
func manyJobs(l *lab) {
	const jobsPerRun, runsPerRow, rows = 10, 200, 5
	l.signIn()
	dir := l.repo("busy", manyChecks(jobsPerRun, "true"))
	fmt.Printf("  runs of %d no-op jobs, one after another\n  %8s %8s %10s %11s %11s %14s %13s\n", jobsPerRun, "jobs", "jobs/s", "memory MB", "goroutines", "open files", "workspaces kB", "database MB")
	for row := 1; row <= rows; row++ {
		seconds := 0.0
		for range runsPerRow {
			seconds += l.timeRun(dir, l.program, "check").Seconds()
		}
		l.settle()
		open := mustGet(os.ReadDir(fmt.Sprintf("/proc/%d/fd", l.status().PID)))
		goroutines := regexp.MustCompile(`(?m)^go_goroutines (\d+)`).FindSubmatch(l.send(route.Metrics.Request(nil)))[1]
		fmt.Printf("  %8d %8.0f %10.0f %11s %11d %14.0f %13.1f\n", row*runsPerRow*jobsPerRun, runsPerRow*jobsPerRun/seconds,
			l.daemonMegabytes("VmRSS"), goroutines, len(open), l.bytesIn("workspaces", "jobs")/1e3, l.bytesIn("engine.db")/1e6)
	}
}

func (l *lab) bytesIn(names ...string) (total float64) {
	for _, name := range names {
		_ = filepath.Walk(filepath.Join(l.root, "state", name), func(_ string, info fs.FileInfo, err error) error {
			if err == nil && info.Mode().IsRegular() { // what does not exist takes no room
				total += float64(info.Size())
			}
			return nil
		})
	}
	return total
}
