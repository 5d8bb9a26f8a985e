package main

import (
	"encoding/json"
	"fmt"
	"os/exec"
	"strings"
	"syscall"
	"time"

	"actiond/internal/core/verdict"
)

// crew is real workers with one slot each, all on this machine.
type crew struct {
	*lab
	workers []*exec.Cmd
}

func (c *crew) growTo(count int) {
	token := strings.TrimSpace(c.run(c.root, c.program, "token", "--worker"))
	for number := len(c.workers); number < count; number++ {
		worker := c.command(c.root, c.program, "worker", "--server", c.status().URL, "--slots", "1", "--name", fmt.Sprint(number))
		worker.Env = append(worker.Environ(), "ACTIOND_WORKER_TOKEN="+token, fmt.Sprintf("ACTIOND_HOME=%s/worker-%d", c.root, number))
		must(worker.Start())
		c.workers = append(c.workers, worker)
	}
	for len(c.status().Workers) < count {
		time.Sleep(10 * time.Millisecond)
	}
}

func (c *crew) dismiss() {
	for _, worker := range c.workers {
		_ = worker.Process.Signal(syscall.SIGTERM) // it drains and exits
		_ = worker.Wait()
	}
}

func manyWorkers(l *lab) {
	dir, c := l.repo("sleepy", manyChecks(16, "sleep 2")), &crew{lab: l}
	defer c.dismiss()
	var seconds []float64
	for _, count := range []int{1, 8} {
		c.growTo(count)
		seconds = append(seconds, l.timeRun(dir, l.program, "check").Seconds())
	}
	fmt.Printf("  16 checks that sleep 2 s: %.1f s on one worker, %.1f s on 8, which is %.1fx as fast\n", seconds[0], seconds[1], seconds[0]/seconds[1])
}

// The units sleep, so that workers on one machine do not compete for its cores.
const sleepSeconds = 8

func shardedPackages(l *lab) {
	const test = "package p\n\nimport (\"testing\"; \"time\")\n\nfunc TestIt(t *testing.T) { time.Sleep(%d * time.Second) }\n"
	files := map[string]string{"go.mod": "module sleepy\n\ngo 1.22\n", ".actiond.yml": "detect: false\nchecks: {test: go test -p 2 ./...}"}
	for i := range 32 {
		files[fmt.Sprintf("p%d/p_test.go", i)] = fmt.Sprintf(test, sleepSeconds)
	}
	l.timeShards(files, 32)
}

func shardedFiles(l *lab) {
	if !isInstalled("vitest") {
		fmt.Println("  (vitest is not installed)")
		return
	}
	files := map[string]string{
		"package.json": "{}", ".gitignore": "node_modules",
		".actiond.yml": "detect: false\nchecks: {test: vitest run --globals --maxWorkers=1 --testTimeout=60000}",
	}
	for i := range 16 {
		files[fmt.Sprintf("f%d.test.js", i)] = fmt.Sprintf("test('it', () => new Promise((end) => setTimeout(end, %d000)));", sleepSeconds)
	}
	l.timeShards(files, 16)
}

// timeShards runs the suite twice on each number of workers. The first time, the new ones have no workspace yet.
func (l *lab) timeShards(files map[string]string, units int) {
	dir, c, alone := l.repo("sleepy", files), &crew{lab: l}, 0.0
	defer c.dismiss()
	fmt.Printf("  %d units that sleep %d s\n", units, sleepSeconds)
	for _, count := range []int{1, 4, 8} {
		c.growTo(count)
		var run verdict.Run
		var seconds [2]float64
		for i := range seconds {
			start := time.Now()
			must(json.Unmarshal([]byte(l.run(dir, l.program, "check", "--force", "--json")), &run))
			if seconds[i] = time.Since(start).Seconds(); run.Jobs[0].Units.Ran != units {
				must(fmt.Errorf("not all have run: %s", run.Jobs[0].Units))
			}
		}
		if count == 1 {
			alone = seconds[1]
		}
		fmt.Printf("    %d workers: %.1f s at first (%.1fx), then %.1f s (%.1fx); %s\n",
			count, seconds[0], alone/seconds[0], seconds[1], alone/seconds[1], run.Jobs[0].Units)
	}
}
