package main

import (
	"encoding/json"
	"fmt"
	"maps"
	"strings"
	"time"

	"actiond/internal/core/verdict"
)

// change is a command that changes something, with the untimed step that gives it something to change.
type change struct {
	command string // {id} stands for what before returns
	before  func() string
}

// everyChange times the commands that write, on a usual repository and on ten times that.
func everyChange(l *lab) {
	const tries = 7
	l.env = append(l.env, "HOME="+l.root)
	var names []string
	times := map[string][]float64{}
	for _, scale := range []int{1, 10} {
		p := l.newBusyProject(scale)
		names = nil
		for _, c := range p.changes() {
			var took []time.Duration
			for range tries {
				command, _, _ := strings.Cut(c.command, ",")
				words := strings.Fields(strings.ReplaceAll(command, "{id}", c.before()))
				if words[0] != "cancel" { // whose job holds a workspace
					l.settle()
				}
				took = append(took, l.timeRun(p.dir, append([]string{l.program}, words...)...))
			}
			names, times[c.command] = append(names, c.command), append(times[c.command], median(took))
		}
		l.run(p.dir, l.program, "start", "-d")
		p.addHistory()
		const cleanup = "cleanup --days 0, once"
		took := l.timeRun(p.dir, l.program, "cleanup", "--days", "0")
		names, times[cleanup] = append(names, cleanup), append(times[cleanup], median([]time.Duration{took}))
	}
	fmt.Printf("  usual: 2,000 files, 10 checks and 500 jobs\n  %-58s %8s %13s\n", "", "usual ms", "ten times ms")
	for _, name := range names {
		fmt.Printf("  %-58s %8.1f %13.1f\n", name, times[name][0], times[name][1])
	}
}

// busyProject has checks that pass at once, one that waits, one that needs approval and one that may fail.
type busyProject struct {
	*lab
	dir string
}

func (l *lab) newBusyProject(scale int) busyProject {
	files := noOpProject(2000*scale, 1)
	maps.Copy(files, manyChecks(10*scale, "true"))
	files[".actiond.yml"] = strings.ReplaceAll(files[".actiond.yml"], "cache: false", "inputs: ['src/**']") +
		"  slow: {run: sleep 600, on: [tag]}\n  deploy: {run: 'true', on: [tag], approval: true}\n" +
		"  flaky: {run: rm ~/luck, on: [tag]}\n"
	p := busyProject{l, l.repo(fmt.Sprint("busy", scale), files)}
	p.addHistory()
	return p
}

func (p busyProject) addHistory() {
	for range 50 {
		p.run(p.dir, p.program, "check", "--force")
	}
}

// jobOf returns the first job of a command's verdict, whatever that is.
func (p busyProject) jobOf(args ...string) string {
	var run verdict.Run
	out, _ := p.command(p.dir, append([]string{p.program, "--json"}, args...)...).Output()
	must(json.Unmarshal(out, &run))
	return run.Jobs[0].ID
}

func (p busyProject) changes() []change {
	after := func(commands ...string) func() string {
		return func() string {
			for _, command := range commands {
				p.run(p.dir, "sh", "-c", strings.ReplaceAll(command, "actiond", p.program))
			}
			return ""
		}
	}
	edit := "date +%N > src/p0/q0/f0.txt"
	return []change{
		{"init --dry-run", after()},
		{"init --agents", after("rm -f AGENTS.md")},
		{"hook install", after("actiond hook uninstall")},
		{"hook uninstall", after("actiond hook install")},
		{"hook install --agent claude", after("actiond hook uninstall --agent claude")},
		{"setup", after()},
		{"setup --mcp cursor", after("rm -rf .cursor ~/.cursor")},
		{"cancel {id}", p.startSlow},
		{"retry {id}", func() string { return p.jobOf("check", "flaky") + after("touch ~/luck")() }},
		{"approve {id}", func() string { return p.jobOf("check", "deploy") }},
		{"plugins disable c1", after("actiond plugins enable c1")},
		{"plugins enable c1", after("actiond plugins disable c1")},
		{"plugins new {id}", func() string { return fmt.Sprint("plugin", time.Now().UnixNano()) }},
		{"plugins reload", after()},
		{"profile fast", after()},
		{"why", after("actiond check")},
		{"tests {id}", func() string { return p.jobOf("check", "c0") }},
		{"check, cached", after("actiond check")},
		{"check, after an edit", after(edit)},
		{"check --base HEAD, after an edit", after(edit)},
		{"fix --no-agent, with nothing to fix", after("actiond check")},
		{"check, cached, when the daemon has left", after("actiond check", "actiond stop")},
		{"check, after an edit, when the daemon has left", after("actiond stop", edit)},
	}
}

// startSlow returns the id of a job that runs.
func (p busyProject) startSlow() string {
	check := p.command(p.dir, p.program, "check", "slow")
	must(check.Start())
	go check.Wait() //nolint:errcheck // it ends when the job is cancelled
	for {
		var running []struct{ ID string }
		must(json.Unmarshal([]byte(p.run(p.dir, p.program, "list", "--json", "--status", "running")), &running))
		if len(running) > 0 {
			return running[0].ID
		}
	}
}
