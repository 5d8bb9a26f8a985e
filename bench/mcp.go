package main

import (
	"context"
	"encoding/json"
	"fmt"
	"path/filepath"
	"strings"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// devCycle times a tool call from a client that stays connected, as an agent's does.
func devCycle(l *lab) {
	start := time.Now()
	session := l.connect(l.root)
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
		cycle := func() string {
			text := callTool(session, "dev_cycle_run message=work path="+dir)
			if !strings.Contains(text, `"summary":"1 check passed"`) {
				must(fmt.Errorf("dev_cycle_run did not run its check: %s", text))
			}
			return text
		}
		l.compare("one no-op check after a one-file edit, "+project.title, l.runs,
			contender{name: "dev_cycle_run", call: cycle, before: edit, expect: expect},
			contender{name: "git alone, with no check", dir: dir, argv: []string{"sh", "-c", byHand}, before: edit})
	}
}

func (l *lab) connect(dir string, flags ...string) *mcp.ClientSession {
	server := &mcp.CommandTransport{Command: l.command(dir, append([]string{l.program, "mcp"}, flags...)...)}
	return mustGet(mcp.NewClient(&mcp.Implementation{Name: "bench"}, nil).Connect(context.Background(), server, nil))
}

// callTool takes a tool's name and then NAME=VALUE for each argument.
func callTool(session *mcp.ClientSession, call string) string {
	words, arguments := strings.Fields(call), map[string]any{}
	for _, word := range words[1:] {
		name, value, _ := strings.Cut(word, "=")
		if arguments[name] = value; json.Valid([]byte(value)) {
			arguments[name] = json.RawMessage(value)
		}
	}
	result := mustGet(session.CallTool(context.Background(), &mcp.CallToolParams{Name: words[0], Arguments: arguments}))
	text := result.Content[0].(*mcp.TextContent).Text
	if result.IsError {
		must(fmt.Errorf("%s: %s", call, text))
	}
	return text
}
