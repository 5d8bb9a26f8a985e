package fixer

import (
	"cmp"
	"context"
	"errors"
	"fmt"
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

// visit is one run of the agent.
type visit struct {
	*Session
	number   int // of its round
	name     string
	start    string // the tree
	briefing string
	isFresh  bool                   // nothing that an earlier run has left may reach it
	leaveOut func(path string) bool // of its work; it may be nil
}

// runAgent gives the agent a workspace that holds only the start tree, and returns the tree that it leaves there.
func (f *fix) runAgent(ctx context.Context, v visit) (tree string, err error) {
	f.prepare(ctx, proofRole)
	caches, base := f.path("agent-caches"), ""
	if v.isFresh || f.usesLogins() { // it has no login, and so must install from what the baseline has downloaded
		caches, base = filepath.Join(f.path("agent"), "caches"), f.path("baseline-caches")
	}
	b, err := f.newBench(ctx, agentRole, f.path("agent"), caches, base)
	defer func() { err = errors.Join(err, f.shelve(b)) }()
	if err != nil {
		return "", err
	}
	// If the dependencies cannot be installed, that may be what needs fixing.
	if err := f.engine.SetUp(ctx, f.trial(b, v.start), f.logs.Job(inRound(v.number, v.name+" install").folder)); err != nil {
		return "", err
	}
	if err := f.converse(ctx, v, b); err != nil {
		return "", err
	}
	ctx, cancel := context.WithTimeoutCause(ctx, captureTimeout, errors.New("cannot read the agent's workspace in time"))
	defer cancel()
	return b.Workspace.Capture(ctx, func(path string) bool {
		isUnwanted := slices.ContainsFunc(f.ready.Agent.Unwanted(), func(name string) bool { return disk.Within(path, name) })
		return isUnwanted || isLitter(path) && !f.tree.Has(path) || v.leaveOut != nil && v.leaveOut(path)
	})
}

// isLitter knows what running the checks leaves behind, which many projects do not ignore.
func isLitter(path string) bool {
	return slices.ContainsFunc(strings.Split(path, "/"), func(part string) bool {
		return detect.MatchesAny(ecosystem.Known().Files.Litter, part)
	})
}

func (f *fix) converse(ctx context.Context, v visit, b bench) error {
	root, home, briefing := b.Workspace.Root, filepath.Join(b.private, "home"), v.briefing
	outputDir := f.logs.Job(inRound(v.number, v.name).folder)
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
		return err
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
	log, secrets := joblog.NewWriter(outputDir), redact.NewSecrets(f.secretValues())
	stdout, stderr := secrets.Writer(log), secrets.Writer(log)
	output, complaints := &agent.Output{Log: stdout}, &agent.Output{Log: stderr}
	command, err := b.confineAgent(root, proc.Command{
		Argv: argv, Dir: root, Env: env.List(), Stdin: []byte(briefing), Hold: f.lock, Limits: f.plan.Limits,
		Stdout: output, Stderr: complaints,
	})
	if err == nil {
		err = errors.Join(os.MkdirAll(outputDir, 0o700), os.WriteFile(filepath.Join(outputDir, "briefing.md"), []byte(briefing), 0o600))
	}
	if err != nil {
		return err
	}
	timeout, started := cmp.Or(f.AgentTimeout, DefaultAgentTimeout), time.Now()
	limited, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	output.OnRefusal = cancel
	exit, err := f.procs.Run(limited, command)
	output.Flush()
	complaints.Flush()
	v.AgentMillis, v.Usage, v.Message = time.Since(started).Milliseconds(), output.Usage, f.quote(output.Message)
	v.answer, v.why = answerIn(output.Message)
	v.why = f.quote(v.why)
	if err := errors.Join(err, stdout.Close(), stderr.Close(), log.Close(), context.Cause(ctx)); err != nil {
		return err
	}
	switch {
	case output.Refusal != "":
		v.trouble = "; its model refuses the key or login: " + f.quote(output.Refusal)
	case exit.Stopped:
		v.trouble = fmt.Sprintf("; it was stopped after %s", timeout)
	case exit.Code != 0:
		v.trouble = strings.TrimSuffix(fmt.Sprintf("; it exited with %d: %s", exit.Code, f.quote(cmp.Or(output.Error, complaints.Error, complaints.Message, output.Message))), ": ")
	}
	if exit.Code == commandNotFound && f.Agent.Command != "" {
		v.trouble += " (it runs in a copy of the repository, so give the full path of a program outside that)"
	}
	return nil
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
