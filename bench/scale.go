package main

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"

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
