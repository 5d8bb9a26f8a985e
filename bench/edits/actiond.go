package main

import (
	"context"
	"encoding/json"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"actiond/internal/core/verdict"
	"actiond/internal/sys/disk"
	"actiond/internal/sys/home"
)

// runCheck times `actiond check`, and then waits until the daemon is idle.
func (l *lab) runCheck(ctx context.Context, flags ...string) result {
	r := l.execute(ctx, l.program, slices.Concat([]string{"check", "--json"}, flags, strings.Fields(l.check))...)
	if r.verdict == timedOut {
		l.stopDaemon() // or the run would go on
		return r
	}
	start, cpuBefore := time.Now(), treeCPU(l.daemonPID(ctx))
	l.awaitWorkspaces(ctx)
	r.learning, r.learningCPU = time.Since(start), max(0, treeCPU(l.daemon)-cpuBefore)

	var run verdict.Run
	if json.Unmarshal(r.stdout, &run) != nil || r.exitCode > 1 {
		r.verdict = unknown
	}
	for _, job := range run.Jobs {
		switch {
		case job.Cached:
			r.cachedChecks++
		case job.Units != nil:
			r.ran, r.reused = r.ran+job.Units.Ran, r.reused+job.Units.Reused
		}
	}
	return r
}

// awaitWorkspaces relies on a workspace staying locked until learning and cleaning have ended in it.
// To ask for the status again and again would take the idle time that learning needs.
func (l *lab) awaitWorkspaces(ctx context.Context) {
	locks, _ := filepath.Glob(filepath.Join(home.Dir(l.path("actiond")).Repos(), "*", "[0-9]*.lock"))
	for _, path := range locks {
		if lock, err := disk.Lock(ctx, path); err == nil {
			lock.Close()
		}
	}
}

func (l *lab) daemonPID(ctx context.Context) int {
	if _, isAlive := readProcess(l.daemon); !isAlive {
		var status struct{ PID int }
		_ = json.Unmarshal(l.execute(ctx, l.program, "status", "--json").stdout, &status) // 0 costs only the CPU figure
		l.daemon = status.PID
	}
	return l.daemon
}

func (l *lab) stopDaemon() {
	if l.env != nil {
		l.execute(context.Background(), l.program, "stop", "--force")
	}
}
