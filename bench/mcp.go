package main

import (
	"context"
	"fmt"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
)

// devCycle times a tool call from a client that stays connected, as an agent's does.
func devCycle(l *lab) {
	const warmUp = 3
	ctx, server := context.Background(), exec.Command(l.program, "mcp")
	server.Env = l.env
	start := time.Now()
	session, err := sdk.NewClient(&sdk.Implementation{Name: "bench"}, nil).Connect(ctx, &sdk.CommandTransport{Command: server}, nil)
	must(err)
	defer session.Close()
	fmt.Printf("  starting the server and connecting, once: %.1f ms\n", median([]time.Duration{time.Since(start)}))

	for i, project := range []struct {
		title string
		files int
		lgh   bool
	}{{"50 files", 50, false}, {"50 files, pushed to a local lgh remote", 50, true}, {"20,000 files", 20_000, false}} {
		dir := l.repo(fmt.Sprint("cycle", i), noOpProject(project.files, 1))
		l.run(dir, "git", "config", "gc.auto", "0")
		byHand, expect := "git add -A && git commit -qm work", `"committed":true`
		if project.lgh {
			l.run(dir, "sh", "-c", `git init -q --bare "$0" && git remote add lgh "$0"`, dir+".git")
			byHand, expect = byHand+" && git push -q lgh HEAD", `"committed":true,"push":{"status":"done"`
		}
		edit := l.edit(filepath.Join(dir, "src/p0/q0/f0.txt"), "%d\n")
		var ours, gits []time.Duration
		for range warmUp + l.runs {
			edit()
			start := time.Now()
			result, err := session.CallTool(ctx, &sdk.CallToolParams{Name: "dev_cycle_run", Arguments: map[string]any{"message": "work", "path": dir}})
			ours = append(ours, time.Since(start))
			must(err)
			if text := result.Content[0].(*sdk.TextContent).Text; !strings.Contains(text, `"summary":"1 check passed"`) || !strings.Contains(text, expect) {
				must(fmt.Errorf("dev_cycle_run did not do its work: %s", text))
			}
			l.settle()
			edit()
			start = time.Now()
			l.run(dir, "sh", "-c", byHand)
			gits = append(gits, time.Since(start))
		}
		fmt.Printf("  one no-op check after a one-file edit, %s\n    %-28s %8.1f ms\n    %-28s %8.1f ms\n",
			project.title, "dev_cycle_run", median(ours[warmUp:]), "git alone, with no check", median(gits[warmUp:]))
	}
}
