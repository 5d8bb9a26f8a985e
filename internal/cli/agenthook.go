package cli

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"actiond/internal/core/fault"
	"actiond/internal/door/agenthook"
	"actiond/internal/door/agentsetup"
	"actiond/internal/door/route"
	"actiond/internal/fix/turn"
	"actiond/internal/run/plan"
	"actiond/internal/sys/build"
	"actiond/internal/sys/environ"
	"actiond/internal/sys/home"
)

const (
	// hookWaitVariable shortens the time that a stop waits for its verdict.
	hookWaitVariable = "ACTIOND_HOOK_WAIT"
	// answerTime is left twice before a client's timeout: for the daemon to answer, and for us.
	answerTime = 10 * time.Second
)

// agentHooks returns a client's hooks, and the consent for the repository here.
func (a *app) agentHooks(client string) (state home.Dir, hooks agentsetup.Hooks, consent agenthook.Consent, err error) {
	if state, err = home.Find(a.env); err != nil {
		return state, hooks, consent, err
	}
	if hooks, err = agentsetup.HooksOf(client, build.Lasting(), state, a.env); err != nil {
		return state, hooks, consent, err
	}
	dir, err := a.getwd()
	return state, hooks, agenthook.ConsentFor(state, client, dir), err
}

func (a *app) installAgentHooks(client string, options hookOptions) error {
	state, hooks, consent, err := a.agentHooks(client)
	switch {
	case err != nil:
		return err
	case options.background || a.noDaemon:
		return fault.New(fault.Usage, "--background and --no-daemon are for the git hook; leave them out with --agent")
	case !consent.IsPossible():
		return fault.New(fault.Usage, "this is no working tree of a git repository; run it in the one whose checks the agent must pass")
	}
	if err := state.Create(); err != nil {
		return err
	}
	done, err := hooks.Install()
	if err == nil {
		err = consent.Give()
	}
	if err != nil {
		return err
	}
	return a.report(done, func(out *screen) {
		out.printf("In this repository and its worktrees, %s is now sent back if it stops on code that it broke.\n", client)
		if done.Changed {
			out.printf("The hooks are in %s. Restart %s to load them.\n", done.Path, client)
		}
		if done.Note != "" {
			out.printf("%s\n", done.Note)
		}
	})
}

func (a *app) uninstallAgentHooks(client string) error {
	state, hooks, consent, err := a.agentHooks(client)
	if err != nil {
		return err
	}
	wasGiven := consent.IsGiven()
	if wasGiven {
		err = consent.Withdraw()
	}
	var done agentsetup.Registration
	if err == nil && !agenthook.IsWantedAnywhere(state, client) {
		done, err = hooks.Uninstall()
	}
	if err != nil {
		return err
	}
	return a.report(map[string]any{"removed": wasGiven || done.Changed}, func(out *screen) {
		if wasGiven {
			out.printf("The hooks for %s no longer act in this repository.\n", client)
		} else {
			out.printf("This repository has no hooks of ours for %s.\n", client)
		}
		if done.Changed {
			out.printf("No other repository uses them, so they are removed from %s.\n", done.Path)
		}
	})
}

// agentHookCommand is what the clients start. It always exits with 0, and says all in its reply.
func (a *app) agentHookCommand() *cobra.Command {
	return &cobra.Command{
		Use: "agent CLIENT STATE", Hidden: true, DisableFlagParsing: true,
		RunE: func(command *cobra.Command, args []string) error {
			if len(args) < 2 {
				a.tell("coding agents start this; `actiond hook install --agent NAME` sets that up")
				return exitFail
			}
			a.env = a.env.Detached().With(environ.Env{home.Variable: args[1]})
			message, reply := a.hearAgent(command.Context(), args[0], home.Dir(args[1]))
			if reply.ToUser != "" {
				fmt.Fprintln(a.stderr, reply.ToUser) // for the client's own log
			}
			if answer := message.Answer(reply); answer != nil {
				_ = json.NewEncoder(a.stdout).Encode(answer) // a client that has gone needs none
			}
			return nil
		},
	}
}

func (a *app) hearAgent(ctx context.Context, client string, state home.Dir) (agenthook.Message, turn.Reply) {
	began := time.Now()
	message, err := agenthook.Read(client, a.stdin)
	here, _ := a.getwd() // most clients start a hook where their agent works
	if err == nil && slices.Contains(message.Dirs(), "") {
		err = errors.New("the hook's message names no folder")
	}
	if err != nil && agenthook.ConsentFor(state, client, here).IsGiven() {
		return message, message.Failure(err)
	}
	if err != nil || message.Moment() == agenthook.Other {
		return message, turn.Reply{}
	}
	deadline := began.Add(message.Moment().Timeout() - 2*answerTime)
	if wait, err := time.ParseDuration(a.env[hookWaitVariable]); err == nil && wait > 0 && began.Add(wait).Before(deadline) {
		deadline = began.Add(wait)
	}
	ctx, cancel := context.WithDeadlineCause(ctx, deadline.Add(answerTime), errors.New("the daemon has not answered in time"))
	defer cancel()
	for _, dir := range message.Dirs() {
		consent := agenthook.ConsentFor(state, client, dir)
		if !consent.IsGiven() {
			continue
		}
		consent.NoteFired()
		reply, err := a.askAboutTurn(ctx, message, dir, deadline)
		if err != nil {
			reply = message.Failure(err)
			message.KeepFailure(state, dir, reply, a.env)
		}
		if reply != (turn.Reply{}) {
			return message, reply // the next stop comes to the other folders
		}
	}
	return message, turn.Reply{}
}

func (a *app) askAboutTurn(ctx context.Context, message agenthook.Message, dir string, deadline time.Time) (turn.Reply, error) {
	env := a.env
	if env[plan.ConfineVariable] != "off" && agentsetup.Sandboxes(message.Client, dir, env) {
		env = env.With(environ.Env{plan.ConfineVariable: "on"})
	}
	asked := map[agenthook.Moment]route.Route[turn.Event, turn.Reply]{
		agenthook.Prompt: route.BeginTurn, agenthook.Tool: route.NoteEdit, agenthook.Stop: route.StopTurn,
	}[message.Moment()]
	wait := max(time.Until(deadline), time.Millisecond).Seconds()
	return asked.Call(ctx, a, turn.Event{Session: message.SessionKey(), Dir: dir, Env: env.List(), Wait: wait})
}
