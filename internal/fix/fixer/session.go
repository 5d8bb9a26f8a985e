package fixer

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"actiond/internal/core/logline"
	"actiond/internal/core/shell"
	"actiond/internal/ecosystem"
	"actiond/internal/ecosystem/detect"
	"actiond/internal/fix/agent"
	"actiond/internal/logs/joblog"
	"actiond/internal/logs/redact"
	"actiond/internal/sys/disk"
	"actiond/internal/sys/environ"
	"actiond/internal/sys/proc"
)

const (
	maxMessage      = 2000
	commandNotFound = 127
	// captureTimeout ends a git that reads a pipe left in place of a file.
	captureTimeout = 2 * time.Minute
)

// runAgent gives the agent a workspace that holds only the start tree, and stores
// what it leaves there. trouble says how the agent itself failed, if it did.
func (f *fix) runAgent(ctx context.Context, r *Round, start, briefing string) (trouble string, err error) {
	f.prepare(ctx, proofRole)
	b, err := f.newBench(ctx, agentRole, f.path("agent"), f.path("agent-caches"), "")
	defer func() { err = errors.Join(err, f.shelve(b)) }()
	if err != nil {
		return "", err
	}
	// If the dependencies cannot be installed, that may be what needs fixing.
	if err := f.engine.SetUp(ctx, f.trial(b, start), f.logs.Job(inRound(r.number, "install").folder)); err != nil {
		return "", err
	}
	unwanted := f.ready.Agent.Unwanted()
	if trouble, err = f.converse(ctx, r, b, f.logs.Job(inRound(r.number, "agent").folder), briefing); err != nil {
		return "", err
	}
	ctx, cancel := context.WithTimeoutCause(ctx, captureTimeout, errors.New("cannot read the agent's workspace in time"))
	defer cancel()
	r.tree, err = b.workspace.Capture(ctx, func(path string) bool {
		return slices.ContainsFunc(unwanted, func(name string) bool { return disk.Within(path, name) }) || isLitter(path) && !f.tree.Has(path)
	})
	return trouble, err
}

// isLitter knows what running the checks leaves behind, which many projects do not ignore.
func isLitter(path string) bool {
	return slices.ContainsFunc(strings.Split(path, "/"), func(part string) bool {
		return detect.MatchesAny(ecosystem.Known().Files.Litter, part)
	})
}

func (f *fix) converse(ctx context.Context, r *Round, b bench, outputDir, briefing string) (trouble string, err error) {
	root, home := b.workspace.Root, filepath.Join(b.private, "home")
	logins := f.ready.Agent.Logins()
	defer func() { // also after an interruption
		if err := logins.Renew(home); err != nil {
			f.say("the agent's refreshed login could not be saved, so you may have to sign in again: %v", err)
		}
	}()
	forChecks := environ.Env{}
	for _, c := range f.withNeeds(f.failing) { // so that it can run them
		forChecks = forChecks.With(f.caller.Select(c.PassEnv...))
	}
	argv, env, err := f.ready.Agent.Prepare(root, home, forChecks)
	if err != nil {
		return "", err
	}
	env["PATH"] = f.caller["PATH"]
	env = env.Relocated(f.Repo.Root, ecosystem.Known().Variables.SearchPaths).In(root)
	for _, programs := range ecosystem.Builtins().Programs {
		if disk.StampOf(filepath.Join(root, programs)).IsDir() {
			env.Prepend("PATH", filepath.Join(root, programs))
		}
	}
	if f.Agent.Command == "" {
		briefing += keepOffSearchPaths(env, root)
	}
	log, output, complaints := joblog.NewWriter(outputDir), &agent.Output{}, &agent.Output{}
	secrets := redact.NewSecrets(f.secretValues())
	stdout, stderr := secrets.Writer(log), secrets.Writer(log)
	command, err := b.confine(root, proc.Command{
		Argv: argv, Dir: root, Env: env.List(), Stdin: []byte(briefing), Hold: f.lock, Limits: f.plan.Limits,
		Stdout: io.MultiWriter(stdout, output), Stderr: io.MultiWriter(stderr, complaints),
	})
	if err == nil {
		err = errors.Join(os.MkdirAll(outputDir, 0o700), os.WriteFile(filepath.Join(outputDir, "briefing.md"), []byte(briefing), 0o600))
	}
	if err != nil {
		return "", err
	}
	timeout, started := cmp.Or(f.AgentTimeout, DefaultAgentTimeout), time.Now()
	limited, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	exit, err := f.procs.Run(limited, command)
	output.Flush()
	complaints.Flush()
	r.AgentMillis, r.Usage, r.Message = time.Since(started).Milliseconds(), output.Usage, f.quote(output.Message)
	if err := errors.Join(err, stdout.Close(), stderr.Close(), log.Close(), context.Cause(ctx)); err != nil {
		return "", err
	}
	switch {
	case exit.Stopped:
		trouble = fmt.Sprintf("; it was stopped after %s", timeout)
	case exit.Code != 0:
		trouble = strings.TrimSuffix(fmt.Sprintf("; it exited with %d: %s", exit.Code, f.quote(cmp.Or(output.Error, complaints.Message, output.Message))), ": ")
	}
	if exit.Code == commandNotFound && f.Agent.Command != "" {
		trouble += " (it runs in a copy of the repository, so give the full path of a program outside that)"
	}
	return trouble, nil
}

// keepOffSearchPaths takes the workspace out of the search paths in env: the agent would start the repository's
// "git" or "node" before its model is asked anything. It returns what the briefing must say about that.
func keepOffSearchPaths(env environ.Env, root string) string {
	var exports []string
	for _, name := range slices.Sorted(maps.Keys(env.Select("PATH", "NODE_PATH", "*LD_LIBRARY_PATH"))) {
		var inside, outside []string
		for _, entry := range filepath.SplitList(env[name]) {
			if filepath.IsAbs(entry) && !disk.Within(entry, root) {
				outside = append(outside, entry)
			} else if entry != "" {
				inside = append(inside, entry)
			}
		}
		env[name] = strings.Join(outside, ":")
		if len(inside) > 0 {
			exports = append(exports, fmt.Sprintf(`export %s=%s:"$%[1]s";`, name, shell.Quote(strings.Join(inside, ":"))))
		}
	}
	if len(exports) == 0 {
		return ""
	}
	return "\n## The project's tools\n\nTo find them, start each shell command with:\n\n    " + strings.Join(exports, " ") + "\n"
}

func (f *fix) secretValues() []string {
	return append(redact.SecretValues(f.Env), f.ready.Agent.Secrets()...)
}

func (f *fix) mask(text string) string { return redact.Mask(text, f.secretValues()) }

// quote makes an agent's words fit to store and show.
func (f *fix) quote(text string) string {
	return logline.Shorten(logline.Clean(strings.Join(strings.Fields(f.mask(text)), " ")), maxMessage)
}
