package main

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"time"
)

func (l *lab) cachedCheck(dir string) contender {
	return contender{name: "actiond check", dir: dir, argv: []string{l.program, "check"}, expect: "cached"}
}

func (l *lab) checkAfter(dir string, edit func(), expect string) contender {
	return contender{name: "actiond check", dir: dir, argv: []string{l.program, "check"}, before: edit, expect: expect + "\n"}
}

func smallRepository(l *lab) {
	dir := l.repo("small", noOpProject(50, 10))
	l.compare("cached verdict, 10 checks", l.runs, append([]contender{l.cachedCheck(dir), l.turborepo(50, 10)}, hookRunners(dir)...)...)
	edit := l.edit(filepath.Join(dir, "src/p0/q0/f0.txt"), "%d\n")
	l.compare("10 no-op checks after a one-file edit", l.runs, append([]contender{l.checkAfter(dir, edit, "checks passed"), act(dir)}, hookRunners(dir)...)...)
	cold, inline := l.cachedCheck(dir), l.cachedCheck(dir)
	cold.before = func() { l.run(dir, l.program, "stop") }
	inline.name, inline.argv = "actiond check --no-daemon", append(inline.argv, "--no-daemon")
	l.compare("cached verdict that must start the daemon", l.runs, cold, inline)
}

func largeRepository(l *lab) {
	dir := l.repo("large", noOpProject(20_000, 1))
	edit := l.edit(filepath.Join(dir, "src/p0/q0/f0.txt"), "%d\n")
	edit()
	peers := append([]contender{{name: "git status", dir: dir, argv: []string{"git", "status"}, expect: "modified"}}, hookRunners(dir)...)
	turbo := l.turborepo(20_000, 1)
	l.edit(filepath.Join(turbo.dir, "src/p0/q0/f0.txt"), "%d\n")()
	l.compare("cached verdict, 20,000 files, dirty tree", l.runs, append([]contender{l.cachedCheck(dir), turbo}, peers...)...)
	l.compare("one no-op check after a one-file edit", l.runs, append([]contender{l.checkAfter(dir, edit, "passed")}, peers...)...)
}

// goModule uses a module that we did not write, from the module cache.
func goModule(l *lab) {
	source := strings.TrimSpace(l.run(".", "go", "list", "-m", "-f", "{{.Dir}}", "github.com/spf13/pflag"))
	l.run(l.root, "sh", "-c", `cp -R "$0" module && chmod -R u+w module && rm -rf module/.golangci.* module/.github`, source)
	dir := l.repo("module", nil)
	edit := l.edit(filepath.Join(dir, "edited.go"), "package pflag\n\n// Edited changes the build.\nvar Edited int64 = %d\n")
	l.compare("go vet and go test after a one-file edit", max(3, l.runs/4), l.checkAfter(dir, edit, ""),
		contender{name: "the same, in place", dir: dir, before: edit, argv: []string{"sh", "-c", "go vet ./... && go test -short ./..."}, expect: "ok"},
		contender{name: "the same, both at once", dir: dir, before: edit, argv: []string{"sh", "-c", "go vet ./... & go test -short ./... && wait $!"}, expect: "ok"},
	)
}

// loudJob reads the daemon's figures from /proc, so it needs Linux.
func loudJob(l *lab) {
	const idleTime, ticksPerSecond = 20 * time.Second, 100
	dir := l.repo("loud", map[string]string{".actiond.yml": "checks: {loud: 'yes an ordinary line of a build log, with a path/to/some/file.go:12 in it | head -c 1000000000'}"})
	took := l.timeRun(dir, l.program, "check")
	fmt.Printf("  a job that prints 1 GB takes %.1f s; the daemon's peak memory is %.0f MB\n",
		took.Seconds(), l.daemonMegabytes("VmHWM"))
	ticks := func() float64 {
		fields := strings.Fields(l.daemonFile("stat"))
		return number(fields[13]) + number(fields[14]) // user and system time
	}
	before := ticks()
	time.Sleep(idleTime)
	fmt.Printf("  idle afterwards: %.0f MB and %.2f%% of a core\n", l.daemonMegabytes("VmRSS"), 100*(ticks()-before)/ticksPerSecond/idleTime.Seconds())
}

func (l *lab) daemonFile(name string) string {
	pid := mustGet(os.ReadFile(filepath.Join(l.root, "state", "actiond.pid")))
	return string(mustGet(os.ReadFile(filepath.Join("/proc", strings.TrimSpace(string(pid)), name))))
}

func (l *lab) daemonMegabytes(field string) float64 {
	return number(regexp.MustCompile(field + `:\s*(\d+) kB`).FindStringSubmatch(l.daemonFile("status"))[1]) * 1024 / 1e6
}

func number(text string) float64 { return mustGet(strconv.ParseFloat(text, 64)) }
