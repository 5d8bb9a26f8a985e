package main

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"time"

	"golang.org/x/sync/errgroup"

	"actiond/internal/testing/seeded"
)

// An agent's turn has this many edits, and this pause after each.
const (
	editsPerTurn = 5
	thinkingTime = 10 * time.Second
)

// agent plays Claude Code in one working tree. Its hooks run the default checks, whatever -check says.
type agent struct {
	*lab
	dir    string
	editor *seeded.Editor
	hooks  []result // after its edits
	cpu    time.Duration
}

// hookReply is the answer to a stop.
type hookReply struct{ Reason, SystemMessage string }

func (l *lab) newAgent(dir string, number int) *agent {
	editor := seeded.New(dir, l.seed+uint64(number))
	editor.Paths, editor.Stamp = l.paths, time.Now().UnixMilli()+int64(number)<<20
	return &agent{lab: l, dir: dir, editor: editor}
}

func (l *lab) beginWithHooks(ctx context.Context, sides contest) error {
	if err := l.begin(ctx, sides); err != nil {
		return err
	}
	if r := l.execute(ctx, l.program, "hook", "install", "--agent", "claude"); r.verdict != passed {
		return errors.New(r.tail())
	}
	return nil
}

func (a *agent) hook(ctx context.Context, event string) result {
	message, _ := json.Marshal(map[string]string{"hook_event_name": event, "session_id": "bench", "cwd": a.dir})
	r := a.execute(ctx, "sh", "-c", `printf %s "$1" | "$0" hook agent claude "$ACTIOND_HOME"`, a.program, string(message))
	a.cpu += r.cpu
	return r
}

func (a *agent) stop(ctx context.Context) (r result, reply hookReply) {
	r = a.hook(ctx, "Stop")
	_ = json.Unmarshal(r.stdout, &reply) // a pass prints nothing
	switch {
	case reply.Reason != "":
		r.verdict = failed
	case reply.SystemMessage != "":
		r.verdict = unknown
	}
	return r, reply
}

// work is one turn, whose last edit is of the kind given.
func (a *agent) work(ctx context.Context, last seeded.Kind) (result, error) {
	a.hook(ctx, "UserPromptSubmit")
	for _, kind := range append(slices.Repeat([]seeded.Kind{seeded.Function}, editsPerTurn-1), last) {
		edit, err := a.editor.Next(kind)
		if err == nil {
			err = edit.Apply(a.dir)
		}
		if err != nil {
			return result{}, err
		}
		a.hooks = append(a.hooks, a.hook(ctx, "PostToolUse"))
		select {
		case <-time.After(thinkingTime):
		case <-ctx.Done():
			return result{}, ctx.Err()
		}
	}
	r, _ := a.stop(ctx)
	return r, nil
}

// judge runs the whole suite in the clone, on the agent's files.
func (a *agent) judge(ctx context.Context, sides contest, ours result) (row, error) {
	r := row{change: change{title: "a turn in " + filepath.Base(a.dir)}, contest: sides, ours: ours}
	work, err := a.git("-C", a.dir, "stash", "create")
	if err == nil {
		_, err = a.git("checkout", "-q", "--detach", work)
	}
	if err != nil {
		return r, err
	}
	r.theirs = []result{a.shell(ctx, a.full)}
	_, err = a.git("checkout", "-q", editsBranch)
	return r, err
}

// hire returns agents in new worktrees.
func (l *lab) hire(count, first int) (agents []*agent, dismiss func(), err error) {
	dismiss = func() {
		for _, a := range agents {
			_, _ = l.git("worktree", "remove", "--force", a.dir) // or the next invocation names it
		}
	}
	for number := first; number < first+count && err == nil; number++ {
		dir := l.path("worktree-" + strconv.Itoa(number))
		if _, err = l.git("worktree", "add", "-q", "--detach", dir); err == nil {
			agents = append(agents, l.newAgent(dir, number))
			err = l.copyChecks(dir)
		}
	}
	return agents, dismiss, err
}

// copyChecks brings along a configuration that -prepare has written.
func (l *lab) copyChecks(dir string) error {
	content, err := os.ReadFile(filepath.Join(l.clone, ".actiond.yml"))
	if errors.Is(err, os.ErrNotExist) {
		return nil
	}
	return cmp.Or(err, os.WriteFile(filepath.Join(dir, ".actiond.yml"), content, 0o644))
}

// turns times the wait at the stop of one agent after another.
func (l *lab) turns(ctx context.Context, results *tally) error {
	sides := contest{others: []peer{{"full", l.full}}}
	err := l.beginWithHooks(ctx, sides)
	for number := 0; number < l.count && err == nil; number++ {
		err = l.sideBySide(ctx, sides, 1, number, results)
	}
	return err
}

// agents has them all work at once. Every second one ends on an edit that may break a test.
func (l *lab) agents(ctx context.Context, results *tally) error {
	sides := contest{others: []peer{{"full", l.full}}}
	if err := l.beginWithHooks(ctx, sides); err != nil {
		return err
	}
	return l.sideBySide(ctx, sides, l.count, 0, results)
}

func (l *lab) sideBySide(ctx context.Context, sides contest, count, first int, results *tally) error {
	agents, dismiss, err := l.hire(count, first)
	defer dismiss()
	if err != nil {
		return err
	}
	ours, stops := -treeCPU(l.daemonPID(ctx)), make([]result, count)
	var working errgroup.Group
	for i, a := range agents {
		working.Go(func() (err error) {
			stops[i], err = a.work(ctx, []seeded.Kind{seeded.Function, seeded.Crash}[i%2])
			return err
		})
	}
	if err := working.Wait(); err != nil {
		return err
	}
	l.awaitWorkspaces(ctx)
	ours += treeCPU(l.daemon)
	var theirs time.Duration
	var hooks []time.Duration
	for i, a := range agents {
		r, err := a.judge(ctx, sides, stops[i])
		if err != nil {
			return err
		}
		results.add(r)
		ours, theirs = ours+a.cpu, theirs+r.theirs[0].cpu
		for _, hook := range a.hooks {
			hooks = append(hooks, hook.took)
		}
	}
	slices.Sort(hooks)
	fmt.Printf("    CPU with learning %.1fs, of the suite at each stop %.1fs: %.2fx. The hook after an edit: median %s, worst %s\n",
		ours.Seconds(), theirs.Seconds(), ours.Seconds()/theirs.Seconds(),
		hooks[len(hooks)/2].Round(time.Millisecond), slices.Max(hooks).Round(time.Millisecond))
	return nil
}

// messages weighs what an agent is sent back with against the output of the plain command.
func (l *lab) messages(ctx context.Context, results *tally) error {
	sides, a := contest{others: []peer{{"plain", l.plain}}}, l.newAgent(l.clone, 0)
	if err := l.beginWithHooks(ctx, sides); err != nil {
		return err
	}
	kinds := []seeded.Kind{seeded.Crash, seeded.Operator, seeded.Constant}
	for tries := 0; len(results.rows) < l.count && tries < triesPerFailure*l.count; tries++ {
		a.hook(ctx, "UserPromptSubmit")
		edit, err := a.editor.Next(kinds[tries%len(kinds)])
		if err == nil {
			err = l.apply(edit)
		}
		if err != nil {
			return err
		}
		if theirs := l.shell(ctx, l.plain); theirs.verdict == failed {
			ours, reply := a.stop(ctx)
			results.add(row{change{title: edit.String()}, sides, ours, []result{theirs}})
			fmt.Printf("    %d bytes, against %d\n", len(reply.Reason), len(theirs.stdout)+len(theirs.stderr))
		}
		if err := l.undo(); err != nil {
			return err
		}
		a.stop(ctx)
	}
	return nil
}
